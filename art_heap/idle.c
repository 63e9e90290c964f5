#include "art_heap/idle.h"

#include "art_heap/heap.h"

// Work stops this long before the deadline: a step may overrun, and so may a sleep.
#define MARGIN_NS (2 * SLICE_NS)

// Faulting in a chunk takes longer than any step of a cycle: over a millisecond in a virtual
// machine.
#define PAGES_MARGIN_NS (1500 * MICROSECOND)

// Until a cycle of its kind has been measured: slower than most machines.
#define GUESSED_NS_PER_BYTE 2.0

// A pause cannot be cut short at the deadline, so its forecast gets this much to spare.
#define PAUSE_SAFETY_FACTOR 1.5

// A nursery of this size is collected before it is due, once that takes this share of the idle
// time.
#define LEAST_NURSERY_BYTES (2 * MIB)
#define OUTGROWING_SHARE 0.25

// A concurrent cycle that cannot end in time still gains by this much of a start: it is then ahead
// of the pacer, which would otherwise make the program assist.
#define HEAD_START_NS MILLISECOND

// A seeded run may not look at the real clock, so every call is given this long on its own.
#define SEEDED_IDLE_NS (2 * MILLISECOND)

// ---- Forecasts

void idle_learn(art_heap *heap, const cycle_figures *ended) {
  const art_cycle *cycle = &ended->cycle;
  relaxed_store(&heap->idle.settled_bytes, cycle->after_bytes);
  if (cycle->kind == ART_FULL) relaxed_store(&heap->idle.old_bytes, cycle->after_bytes);
  if (cycle->untraced) return;
  uint64_t pause_ns = heap->options.seeded ? 0 : cycle->pause_ns;
  uint64_t cost_ns = excess(MAX(ended->work_ns, pause_ns), ended->optional_ns);
  relaxed_store(&heap->idle.last_cycles[cycle->kind].cost_ns, cost_ns + 1);
  relaxed_store(&heap->idle.last_cycles[cycle->kind].condemned_bytes,
                cycle->kind == ART_YOUNG ? cycle->young_bytes : cycle->before_bytes);
}

// In proportion to what the last of its kind had to look at. Some of the cost is fixed, so a cycle
// is taken to be cheaper than the last only where a wrong guess does no harm.
static double expected_cost_ns(const art_heap *heap, art_cycle_kind kind) {
  heap_size size = heap_measure(heap);
  bool concurrent = heap->collector->ops->traits.is_concurrent;
  double bytes = (double)(kind == ART_YOUNG ? size.young_bytes : size.used_bytes);
  double last_ns = (double)relaxed_load(&heap->idle.last_cycles[kind].cost_ns);
  double last_bytes = (double)relaxed_load(&heap->idle.last_cycles[kind].condemned_bytes);
  double scale = MAX(bytes / MAX(last_bytes, CHUNK_BYTES), concurrent && kind == ART_YOUNG ? 0 : 1);
  double cost_ns = last_ns ? last_ns * scale : bytes * GUESSED_NS_PER_BYTE;
  return concurrent ? cost_ns : cost_ns * PAUSE_SAFETY_FACTOR;
}

// Nearly due: in its last eighth, or likely to be reached before the next call. But not within its
// first quarter, or a program that is often idle would do little but collect.
static bool cycle_is_nearly_due(const art_heap *heap, size_t stride_bytes) {
  size_t used = heap_measure(heap).used_bytes, start = relaxed_load(&heap->cycles.start_bytes);
  size_t headroom = relaxed_load(&heap->collector->headroom_bytes);
  if (headroom) start = MIN(start, excess(pool_usable_bytes(&heap->parts.pool), headroom));
  uint64_t due = relaxed_load(&heap->collector->due_allocated_bytes);
  if (due) start = MIN(start, used + excess(due, relaxed_load(&heap->parts.allocated_bytes)));
  size_t settled = relaxed_load(&heap->idle.settled_bytes), room = excess(start, settled);
  return excess(used, settled) > room / 4 &&
         excess(start, used) <= MAX(room / 8, stride_bytes + stride_bytes / 2);
}

static bool is_worth_starting(const art_heap *heap, art_cycle_kind kind, size_t stride_bytes,
                              uint64_t left_ns) {
  double cost_ns = expected_cost_ns(heap, kind);
  bool fits = cost_ns < (double)left_ns;
  if (cycle_is_nearly_due(heap, stride_bytes)) {
    return fits || (heap->collector->ops->traits.is_concurrent && left_ns >= HEAD_START_NS);
  }
  // A nursery that is left until it is due may by then cost more than any idle time can hold.
  return fits && kind == ART_YOUNG && heap_measure(heap).young_bytes >= LEAST_NURSERY_BYTES &&
         cost_ns >= (double)left_ns * OUTGROWING_SHARE;
}

