// The tests stand in for the tracer, by marking what is to survive.
#include "region_space/condemn.h"

#include <criterion/criterion.h>

#include "perf/harness/rand.h"

static address_space addresses;
static pool memory;
static region_space space;
static type_table types;
static region_reaper reaper;

static void open_space(void) {
  cr_assert(address_space_init(&addresses, 64 * MIB) && type_table_init(&types));
  addresses.old_label = LABEL_WATCHED;
  cr_assert(pool_init(&memory, &addresses, 64 * MIB, false));
  cr_assert(region_space_init(&space, &addresses, &memory));
  cr_assert(reaper_init(&reaper, &space, types.types, false));
}

static void close_space(void) {
  type_table_destroy(&types);
}

TestSuite(reaper, .init = open_space, .fini = close_space);

static char *allocate(region_age age, size_t bytes) {
  region_buffer unbuffered = {&(art_cursor){0}, age, 0};
  return region_space_refill(&space, &unbuffered, bytes, NULL, &(span){0});
}

static char *fill_young_region(void) {
  char *start = allocate(YOUNG_REGIONS, REGION_BYTES / 8);
  for (int i = 1; i < 8; i++) allocate(YOUNG_REGIONS, REGION_BYTES / 8);
  return start;
}

static size_t flip(region_choice choice) {
  reaper_choose(&reaper, &choice);
  while (reaper_label(&reaper, NULL)) continue;
  size_t young_bytes = reaper_flip(&reaper, choice.old_regions);
  addresses.epoch++;
  return young_bytes;
}

static size_t sweep(bool traced) {
  art_cycle cycle = {.untraced = !traced};
  while (reaper_sweep(&reaper, &cycle, NULL)) continue;
  return cycle.freed_bytes;
}

static char *old_region(size_t live_bytes) {
  char *start = fill_young_region();
  flip((region_choice){.keeps_nursery = true});
  mark_extent(space.marks, start, live_bytes, true);
  cr_assert_eq(sweep(true), 0);
  return start;
}

static void flip_full(double evacuate_below, size_t room_bytes) {
  flip((region_choice){.old_regions = true,
                       .keeps_nursery = true,
                       .evacuate_below = evacuate_below,
                       .room_bytes = room_bytes});
}

static unsigned fate(const char *start) {
  return label_of(&addresses, start) & ART_TABLE_TRACED;
}

Test(reaper, old_region_is_evacuated_only_under_three_quarters_live) {
  char *sparse = old_region(196600), *dense = old_region(196608);
  char *copies = allocate(OLD_REGIONS, 8);  // never measured
  flip_full(0.75, 32 * MIB);
  cr_assert_eq(label_of(&addresses, sparse), LABEL_EVACUATE | LABEL_WATCHED);
  cr_assert(fate(dense) == LABEL_MARK && fate(copies) == LABEL_MARK);
}

Test(reaper, compacting_everything_takes_full_regions_but_never_a_run) {
  char *run = region_space_take_run(&space, MIB, NULL);
  region_space_adopt_run(&space, run, MIB, NULL);
  flip((region_choice){.room_bytes = 32 * MIB});
  cr_assert_eq(fate(run), LABEL_MARK);
  mark_extent(space.marks, run, 8, true);
  cr_assert_eq(sweep(true), 0);

  char *full = old_region(REGION_BYTES), *copies = allocate(OLD_REGIONS, 8);
  flip_full(2, 32 * MIB);
  cr_assert(fate(full) == LABEL_EVACUATE && fate(copies) == LABEL_EVACUATE);
  cr_assert_eq(fate(run), LABEL_MARK);
  cr_assert_eq(sweep(true), MIB + 2 * REGION_BYTES);
}

