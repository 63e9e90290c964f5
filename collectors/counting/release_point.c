// A release point, phase by phase, in steps that any worker can take. It stops no thread.
#include "base/check.h"
#include "base/race_points.h"
#include "collectors/counting/counting.h"
#include "mutators/ledger.h"
#include "mutators/roots.h"

enum { STEPS_PER_READING = 64, ROOTS_PER_STEP = 128 };
#define SEEDED_NS_PER_READING (2 * MICROSECOND)

static counting *counting_of(const worker *w) {
  return (counting *)w->collector;
}

static thread_list *threads_of(const worker *w) {
  return &w->collector->parts->threads;
}

static void enter_phase(counting *c, point_phase next, const char *ended) {
  if (ended) collector_end_phase(&c->collector, ended, &c->phase_began_ns, clock_now());
  RACE_POINT(RACE_PHASE);
  atomic_store(&c->phase, next);
}

// ---- Roots

typedef struct {
  art_visitor visitor;
  counting *counting;
} root_sparer;

static void spare_cells(art_visitor *visitor, art_slot *cells, size_t count) {
  counting *c = ((root_sparer *)visitor)->counting;
  uint64_t stamp = relaxed_load(&c->stamp);
  for (size_t i = 0; i < count; i++) {
    if (is_reference(c->collector.barriers.addresses, cells[i].bits))
      counted_space_spare(&c->space, art_unbox(cells[i].bits), stamp);
  }
  relaxed_add(&c->root_bytes, count * sizeof *cells);
  relaxed_add(&c->collector.work_units, count);
}

static void spare_roots(worker *w, mutator *owner, size_t most) {
  if (counting_of(w)->locals) counting_of(w)->locals->tend_thread(w, owner);
  root_sparer sparer = {{spare_cells, owner->fast.tag}, counting_of(w)};
  if (roots_visit_exposed(owner, &sparer.visitor, most)) threads_note_roots_paid(threads_of(w));
}

void release_point_spare_exposed_roots(worker *w) {
  spare_roots(w, w->mutator, SIZE_MAX);
}

// The answer takes the lock under which the roots were demanded. So from here on this thread loads
// nothing that another overwrote while it still had the old stamp.
void release_point_spare_own_roots(worker *w) {
  threads_answer(threads_of(w), w->mutator);
  counting_hand_over(w);
  worker_give_up_buffers(w);
  ((counting_worker *)w)->dropped = 0;
  roots_expose(w->mutator);
  spare_roots(w, w->mutator, SIZE_MAX);
}

static void ask_for_roots(worker *w) {
  threads_demand_roots(threads_of(w), w->mutator);
  RACE_POINT(RACE_CHECKPOINT);
  enter_phase(counting_of(w), POINT_ROOTS, NULL);
  if (w->mutator && mutator_clear_request(w->mutator, REQUEST_ROOTS)) {
    unsigned outer = stall_enter(&w->mutator->stall, ART_STALL_ROOTS);
    release_point_spare_own_roots(w);
    stall_leave(&w->mutator->stall, outer);
  }
}

static bool spare_blocked_roots(worker *w) {
  mutator *owner = threads_claim_roots(threads_of(w), w->mutator);
  if (!owner) return false;
  RACE_POINT(RACE_CLAIMED);
  spare_roots(w, owner, ROOTS_PER_STEP);
  threads_release_roots(threads_of(w), owner, w->mutator);
  return true;
}

// ---- Releasing

static void inspect(worker *w, cycle_moment moment) {
  heap_parts *parts = w->collector->parts;
  if (parts->inspect) parts->inspect(parts->context, w, moment);
}

static void begin_releasing(worker *w) {
  counting *c = counting_of(w);
  releaser *r = &c->releaser;
  inspect(w, BEFORE_SWEEP);
  c->figures.cycle.peak_bytes = pool_committed_bytes(&r->parts->pool);
  count_list_splice(&r->candidates, &r->spared);
  lock(&c->lock, stall_of(w->mutator));
  count_list_splice(&r->candidates, &c->handed_over);
  unlock(&c->lock);
  enter_phase(c, c->plan.clears_soft ? POINT_SLACKEN : POINT_RELEASE, "roots");
}

// Every soft reference is weak for this release point, and those that it leaves count again.
static bool turn_soft(worker *w, bool is_counted) {
  counting *c = counting_of(w);
  return releaser_turn_soft(&c->releaser, &c->dependents.soft, is_counted, stall_of(w->mutator));
}

static bool slacken_more(worker *w) {
  return turn_soft(w, false);
}

static bool release_more(worker *w) {
  return releaser_step(&counting_of(w)->releaser, w);
}

static bool tighten_more(worker *w) {
  return turn_soft(w, true);
}

