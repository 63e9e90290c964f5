// What is to go in the trace, on its way from the threads that cause events to the one that writes
// the file. One thread at a time adds and one takes, and neither ever waits for the other.
#pragma once

#include "base/atomics.h"
#include "base/pages.h"
#include "inspect/history.h"
#include "mutators/accounts.h"

typedef enum {
  TRACED_CYCLE,
  TRACED_PHASE,
  TRACED_PAUSE,
  TRACED_STALL,
  TRACED_SIZE,
  TRACED_THREAD,
  TRACED_REASON,  // a piece of the next decision's
  TRACED_DECISION,
} traced_kind;

enum { REASON_PIECE_BYTES = 64 };

typedef struct {
  traced_kind kind;
  uint64_t start_ns, duration_ns;
  union {
    struct {
      uint64_t number;
      const char *name;
      art_cycle_kind kind;
      art_cycle_cause cause;
      size_t before_bytes, after_bytes, copied_bytes;
      unsigned thread;
    } cycle;
    const char *phase;
    art_pause pause;
    art_stall stall;
    size_sample size;
    struct {
      unsigned number;
      char name[THREAD_NAME_BYTES];
    } thread;
    char reason[REASON_PIECE_BYTES];
    struct {
      size_t start_bytes, target_bytes;
      bool next_is_young;
    } decision;
  };
} traced;

// A fifth of a second of the busiest run that has been measured.
enum { TRACE_QUEUE_ITEMS = 16384 };
enum { MAX_TRACED_PHASES = 16 };  // a cycle has up to 10

// Starts zeroed.
typedef struct {
  // The adder's own.
  traced phases[MAX_TRACED_PHASES];  // of the cycle that is running, which is to come before them
  size_t phase_count;
  uint64_t detail_spent_until_ns;
  bool last_was_brief;
  kept_decision last_decision;

  _Atomic uint64_t brief_cycles;  // that lost their detail
  _Atomic uint64_t dropped;       // for want of room
  // Each is released by its writer, after the items, and acquired by the other side.
  _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t added;
  _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t taken;
  _Alignas(CACHE_LINE_BYTES) traced items[TRACE_QUEUE_ITEMS];
} trace_queue;

// A phase, a pause or a stall.
void trace_add_event(trace_queue *q, const art_event *event);

// `sizes` are from its start and its end.
void trace_add_cycle(trace_queue *q, const art_event *event, uint64_t number,
                     const size_sample sizes[2]);
void trace_add_decision(trace_queue *q, const kept_decision *decision);
void trace_add_size(trace_queue *q, size_sample sample);
void trace_add_thread(trace_queue *q, const thread_stalls *thread);

// With no taker: empties it.
void trace_restart(trace_queue *q);

// Whether the taker should come early.
static inline bool trace_is_filling(const trace_queue *q) {
  return relaxed_load(&q->added) - relaxed_load(&q->taken) >= TRACE_QUEUE_ITEMS / 2;
}

// Takes up to `most` items, oldest first, and returns how many.
size_t trace_take(trace_queue *q, traced *items, size_t most);
