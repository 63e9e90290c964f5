// The slots that a trace has yet to visit and that no tracer holds. For tracers that have joined.
//
// Adding never fails: when the blocks run out, slots spill into a bitmap over the whole address
// space, and long runs, which that would take long for, onto a list with room for all there can be.
// While the queue has anything, it counts as one source of work for the termination.
#pragma once

#include "base/bitmap.h"
#include "base/slot_runs.h"
#include "base/termination.h"

typedef struct {
  pthread_mutex_t lock;
  termination *termination;
  block_pool *pool;
  block_list blocks;
  bool is_source;

  span addresses;
  bitmap spilled_slots;
  bitmap spilled_groups;  // which groups of slots have any
  size_t spilled_group_count;
  size_t next_group;
  slot_run *long_runs;  // as many as there are groups, since each has more slots than one
  size_t long_run_count;
} work_queue;

// Returns false if the system refuses.
bool work_queue_init(work_queue *queue, termination *t, block_pool *pool, span addresses);
void work_queue_destroy(work_queue *queue);

// Takes the first of `count` runs, up to a block's worth, and returns how many.
size_t work_queue_put(work_queue *queue, const slot_run *runs, size_t count, stall *s);

// Takes whole blocks, in constant time.
void work_queue_splice(work_queue *queue, block_list *blocks, stall *s);

// Fills `runs` with up to a block's worth, and returns how many.
size_t work_queue_take(work_queue *queue, slot_run *runs, stall *s);