Test(reaper, sparsest_regions_are_evacuated_first_and_as_many_as_the_room_holds) {
  enum { REGIONS = 24 };
  rand_state r = rand_start();
  for (int round = 0; round < 50; round++) {
    span live[REGIONS];
    for (size_t i = 0; i < REGIONS; i++) {
      live[i].bytes = 8 + 8 * rand_below(&r, REGION_BYTES / 8);
      live[i].start = old_region(live[i].bytes);
    }
    size_t room = rand_below(&r, 2 * MIB), copied = 0, moved = 0;
    size_t densest_moved = 0, sparsest_kept = REGION_BYTES;
    flip_full(0.75, room);
    for (size_t i = 0; i < REGIONS; i++) {
      if (fate(live[i].start) == LABEL_EVACUATE) {
        copied += live[i].bytes;
        moved++;
        densest_moved = MAX(densest_moved, live[i].bytes);
      } else {
        sparsest_kept = MIN(sparsest_kept, live[i].bytes);
      }
    }
    // Each region's live bytes are known to within a grade.
    cr_assert(copied <= reaper.expected_copy_bytes && reaper.expected_copy_bytes <= room);
    cr_assert(densest_moved < 196608 && densest_moved < sparsest_kept + GRADE_BYTES);
    cr_assert(sparsest_kept >= 196608 || copied + sparsest_kept + (moved + 1) * GRADE_BYTES > room);
    cr_assert_eq(sweep(true), REGIONS * REGION_BYTES);
  }
}

Test(reaper, young_flip_spares_old_regions_and_marks_in_place_what_it_has_no_room_to_copy) {
  char *old = old_region(8), *first = fill_young_region(), *second = allocate(YOUNG_REGIONS, 800);
  region_choice choice = {.room_bytes = REGION_BYTES, .nursery_survival = 1};
  cr_assert_eq(flip(choice), REGION_BYTES + 800);
  cr_assert(fate(old) == 0 && fate(first) == LABEL_EVACUATE && fate(second) == LABEL_MARK);
  cr_assert(label_of(&addresses, first) & label_of(&addresses, second) & LABEL_WATCHED);

  char *newborn = allocate(YOUNG_REGIONS, 8);
  cr_assert_eq(sweep(true), 2 * REGION_BYTES);
  cr_assert_eq(pool_used_bytes(&memory), 2 * REGION_BYTES);
  cr_assert(label_of(&addresses, first) == 0 && !region_space_holds(&space, second, 8));
  cr_assert_eq(label_of(&addresses, newborn), young_label(&addresses));
}

Test(reaper, flip_condemns_regions_taken_since_the_labelling) {
  reaper_choose(&reaper, &(region_choice){.room_bytes = MIB});
  cr_assert_not(reaper_label(&reaper, NULL));
  char *late = fill_young_region();
  reaper_flip(&reaper, false);
  cr_assert_eq(fate(late), LABEL_EVACUATE);
}

Test(reaper, untraced_flip_promotes_the_whole_nursery) {
  char *start = fill_young_region();
  flip((region_choice){.keeps_nursery = true});
  cr_assert_eq(sweep(false), 0);
  cr_assert_eq(label_of(&addresses, start), LABEL_WATCHED);
  cr_assert_eq(art_gap_bytes(&reaper.occupancy, 2), 0);
}

Test(reaper, object_that_stays_keeps_its_region_and_loses_its_flag) {
  const art_type *type = type_table_define(&types, &(art_type_spec){.size = 64}, NULL);
  art_header *stayers = (art_header *)(fill_young_region() + 1024);
  flip((region_choice){.room_bytes = MIB});
  for (size_t i = 0; i <= 8; i += 8) {
    stayers[i].bits = type->header.bits | HEADER_STAYS;
    mark_extent(space.marks, &stayers[i], 64, true);
  }
  region *r = &space.regions[region_index(&space, stayers)];
  r->retained = true;
  cr_assert_eq(sweep(true), 0);
  cr_assert(r->live_bytes == 128 && !r->retained && !is_marked(space.marks, stayers));
  cr_assert(stayers[0].bits == type->header.bits && stayers[8].bits == type->header.bits);
  cr_assert_eq(art_gap_bytes(&reaper.occupancy, 0.75), 254 * KIB);
}

Test(reaper, poison_covers_what_was_handed_out) {
  reaper.poisons = true;
  uint64_t *words = (uint64_t *)allocate(YOUNG_REGIONS, 16);
  flip((region_choice){.room_bytes = MIB});
  sweep(true);
  asan_allow((span){(char *)words, 3 * sizeof *words});
  cr_assert(words[0] == POISON_WORD && words[1] == POISON_WORD && words[2] == 0);
}
