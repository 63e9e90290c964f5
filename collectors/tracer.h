// Tracing, for any collector: each tracer works depth first from a small stack of its own, and
// shares what overflows, or what others are idle for, through the trace's queue.
#pragma once

#include "base/race_points.h"
#include "base/work_queue.h"
#include "collectors/collector.h"

typedef struct {
  _Alignas(CACHE_LINE_BYTES) termination termination;
  work_queue queue;
  _Alignas(CACHE_LINE_BYTES) _Atomic bool hungry;  // a worker has found nothing to take
} trace;

enum { TRACER_STACK_RUNS = 2 * RUNS_PER_BLOCK };

// For its worker's thread. Only while it has joined may it mark, copy, or hold work.
typedef struct tracer {
  trace *trace;
  worker *worker;
  bool joined;
  slot_run *top;
  slot_run stack[TRACER_STACK_RUNS];
} tracer;

void tracer_init(tracer *t, trace *shared, worker *w);

// Joins in order to mark one object. Fails if no trace is open, when there is nothing to mark.
bool tracer_join(tracer *t);

// Joins if there is work to take, and otherwise asks for some.
bool tracer_join_for_work(tracer *t);

// At a safepoint: shares whatever it holds, and leaves.
void tracer_leave(tracer *t);

// Fills an empty stack from the queue. Returns whether there was anything.
bool tracer_refill(tracer *t);

// Gives half of its work away if another worker wants some.
void tracer_feed_others(tracer *t);

void tracer_make_room(tracer *t);

static inline bool tracer_is_empty(const tracer *t) {
  return t->top == t->stack;
}

ALWAYS_INLINE void tracer_push(tracer *t, slot_run run) {
  if (ART_UNLIKELY(t->top == t->stack + TRACER_STACK_RUNS)) tracer_make_room(t);
  *t->top++ = run;
}

// A longer run is visited in pieces, so that no step's length depends on one object.
enum { SLOTS_PER_PIECE = 32 };

// The next few slots to visit. The stack must not be empty.
ALWAYS_INLINE slot_run tracer_pop(tracer *t) {
  slot_run *run = t->top - 1;
  if (ART_UNLIKELY(run->count > SLOTS_PER_PIECE)) return slot_run_split(run, SLOTS_PER_PIECE);
  t->top = run;
  return *run;
}

// Points a slot at its object's new address, and keeps its tag. By compare-and-swap, so that a
// thread's store wins, unless the tracer is `solo`. The release pairs with ART_SLOT_LOAD_ORDER.
ALWAYS_INLINE uint64_t heal(art_slot *slot, uint64_t stale, const void *object, bool solo) {
  uint64_t bits = (stale & ~ART_ADDRESS_BITS) | (uintptr_t)object;
  if (bits == stale) return bits;
  RACE_POINT(RACE_HEAL);
  if (solo) {
    slot->bits = bits;
  } else {
    __atomic_compare_exchange_n(&slot->bits, &stale, bits, false, __ATOMIC_RELEASE,
                                __ATOMIC_RELAXED);
  }
  return bits;
}
