// The slots that a trace has yet to visit and that no tracer holds. For tracers that have joined.
//
// Adding never fails: when the blocks run out, slots spill into a bitmap over the whole address
// space. While the queue has anything, it counts as one source of work for the termination.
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
} work_queue;

// Returns false if the system refuses.
bool work_queue_init(work_queue *queue, termination *t, block_pool *pool, span addresses);
void work_queue_destroy(work_queue *queue);

// Takes runs from among the first `count`, at most a block's worth and at least one. Moves those
// that it leaves to the end of that stretch, and returns how many it took.
size_t work_queue_put(work_queue *queue, slot_run *runs, size_t count, stall *s);

// Takes whole blocks, in constant time.
void work_queue_splice(work_queue *queue, block_list *blocks, stall *s);

// Fills `runs` with up to a block's worth, and returns how many.
size_t work_queue_take(work_queue *queue, slot_run *runs, stall *s);
