#include <string.h>

#include "art_heap/heap.h"
#include "collectors/cc/cc.h"
#include "tests/base/memory.h"
#include "tests/support/fixture.h"

// Leaves the next steps to the test.
#define MANUAL "-Xms64m -Xmx64m -XX:GcThreads=0 -XX:GcPolicy=art"

static cc *collector_of(const fixture *f) {
  return (cc *)f->heap->collector;
}

static void run_plan(fixture *f, cycle_plan plan) {
  cycles_claim(mutator_of(f->m));
  cycles_run(mutator_of(f->m), &plan);
  stall_end(mutator_of(f->m));
}

static const cycle_plan young_plan = {.kind = ART_YOUNG, .nursery_survival = 1};
static const cycle_plan full_plan = {
    .kind = ART_FULL, .nursery_survival = 1, .evacuate_below = SPARSE_OCCUPANCY};

static const art_cycle *last_cycle(const fixture *f) {
  return &f->last_cycle;
}

Test(cc, young_cycle_moves_survivors_once_and_frees_the_rest) {
  fixture *f = fixture_open(MANUAL);
  art_root list = new_list(f, f->m, 1000);
  void *born_at = art_get(list);
  make_garbage(f, f->m, 4 * MIB);
  art_collect(f->m, ART_YOUNG);
  void *promoted_to = art_get(list);
  cr_assert_neq(promoted_to, born_at);
  cr_assert_eq(last_cycle(f)->copied_bytes, 1000 * sizeof(cell));
  cr_assert_eq(stats_of(f).used_bytes, REGION_BYTES);
  art_collect(f->m, ART_YOUNG);
  cr_assert_eq(art_get(list), promoted_to);
  cr_assert_eq(last_cycle(f)->live_bytes, 0);
  expect_list(f->m, art_get(list), 1000);
  fixture_close(f);
}

Test(cc, cycle_counts_the_young_regions_without_a_survivor_whether_or_not_it_copies) {
  fixture *f = fixture_open(MANUAL);
  for (int keeps = 0; keeps < 3; keeps++) {
    new_list(f, f->m, 2 * REGION_BYTES / sizeof(cell));
    for (size_t i = 0; i < 3 * REGION_BYTES / sizeof(cell); i++) new_cell(f, f->m, 0);
    run_plan(f, (cycle_plan){.kind = ART_YOUNG, .nursery_survival = 1, .keeps_nursery = keeps % 2});
    cr_assert_eq(last_cycle(f)->young_empty_bytes, 3 * REGION_BYTES);
  }
  fixture_close(f);
}

Test(cc, young_cycle_visits_only_the_old_slots_that_were_stored_to) {
  fixture *f = fixture_open(MANUAL);
  art_root array = art_keep(f->m, art_new_array(f->m, f->slots, 1000000));
  art_collect(f->m, ART_YOUNG);
  cell *young = new_cell(f, f->m, 42);
  art_slots *old = art_get(array);
  art_store(f->m, old, &old->at[777777], young);
  art_collect(f->m, ART_YOUNG);
  cr_assert_lt(f->heap->collector->work_units, 10);
  cell *moved = art_load(f->m, &old->at[777777]);
  cr_assert(moved != young && moved->value == 42);
  fixture_close(f);
}

Test(cc, load_barrier_copies_and_heals_before_the_tracer_comes) {
  fixture *f = fixture_open(MANUAL);
  art_root list = new_list(f, f->m, 3);
  begin_cycle(f, ART_YOUNG);
  cell *first = art_get(list);
  uint64_t stale = first->next.bits;
  cell *second = art_load(f->m, &first->next);
  cr_assert_neq((uintptr_t)second, stale);
  cr_assert_eq(first->next.bits, (uintptr_t)second);
  second->value = 99;
  finish_cycle(f);
  cr_assert_eq(((cell *)art_load(f->m, &first->next))->value, 99);
  fixture_close(f);
}

