// The pause in which the epoch changes. From then on a thread holds only objects that survive. A
// collector without a load barrier of its own goes on to trace before the threads resume.
#include <sched.h>

#include "base/race_points.h"
#include "collectors/engine/phases.h"

void add_global_roots(engine *e, stall *s) {
  if (!is_full(e)) return;
  slot_run handles = handles_in_use(&parts_of(e)->handles, s);
  relaxed_add(&e->root_bytes, handles.count * sizeof(art_slot));
  if (handles.count) work_queue_put(&e->trace.queue, &handles, 1, s);
  if (e->scope == SCOPE_PARTIAL) termination_add_sources(&e->trace.termination, 1);
}

void add_logs(engine *e, block_list logs, stall *s) {
  if (!logs.head) return;
  if (is_full(e) || e->cycle.untraced) {
    block_pool_give(&e->blocks, &logs, s);
  } else {
    work_queue_splice(&e->trace.queue, &logs, s);
  }
}

static void open_trace(engine *e) {
  heap_parts *parts = parts_of(e);
  if (!e->premarked) add_global_roots(e, NULL);
  tracing_barriers tracing = e->takes_snapshots ? TRACING_SNAPSHOT : TRACING_LOADS;
  termination_add_sources(&e->trace.termination, threads_expose_roots(&parts->threads, tracing));
  relaxed_store(&e->trace.hungry, false);
  atomic_store(&parts->references.judging, true);
  termination_open(&e->trace.termination);
}

// Each of these only joins lists, so that the cycle has those that it is to look at.
static void condemn_records(engine *e) {
  heap_parts *parts = parts_of(e);
  bool full = is_full(e), traced = !e->cycle.untraced;
  e->may_revive = finalizers_flip(&parts->finalizers, full, traced);
  watch_set_flip(&parts->destructible, full, traced);
  watch_set_flip(&parts->interned.entries, full, traced);
  termination_add_sources(&e->trace.termination, root_sets_flip(&parts->root_sets, full, traced));
}

// Every chunk that is in use may have an object that is about to join the zygote.
static void label_zygote(const address_space *addresses) {
  for (size_t at = 0; at < addresses->objects.bytes; at += CHUNK_BYTES) {
    const char *chunk = addresses->objects.start + at;
    unsigned label = label_of(addresses, chunk);
    if (label) set_label(addresses, chunk, label | LABEL_ZYGOTE);
  }
}

// Its length depends on the number of threads, and on what they allocated while they were being
// stopped.
static void flip_while_stopped(engine *e) {
  heap_parts *parts = parts_of(e);
  uint64_t start_ns = steering_now(&parts->clock), stopped = 0;
  for (mutator *m = parts->threads.all; m; m = m->next) {
    relaxed_sub(&parts->allocated_bytes, e->collector.ops->retire_buffers(m->worker));
    stopped += !m->running;
  }
  // Even a thread with no roots costs every cycle a visit, and the nursery is sized by such costs.
  relaxed_add(&e->collector.work_units, stopped);
  // What came before is this cycle's to collect. Counted against the runway as well, one big object
  // would have every thread assist until the end.
  if (!e->premarked)
    relaxed_store(&e->collector.runway_start_bytes, relaxed_load(&parts->allocated_bytes));
  e->cycle.young_bytes = unmoved_flip(&e->unmoved.set);
  e->cycle.young_bytes += e->steps->flip(e);
  if (e->plan.makes_zygote) label_zygote(&parts->addresses);
  relaxed_store(&e->blackens, false);
  parts->addresses.epoch++;
  if (is_full(e)) parts->addresses.last_full_epoch = parts->addresses.epoch;

  // Promoting everything is safe without knowing who refers to it.
  e->cycle.untraced =
      !is_full(e) && (e->plan.untraced || !remembered_set_is_complete(&e->remembered));
  if (e->cycle.untraced) parts->addresses.last_untraced_epoch = parts->addresses.epoch;
  condemn_records(e);
  add_logs(e, remembered_set_take(&e->remembered, &parts->threads), NULL);
  if (!e->cycle.untraced) open_trace(e);
  relaxed_add(&e->work_ns, steering_now(&parts->clock) - start_ns);
  atomic_store(&e->phase, e->cycle.untraced ? PHASE_SWEEP : PHASE_TRACE);
}