static void finish(worker *w) {
  counting *c = counting_of(w);
  heap_parts *parts = c->collector.parts;
  art_cycle *cycle = &c->figures.cycle;
  if (c->plan.makes_zygote) counted_space_make_zygote(&c->space, stall_of(w->mutator));
  heap_size size = counting_size(&c->collector);
  if (c->plan.makes_zygote) relaxed_store(&parts->zygote_bytes, size.used_bytes);
  cycle->after_bytes = size.used_bytes;
  cycle->freed_bytes = c->releaser.freed_bytes + relaxed_load(&c->locally_freed_bytes);
  cycle->live_bytes = MIN(size.used_bytes, excess(cycle->before_bytes, cycle->freed_bytes));
  cycle->young_survived_bytes = excess(cycle->young_bytes, cycle->freed_bytes);
  cycle->root_bytes = relaxed_load(&c->root_bytes);
  c->figures.duration_ns = steering_now(&parts->clock) - c->steering_began_ns;
  c->figures.work_units = relaxed_load(&c->collector.work_units);
  counting_schedule(c);
  enter_phase(c, POINT_IDLE, "release");
  atomic_store(&c->collector.active, false);
  inspect(w, AFTER_CYCLE);
  cycle_figures figures = c->figures;
  parts->cycle_ended(parts->context, &figures, c->began_ns);
}

// ---- Steps

// Repeats a step until the deadline. Returns whether it ran out of work first.
ALWAYS_INLINE bool exhaust(worker *w, bool (*step)(worker *w), uint64_t deadline_ns) {
  counting *c = counting_of(w);
  steering_clock *clock = &c->collector.parts->clock;
  uint64_t start_ns = steering_now(clock), now_ns;
  bool more = true;
  do {
    size_t freed_bytes = c->releaser.freed_bytes;  // a step that gives memory back may take longer
    for (size_t i = 0; more && i < STEPS_PER_READING && c->releaser.freed_bytes == freed_bytes; i++)
      more = step(w);
    steering_count(clock, SEEDED_NS_PER_READING);
    now_ns = steering_now(clock);
  } while (more && now_ns < deadline_ns);
  c->figures.work_ns += now_ns - start_ns;
  relaxed_add(&c->collector.work_units, c->releaser.work_units);
  c->releaser.work_units = 0;
  return !more;
}

// For the coordinator. Returns whether the release point moved on.
static bool coordinate(worker *w, uint64_t deadline_ns) {
  counting *c = counting_of(w);
  switch (atomic_load(&c->phase)) {
    case POINT_ARM:
      if (!threads_all_answered(threads_of(w))) return false;
      ask_for_roots(w);
      return true;
    case POINT_ROOTS:
      if (!threads_have_paid_roots(threads_of(w))) return spare_blocked_roots(w);
      if (!c->locals || !c->locals->tend_orphan(w)) begin_releasing(w);
      return true;
    case POINT_SLACKEN:
      if (exhaust(w, slacken_more, deadline_ns)) enter_phase(c, POINT_RELEASE, NULL);
      return true;
    case POINT_RELEASE:
      if (exhaust(w, release_more, deadline_ns)) enter_phase(c, POINT_TIGHTEN, NULL);
      return true;
    case POINT_TIGHTEN:
      if (exhaust(w, tighten_more, deadline_ns)) finish(w);
      return true;
    case POINT_IDLE:
      break;
  }
  return false;
}

void release_point_begin(worker *w, const cycle_plan *plan, uint64_t deadline_ns) {
  (void)deadline_ns;
  counting *c = counting_of(w);
  heap_parts *parts = c->collector.parts;
  CHECK(atomic_load(&c->phase) == POINT_IDLE);
  inspect(w, BEFORE_CYCLE);
  heap_size size = counting_size(&c->collector);
  c->began_ns = c->phase_began_ns = clock_now();
  c->steering_began_ns = steering_now(&parts->clock);
  c->plan = *plan;
  c->beginner = w->mutator->id;
  c->figures = (cycle_figures){.cycle = {.kind = ART_FULL,
                                         .cause = plan->cause,
                                         .collector = "reference counting",
                                         .before_bytes = size.used_bytes,
                                         .young_bytes = size.young_bytes,
                                         .clears_soft = plan->clears_soft}};
  c->releaser.freed_bytes = 0;
  c->releaser.stamp = (c->releaser.stamp + STAMP_ONE) & STAMP_BITS;
  relaxed_store(&c->stamp, c->releaser.stamp);
  relaxed_store(&c->allocated_at_start, relaxed_load(&parts->allocated_bytes));
  counting_schedule(c);
  relaxed_store(&c->root_bytes, 0);
  relaxed_store(&c->locally_freed_bytes, 0);
  relaxed_store(&c->collector.work_units, 0);
  atomic_store(&c->collector.active, true);
  threads_post(&parts->threads, w->mutator);
  enter_phase(c, POINT_ARM, NULL);
}

bool release_point_work(worker *w, uint64_t deadline_ns) {
  counting *c = counting_of(w);
  bool worked = false;
  while (atomic_load(&c->phase) != POINT_IDLE &&
         try_to_coordinate(&c->coordination, coordinate, w, deadline_ns)) {
    worked = true;
    if (steering_now(&c->collector.parts->clock) >= deadline_ns) break;
  }
  return worked;
}
