#include "art_heap/pacer.h"

#include "art_heap/heap.h"
#include "art_heap/pace.h"

enum { MIN_EXPECTED_UNITS = 1024 };
// What a slice counts for if it swept, or waited: as much as tracing does from cold memory.
enum { MIN_SLICE_UNITS = 1024 };

#define BYTES_PER_SLICE (32 * KIB)
enum { MAX_THROTTLE = 7 };  // pieces of 256 bytes

// In a crowd each thread sleeps longer, or their waking alone would keep the cores from the cycle.
enum { WAKINGS_PER_SLICE = 4 };

#define SEEDED_BYTES_PER_NS 8

static bool allocation_is_past_due(const art_heap *heap) {
  uint64_t due = relaxed_load(&heap->collector->due_allocated_bytes);
  return due && relaxed_load(&heap->parts.allocated_bytes) >= due;
}

static bool cycle_is_due(const art_heap *heap, size_t bytes) {
  const remembered_set *remembered = heap->collector->barriers.remembered;
  size_t used = heap_measure(heap).used_bytes + bytes;
  size_t headroom = relaxed_load(&heap->collector->headroom_bytes);
  return used >= relaxed_load(&heap->cycles.start_bytes) ||
         (headroom && used + headroom >= pool_usable_bytes(&heap->parts.pool)) ||
         allocation_is_past_due(heap) ||
         (remembered_set_is_filling(remembered) && relaxed_load(&heap->cycles.next_is_young));
}

// Whether the thread is to see a cycle through before it allocates. It does so once, and goes on.
static bool must_wait(const art_heap *heap, size_t bytes) {
  const collector_traits *traits = &heap->collector->ops->traits;
  return traits->blocks_at_target &&
         (!traits->is_concurrent ||
          heap_measure(heap).used_bytes + bytes > relaxed_load(&heap->cycles.target_bytes));
}

static void start_if_due(mutator *m, size_t bytes) {
  art_heap *heap = m->heap;
  if (!cycle_is_due(heap, bytes) || relaxed_load(&heap->cycles.queued) || !cycles_try_claim(heap)) {
    return;
  }
  if (!cycle_is_due(heap, bytes)) {  // another thread ran it in the meantime
    cycles_release(heap);
    return;
  }
  bool blocks = must_wait(heap, bytes);
  cycle_plan plan = cycles_plan(heap, heap->cycles.decision.plan.kind,
                                blocks ? ART_CAUSE_ALLOC : ART_CAUSE_BACKGROUND);
  if (blocks) {
    stall_note(&m->stall, ART_STALL_MEMORY);
    cycles_run(m, &plan);
  } else {
    cycles_start(m, &plan, heap->cycles.decision.pace, slice_deadline(heap));
  }
}

static cycle_progress progress_of(const art_heap *heap) {
  const cycle_control *cycles = &heap->cycles;
  size_t runway = relaxed_load(&cycles->runway_bytes);
  size_t used = excess(relaxed_load(&heap->parts.allocated_bytes),
                       relaxed_load(&heap->collector->runway_start_bytes));
  size_t available = pool_available_bytes(&heap->parts.pool) + heap_measure(heap).spare_bytes;
  return (cycle_progress){
      .done_units = (double)relaxed_load(&heap->collector->work_units),
      .expected_units = (double)(relaxed_load(&cycles->expected_units) + MIN_EXPECTED_UNITS),
      .used_bytes = used,
      .left_bytes = MIN(excess(runway, used), available),
      .has_daemons = heap_has_daemons(heap),
  };
}

static bool collector_is_behind(const art_heap *heap) {
  return relaxed_load(&heap->cycles.runway_bytes) && pace_is_behind(progress_of(heap));
}

// When the work cannot be shared, waiting a little now still beats waiting out the cycle later.
// Returns whether the collector is still behind.
static bool assist_for_a_slice(mutator *m) {
  art_heap *heap = m->heap;
  uint64_t deadline_ns = slice_deadline(heap), now_ns = steering_now(&heap->parts.clock);
  bool behind = true;
  for (; behind && now_ns < deadline_ns; now_ns = steering_now(&heap->parts.clock)) {
    bell *b = &heap->parts.waiter_bell;
    uint64_t sleep_ns = (deadline_ns - now_ns) * (1 + bell_sleepers(b) / WAKINGS_PER_SLICE);
    cycles_help(m, bell_ticket(b), deadline_ns, sleep_ns);
    behind = collector_is_behind(heap);
    if (heap->options.seeded) break;  // its clock stands still while a thread sleeps
  }
  return behind;
}