void forward_roots_if_own(engine_worker *w) {
  mutator *self = w->worker.mutator;
  if (!self || !self->roots_left) return;
  unsigned outer = stall_enter(&self->stall, ART_STALL_ROOTS);
  engine_forward_own_roots(&w->worker);
  stall_leave(&self->stall, outer);
}

bool engine_is_cancelled(const engine *e) {
  return e->plan.cause == ART_CAUSE_TRANSITION && relaxed_load(&parts_of(e)->foreground);
}

// Returns whether the trace has ended. If not, the rest of it runs behind the load barrier.
static bool trace_while_stopped(engine_worker *w, uint64_t allowed_ns) {
  engine *e = w->engine;
  heap_parts *parts = parts_of(e);
  uint64_t start_ns = steering_now(&parts->clock), spent_ns = 0;
  bool closed = false;
  threads_linger(&parts->threads);
  w->holds_world = true;
  w->has_called = false;
  forward_roots_if_own(w);
  while (!closed && spent_ns < allowed_ns && !engine_is_cancelled(e)) {
    // Only after the first slice: a shorter trace would be over before they woke.
    if (parts->parallel_pauses && spent_ns && !w->has_called) {
      w->has_called = true;
      bell_ring(&parts->daemon_bell);
    }
    bool worked = engine_trace(w, start_ns + spent_ns + MIN(allowed_ns - spent_ns, SLICE_NS));
    // A collector thread may have posted a handshake as it left, and no safepoint is coming.
    if (w->worker.mutator) threads_answer(&parts->threads, w->worker.mutator);
    closed = close_trace(w);
    if (!worked && !closed) sched_yield();  // to a collector thread that has the rest
    spent_ns = steering_now(&parts->clock) - start_ns;
  }
  w->holds_world = false;
  threads_end_lingering(&parts->threads);
  return closed;
}

uint64_t stop_world(engine_worker *w) {
  thread_list *threads = &parts_of(w->engine)->threads;
  RACE_POINT(RACE_STOP);
  if (w->engine->unasked) return threads_stop_gently(threads, w->worker.mutator);
  uint64_t requested_ns = clock_now();
  threads_stop(threads, w->worker.mutator);
  return requested_ns;
}

void flip(engine_worker *w) {
  engine *e = w->engine;
  thread_list *threads = &parts_of(e)->threads;
  const char *ended = !e->premarked                          ? "prepare"
                      : atomic_load(&e->phase) == PHASE_MARK ? "mark"
                                                             : "pre-clean";
  uint64_t allowed_ns = e->plan.stops_world ? UINT64_MAX : e->steps->stopped_ns;
  uint64_t requested_ns = stop_world(w);
  flip_while_stopped(e);
  bool traces = allowed_ns && !e->cycle.untraced;
  bool closed = traces && trace_while_stopped(w, allowed_ns);
  threads_resume(threads);
  RACE_POINT(RACE_FLIPPED);

  uint64_t pause_ns = report_pause(e, requested_ns, ended);
  if (!traces) e->phase_began_ns += pause_ns;
  if (closed) after_trace(e);
  forward_roots_if_own(w);
}

void engine_pause_again(engine_worker *w, const char *name, void (*act)(engine_worker *w)) {
  engine *e = w->engine;
  heap_parts *parts = parts_of(e);
  uint64_t start_ns = steering_now(&parts->clock), requested_ns = stop_world(w);
  act(w);
  threads_resume(&parts->threads);
  e->optional_ns = steering_now(&parts->clock) - start_ns;
  e->cycle.root_pause_ns = e->cycle.pause_ns;
  report_pause(e, requested_ns, "sweep");
  enter_phase(e, PHASE_SWEEP, name);
}
