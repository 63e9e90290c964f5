// A cycle, phase by phase, in steps that any worker can take.
#include "base/check.h"
#include "base/race_points.h"
#include "collectors/engine/phases.h"
#include "mutators/ledger.h"

#define SEEDED_NS_PER_STEP 500

static void end_phase(engine *e, const char *name, uint64_t end_ns) {
  collector_end_phase(&e->collector, name, &e->phase_began_ns, end_ns);
}

void enter_phase(engine *e, cycle_phase next, const char *ended) {
  end_phase(e, ended, clock_now());
  RACE_POINT(RACE_PHASE);
  atomic_store(&e->phase, next);
  RACE_POINT(RACE_PHASE);
}

uint64_t report_pause(engine *e, uint64_t requested_ns, const char *ended) {
  uint64_t pause_ns = clock_now() - requested_ns;
  e->cycle.pause_ns += pause_ns;
  end_phase(e, ended, requested_ns);
  art_pause pause = {threads_safepoint_ns(&parts_of(e)->threads, requested_ns)};
  events_emit(&parts_of(e)->events,
              &(art_event){ART_EVENT_PAUSE, requested_ns, pause_ns, .pause = pause});
  return pause_ns;
}

static void inspect(engine_worker *w, cycle_moment moment) {
  heap_parts *parts = parts_of(w->engine);
  if (!parts->inspect) return;
  w->engine->collector.has_verdicts = moment == BEFORE_SWEEP && !w->engine->cycle.untraced;
  parts->inspect(parts->context, &w->worker, moment);
  w->engine->collector.has_verdicts = false;
}

// ---- Prepare

static bool prepare_more(engine_worker *w) {
  return w->engine->steps->prepare(w) || unmoved_label(&w->engine->unmoved.set, worker_stall(w));
}

// A daemon's pause lasts until the last thread reaches a safepoint, and that thread's own would
// not. So it first posts a handshake: whoever answers last goes on to assist, and finds the flip
// due.
static bool offer_flip(engine_worker *w) {
  engine *e = w->engine;
  if (w->worker.mutator || e->flip_was_offered) return false;
  threads_post(&parts_of(e)->threads, NULL);
  e->flip_was_offered = e->awaits_answers = true;
  return true;
}

// ---- Trace: engine_trace does the work, and this ends it

bool close_trace(engine_worker *w) {
  engine *e = w->engine;
  thread_list *threads = &parts_of(e)->threads;
  termination *t = &e->trace.termination;
  if (termination_propose(t)) {
    // In a second trace a weak read takes what is unmarked for dead, so no thread may hold it.
    if (e->may_revive && e->takes_snapshots)
      threads_set_tracing(threads, w->worker.mutator, TRACING_BOTH);
    threads_post(threads, w->worker.mutator);
  }
  if (!threads_all_answered(threads)) return false;
  RACE_POINT(RACE_CONFIRM);
  if (!(e->may_revive ? termination_confirm_and_revive(t) : termination_confirm(t))) return false;
  RACE_POINT(RACE_ENDED);
  if (!e->may_revive) threads_set_tracing(threads, w->worker.mutator, TRACING_OFF);
  return true;
}

void after_trace(engine *e) {
  enter_phase(e, e->may_revive ? PHASE_CLEAR_WEAK : PHASE_BURY, "trace");
  e->may_revive = false;
}

// ---- The dead, in the order that artheap/references.h promises

// A weak read that began in the phase that has just ended must not see the next one's effects.
static void enter_after_handshake(engine_worker *w, cycle_phase next, const char *ended) {
  threads_post(&parts_of(w->engine)->threads, w->worker.mutator);
  w->engine->awaits_answers = true;
  enter_phase(w->engine, next, ended);
}

static bool clear_weak_more(engine_worker *w) {
  return references_clear_weak(&w->worker);
}

static bool revive_more(engine_worker *w) {
  return finalizers_revive_one(&w->worker);
}

// Joined, so that its leaving calls in any work that barriers have found meanwhile.
static void trace_the_revived(engine_worker *w) {
  engine_join(w);
  termination_drop_source(&w->engine->trace.termination);
  enter_phase(w->engine, PHASE_TRACE, "revive");
}

static bool bury_more(engine_worker *w) {
  worker *self = &w->worker;
  return references_finish(self) || intern_table_sweep_one(self) || destructors_run_one(self);
}