Test(cc, store_over_a_from_space_value_is_remembered) {
  fixture *f = fixture_open(MANUAL);
  art_root list = new_list(f, f->m, 2);
  begin_cycle(f, ART_YOUNG);
  cell *holder = art_get(list);
  worker *w = mutator_of(f->m)->worker;
  cell *young = cc_allocate(w, type_info_of(f->cell), sizeof(cell));  // takes no step
  *young = (cell){.header = f->cell->header, .value = 7};
  art_store(f->m, holder, &holder->next, young);
  expect_sound(f->m);
  art_collect(f->m, ART_YOUNG);
  cr_assert_eq(((cell *)art_load(f->m, &holder->next))->value, 7);
  fixture_close(f);
}

Test(cc, object_hidden_behind_the_tracer_survives_marking) {
  fixture *f = fixture_open(MANUAL);
  art_root list = new_list(f, f->m, 3), hideout = art_keep(f->m, NULL);
  art_collect(f->m, ART_YOUNG);
  begin_cycle(f, ART_FULL);
  cell *first = art_get(list);
  art_set(hideout, art_load(f->m, &first->next));
  art_store(f->m, first, &first->next, NULL);
  finish_cycle(f);
  cr_assert_eq(last_cycle(f)->live_bytes, 3 * sizeof(cell));
  expect_list(f->m, art_get(hideout), 2);
  fixture_close(f);
}

// Leaves one cell in every `keep` in the list.
static void thin_out(art_mutator *m, cell *list, size_t keep) {
  while (list) {
    cell *next = list;
    for (size_t i = 0; next && i < keep; i++) next = art_load(m, &next->next);
    art_store(m, list, &list->next, next);
    list = next;
  }
}

enum { CELLS_PER_REGION = REGION_BYTES / sizeof(cell) };

Test(cc, full_cycle_evacuates_sparse_regions_and_leaves_dense_ones) {
  fixture *f = fixture_open(MANUAL);
  art_root dense = new_list(f, f->m, 8 * (size_t)CELLS_PER_REGION);
  art_collect(f->m, ART_YOUNG);
  art_root sparse = new_list(f, f->m, 8 * (size_t)CELLS_PER_REGION);
  art_collect(f->m, ART_YOUNG);
  thin_out(f->m, art_get(sparse), 4);
  void *dense_at = art_get(dense);

  run_plan(f, full_plan);
  cr_assert_eq(last_cycle(f)->copied_bytes, 0, "the first only measures");
  run_plan(f, full_plan);
  cr_assert_eq(last_cycle(f)->copied_bytes, 2 * REGION_BYTES);
  cr_assert_eq(stats_of(f).used_bytes, 10 * REGION_BYTES);
  cr_assert_eq(art_get(dense), dense_at);
  fixture_close(f);
}

static void expect_sixty_live_regions_within(size_t most_regions, const char *options) {
  fixture *f = fixture_open(options);
  art_root list = new_list(f, f->m, 120 * (size_t)CELLS_PER_REGION);
  thin_out(f->m, art_get(list), 2);
  art_collect(f->m, ART_FULL);
  cr_assert_leq(stats_of(f).used_bytes, most_regions * REGION_BYTES);
  cr_assert_leq(stats_of(f).committed_bytes, most_regions * REGION_BYTES + 16 * MIB);
  fixture_close(f);
}

// With a daemon, where the copies fall depends on the scheduler. Compaction stops at under two
// regions of gaps, not counting a sixty-fourth of each region, nor the one that it last copied
// into.
Test(cc, explicit_collection_compacts_even_a_heap_with_no_room) {
  expect_sixty_live_regions_within(62, "-Xmx32m -XX:GcSeed=1");
  expect_sixty_live_regions_within(64, "-Xmx32m");
}

