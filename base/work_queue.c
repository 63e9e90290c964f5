#include "base/work_queue.h"

#include <string.h>

#include "base/check.h"

// Even with every other slot spilled, a group comes back as no more runs than a block holds.
enum { GROUP_SLOTS = 256 };

// The long runs and the two bitmaps, in one mapping.
static size_t spill_bytes(const work_queue *queue) {
  return queue->spilled_groups.bits * sizeof(slot_run) +
         (bitmap_words(&queue->spilled_groups) + bitmap_words(&queue->spilled_slots)) *
             sizeof(uint64_t);
}

bool work_queue_init(work_queue *queue, termination *t, block_pool *pool, span addresses) {
  size_t slots = addresses.bytes / sizeof(art_slot), groups = slots / GROUP_SLOTS;
  *queue = (work_queue){
      .lock = LOCK_INITIALIZER,
      .termination = t,
      .pool = pool,
      .addresses = addresses,
      .spilled_slots.bits = slots,
      .spilled_groups.bits = groups,
  };
  queue->long_runs = pages_map(spill_bytes(queue));
  if (!queue->long_runs) return false;
  queue->spilled_groups.words = (uint64_t *)(queue->long_runs + groups);
  queue->spilled_slots.words = queue->spilled_groups.words + bitmap_words(&queue->spilled_groups);
  return true;
}

void work_queue_destroy(work_queue *queue) {
  pages_unmap(queue->long_runs, spill_bytes(queue));
}

static void unlock_and_account(work_queue *queue) {
  bool has_work = queue->blocks.head || queue->spilled_group_count || queue->long_run_count;
  if (has_work && !queue->is_source) termination_add_sources(queue->termination, 1);
  if (!has_work && queue->is_source) termination_drop_source(queue->termination);
  queue->is_source = has_work;
  unlock(&queue->lock);
}

static void spill(work_queue *queue, slot_run run) {
  if (run.count > GROUP_SLOTS && queue->long_run_count < queue->spilled_groups.bits) {
    queue->long_runs[queue->long_run_count++] = run;
    return;
  }
  for (size_t i = 0; i < run.count; i++) {
    size_t slot = (size_t)(slot_run_at(run, i) - (art_slot *)queue->addresses.start);
    bitmap_set(&queue->spilled_slots, slot);
    queue->spilled_group_count += !bitmap_get(&queue->spilled_groups, slot / GROUP_SLOTS);
    bitmap_set(&queue->spilled_groups, slot / GROUP_SLOTS);
  }
}

static size_t unspill(work_queue *queue, slot_run *runs) {
  bitmap *groups = &queue->spilled_groups, *slots = &queue->spilled_slots;
  size_t group = bitmap_find(groups, queue->next_group, groups->bits, true);
  if (group == groups->bits) group = bitmap_find(groups, 0, groups->bits, true);
  bitmap_fill(groups, group, group + 1, false);
  queue->spilled_group_count--;
  queue->next_group = group;

  size_t count = 0, start = group * GROUP_SLOTS, end = start + GROUP_SLOTS;
  for (size_t from = start; (from = bitmap_find(slots, from, end, true)) < end;) {
    size_t to = bitmap_find(slots, from, end, false);
    runs[count++] = adjacent_slots((art_slot *)queue->addresses.start + from, to - from);
    from = to;
  }
  bitmap_fill(slots, start, end, false);
  return count;
}

size_t work_queue_put(work_queue *queue, const slot_run *runs, size_t count, stall *s) {
  CHECK(count > 0);
  count = MIN(count, RUNS_PER_BLOCK);
  run_block *block = block_pool_take(queue->pool, s);
  if (block) {
    memcpy(block->runs, runs, count * sizeof *runs);
    block->count = count;
  }
  lock(&queue->lock, s);
  if (block) {
    block_list_push(&queue->blocks, block);
  } else {
    for (size_t i = 0; i < count; i++) spill(queue, runs[i]);
  }
  unlock_and_account(queue);
  return count;
}

void work_queue_splice(work_queue *queue, block_list *blocks, stall *s) {
  lock(&queue->lock, s);
  block_list_splice(&queue->blocks, blocks);
  unlock_and_account(queue);
}

size_t work_queue_take(work_queue *queue, slot_run *runs, stall *s) {
  lock(&queue->lock, s);
  run_block *block = block_list_pop(&queue->blocks);
  size_t count = !block && queue->spilled_group_count ? unspill(queue, runs) : 0;
  if (!block && !count && queue->long_run_count)
    runs[count++] = queue->long_runs[--queue->long_run_count];
  unlock_and_account(queue);
  if (block) {
    count = block->count;
    memcpy(runs, block->runs, count * sizeof *runs);
    block_pool_give(queue->pool, &(block_list){block, block}, s);
  }
  return count;
}
