// Deciding that a trace is over, without a pause and without a lock. Any thread.
//
// One word holds the trace's state, the number of tracers that have joined it, and the number of
// sources of work that are waiting for one. Nobody marks or scans without having joined. When both
// numbers are zero the coordinator proposes the end, has every running thread pass a safepoint, and
// confirms. Joining withdraws a proposal, so a confirmed end means that nothing was marked all that
// while, not even by a barrier that was in flight when the last queue ran dry.
//
// Every access is sequentially consistent: leaving publishes a tracer's work to whoever confirms.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/atomics.h"

typedef struct {
  _Atomic uint64_t word;  // zero while there is no trace
} termination;

#define TRACE_OPEN ((uint64_t)1)
#define TRACE_ENDING ((uint64_t)2)
#define TRACE_SOLO ((uint64_t)4)  // its one tracer uses no atomics, so nobody else may join
#define TRACE_TRACER ((uint64_t)1 << 8)
#define TRACE_SOURCE ((uint64_t)1 << 32)

typedef enum {
  JOIN_REFUSED,
  JOINED,
  JOINED_IDLE_TRACE,  // nobody else is at work, so nobody will ask this tracer to leave
} join_result;

// Sources may be added before this, and afterwards only by a tracer that has joined.
static inline void termination_open(termination *t) {
  atomic_fetch_or(&t->word, TRACE_OPEN);
}

static inline void termination_add_sources(termination *t, uint64_t count) {
  atomic_fetch_add(&t->word, count * TRACE_SOURCE);
}

static inline void termination_drop_source(termination *t) {
  atomic_fetch_sub(&t->word, TRACE_SOURCE);
}

static inline join_result termination_join(termination *t, bool only_for_a_source) {
  uint64_t word = atomic_load(&t->word);
  do {
    if (!(word & TRACE_OPEN) || (word & TRACE_SOLO)) return JOIN_REFUSED;
    if (only_for_a_source && word < TRACE_SOURCE) return JOIN_REFUSED;
  } while (!atomic_compare_exchange_weak(&t->word, &word, (word & ~TRACE_ENDING) + TRACE_TRACER));
  return word < TRACE_TRACER ? JOINED_IDLE_TRACE : JOINED;
}

// Returns whether all the work that is left is in other tracers' hands.
static inline bool termination_leave(termination *t) {
  uint64_t word = atomic_fetch_sub(&t->word, TRACE_TRACER) - TRACE_TRACER;
  return word >= TRACE_TRACER && word < TRACE_SOURCE;
}

// For a tracer that has joined. Fails if another has.
static inline bool termination_go_solo(termination *t) {
  uint64_t word = atomic_load(&t->word);
  return word % TRACE_SOURCE / TRACE_TRACER == 1 &&
         atomic_compare_exchange_strong(&t->word, &word, word | TRACE_SOLO);
}

static inline void termination_end_solo(termination *t) {
  atomic_fetch_and(&t->word, ~TRACE_SOLO);
}

static inline bool termination_propose(termination *t) {
  uint64_t idle = TRACE_OPEN;
  return atomic_compare_exchange_strong(&t->word, &idle, TRACE_OPEN | TRACE_ENDING);
}

static inline bool termination_confirm(termination *t) {
  uint64_t proposed = TRACE_OPEN | TRACE_ENDING;
  return atomic_compare_exchange_strong(&t->word, &proposed, 0);
}