static void end_burial(engine_worker *w) {
  heap_parts *parts = parts_of(w->engine);
  finalizers_release(&w->worker);
  atomic_store(&parts->references.judging, false);
  enter_after_handshake(w, PHASE_SWEEP, "bury");
}

// ---- Sweep

static void begin_sweep(engine_worker *w) {
  pool *p = &parts_of(w->engine)->pool;
  inspect(w, BEFORE_SWEEP);
  if (relaxed_load(&p->promised_bytes)) pool_promise(p, 0, worker_stall(w));
  w->engine->cycle.peak_bytes = pool_committed_bytes(p);
  w->engine->sweeping = true;
}

static bool sweep_more(engine_worker *w) {
  engine *e = w->engine;
  return e->steps->sweep(w) ||
         unmoved_spaces_sweep(&e->unmoved, sweep_rule_of(e), &e->cycle, worker_stall(w));
}

static void finish(engine_worker *w) {
  engine *e = w->engine;
  heap_parts *parts = parts_of(e);
  art_cycle *cycle = &e->cycle;
  // The arena's gaps count from then on.
  if (e->plan.makes_zygote) arena_make_zygote(parts->arena, worker_stall(w));
  cycle->after_bytes = e->collector.ops->size(&e->collector).used_bytes;
  if (e->plan.makes_zygote) {
    references_make_proxies(&parts->references, cycle->after_bytes);
    relaxed_store(&parts->zygote_bytes, cycle->after_bytes);
  }
  cycle->live_bytes = relaxed_load(&e->live_bytes);
  cycle->young_survived_bytes = cycle->untraced
                                    ? cycle->young_bytes
                                    : MIN(relaxed_load(&e->young_live_bytes), cycle->young_bytes);
  cycle->copied_bytes = relaxed_load(&e->copied_bytes);
  cycle->root_bytes = relaxed_load(&e->root_bytes);
  cycle->freed_bytes = excess(cycle->freed_bytes, cycle->copied_bytes);
  if (e->steps->finish) e->steps->finish(e);
  cycle_figures figures = {
      .cycle = *cycle,
      .duration_ns = steering_now(&parts->clock) - e->steering_began_ns,
      .work_ns = relaxed_load(&e->work_ns),
      .work_units = relaxed_load(&e->collector.work_units),
      .optional_ns = e->optional_ns,
  };
  enter_phase(e, PHASE_IDLE, "sweep");
  atomic_store(&e->collector.active, false);
  inspect(w, AFTER_CYCLE);
  parts->cycle_ended(parts->context, &figures, e->began_ns);
}

// ---- Steps

// Repeats a step until the deadline, so many times for each reading of the clock. Returns whether
// it ran out of work first.
static bool exhaust(engine_worker *w, bool (*step)(engine_worker *w), size_t per_reading,
                    uint64_t deadline_ns) {
  steering_clock *clock = &parts_of(w->engine)->clock;
  uint64_t start_ns = steering_now(clock), now_ns;
  bool more = true;
  do {
    for (size_t i = 0; i < per_reading && (more = step(w)); i++) continue;
    steering_count(clock, SEEDED_NS_PER_STEP);
    now_ns = steering_now(clock);
  } while (more && now_ns < deadline_ns);
  relaxed_add(&w->engine->work_ns, now_ns - start_ns);
  return !more;
}

// For the coordinator. Returns whether the cycle moved on.
static bool coordinate(worker *self, uint64_t deadline_ns) {
  enum { RECORDS = 16 };  // each takes little longer than reading the clock
  engine_worker *w = (engine_worker *)self;
  engine *e = w->engine;
  cycle_phase phase = atomic_load(&e->phase);
  if (e->awaits_answers && !threads_all_answered(&parts_of(e)->threads)) return false;
  e->awaits_answers = false;
  switch (phase) {
    case PHASE_PREPARE:
      if (exhaust(w, prepare_more, 1, deadline_ns) && !premark_begin(w) && !offer_flip(w)) flip(w);
      return true;
    case PHASE_ARM:
    case PHASE_MARK:
    case PHASE_PRECLEAN:
      return premark_step(w);
    case PHASE_TRACE:
      if (!close_trace(w)) return false;
      after_trace(e);
      return true;
    case PHASE_CLEAR_WEAK:
      if (exhaust(w, clear_weak_more, RECORDS, deadline_ns)) {
        enter_after_handshake(w, PHASE_REVIVE, "clear weak");
      }
      return true;
    case PHASE_REVIVE:
      if (exhaust(w, revive_more, RECORDS, deadline_ns)) trace_the_revived(w);
      return true;
    case PHASE_BURY:
      if (exhaust(w, bury_more, RECORDS, deadline_ns)) end_burial(w);
      return true;
    case PHASE_SWEEP:
      if (!e->sweeping) begin_sweep(w);
      if (exhaust(w, sweep_more, 1, deadline_ns)) finish(w);
      return true;
    case PHASE_IDLE:
      break;
  }
  return false;
}

