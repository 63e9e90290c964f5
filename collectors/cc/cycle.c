// A cycle of Concurrent Copying: label, flip, trace, see to the dead, sweep. Only the flip is a
// pause.
#include "base/check.h"
#include "collectors/cc/cc.h"

#define SEEDED_NS_PER_STEP 500

static bool is_full(const cc *c) {
  return c->plan.kind == ART_FULL;
}

static void emit(cc *c, art_event event) {
  events_emit(&parts_of(c)->events, &event);
}

static void end_phase(cc *c, const char *name, uint64_t end_ns) {
  emit(c,
       (art_event){ART_EVENT_PHASE, c->phase_began_ns, end_ns - c->phase_began_ns, .phase = name});
  c->phase_began_ns = end_ns;
}

// ---- Label: choose what to copy and what to mark, and say so in the barrier table

// Copies that run out of room can leave an object in every region, and so free none. They therefore
// stop short of a floor. Once only the floor is left a cycle may use it, but guesses nothing and
// plans on half, so that it is sure to gain.
#define FLOOR_BYTES (2 * REGION_BYTES)

static void choose_regions(cc *c) {
  pool *p = &parts_of(c)->pool;
  size_t room = p->limit_bytes - pool_used_bytes(p);
  bool is_last_room = room < 2 * FLOOR_BYTES;
  size_t left = (size_t)((double)pool_available_bytes(p) * c->plan.program_share);
  relaxed_store(&p->floor_bytes, is_last_room ? 0 : FLOOR_BYTES);
  region_choice choice = {
      .old_regions = is_full(c),
      .room_bytes = is_last_room ? room / 2 : excess(room, FLOOR_BYTES + left),
      .nursery_survival = c->plan.nursery_survival,
      .keeps_nursery = c->plan.keeps_nursery || c->plan.untraced || is_last_room,
      .evacuate_below = c->plan.evacuate_below,
  };
  if (is_last_room) choice.evacuate_below = MIN(choice.evacuate_below, SPARSE_OCCUPANCY);
  reaper_choose(&c->reaper, &choice);
}

static bool label_more(cc_worker *w) {
  return reaper_label(&w->cc->reaper, worker_stall(w)) ||
         unmoved_label(&w->cc->spaces.unmoved, is_full(w->cc), worker_stall(w));
}

// ---- Flip

// The roots of a full trace are all the handles; those of a young one are the remembered slots.
static void open_trace(cc *c, block_list *logs) {
  heap_parts *parts = parts_of(c);
  slot_run handles = handles_in_use(&parts->handles);
  if (!is_full(c)) {
    work_queue_splice(&c->trace.queue, logs, NULL);
  } else if (handles.count) {
    work_queue_put(&c->trace.queue, &handles, 1, NULL);
  }
  termination_add_sources(&c->trace.termination, threads_expose_roots(&parts->threads));
  relaxed_store(&c->trace.hungry, false);
  parts->references.clears_soft = c->plan.clears_soft;
  atomic_store(&parts->references.judging, true);
  termination_open(&c->trace.termination);
}

// Each of these only joins lists, so that the cycle has those that it is to look at.
static void condemn_records(cc *c) {
  heap_parts *parts = parts_of(c);
  bool full = is_full(c), traced = !c->cycle.untraced;
  c->may_revive = finalizers_flip(&parts->finalizers, full, traced);
  watch_set_flip(&parts->destructible, full, traced);
  watch_set_flip(&parts->interned.entries, full, traced);
  termination_add_sources(&c->trace.termination, root_sets_flip(&parts->root_sets, full, traced));
}

// All that happens in the pause. Its length depends on the number of threads, and on what they
// allocated while they were being stopped.
static void flip_while_stopped(cc *c) {
  heap_parts *parts = parts_of(c);
  for (mutator *m = parts->threads.all; m; m = m->next) {
    relaxed_sub(&parts->allocated_bytes, mutator_retire_buffer(m));
  }
  c->cycle.young_bytes = reaper_flip(&c->reaper, is_full(c));
  c->cycle.young_bytes += unmoved_flip(&c->spaces.unmoved, is_full(c));
  parts->addresses.epoch++;
  if (is_full(c)) parts->addresses.last_full_epoch = parts->addresses.epoch;

  // Promoting everything is safe without knowing who refers to it.
  c->cycle.untraced =
      !is_full(c) && (c->plan.untraced || !remembered_set_is_complete(&c->remembered));
  if (c->cycle.untraced) parts->addresses.last_untraced_epoch = parts->addresses.epoch;
  condemn_records(c);
  block_list logs = remembered_set_take(&c->remembered, &parts->threads);
  if (!c->cycle.untraced) open_trace(c, &logs);
  block_pool_give(&c->blocks, &logs, NULL);
  atomic_store(&c->phase, c->cycle.untraced ? PHASE_SWEEP : PHASE_TRACE);
}

