#include "base/slot_runs.h"

void block_list_push(block_list *list, run_block *block) {
  block_list_splice(list, &(block_list){block, block});
}

run_block *block_list_pop(block_list *list) {
  run_block *block = list->head;
  if (block) list->head = block->next;
  return block;
}

void block_list_splice(block_list *onto, block_list *from) {
  if (!from->head) return;
  from->tail->next = onto->head;
  if (!onto->head) onto->tail = from->tail;
  onto->head = from->head;
  *from = (block_list){0};
}

bool block_pool_init(block_pool *pool, size_t capacity) {
  *pool = (block_pool){
      .lock = LOCK_INITIALIZER,
      .blocks = pages_map(capacity * sizeof(run_block)),
      .capacity = capacity,
  };
  return pool->blocks;
}

void block_pool_destroy(block_pool *pool) {
  pages_unmap(pool->blocks, pool->capacity * sizeof(run_block));
}

run_block *block_pool_take(block_pool *pool, stall *s) {
  lock(&pool->lock, s);
  run_block *block = block_list_pop(&pool->free);
  if (!block && pool->touched < pool->capacity) block = &pool->blocks[pool->touched++];
  unlock(&pool->lock);
  if (block) block->count = 0;
  return block;
}

void block_pool_give(block_pool *pool, block_list *blocks, stall *s) {
  lock(&pool->lock, s);
  block_list_splice(&pool->free, blocks);
  unlock(&pool->lock);
}

void block_pool_trim(block_pool *pool) {
  lock(&pool->lock, NULL);
  size_t free_count = 0;
  for (const run_block *block = pool->free.head; block; block = block->next) free_count++;
  if (free_count == pool->touched) {
    pages_release((span){(char *)pool->blocks, free_count * sizeof(run_block)});
    pool->touched = 0;
    pool->free = (block_list){0};
  }
  unlock(&pool->lock);
}