Test(cc, running_out_of_room_to_copy_is_survived) {
  fixture *f = fixture_open(MANUAL);
  size_t count = 200 * (size_t)CELLS_PER_REGION;
  art_root list = new_list(f, f->m, count);
  cr_assert_eq(cycles_of(f), 0);
  run_plan(f, (cycle_plan){.kind = ART_YOUNG, .nursery_survival = 0});
  const art_cycle *cycle = last_cycle(f);
  cr_assert_eq(cycle->live_bytes, count * sizeof(cell));
  cr_assert_eq(cycle->copied_bytes, (262 - 200 - 2) * REGION_BYTES, "all the room but the floor");
  expect_sound(f->m);
  art_collect(f->m, ART_FULL);  // those that stayed are traced again like any other
  expect_list(f->m, art_get(list), count);
  fixture_close(f);
}

Test(cc, heap_recovers_after_an_object_has_stayed_in_every_region) {
  fixture *f = fixture_open(MANUAL);
  enum { COUNT = 200 * CELLS_PER_REGION + 1 };
  art_root all = art_keep(f->m, art_new_array(f->m, f->slots, COUNT));
  for (size_t i = 0; i < COUNT; i++) {
    cell *c = new_cell(f, f->m, i);
    art_slots *array = art_get(all);
    art_store(f->m, array, &array->at[i * 1000003 % COUNT], c);
  }
  run_plan(f, (cycle_plan){.kind = ART_FULL, .nursery_survival = 0});
  run_plan(f, (cycle_plan){.kind = ART_YOUNG, .nursery_survival = 0});
  cr_assert_eq(stats_of(f).used_bytes / REGION_BYTES, 262 - 2, "only the floor is left");
  art_slots *array = art_get(all);
  for (size_t i = 0; i < COUNT; i++) {
    if (i % 10) art_store(f->m, array, &array->at[i], NULL);
  }
  art_collect(f->m, ART_FULL);
  cr_assert_leq(stats_of(f).used_bytes, 20 * MIB);
  fixture_close(f);
}

Test(cc, explicit_collection_leaves_other_threads_half_of_the_free_memory) {
  fixture *f = fixture_open(MANUAL);
  new_list(f, f->m, 40 * MIB / sizeof(cell));
  art_collect(f->m, ART_FULL);
  run_threads(f, 1, collect_fully, NULL);
  size_t copied = last_cycle(f)->copied_bytes;
  cr_assert(copied > 10 * MIB && copied < 14 * MIB, "%zu", copied);
  fixture_close(f);
}

Test(cc, overflowing_the_remembered_set_loses_nothing) {
  fixture *f = fixture_open(MANUAL);
  enum { SLOTS = 1 << 20 };
  art_root array = art_keep(f->m, art_new_array(f->m, f->slots, SLOTS));
  art_collect(f->m, ART_YOUNG);
  for (uint64_t round = 0; round < 2; round++) {
    cell *young = new_cell(f, f->m, round);
    art_slots *old = art_get(array);
    for (size_t i = 0; i < SLOTS; i += 2) art_store(f->m, old, &old->at[i], young);
    cr_assert(!remembered_set_is_complete(&collector_of(f)->engine.remembered));
    if (round == 0) {
      run_plan(f, young_plan);
      cr_assert(last_cycle(f)->untraced);
    } else {
      art_collect(f->m, ART_YOUNG);
      cr_assert_eq(last_cycle(f)->kind, ART_FULL);
    }
    expect_sound(f->m);
    cr_assert_eq(((cell *)art_load(f->m, &old->at[SLOTS - 2]))->value, round);
  }
  fixture_close(f);
}