static void flip(cc_worker *w) {
  cc *c = w->cc;
  heap_parts *parts = parts_of(c);
  mutator *self = w->base.worker.mutator;
  size_t needed = c->reaper.expected_copy_bytes + FLOOR_BYTES;
  pool_promise(&parts->pool, excess(needed, parts->pool.reserve_bytes), worker_stall(w));

  uint64_t requested_ns = clock_now();
  threads_stop(&parts->threads, self);
  flip_while_stopped(c);
  threads_resume(&parts->threads);
  c->cycle.pause_ns = clock_now() - requested_ns;

  end_phase(c, "label", requested_ns);
  c->phase_began_ns += c->cycle.pause_ns;
  emit(c, (art_event){.kind = ART_EVENT_PAUSE, requested_ns, c->cycle.pause_ns});
  if (self && self->roots_left) {
    stall_note(&self->stall, ART_STALL_ROOTS);
    cc_forward_own_roots(&w->base.worker);
  }
}

// ---- Trace: cc_trace does the work, and this ends it

static void enter(cc *c, cc_phase next, const char *ended) {
  end_phase(c, ended, clock_now());
  atomic_store(&c->phase, next);
}

static bool end_trace(cc_worker *w) {
  cc *c = w->cc;
  thread_list *threads = &parts_of(c)->threads;
  termination *t = &c->trace.termination;
  if (termination_propose(t)) threads_post(threads, w->base.worker.mutator);
  if (!threads_all_answered(threads) ||
      !(c->may_revive ? termination_confirm_and_revive(t) : termination_confirm(t))) {
    return false;
  }
  if (!c->may_revive) threads_end_tracing(threads, w->base.worker.mutator);
  enter(c, c->may_revive ? PHASE_CLEAR_WEAK : PHASE_BURY, "trace");
  c->may_revive = false;
  return true;
}

// ---- The dead, in the order that artheap/references.h promises

// A weak read that began in the phase that has just ended must not see the next one's effects.
static void enter_after_handshake(cc_worker *w, cc_phase next, const char *ended) {
  threads_post(&parts_of(w->cc)->threads, w->base.worker.mutator);
  w->cc->awaits_answers = true;
  enter(w->cc, next, ended);
}

static bool clear_weak_more(cc_worker *w) {
  return references_clear_weak(&w->base.worker);
}

static bool revive_more(cc_worker *w) {
  return finalizers_revive_one(&w->base.worker);
}

// Joined, so that its leaving calls in any work that barriers have found meanwhile.
static void trace_the_revived(cc_worker *w) {
  cc_join(w);
  termination_drop_source(&w->cc->trace.termination);
  enter(w->cc, PHASE_TRACE, "revive");
}

static bool bury_more(cc_worker *w) {
  worker *self = &w->base.worker;
  return references_finish(self) || intern_table_sweep_one(self) || destructors_run_one(self);
}

static void end_burial(cc_worker *w) {
  heap_parts *parts = parts_of(w->cc);
  finalizers_release(&w->base.worker);
  atomic_store(&parts->references.judging, false);
  enter_after_handshake(w, PHASE_SWEEP, "bury");
}

// ---- Sweep

static bool sweep_more(cc_worker *w) {
  cc *c = w->cc;
  pool *p = &parts_of(c)->pool;
  if (relaxed_load(&p->promised_bytes)) pool_promise(p, 0, worker_stall(w));
  return reaper_sweep(&c->reaper, !c->cycle.untraced, &c->cycle.freed_bytes, worker_stall(w)) ||
         spaces_sweep_unmoved(&c->spaces, &c->cycle, worker_stall(w));
}

static void finish(cc *c) {
  heap_parts *parts = parts_of(c);
  art_cycle *cycle = &c->cycle;
  cycle->after_bytes = spaces_size(&c->spaces.collector).used_bytes;
  cycle->live_bytes = relaxed_load(&c->live_bytes);
  cycle->young_survived_bytes =
      cycle->untraced ? cycle->young_bytes : relaxed_load(&c->young_live_bytes);
  cycle->copied_bytes = relaxed_load(&c->copied_bytes);
  cycle->freed_bytes = excess(cycle->freed_bytes, cycle->copied_bytes);
  cycle_figures figures = {
      .cycle = *cycle,
      .duration_ns = steering_now(&parts->clock) - c->steering_began_ns,
      .work_ns = relaxed_load(&c->work_ns),
      .work_units = relaxed_load(&c->spaces.collector.work_units),
  };
  enter(c, PHASE_IDLE, "sweep");
  atomic_store(&c->spaces.collector.active, false);
  parts->cycle_ended(parts->context, &figures, c->began_ns);
}