// In the last quarter of its room.
static bool old_generation_is_filling(const art_heap *heap) {
  heap_size size = heap_measure(heap);
  size_t settled = relaxed_load(&heap->idle.old_bytes);
  size_t growth = excess(excess(size.used_bytes, size.young_bytes), settled);
  size_t room = excess(relaxed_load(&heap->cycles.target_bytes), settled);
  return growth >= LEAST_NURSERY_BYTES && growth >= room - room / 4;
}

// Returns false if none is worth starting. A pause cannot be spread over several idle times, so a
// full one takes a long one while it can, and a young one makes do with those that are too short.
static bool choose_cycle(const art_heap *heap, size_t stride_bytes, uint64_t left_ns,
                         art_cycle_kind *kind) {
  art_cycle_kind next = relaxed_load(&heap->cycles.next_is_young) ? ART_YOUNG : ART_FULL;
  bool has_choice = heap->options.generational && !heap->options.ignores_target &&
                    !heap->collector->ops->traits.is_concurrent;
  *kind = ART_FULL;
  if (has_choice && old_generation_is_filling(heap) &&
      expected_cost_ns(heap, ART_FULL) < (double)left_ns) {
    return true;
  }
  *kind = next;
  if (is_worth_starting(heap, next, stride_bytes, left_ns)) return true;
  *kind = ART_YOUNG;
  return has_choice && next == ART_FULL && heap_measure(heap).young_bytes >= LEAST_NURSERY_BYTES &&
         is_worth_starting(heap, ART_YOUNG, stride_bytes, left_ns);
}

// ---- Work, until `end_ns` on the steering clock

static uint64_t time_left_ns(const art_heap *heap, uint64_t end_ns) {
  return excess(end_ns, steering_now(&heap->parts.clock));
}

// The forecast reads the heap without the claim, so that taking it is rare.
static void start_early(mutator *m, size_t stride_bytes, uint64_t end_ns) {
  art_heap *heap = m->heap;
  art_cycle_kind kind;
  uint64_t releases = atomic_load(&heap->cycles.releases);
  if (!choose_cycle(heap, stride_bytes, time_left_ns(heap, end_ns), &kind) ||
      relaxed_load(&heap->cycles.queued) || !cycles_try_claim(heap)) {
    return;
  }
  if (atomic_load(&heap->cycles.releases) != releases) {  // the forecast is out of date
    cycles_release(heap);
    return;
  }
  cycle_plan plan = cycles_plan(heap, kind, ART_CAUSE_IDLE);
  plan.deadline_ns = end_ns;
  cycles_start(m, &plan, heap->cycles.decision.pace, MIN(slice_deadline(heap), end_ns));
}

// In slices, with a safepoint between them.
static void finish_cycle(mutator *m, uint64_t end_ns) {
  art_heap *heap = m->heap;
  for (;;) {
    uint32_t ticket = bell_ticket(&heap->parts.waiter_bell);
    uint64_t left_ns = time_left_ns(heap, end_ns);
    if (!left_ns || !atomic_load(&heap->collector->active)) return;
    cycles_help(m, ticket, MIN(slice_deadline(heap), end_ns), left_ns);
    steering_count(&heap->parts.clock, SLICE_NS);  // or it would stand still during a sleep
  }
}

// Returns whether it did anything.
static bool tend_a_chunk(art_heap *heap) {
  pool *p = &heap->parts.pool;
  bool frugal = heap->options.low_memory_mode || !relaxed_load(&heap->parts.foreground);
  if (frugal || pool_wants_trim(p)) return !heap->parts.stressed && pool_trim(p);
  // A daemon does this better, with huge pages.
  return !heap_has_daemons(heap) &&
         pool_prefault_chunk(p, relaxed_load(&heap->cycles.target_bytes));
}

static void tend_pages(mutator *m, uint64_t end_ns) {
  art_heap *heap = m->heap;
  while (time_left_ns(heap, end_ns) > PAGES_MARGIN_NS) {
    uint64_t start_ns = clock_now();
    ledger_begin_work(m, start_ns);
    if (!tend_a_chunk(heap)) return;
    ledger_end_work(m, start_ns, clock_now());
    steering_count(&heap->parts.clock, SLICE_NS);
    worker_safepoint(m->worker);
  }
}

art_status art_idle(art_mutator *self, uint64_t deadline_ns) {
  mutator *m = mutator_of(self);
  art_heap *heap = m->heap;
  if (!ensure_running(m, "art_idle")) return m->error.status;
  uint64_t allocated = relaxed_load(&heap->parts.allocated_bytes);
  size_t stride = excess(allocated, atomic_exchange(&heap->idle.allocated_bytes, allocated));
  uint64_t end_ns = heap->options.seeded ? steering_now(&heap->parts.clock) + SEEDED_IDLE_NS
                                         : excess(deadline_ns, MARGIN_NS);
  worker_safepoint(m->worker);
  if (heap_collects(heap)) {
    finish_cycle(m, end_ns);
    start_early(m, stride, end_ns);
    finish_cycle(m, end_ns);
  }
  tend_pages(m, end_ns);
  stall_forget(m);
  return ART_OK;
}
