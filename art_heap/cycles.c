#include "art_heap/cycles.h"

#include "art_heap/decisions.h"
#include "art_heap/heap.h"
#include "inspect/check_mode.h"

#define TIMER_RETRY_NS MILLISECOND

static void cycle_ended(void *context, const cycle_figures *figures, uint64_t start_ns) {
  art_heap *heap = context;
  gauges_end_cycle(heap, figures);
  decision_take(heap, ART_ON_CYCLE);
  if (figures->cycle.kind == ART_FULL) {
    relaxed_store(&heap->settled_external_bytes, relaxed_load(&heap->external_bytes));
  }
  uint64_t now_ns = clock_now();
  art_event event = {ART_EVENT_CYCLE, start_ns, now_ns - start_ns,
                     .cycle = heap->cycles.gauges.input.cycle};
  event.cycle.target_bytes = heap->cycles.decision.answer.target_bytes;
  events_emit(&heap->parts.events, &event);
  decision_announce(heap, now_ns);
  idle_learn(heap, figures);
  cycles_release(heap);
}

bool cycles_init(art_heap *heap, const art_config *config, art_error *error) {
  heap->parts.cycle_ended = cycle_ended;
  heap->parts.context = heap;
  heap->cycles.slice_seed = scramble(heap->options.seed);
  return decisions_init(heap, config->policy, error);
}

void cycles_destroy(art_heap *heap) {
  decisions_destroy(heap);
}

const char *cycles_policy_name(const art_heap *heap) {
  return heap->cycles.policy.name;
}

size_t cycles_external_allowance_bytes(const art_heap *heap) {
  const heap_options *options = &heap->options;
  size_t max_free = options->max_free_bytes ? options->max_free_bytes : ART_DEFAULT_MAX_FREE_BYTES;
  size_t room = (relaxed_load(&heap->cycles.target_bytes) / 8 + max_free) / 2;
  double multiplier = relaxed_load(&heap->parts.foreground) ? options->effective_multiplier : 1;
  return (size_t)(multiplier * (double)room);
}

// ---- Waiting

uint64_t slice_deadline(art_heap *heap) {
  uint64_t length_ns = SLICE_NS;
  if (heap->options.seeded) {
    length_ns = 1 + scramble(relaxed_add(&heap->cycles.slice_seed, 1)) % (2 * SLICE_NS);
  }
  return steering_now(&heap->parts.clock) + length_ns;
}

void cycles_help(mutator *m, uint32_t ticket, uint64_t deadline_ns, uint64_t sleep_ns) {
  worker_safepoint(m->worker);
  if (heap_collects(m->heap) && worker_assist(m->worker, deadline_ns)) return;
  worker_block(m->worker);
  uint64_t patience_ns = threads_check_patience(&m->heap->parts.threads);
  bell_wait(&m->heap->parts.waiter_bell, ticket, BELL_SPIN_NS, MIN(sleep_ns, patience_ns));
  worker_unblock(m->worker);
}

void cycles_help_until(mutator *m, bool (*done)(art_heap *heap, uint64_t argument),
                       uint64_t argument) {
  for (;;) {
    uint32_t ticket = bell_ticket(&m->heap->parts.waiter_bell);
    if (done(m->heap, argument)) return;
    cycles_help(m, ticket, slice_deadline(m->heap), BELL_FOREVER);
  }
}

static bool released_since(art_heap *heap, uint64_t releases) {
  return !atomic_load(&heap->cycles.claimed) || atomic_load(&heap->cycles.releases) != releases;
}

void cycles_finish(mutator *m) {
  cycles_help_until(m, released_since, atomic_load(&m->heap->cycles.releases));
}

// ---- The claim

bool cycles_try_claim(art_heap *heap) {
  return !atomic_exchange(&heap->cycles.claimed, true);
}

void cycles_claim(mutator *m) {
  cycle_control *cycles = &m->heap->cycles;
  relaxed_add(&cycles->queued, 1);
  while (!cycles_try_claim(m->heap)) cycles_finish(m);
  relaxed_sub(&cycles->queued, 1);
}

static void let_go(art_heap *heap) {
  relaxed_store(&heap->cycles.runway_bytes, 0);
  atomic_fetch_add(&heap->cycles.releases, 1);
  atomic_store(&heap->cycles.claimed, false);
  bell_ring(&heap->parts.waiter_bell);
}

// One side sets `outdated` and then tries the claim; the other lets go and then reads `outdated`.
static void catch_up(art_heap *heap) {
  while (atomic_load(&heap->cycles.outdated) && cycles_try_claim(heap)) {
    decision_take(heap, ART_ON_CHANGE);
    decision_announce(heap, clock_now());
    let_go(heap);
  }
}

void cycles_release(art_heap *heap) {
  let_go(heap);
  catch_up(heap);
}

