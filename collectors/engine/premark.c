// Marking ahead of the flip, with no load barrier, while the threads run.
//
// The store barrier marks every value that is stored, and new objects are born marked. So no marked
// object that has been scanned refers to an unmarked one, and only roots can hide anything. The
// flip marks those again.
#include "base/check.h"
#include "base/race_points.h"
#include "collectors/engine/phases.h"
#include "mutators/roots.h"

// The trace opens first, for the barriers that find the set sealed. If a young cycle's logs have
// overflowed it is shut again, and the flip promotes the whole nursery.
static bool arm(engine *e) {
  termination *t = &e->trace.termination;
  atomic_store(&e->phase, PHASE_ARM);
  termination_open(t);
  RACE_POINT(RACE_ARMED);
  e->premarked = remembered_set_seal(&e->remembered, !is_full(e));
  if (e->premarked) return true;
  termination_advance(t, TRACE_OPEN, 0);
  atomic_store(&e->phase, PHASE_PREPARE);  // a daemon leaves the flip for a later step
  return false;
}

// Once every thread's barrier is armed. Check mode learns of an object only when a tracer reaches
// it.
static void start_marking(engine_worker *w) {
  engine *e = w->engine;
  relaxed_store(&e->blackens, !parts_of(e)->stressed);
  add_global_roots(e, worker_stall(w));
}

static bool take_logs(engine_worker *w) {
  block_list logs = remembered_set_take_flushed(&w->engine->remembered, worker_stall(w));
  add_logs(w->engine, logs, worker_stall(w));
  return logs.head;
}

static void checkpoint(engine_worker *w) {
  engine *e = w->engine;
  mutator *self = w->worker.mutator;
  threads_ask_for_roots(&parts_of(e)->threads, self, &e->trace.termination);
  e->awaits_answers = true;
  if (self) remembered_set_flush(&e->remembered, &self->log);
  take_logs(w);
  forward_roots_if_own(w);
}

static void mark_roots_in_pause(engine_worker *w) {
  engine *e = w->engine;
  thread_list *threads = &parts_of(e)->threads;
  uint64_t requested_ns = stop_world(w);
  CHECK(is_full(e));
  arm(e);
  start_marking(w);
  termination_add_sources(&e->trace.termination, threads_expose_roots(threads, TRACING_OFF));
  for (mutator *m = threads->all; m; m = m->next) {
    if (m->roots_left && engine_join(w)) forward_roots(w, m, SIZE_MAX);
  }
  atomic_store(&e->phase, PHASE_MARK);
  threads_resume(threads);
  e->cycle.root_pause_ns = report_pause(e, requested_ns, "prepare");
}

bool premark_begin(engine_worker *w) {
  engine *e = w->engine;
  if (!e->may_premark || e->plan.stops_world || e->plan.untraced) return false;
  if (e->steps->premarks == PREMARK_FROM_PAUSE) {
    mark_roots_in_pause(w);
    return true;
  }
  if (!arm(e)) return false;
  enter_phase(e, PHASE_ARM, "prepare");
  threads_post(&parts_of(e)->threads, w->worker.mutator);
  e->awaits_answers = true;
  return true;
}

bool premark_step(engine_worker *w) {
  engine *e = w->engine;
  cycle_phase phase = atomic_load(&e->phase);
  if (phase == PHASE_ARM) {
    start_marking(w);
    atomic_store(&e->phase, PHASE_MARK);
    checkpoint(w);
    return true;
  }
  if (unmoved_label(&e->unmoved.set, worker_stall(w))) return true;  // or the pause would have to
  if (take_logs(w)) return true;
  if (!termination_is_idle(&e->trace.termination)) return false;
  if (phase == PHASE_MARK && e->steps->premarks == PREMARK_FROM_CHECKPOINT) {
    enter_phase(e, PHASE_PRECLEAN, "mark");
    checkpoint(w);
  } else {
    flip(w);
  }
  return true;
}
