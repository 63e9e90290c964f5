// A cycle of Concurrent Copying: label, flip, trace, sweep. Only the flip is a pause.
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

static void choose_regions(cc *c) {
  const pool *p = &parts_of(c)->pool;
  size_t room = p->limit_bytes - pool_used_bytes(p);
  if (!c->plan.takes_all_room) room = excess(room, pool_available_bytes(p) / 2);
  reaper_choose(&c->reaper, &(region_choice){
                                .old_regions = is_full(c),
                                .room_bytes = room,
                                .nursery_survival = c->plan.nursery_survival,
                                .keeps_nursery = c->plan.keeps_nursery || c->plan.untraced,
                                .evacuate_below = c->plan.evacuate_below,
                            });
}

static bool label_more(cc *c, stall *s) {
  return reaper_label(&c->reaper, s) || los_label(&c->spaces.large, is_full(c), s);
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
  termination_open(&c->trace.termination);
}

// All that happens in the pause. Its length depends on the number of threads and on nothing else.
static void flip_while_stopped(cc *c) {
  heap_parts *parts = parts_of(c);
  for (mutator *m = parts->threads.all; m; m = m->next) {
    relaxed_sub(&parts->allocated_bytes, mutator_retire_buffer(m));
  }
  c->cycle.young_bytes = reaper_flip(&c->reaper, is_full(c));
  c->cycle.young_bytes += los_flip(&c->spaces.large, is_full(c));
  parts->addresses.epoch++;
  if (is_full(c)) c->last_full_epoch = parts->addresses.epoch;

  // Promoting everything is safe without knowing who refers to it.
  c->cycle.untraced =
      !is_full(c) && (c->plan.untraced || !remembered_set_is_complete(&c->remembered));
  block_list logs = remembered_set_take(&c->remembered, &parts->threads);
  if (!c->cycle.untraced) open_trace(c, &logs);
  block_pool_give(&c->blocks, &logs, NULL);
  atomic_store(&c->phase, c->cycle.untraced ? PHASE_SWEEP : PHASE_TRACE);
}

static void flip(cc_worker *w) {
  cc *c = w->cc;
  heap_parts *parts = parts_of(c);
  mutator *self = w->base.worker.mutator;
  pool_promise(&parts->pool, excess(c->reaper.expected_copy_bytes, parts->pool.reserve_bytes),
               worker_stall(w));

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

static bool end_trace(cc_worker *w) {
  cc *c = w->cc;
  thread_list *threads = &parts_of(c)->threads;
  if (termination_propose(&c->trace.termination)) threads_post(threads, w->base.worker.mutator);
  if (!threads_all_answered(threads) || !termination_confirm(&c->trace.termination)) return false;
  pool_promise(&parts_of(c)->pool, 0, worker_stall(w));
  end_phase(c, "trace", clock_now());
  atomic_store(&c->phase, PHASE_SWEEP);
  return true;
}

// ---- Sweep

static bool sweep_more(cc *c, stall *s) {
  bool traced = !c->cycle.untraced;
  return reaper_sweep(&c->reaper, traced, &c->freed_region_bytes, s) ||
         los_sweep(&c->spaces.large, traced, &c->cycle.freed_large_bytes,
                   &c->cycle.freed_large_objects, s);
}

static void finish(cc *c) {
  heap_parts *parts = parts_of(c);
  art_cycle *cycle = &c->cycle;
  if (cycle->untraced) pool_promise(&parts->pool, 0, NULL);
  cycle->after_bytes = spaces_size(&c->spaces.collector).used_bytes;
  cycle->live_bytes = relaxed_load(&c->live_bytes);
  cycle->young_survived_bytes =
      cycle->untraced ? cycle->young_bytes : relaxed_load(&c->young_live_bytes);
  cycle->copied_bytes = relaxed_load(&c->copied_bytes);
  cycle->freed_bytes = excess(c->freed_region_bytes, cycle->copied_bytes);
  cycle_figures figures = {
      .cycle = *cycle,
      .duration_ns = steering_now(&parts->clock) - c->steering_began_ns,
      .work_ns = relaxed_load(&c->work_ns),
      .work_units = relaxed_load(&c->spaces.collector.work_units),
  };
  end_phase(c, "sweep", clock_now());
  atomic_store(&c->phase, PHASE_IDLE);
  atomic_store(&c->spaces.collector.active, false);
  parts->cycle_ended(parts->context, &figures, c->began_ns);
}

// ---- Steps

// Repeats a step until the deadline. Returns whether it ran out of work first.
static bool exhaust(cc_worker *w, bool (*step)(cc *c, stall *s), uint64_t deadline_ns) {
  steering_clock *clock = &parts_of(w->cc)->clock;
  uint64_t start_ns = steering_now(clock), now_ns;
  bool more;
  do {
    more = step(w->cc, worker_stall(w));
    steering_count(clock, SEEDED_NS_PER_STEP);
    now_ns = steering_now(clock);
  } while (more && now_ns < deadline_ns);
  relaxed_add(&w->cc->work_ns, now_ns - start_ns);
  return !more;
}

// For the coordinator. Returns whether the cycle moved on.
static bool coordinate(cc_worker *w, uint64_t deadline_ns) {
  switch (atomic_load(&w->cc->phase)) {
    case PHASE_LABEL:
      if (exhaust(w, label_more, deadline_ns)) flip(w);
      return true;
    case PHASE_TRACE:
      return end_trace(w);
    case PHASE_SWEEP:
      if (exhaust(w, sweep_more, deadline_ns)) finish(w->cc);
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
  c->freed_region_bytes = 0;
  relaxed_store(&c->live_bytes, 0);
  relaxed_store(&c->young_live_bytes, 0);
  relaxed_store(&c->copied_bytes, 0);
  relaxed_store(&c->work_ns, 0);
  relaxed_store(&base->work_units, 0);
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
