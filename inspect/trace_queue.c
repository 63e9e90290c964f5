#include "inspect/trace_queue.h"

#include <string.h>

// Every cycle is in the trace, but CC may run tens of thousands a second, each a few microseconds
// long. After a burst, such a cycle has its phases and sizes only once in an interval.
#define BRIEF_CYCLE_NS (200 * MICROSECOND)
#define DETAIL_INTERVAL_NS (2 * MILLISECOND)
#define DETAIL_BURST_NS (1000 * DETAIL_INTERVAL_NS)

// All of them, or none.
static void add(trace_queue *q, const traced *items, size_t count) {
  uint64_t added = relaxed_load(&q->added);
  if (added + count - atomic_load_explicit(&q->taken, memory_order_acquire) > TRACE_QUEUE_ITEMS) {
    relaxed_add(&q->dropped, count);
    return;
  }
  for (size_t i = 0; i < count; i++) q->items[(added + i) % TRACE_QUEUE_ITEMS] = items[i];
  atomic_store_explicit(&q->added, added + count, memory_order_release);
}

size_t trace_take(trace_queue *q, traced *items, size_t most) {
  uint64_t taken = relaxed_load(&q->taken);
  size_t count = atomic_load_explicit(&q->added, memory_order_acquire) - taken;
  count = MIN(count, most);
  for (size_t i = 0; i < count; i++) items[i] = q->items[(taken + i) % TRACE_QUEUE_ITEMS];
  atomic_store_explicit(&q->taken, taken + count, memory_order_release);
  return count;
}

void trace_restart(trace_queue *q) {
  memset(q, 0, offsetof(trace_queue, items));
}

void trace_add_event(trace_queue *q, const art_event *event) {
  uint64_t start_ns = event->start_ns, duration_ns = event->duration_ns;
  if (event->kind == ART_EVENT_PAUSE) {
    add(q, &(traced){TRACED_PAUSE, start_ns, duration_ns, .pause = event->pause}, 1);
  } else if (event->kind == ART_EVENT_STALL) {
    add(q, &(traced){TRACED_STALL, start_ns, duration_ns, .stall = event->stall}, 1);
  } else if (q->phase_count < MAX_TRACED_PHASES) {
    q->phases[q->phase_count++] =
        (traced){TRACED_PHASE, start_ns, duration_ns, .phase = event->phase};
  }
}

static bool may_have_detail(trace_queue *q, const art_event *cycle) {
  // A release point is full, but comes as often as a young cycle. It is known by having no pause.
  bool is_rare = cycle->cycle.kind == ART_FULL && cycle->cycle.pause_ns;
  if (cycle->duration_ns >= BRIEF_CYCLE_NS || is_rare) return true;
  if (q->detail_spent_until_ns > cycle->start_ns + DETAIL_BURST_NS) return false;
  q->detail_spent_until_ns = MAX(q->detail_spent_until_ns, cycle->start_ns) + DETAIL_INTERVAL_NS;
  return true;
}

void trace_add_cycle(trace_queue *q, const art_event *event, uint64_t number,
                     const size_sample sizes[2]) {
  const art_cycle *cycle = &event->cycle;
  add(q,
      &(traced){TRACED_CYCLE, event->start_ns, event->duration_ns,
                .cycle = {number, cycle->collector, cycle->kind, cycle->cause, cycle->before_bytes,
                          cycle->after_bytes, cycle->copied_bytes, cycle->thread}},
      1);
  if (cycle->thread) {  // the phases are those of the heap's cycle, if one is running
    if (may_have_detail(q, event)) trace_add_size(q, sizes[1]);
    return;
  }
  q->last_was_brief = !may_have_detail(q, event);
  if (q->last_was_brief) {
    relaxed_add(&q->brief_cycles, 1);
  } else {
    add(q, q->phases, q->phase_count);
    trace_add_size(q, sizes[0]);
    trace_add_size(q, sizes[1]);
  }
  q->phase_count = 0;
}

void trace_add_decision(trace_queue *q, const kept_decision *decision) {
  enum { PIECES = sizeof decision->reason / REASON_PIECE_BYTES };
  _Static_assert(sizeof decision->reason % REASON_PIECE_BYTES == 0, "the pieces cover it");
  if (q->last_was_brief && decision->next_is_young == q->last_decision.next_is_young &&
      strcmp(decision->reason, q->last_decision.reason) == 0) {
    return;
  }
  q->last_decision = *decision;
  traced items[PIECES + 1];
  for (size_t i = 0; i < PIECES; i++) {
    items[i] = (traced){.kind = TRACED_REASON};
    memcpy(items[i].reason, decision->reason + i * REASON_PIECE_BYTES, REASON_PIECE_BYTES);
  }
  items[PIECES] = (traced){
      TRACED_DECISION, decision->at_ns,
      .decision = {decision->start_bytes, decision->target_bytes, decision->next_is_young}};
  add(q, items, COUNT_OF(items));
}

void trace_add_size(trace_queue *q, size_sample sample) {
  add(q, &(traced){TRACED_SIZE, sample.at_ns, .size = sample}, 1);
}

void trace_add_thread(trace_queue *q, const thread_stalls *thread) {
  traced item = {TRACED_THREAD, .thread.number = thread->thread};
  memcpy(item.thread.name, thread->name, sizeof item.thread.name);
  add(q, &item, 1);
}