// A cycle that is behind need only end in time. To catch up at once would crowd the slices together
// until the program hardly ran. `units` were done during one, by all the threads at work.
static void adjust_throttle(mutator *m, uint64_t units) {
  const heap_parts *parts = &m->heap->parts;
  double threads = relaxed_load(&parts->threads.running) + bell_sleepers(&parts->waiter_bell);
  double affordable =
      pace_affordable_bytes(progress_of(m->heap), (double)MAX(units, MIN_SLICE_UNITS));
  double taken = threads * (double)(BYTES_PER_SLICE >> m->throttle);
  if (taken > affordable) {
    m->throttle = MIN(m->throttle + 1, MAX_THROTTLE);
  } else if (2 * taken < affordable) {
    m->throttle -= m->throttle > 0;
  }
}

// A slice for each 32 KiB. If that is not enough, the thread's buffer is refilled in smaller
// pieces, so its stalls come more often and get no longer. Only a large object pays for several
// pieces at once.
static void assist(mutator *m, size_t bytes) {
  size_t pieces = bytes < LARGE_OBJECT_BYTES ? 0 : bytes / (BYTES_PER_SLICE >> m->throttle);
  const _Atomic uint64_t *units = &m->heap->collector->work_units;
  uint64_t before = 0;
  for (size_t slices = MAX(pieces, 1); slices > 0; slices--) {
    before = relaxed_load(units);
    if (!assist_for_a_slice(m)) return;
  }
  adjust_throttle(m, excess(relaxed_load(units), before));
}

void pace_allocation(mutator *m, size_t bytes, bool refills) {
  art_heap *heap = m->heap;
  m->unpaced_bytes += bytes;
  if (!refills && m->unpaced_bytes < BYTES_PER_SLICE >> m->throttle) return;
  m->unpaced_bytes = 0;
  if (heap->options.seeded) {
    steering_count(&heap->parts.clock,
                   MAX(bytes, BYTES_PER_SLICE >> m->throttle) / SEEDED_BYTES_PER_NS);
  }
  if (collector_is_behind(heap)) {
    assist(m, bytes);
    return;
  }
  m->throttle -= m->throttle > 0;
  if (!relaxed_load(&heap->cycles.claimed)) {
    start_if_due(m, bytes);
  } else if (must_wait(heap, bytes) && cycle_is_due(heap, bytes)) {
    stall_note(&m->stall, ART_STALL_MEMORY);
    cycles_finish(m);
  } else if (!heap_has_daemons(heap) && heap_collects(heap)) {
    uint64_t length_ns = allocation_is_past_due(heap) ? SLICE_NS : BRIEF_SLICE_NS;
    worker_assist(m->worker, steering_now(&heap->parts.clock) + length_ns);
  }
}

// It takes no claim, so any number of threads may be at it, and a cycle too.
static void release_alone(mutator *m) {
  art_heap *heap = m->heap;
  stall_note(&m->stall, ART_STALL_ASSIST);
  art_event event = {ART_EVENT_CYCLE, clock_now(),
                     .cycle = {ART_YOUNG, ART_CAUSE_BACKGROUND, .thread = m->id}};
  ledger_begin_work(m, event.start_ns);
  event.cycle.before_bytes = heap_measure(heap).used_bytes;
  heap_ownership(heap)->release_alone(m->worker, &event.cycle);
  event.cycle.after_bytes = heap_measure(heap).used_bytes;
  event.cycle.target_bytes = relaxed_load(&heap->cycles.target_bytes);
  event.duration_ns = clock_now() - event.start_ns;
  event.cycle.work_ns = heap->options.seeded ? 0 : event.duration_ns;
  ledger_end_work(m, event.start_ns, event.start_ns + event.duration_ns);
  events_emit(&heap->parts.events, &event);
}

void pace_request(mutator *m) {
  art_heap *heap = m->heap;
  if (mutator_clear_request(m, REQUEST_RELEASE)) release_alone(m);
  if (!mutator_clear_request(m, REQUEST_CYCLE)) return;
  if (!relaxed_load(&heap->cycles.queued) && cycles_try_claim(heap)) {
    cycle_plan plan = cycles_plan(heap, ART_FULL, ART_CAUSE_BACKGROUND);
    cycles_start(m, &plan, heap->cycles.decision.pace, slice_deadline(heap));
  } else if (!heap_has_daemons(heap)) {
    worker_assist(m->worker, slice_deadline(heap));
  }
}