// Each cell leaves its `next` on the stack while its `other` is followed.
Test(cc, a_trace_deeper_than_the_work_lists_loses_nothing) {
  fixture *f = fixture_open(MANUAL);
  enum { DEPTH = 500000 };
  art_root comb = art_keep(f->m, NULL);
  for (size_t i = 0; i < DEPTH; i++) {
    cell *tooth = new_cell(f, f->m, i);
    art_store(f->m, tooth, &tooth->next, tooth);  // or it would need no visit
    art_scope scope = art_scope_open(f->m);
    art_root kept = art_keep(f->m, tooth);
    cell *spine = new_cell(f, f->m, i);
    art_store(f->m, spine, &spine->other, art_get(kept));
    art_store(f->m, spine, &spine->next, art_get(comb));
    art_scope_close(f->m, scope);
    art_set(comb, spine);
  }
  art_collect(f->m, ART_YOUNG);
  cr_assert_eq(collector_of(f)->engine.blocks.touched, collector_of(f)->engine.blocks.capacity);
  cr_assert_eq(last_cycle(f)->live_bytes, 2 * sizeof(cell) * DEPTH);
  fixture_close(f);
}

Test(cc, large_object_never_moves_dies_young_and_gives_its_pages_back) {
  fixture *f = fixture_open(MANUAL);
  art_root kept = art_keep(f->m, art_new_array(f->m, f->bytes, 12 * KIB));
  void *kept_at = art_get(kept);
  art_bytes *dropped = art_new_array(f->m, f->bytes, MIB);
  memset(dropped->at, 1, MIB);
  span pages = {(char *)round_up((uintptr_t)dropped, page_bytes()), MIB / 2};
  cr_assert_gt(resident_bytes(pages), 0);
  art_collect(f->m, ART_YOUNG);
  cr_assert_eq(last_cycle(f)->freed_large_objects, 1);
  cr_assert_eq(resident_bytes(pages), 0);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(art_get(kept), kept_at);
  fixture_close(f);
}

Test(cc, labelling_is_finished_before_the_pause) {
  fixture *f = fixture_open("-Xms512m -Xmx512m -XX:GcThreads=0 -XX:GcPolicy=art");
  make_garbage(f, f->m, 300 * MIB);
  mutator *m = mutator_of(f->m);
  cycles_claim(m);
  engine_begin(m->worker, &full_plan, 0);
  size_t steps = 1;
  for (; collector_of(f)->engine.phase == PHASE_PREPARE; steps++) {
    cr_assert_eq(stats_of(f).pauses.count, 0);
    engine_work(m->worker, 0);
  }
  cr_assert_geq(steps, 3);
  fixture_close(f);
}

Test(cc, cycle_ends_while_every_thread_is_blocked) {
  fixture *f = fixture_open("-Xms64m -Xmx64m -XX:GcThreads=1 -XX:GcPolicy=art");
  art_root list = new_list(f, f->m, 500000);
  mutator *m = mutator_of(f->m);
  cycles_claim(m);
  cycles_start(m, &young_plan, (cycle_pace){0}, 0);
  art_block(f->m);
  while (cycles_of(f) == 0) sched_yield();
  art_unblock(f->m);
  expect_list(f->m, art_get(list), 500000);
  fixture_close(f);
}

Test(cc, without_generations_every_cycle_is_full) {
  fixture *f = fixture_open("-Xmx16m -Xgc:CC,nogenerational_cc");
  art_root list = new_list(f, f->m, 10000);
  make_garbage(f, f->m, 64 * MIB);
  art_collect(f->m, ART_YOUNG);
  cr_assert_eq(stats_of(f).young_cycles, 0);
  cr_assert_geq(stats_of(f).full_cycles, 4);
  expect_list(f->m, art_get(list), 10000);
  fixture_close(f);
}

Test(no_gc, never_collects_and_says_so_when_full) {
  fixture *f = fixture_open("-Xmx8m -Xgc:NoGC");
  cell *first = new_cell(f, f->m, 5);
  cr_assert_eq(art_collect(f->m, ART_FULL), ART_OK);
  size_t count = 1;
  while (art_new(f->m, f->cell)) count++;
  cr_assert_eq(count, 8 * MIB / sizeof(cell));
  cr_assert_eq(art_last_error(f->m)->status, ART_OUT_OF_MEMORY);
  cr_assert(strstr(art_last_error(f->m)->message, "never frees"));
  cr_assert_eq(cycles_of(f), 0);
  cr_assert_eq(first->value, 5);
  fixture_close(f);
}
