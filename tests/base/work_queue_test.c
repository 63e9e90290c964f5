#include "base/work_queue.h"

#include <criterion/criterion.h>

#include "perf/harness/rand.h"

enum { SLOTS = 1 << 17, LONG_RUN = 600 };
static art_slot slots[SLOTS];  // each counts its puts, less its takes
static termination trace;
static block_pool blocks;
static work_queue queue;

// Leaves the queue `spare` blocks of the pool's eight.
static void open_queue(size_t spare) {
  cr_assert(block_pool_init(&blocks, 8));
  for (size_t i = spare; i < 8; i++) cr_assert(block_pool_take(&blocks, NULL));
  cr_assert(work_queue_init(&queue, &trace, &blocks, (span){(char *)slots, sizeof slots}));
  termination_open(&trace);
}

static void count_slots(const slot_run *runs, size_t count, int change) {
  for (size_t i = 0; i < count; i++) {
    for (size_t j = 0; j < runs[i].count; j++) slot_run_at(runs[i], j)->bits += change;
  }
}

static size_t take(void) {
  slot_run runs[RUNS_PER_BLOCK];
  size_t count = work_queue_take(&queue, runs, NULL);
  count_slots(runs, count, -1);
  return count;
}

static void check_round_trip(size_t spare_blocks) {
  static slot_run runs[SLOTS];
  open_queue(spare_blocks);
  rand_state r = rand_start();
  size_t count = 0;
  for (size_t at = 0; at + 3 * LONG_RUN < SLOTS; count++) {
    uint32_t length = 1 + rand_below(&r, rand_below(&r, 40) ? 4 : LONG_RUN);
    uint32_t stride = 1 + rand_below(&r, 3);
    runs[count] = (slot_run){&slots[at], length, stride * sizeof(art_slot)};
    at += length * stride + rand_below(&r, 2);
  }
  count_slots(runs, count, 1);
  for (size_t done = 0; done < count;) {
    size_t offered = 1 + rand_below(&r, MIN(count - done, 400));
    size_t taken = work_queue_put(&queue, runs + done, offered, NULL);
    cr_assert(taken >= 1 && taken <= offered);
    done += taken;
    cr_assert_not(termination_propose(&trace));
    if (!rand_below(&r, 3)) cr_assert(take());
  }
  while (take()) continue;
  for (size_t i = 0; i < SLOTS; i++) cr_assert_eq(slots[i].bits, 0, "slot %zu", i);
  cr_assert(termination_propose(&trace));
}

Test(work_queue, each_slot_comes_back_once_when_there_are_no_blocks) {
  check_round_trip(0);
}

Test(work_queue, each_slot_comes_back_once_when_blocks_run_out_now_and_then) {
  check_round_trip(8);
}

Test(work_queue, long_run_stays_whole_when_there_are_no_blocks) {
  open_queue(0);
  slot_run runs[RUNS_PER_BLOCK] = {adjacent_slots(slots, SLOTS)};
  cr_assert_eq(work_queue_put(&queue, runs, 1, NULL), 1);
  cr_assert_eq(queue.spilled_group_count, 0);
  cr_assert_not(termination_propose(&trace));
  cr_assert_eq(work_queue_take(&queue, runs, NULL), 1);
  cr_assert(runs[0].first == slots && runs[0].count == SLOTS);
  cr_assert(termination_propose(&trace));
}

Test(work_queue, spliced_blocks_are_work_and_return_to_the_pool_once_taken) {
  open_queue(3);
  for (size_t batch = 1; batch <= 2; batch++) {
    block_list list = {0};
    for (size_t i = 0; i < batch; i++) {
      run_block *block = block_pool_take(&blocks, NULL);
      block->runs[block->count++] = adjacent_slots(slots, 1);
      block_list_push(&list, block);
    }
    work_queue_splice(&queue, &list, NULL);
    cr_assert_null(list.head);
  }
  cr_assert_null(block_pool_take(&blocks, NULL));
  for (int i = 0; i < 3; i++) cr_assert(!termination_propose(&trace) && take() == 1);
  cr_assert(termination_propose(&trace));
  for (int i = 0; i < 3; i++) cr_assert_eq(block_pool_take(&blocks, NULL)->count, 0);
}
