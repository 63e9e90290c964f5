#include "run_space/sweep.h"
#include "tests/support/fixture.h"

static address_space addresses;
static pool memory;
static run_space space;
static run_sweeper sweeper = {.space = &space};

static void set_up(void) {
  cr_assert(address_space_init(&addresses, 8 * MIB) &&
            pool_init(&memory, &addresses, 8 * MIB, false) &&
            run_space_init(&space, &addresses, &memory));
}

TestSuite(run_space, .init = set_up);

static size_t collect(cycle_scope scope, sweep_rule rule) {
  size_t freed_bytes = 0;
  sweeper_choose(&sweeper, scope);
  while (sweeper_prepare(&sweeper, NULL)) continue;
  sweeper_flip(&sweeper);
  addresses.epoch++;
  while (sweeper_sweep(&sweeper, rule, &freed_bytes, NULL)) continue;
  return freed_bytes;
}

Test(run_space, each_size_takes_the_smallest_slot_that_fits) {
  for (size_t bytes = 8; bytes <= MAX_SLOT_BYTES; bytes += 8) {
    unsigned size_class = size_class_for(bytes);
    if (slot_bytes_of[size_class] < bytes ||
        (size_class && slot_bytes_of[size_class - 1] >= bytes)) {
      cr_assert_fail("%zu bytes take a slot of %u", bytes, slot_bytes_of[size_class]);
    }
  }
  cr_assert_eq(size_class_for(MAX_SLOT_BYTES), SIZE_CLASSES - 1);
}

Test(run_space, the_holes_are_exactly_the_slots_that_were_not_marked) {
  uint64_t random = 1;
  for (unsigned size_class = 0; size_class < SIZE_CLASSES; size_class++) {
    size_t slot_bytes = slot_bytes_of[size_class], dead_bytes = 0;
    run *r = run_space_take(&space, size_class, FOR_PROGRAM, NULL);
    span all = run_next_hole(&space, r, RUN_BYTES);
    bool is_free[RUN_BYTES / 8] = {0};
    for (size_t i = 0; i < all.bytes / slot_bytes; i++) {
      is_free[i] = i == 1 || (i && next_random(&random) % 2);
      dead_bytes += is_free[i] ? slot_bytes : 0;
      size_t object_bytes = size_class ? slot_bytes_of[size_class - 1] + 8U : 8;
      if (!is_free[i]) mark_extent(addresses.marks, all.start + i * slot_bytes, object_bytes, true);
    }
    cr_assert_eq(collect(SCOPE_YOUNG, KEEP_MARKED), dead_bytes);
    cr_assert_eq(run_space_take(&space, size_class, FOR_PROGRAM, NULL), r);
    while (r->hole_bytes) {
      span hole = run_next_hole(&space, r, next_random(&random) % RUN_BYTES);
      for (char *at = hole.start; at < hole.start + hole.bytes; at += slot_bytes) {
        bool *was_free = &is_free[(size_t)(at - all.start) / slot_bytes];
        if (!*was_free) cr_assert_fail("a slot of %zu bytes was handed out twice", slot_bytes);
        *was_free = false;
        dead_bytes -= slot_bytes;
      }
    }
    cr_assert_eq(dead_bytes, 0);
    collect(SCOPE_FULL, KEEP_MARKED);
    cr_assert(!pool_used_bytes(&memory) && !space.spare_bytes);
  }
}

Test(run_space, an_untraced_sweep_keeps_what_was_handed_out_and_no_more) {
  run *r = run_space_take(&space, size_class_for(64), FOR_PROGRAM, NULL);
  span taken = run_next_hole(&space, r, 640);
  cr_assert_eq(collect(SCOPE_YOUNG, KEEP_ALL), 0);
  cr_assert_eq(run_space_take(&space, size_class_for(64), FOR_PROGRAM, NULL), r);
  cr_assert_eq(run_next_hole(&space, r, RUN_BYTES).start, taken.start + taken.bytes);
}
