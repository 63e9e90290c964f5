// The only file that sees Relacy. It uses the layer under rl::atomic, since the library's atomics
// are bare words that it also reads and writes plainly.
#include "tests/weak_memory/model/machine.h"

// Not relacy.hpp, which redefines `new`, `malloc` and the memory orders.
#include <relacy/atomic.hpp>
#include <relacy/context.hpp>
#include <relacy/context_base_impl.hpp>
#include <relacy/dyn_thread.hpp>
#include <relacy/stdlib/condition_variable.hpp>
#include <relacy/stdlib/event.hpp>
#include <relacy/stdlib/mutex.hpp>
#include <relacy/stdlib/semaphore.hpp>
#include <relacy/var.hpp>

namespace {

// A healthy run takes a few thousand turns at most.
const unsigned MAX_TURNS = 1000000;

struct thread_state {
  void *(*body)(void *context);
  void *context;
  vector_clock handed_over;  // at its start, and then at its end
  const void *sleeps_on;
  bool has_ended;
};

struct run_state {
  thread_state threads[MAX_THREADS];
  unsigned started, joined;
  unsigned steps_per_turn;  // on average
  bool has_ended;
};

void (*the_program)();
run_state run;

rl::thread_info_base &self() {
  return *rl::ctx().threadx_;
}

vector_clock hand_over() {
  self().own_acq_rel_order_++;
  return *machine_clock();
}

void run_first_thread() {
  run.steps_per_turn = 2U << 2 * machine_random(4);
  the_program();
  run.has_ended = true;
  for (thread_state &t : run.threads) machine_wake_all(&t.body);
}

void run_if_started(thread_state &t) {
  while (!t.body && !run.has_ended) machine_sleep(&t.body, false);
  if (!t.body) return;
  clock_merge(machine_clock(), &t.handed_over);
  t.body(t.context);
  t.handed_over = hand_over();
  t.has_ended = true;
  machine_wake_all(&t.has_ended);
}

// Relacy's dynamic threads would reuse the clock of one that has ended, and so be ordered after it.
struct suite : rl::test_suite<suite, MAX_THREADS> {
  static void before() {
    run = run_state();
  }

  static void thread(unsigned index) {
    index ? run_if_started(run.threads[index]) : run_first_thread();
  }
};

}  // namespace

const char *machine_run(void (*program)(), uint64_t first_seed, uint64_t last_seed) {
  std::ostream nowhere(nullptr);
  rl::test_params params;
  params.output_stream = params.progress_stream = &nowhere;
  params.initial_state = (std::to_string(first_seed) + " ").c_str();
  params.iteration_count = last_seed;
  params.execution_depth_limit = MAX_TURNS;
  the_program = program;
  rl::test_result_e result =
      rl::run_test<suite, rl::random_scheduler<MAX_THREADS>>(params, nowhere, false);
  return result == rl::test_result_success ? nullptr : rl::test_result_str(result);
}

unsigned machine_thread() {
  return self().index_;
}

unsigned machine_random(unsigned limit) {
  return rl::rand(limit);
}

// ---- Threads

unsigned machine_start(void *(*body)(void *context), void *context) {
  if (++run.started == MAX_THREADS) abort();
  thread_state &t = run.threads[run.started];
  t.body = body;
  t.context = context;
  t.handed_over = hand_over();
  machine_wake_all(&t.body);
  return run.started;
}

void machine_join(unsigned thread) {
  thread_state &t = run.threads[thread];
  while (!t.has_ended) machine_sleep(&t.has_ended, false);
  clock_merge(machine_clock(), &t.handed_over);
  run.joined++;
}

bool machine_is_alone() {
  return run.joined == run.started;
}

// Relacy would choose afresh at every step, and so never leave a thread behind for long. Most races
// need one to stand still, between two steps, while another gets far.
void machine_step() {
  enum { TURNS_PER_NAP = 16 };
  if (machine_random(run.steps_per_turn)) return;
  machine_random(TURNS_PER_NAP) ? machine_yield() : machine_nap();
}

void machine_nap() {
  enum { LONGEST_NAP_TURNS = 64 };
  for (unsigned turns = machine_random(LONGEST_NAP_TURNS); turns; turns--) machine_yield();
}

void machine_yield() {
  rl::ctx().sched();
}

bool machine_sleep(const void *address, bool timed) {
  thread_state &t = run.threads[machine_thread()];
  t.sleeps_on = address;
  rl::unpark_reason reason = rl::ctx().park_current_thread(timed, false, false, RL_INFO);
  t.sleeps_on = nullptr;
  return reason == rl::unpark_reason_normal;
}

void machine_wake_all(const void *address) {
  for (rl::thread_id_t i = 0; i < MAX_THREADS; i++) {
    if (run.threads[i].sleeps_on != address) continue;
    run.threads[i].sleeps_on = nullptr;
    rl::ctx().unpark_thread(i, false, RL_INFO);
  }
}

// ---- Memory

vector_clock *machine_clock() {
  return reinterpret_cast<vector_clock *>(self().acq_rel_order_);
}

struct location {
  rl::atomic_data_impl<MAX_THREADS> stores;
  uint64_t values[rl::atomic_history_size];
};

size_t location_bytes() {
  return sizeof(location);
}

location *location_init(void *memory, uint64_t value) {
  location *l = new (memory) location;
  unsigned index = self().atomic_init(&l->stores);
  for (rl::timestamp_t &time : l->stores.history_[index].first_seen_order_) time = -1;
  l->values[index] = value;
  return l;
}

uint64_t location_newest(const location *l) {
  return l->values[l->stores.current_index_ % rl::atomic_history_size];
}

uint64_t location_load(location *l, int order, vector_clock *released) {
  unsigned index = order == __ATOMIC_RELAXED   ? self().atomic_load_relaxed(&l->stores)
                   : order == __ATOMIC_ACQUIRE ? self().atomic_load_acquire(&l->stores)
                                               : self().atomic_load_seq_cst(&l->stores);
  memcpy(released, l->stores.history_[index].acq_rel_order_, sizeof *released);
  return l->values[index];
}

void location_store(location *l, uint64_t value, int order) {
  unsigned index = order == __ATOMIC_RELAXED   ? self().atomic_store_relaxed(&l->stores)
                   : order == __ATOMIC_RELEASE ? self().atomic_store_release(&l->stores)
                                               : self().atomic_store_seq_cst(&l->stores);
  l->values[index] = value;
}

void location_update(location *l, uint64_t value, int order) {
  bool aba;
  unsigned index = order == __ATOMIC_RELAXED   ? self().atomic_rmw_relaxed(&l->stores, aba)
                   : order == __ATOMIC_ACQUIRE ? self().atomic_rmw_acquire(&l->stores, aba)
                   : order == __ATOMIC_RELEASE ? self().atomic_rmw_release(&l->stores, aba)
                   : order == __ATOMIC_ACQ_REL ? self().atomic_rmw_acq_rel(&l->stores, aba)
                                               : self().atomic_rmw_seq_cst(&l->stores, aba);
  l->values[index] = value;
}

void location_fail_to_update(location *l, int order) {
  if (order == __ATOMIC_RELAXED) {
    self().atomic_load_relaxed_rmw(&l->stores);
  } else {
    self().atomic_load_acquire_rmw(&l->stores);
  }
}