// ---- Steps

// Repeats a step until the deadline, so many times for each reading of the clock. Returns whether
// it ran out of work first.
static bool exhaust(cc_worker *w, bool (*step)(cc_worker *w), size_t per_reading,
                    uint64_t deadline_ns) {
  steering_clock *clock = &parts_of(w->cc)->clock;
  uint64_t start_ns = steering_now(clock), now_ns;
  bool more = true;
  do {
    for (size_t i = 0; i < per_reading && (more = step(w)); i++) continue;
    steering_count(clock, SEEDED_NS_PER_STEP);
    now_ns = steering_now(clock);
  } while (more && now_ns < deadline_ns);
  relaxed_add(&w->cc->work_ns, now_ns - start_ns);
  return !more;
}

// For the coordinator. Returns whether the cycle moved on.
static bool coordinate(cc_worker *w, uint64_t deadline_ns) {
  enum { RECORDS = 16 };  // each takes little longer than reading the clock
  cc *c = w->cc;
  cc_phase phase = atomic_load(&c->phase);
  if (c->awaits_answers && !threads_all_answered(&parts_of(c)->threads)) return false;
  c->awaits_answers = false;
  switch (phase) {
    case PHASE_LABEL:
      if (exhaust(w, label_more, 1, deadline_ns)) flip(w);
      return true;
    case PHASE_TRACE:
      return end_trace(w);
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
      if (exhaust(w, sweep_more, 1, deadline_ns)) finish(c);
      return true;
    case PHASE_IDLE:
      break;
  }
  return false;
}

// A worker that is turned away may go to sleep, so a coordinator that got nowhere looks once more
// on its behalf. One that did get somewhere goes on working, or wakes the others.
static bool try_to_coordinate(cc_worker *w, uint64_t deadline_ns) {
  cc *c = w->cc;
  atomic_store(&c->coordinator_wanted, true);
  while (atomic_load(&c->coordinator_wanted) && !atomic_exchange(&c->coordinating, true)) {
    atomic_store(&c->coordinator_wanted, false);
    bool moved = coordinate(w, deadline_ns);
    atomic_store(&c->coordinating, false);
    if (moved) return true;
  }
  return false;
}

void cc_begin(worker *self, const cycle_plan *plan, uint64_t deadline_ns) {
  cc_worker *w = (cc_worker *)self;
  cc *c = w->cc;
  collector *base = &c->spaces.collector;
  CHECK(atomic_load(&c->phase) == PHASE_IDLE);
  c->plan = *plan;
  // Whoever waits for garbage to go would not be content with an untraced promotion.
  bool must_trace = plan->cause != ART_CAUSE_BACKGROUND;
  if (!base->barriers.remembered || (must_trace && !remembered_set_is_complete(&c->remembered))) {
    c->plan.kind = ART_FULL;
  }
  c->cycle = (art_cycle){
      .kind = c->plan.kind,
      .cause = plan->cause,
      .collector = is_full(c) ? "concurrent copying" : "young concurrent copying",
      .before_bytes = spaces_size(base).used_bytes,
  };
  c->began_ns = c->phase_began_ns = clock_now();
  c->steering_began_ns = steering_now(&base->parts->clock);
  relaxed_store(&c->live_bytes, 0);
  relaxed_store(&c->young_live_bytes, 0);
  relaxed_store(&c->copied_bytes, 0);
  relaxed_store(&c->work_ns, 0);
  relaxed_store(&base->work_units, 0);
  for (size_t i = 0; plan->takes_census && i < base->parts->types.count; i++) {
    relaxed_store(&base->parts->types.census[i], 0);
  }
  choose_regions(c);

  // The flip is quickest on the thread that is here, which need not be stopped for it.
  bool coordinator = !atomic_exchange(&c->coordinating, true);
  atomic_store(&base->active, true);
  atomic_store(&c->phase, PHASE_LABEL);
  if (!coordinator) return;
  coordinate(w, deadline_ns);
  atomic_store(&c->coordinating, false);
}

bool cc_work(worker *self, uint64_t deadline_ns) {
  cc_worker *w = (cc_worker *)self;
  bool worked = false;
  while (atomic_load(&w->cc->phase) != PHASE_IDLE &&
         (cc_trace(w, deadline_ns) || try_to_coordinate(w, deadline_ns))) {
    worked = true;
    if (steering_now(&parts_of(w->cc)->clock) >= deadline_ns) break;
  }
  cc_hand_over(self);  // after a flip that used up the time
  return worked;
}