// ---- Beginning

static void choose(engine *e, const cycle_plan *plan) {
  heap_parts *parts = parts_of(e);
  // Whoever waits for garbage to go would not be content with an untraced promotion.
  bool must_trace = plan->cause != ART_CAUSE_BACKGROUND;
  bool young = plan->kind == ART_YOUNG && parts->generational &&
               (!must_trace || remembered_set_is_complete(&e->remembered));
  e->plan = *plan;
  e->plan.untraced &= young;
  e->scope = young ? SCOPE_YOUNG : SCOPE_FULL;
  e->cycle = (art_cycle){
      .kind = young ? ART_YOUNG : ART_FULL,
      .cause = plan->cause,
      .clears_soft = plan->clears_soft,
      .before_bytes = e->collector.ops->size(&e->collector).used_bytes,
  };
  e->may_premark = e->steps->premarks != PREMARK_NEVER;
  e->steps->choose(e);
  e->cycle.partial = e->scope == SCOPE_PARTIAL;
  unmoved_choose(&e->unmoved.set, e->scope);
  relaxed_store(&e->epoch, parts->addresses.epoch + 1);
  if (!young) relaxed_store(&parts->addresses.next_full_epoch, parts->addresses.epoch + 1);
  relaxed_store(&parts->references.clears_soft, plan->clears_soft);
}

static void reset_counts(engine *e) {
  type_table *types = &parts_of(e)->types;
  e->premarked = e->flip_was_offered = e->sweeping = false;
  e->optional_ns = 0;
  relaxed_store(&e->live_bytes, 0);
  relaxed_store(&e->young_live_bytes, 0);
  relaxed_store(&e->copied_bytes, 0);
  relaxed_store(&e->root_bytes, 0);
  relaxed_store(&e->work_ns, 0);
  relaxed_store(&e->collector.work_units, 0);
  for (size_t i = 0; e->plan.takes_census && i < types->count; i++)
    relaxed_store(&types->census[i], 0);
}

void engine_begin(worker *self, const cycle_plan *plan, uint64_t deadline_ns) {
  engine_worker *w = (engine_worker *)self;
  engine *e = w->engine;
  CHECK(atomic_load(&e->phase) == PHASE_IDLE);
  inspect(w, BEFORE_CYCLE);
  uint64_t began_ns = e->began_ns = e->phase_began_ns = clock_now();
  ledger_begin_work(self->mutator, began_ns);
  e->steering_began_ns = steering_now(&parts_of(e)->clock);
  e->unasked = self->mutator->is_internal;
  choose(e, plan);
  reset_counts(e);

  // The flip is quickest on the thread that is here, which need not be stopped for it.
  bool coordinator = !atomic_exchange(&e->coordination.taken, true);
  atomic_store(&e->collector.active, true);
  atomic_store(&e->phase, PHASE_PREPARE);
  if (!coordinator) return;
  coordinate(self, deadline_ns);
  atomic_store(&e->coordination.taken, false);
  ledger_end_work(self->mutator, began_ns, clock_now());
}

bool engine_work(worker *self, uint64_t deadline_ns) {
  engine_worker *w = (engine_worker *)self;
  bool worked = false;
  while (atomic_load(&w->engine->phase) != PHASE_IDLE &&
         (engine_trace(w, deadline_ns) ||
          try_to_coordinate(&w->engine->coordination, coordinate, self, deadline_ns))) {
    worked = true;
    if (steering_now(&parts_of(w->engine)->clock) >= deadline_ns) break;
  }
  engine_hand_over(self);  // after a flip that used up the time
  return worked;
}
