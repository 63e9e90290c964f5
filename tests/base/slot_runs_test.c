#include "base/slot_runs.h"

#include "tests/base/memory.h"

Test(block_pool, trim_releases_the_pages_once_no_block_is_in_use) {
  enum { BLOCKS = 64 };
  block_pool pool;
  cr_assert(block_pool_init(&pool, BLOCKS));
  span pages = {(char *)pool.blocks, BLOCKS * sizeof(run_block)};
  block_list most = {0};
  for (int i = 1; i < BLOCKS; i++) block_list_push(&most, block_pool_take(&pool, NULL));
  run_block *last = block_pool_take(&pool, NULL);
  last->count = 7;
  block_pool_give(&pool, &most, NULL);
  block_pool_trim(&pool);
  cr_assert_eq(last->count, 7);

  block_pool_give(&pool, &(block_list){last, last}, NULL);
  block_pool_trim(&pool);
  cr_assert_eq(resident_bytes(pages), 0);
  for (int i = 0; i < BLOCKS; i++) cr_assert_not_null(block_pool_take(&pool, NULL));
  cr_assert_null(block_pool_take(&pool, NULL));
  block_pool_destroy(&pool);
}