void cycles_reconsider(art_heap *heap) {
  if (!heap_collects(heap)) {
    relaxed_store(&heap->cycles.target_bytes, heap_limit_bytes(heap));
    return;
  }
  atomic_store(&heap->cycles.outdated, true);
  catch_up(heap);
}

// ---- Starting

cycle_plan cycles_plan(const art_heap *heap, art_cycle_kind kind, art_cycle_cause cause) {
  cycle_plan plan = heap->cycles.decision.plan;
  plan.kind = kind;
  plan.cause = cause;
  plan.untraced &= cause == ART_CAUSE_BACKGROUND;
  return plan;
}

// The runway is whatever is free, and the work is guessed low, since assists adapt upwards.
cycle_pace cycles_unplanned_pace(const art_heap *heap) {
  if (!heap->cycles.decision.pace.runway_bytes) return (cycle_pace){0};  // the policy never paces
  return (cycle_pace){SIZE_MAX, heap_measure(heap).used_bytes / 64};
}

static void begin(mutator *m, cycle_plan plan, cycle_pace pace, uint64_t deadline_ns) {
  art_heap *heap = m->heap;
  if (m->checker) {
    plan.untraced = false;
    // Under stress a young cycle has just shown the heap sound.
    if (plan.cause != ART_CAUSE_STRESS || plan.kind == ART_YOUNG)
      check_mode_verify(heap->collector, m);
  }
  relaxed_store(&heap->collector->runway_start_bytes, relaxed_load(&heap->parts.allocated_bytes));
  relaxed_store(&heap->cycles.expected_units, pace.expected_units);
  relaxed_store(&heap->cycles.runway_bytes, pace.runway_bytes);
  stall_note(&m->stall, ART_STALL_ASSIST);
  daemons_start(heap);
  gauges_begin_cycle(heap);
  heap->collector->ops->begin(m->worker, &plan, deadline_ns);
}

static void begin_and_work(mutator *m, const cycle_plan *plan, cycle_pace pace,
                           uint64_t deadline_ns) {
  begin(m, *plan, pace, deadline_ns);
  if (!worker_assist(m->worker, deadline_ns)) collector_wake(m->heap->collector);
}

void cycles_start(mutator *m, const cycle_plan *plan, cycle_pace pace, uint64_t deadline_ns) {
  if (!m->checker) {
    begin_and_work(m, plan, pace, deadline_ns);
    return;
  }
  // The program goes on with nothing traced, so a load that skips its barrier gets a stale address.
  begin(m, *plan, pace, UINT64_MAX);
  mutator_request(m, REQUEST_SHARE);
}

void cycles_run(mutator *m, const cycle_plan *plan) {
  art_heap *heap = m->heap;
  uint64_t releases = atomic_load(&heap->cycles.releases);
  begin_and_work(m, plan, cycles_unplanned_pace(heap), slice_deadline(heap));
  // Destroying the heap need not wait out a cycle of the task thread's.
  cycles_help_until(m, m->is_internal ? tasks_may_stop_waiting : released_since, releases);
}

// ---- The timer

uint64_t cycles_timer_due_ns(const art_heap *heap) {
  uint64_t due_ns = atomic_load(&heap->cycles.timer_due_ns);
  uint64_t retry_ns = relaxed_load(&heap->cycles.timer_retry_ns);
  return MAX(due_ns, retry_ns);
}

static bool timer_is_due(const art_heap *heap) {
  uint64_t due_ns = relaxed_load(&heap->cycles.timer_due_ns);
  return due_ns != UINT64_MAX && steering_now(&heap->parts.clock) >= due_ns;
}

// Returns whether the cycle is now due.
static bool ring_timer(art_heap *heap) {
  if (!timer_is_due(heap)) return false;  // another thread rang it in the meantime
  decision_take(heap, ART_ON_TIMER);
  decision_announce(heap, clock_now());
  return heap->cycles.gauges.input.used_bytes >= heap->cycles.decision.answer.start_bytes;
}

// It gives way to a thread that is short of memory, whose passes no policy may come between.
void cycles_tick(mutator *m) {
  art_heap *heap = m->heap;
  cycle_control *cycles = &heap->cycles;
  if (!timer_is_due(heap)) return;
  if (relaxed_load(&cycles->queued) || relaxed_load(&heap->rescuing) || !cycles_try_claim(heap)) {
    // Without a daemon, a cycle that a quiet program has left would keep the tick waiting for ever.
    if (m->is_internal && !heap_has_daemons(heap)) worker_assist(m->worker, slice_deadline(heap));
    relaxed_store(&cycles->timer_retry_ns, steering_now(&heap->parts.clock) + TIMER_RETRY_NS);
  } else if (ring_timer(heap)) {
    cycle_plan plan = cycles_plan(heap, cycles->decision.plan.kind, ART_CAUSE_BACKGROUND);
    cycles_start(m, &plan, cycles->decision.pace, slice_deadline(heap));
  } else {
    cycles_release(heap);
  }
}
