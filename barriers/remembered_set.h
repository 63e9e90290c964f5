// The remembered set: every old slot that has been given a young value since the last flip, in logs
// that each thread writes for itself.
//
// The logs are bounded, since a barrier can neither wait nor fail. When they overflow the set is
// incomplete, and the next flip must not rely on it.
#pragma once

#include "base/address_space.h"
#include "mutators/threads.h"

typedef struct {
  block_pool *pool;
  size_t max_blocks;
  _Atomic size_t blocks;  // in threads' hands or in `full`
  _Atomic bool overflowed;
  pthread_mutex_t lock;
  block_list full;
} remembered_set;

void remembered_set_init(remembered_set *set, block_pool *pool, size_t max_blocks);

// Starts a new block for the thread. Returns false on overflow.
bool remembered_set_extend(remembered_set *set, mutator *m);

static inline void remember(remembered_set *set, mutator *m, art_slot *slot) {
  run_block *log = m->log;
  if (log) {
    slot_run *last = &log->runs[log->count - 1];
    size_t index = ((uintptr_t)slot - (uintptr_t)last->first) / sizeof *slot;
    if (index <= last->count && index < UINT32_MAX) {  // a repeat, or an array filled in order
      last->count += index == last->count;
      return;
    }
  }
  if ((!log || log->count == RUNS_PER_BLOCK) && !remembered_set_extend(set, m)) return;
  m->log->runs[m->log->count++] = adjacent_slots(slot, 1);
}

// For a thread that is leaving, and for each thread in a pause.
void remembered_set_flush(remembered_set *set, mutator *m);

// Whether a young cycle should start soon, whatever the nursery's size.
static inline bool remembered_set_is_filling(const remembered_set *set) {
  return relaxed_load(&set->blocks) > set->max_blocks / 2;
}

static inline bool remembered_set_is_complete(const remembered_set *set) {
  return !relaxed_load(&set->overflowed);
}

// In the pause: takes all the logs, and leaves the set empty and complete.
block_list remembered_set_take(remembered_set *set, thread_list *threads);
