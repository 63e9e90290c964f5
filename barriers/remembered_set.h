// The remembered set: every old slot that has been given a young value since the last flip, in logs
// that each thread writes for itself. A collector that leaves survivors young logs their slots too.
//
// The logs are bounded, since a barrier can neither wait nor fail. When they overflow the set is
// incomplete, and the next flip must not rely on it.
//
// A collector that marks while threads store seals the set instead. From then until its flip
// nothing is logged, and the barrier marks each value that it stores.
#pragma once

#include "base/address_space.h"
#include "mutators/threads.h"

typedef enum { SET_COMPLETE, SET_INCOMPLETE, SET_SEALED } remembered_state;

typedef struct {
  block_pool *pool;
  size_t max_blocks;
  _Atomic size_t blocks;  // in threads' hands or in `full`
  _Atomic remembered_state state;
  pthread_mutex_t lock;
  block_list full;
} remembered_set;

// With no blocks it is never complete, and logs nothing.
void remembered_set_init(remembered_set *set, block_pool *pool, size_t max_blocks);

// Gives a thread's log a block with room. Returns false on overflow, or if the set is sealed.
bool remembered_set_extend(remembered_set *set, run_block **own, stall *s);

// Returns false if the slot could not be logged.
static inline bool remember(remembered_set *set, run_block **own, art_slot *slot, stall *s) {
  run_block *log = *own;
  if (log) {
    slot_run *last = &log->runs[log->count - 1];
    size_t index = ((uintptr_t)slot - (uintptr_t)last->first) / sizeof *slot;
    if (index <= last->count && index < UINT32_MAX) {  // a repeat, or an array filled in order
      last->count += index == last->count;
      return true;
    }
  }
  if ((!log || log->count == RUNS_PER_BLOCK) && !remembered_set_extend(set, own, s)) return false;
  (*own)->runs[(*own)->count++] = adjacent_slots(slot, 1);
  return true;
}

// For a thread or a tracer that is leaving, and for each thread in a pause.
void remembered_set_flush(remembered_set *set, run_block **own);

// Whether a young cycle should start soon, whatever the nursery's size.
static inline bool remembered_set_is_filling(const remembered_set *set) {
  return relaxed_load(&set->blocks) > set->max_blocks / 2;
}

// Pairs with remembered_set_seal, so a thread that finds it sealed finds the trace open.
static inline remembered_state remembered_set_state(const remembered_set *set) {
  return atomic_load_explicit(&set->state, memory_order_acquire);
}

static inline bool remembered_set_is_complete(const remembered_set *set) {
  return remembered_set_state(set) != SET_INCOMPLETE;
}

// Fails if the cycle `needs_logs` and they have overflowed. After this they cannot.
bool remembered_set_seal(remembered_set *set, bool needs_logs);

// The logs that threads have flushed so far.
block_list remembered_set_take_flushed(remembered_set *set, stall *s);

// In the pause: takes all the logs, and starts the set afresh.
block_list remembered_set_take(remembered_set *set, thread_list *threads);
