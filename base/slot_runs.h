// Runs of slots, which are the unit of tracing and of remembering, and the bounded pool of blocks
// that hold them. The pool is for any thread; a list is for whoever guards it.
#pragma once

#include "artheap.h"
#include "base/pages.h"
#include "base/stall.h"

typedef struct {
  art_slot *first;
  uint32_t count;
  uint32_t stride_bytes;
} slot_run;

static inline slot_run adjacent_slots(art_slot *first, size_t count) {
  return (slot_run){first, (uint32_t)count, sizeof(art_slot)};
}

static inline art_slot *slot_run_at(slot_run run, size_t index) {
  return (art_slot *)((char *)run.first + index * run.stride_bytes);
}

// Cuts the first `count` slots off `run`, and returns them.
static inline slot_run slot_run_split(slot_run *run, uint32_t count) {
  slot_run front = {run->first, count, run->stride_bytes};
  run->first = slot_run_at(front, count);
  run->count -= count;
  return front;
}

enum { RUNS_PER_BLOCK = 255 };  // with its two words, 4 KiB

typedef struct run_block {
  struct run_block *next;
  size_t count;
  slot_run runs[RUNS_PER_BLOCK];
} run_block;

typedef struct {
  run_block *head, *tail;
} block_list;

void block_list_push(block_list *list, run_block *block);
run_block *block_list_pop(block_list *list);  // NULL if it is empty

// Empties `from` onto the front of `onto`, in constant time.
void block_list_splice(block_list *onto, block_list *from);

typedef struct {
  pthread_mutex_t lock;
  run_block *blocks;
  size_t capacity;
  size_t touched;
  block_list free;
} block_pool;

// Returns false if the system refuses.
bool block_pool_init(block_pool *pool, size_t capacity);
void block_pool_destroy(block_pool *pool);

// An empty block, or NULL when all are in use.
run_block *block_pool_take(block_pool *pool, stall *s);
void block_pool_give(block_pool *pool, block_list *blocks, stall *s);

// Gives the blocks' pages back to the system, unless one of them is in use.
void block_pool_trim(block_pool *pool);
