// The policy steers a made-up heap. Sizes are in MiB and times in milliseconds.
#include "tests/policies/bench.h"

static void start(void) {
  start_policy(&paced_policy);
}

static void start_at_the_limit(void) {
  settings.initial_bytes = 256 * MIB;
  start();
}

TestSuite(paced_policy, .init = start_at_the_limit, .fini = end_policy);

static void end_young(double young, double survived, double ms) {
  bool untraced = plan.promotion == ART_PROMOTE_UNTRACED;
  heap.used_bytes += bytes(survived);
  if (!untraced) heap.survival_rate = survived / young;
  decide_after((art_cycle){.kind = ART_YOUNG,
                           .untraced = untraced,
                           .young_bytes = bytes(young),
                           .young_survived_bytes = bytes(survived),
                           .freed_bytes = bytes(young - survived)},
               ms);
}

static void end_full(double before, double live, double ms) {
  heap.used_bytes = bytes(live) + art_gap_bytes(&heap.occupancy, 1);
  decide_after(
      (art_cycle){.kind = ART_FULL, .before_bytes = bytes(before), .live_bytes = bytes(live)}, ms);
}

#define assert_mib_per_ms(rate, mib) assert_mib((rate) / 1000, mib)

// The first cycle finds three quarters of the heap's growth dead, and traces 1 MiB a millisecond.
// After promoting g MiB, a full cycle should free 3g/4 in 10 + g/4 ms: 1 MiB/ms at g = 20.
Test(paced_policy, full_cycle_comes_once_it_would_free_faster_and_young_ones_follow_it) {
  end_full(40, 10, 10);
  for (int promoted = 3; promoted <= 21; promoted += 3) {
    cr_assert_eq(plan.next, ART_NEXT_YOUNG, "before %d MiB", promoted);
    end_young(7, 3, 4);
    assert_mib_per_ms(plan.young_rate, 1);
    assert_mib_per_ms(plan.full_rate, 0.75 * promoted / (10 + 0.25 * promoted));
  }
  cr_assert_eq(plan.next, ART_NEXT_FULL);
  end_full(31, 10, 10);
  cr_assert_eq(plan.next, ART_NEXT_YOUNG);
  end_young(7, 3, 4);
  cr_assert_eq(plan.next, ART_NEXT_YOUNG);
}

Test(paced_policy, gaps_count_towards_a_full_cycle_and_one_poor_young_cycle_is_smoothed_over) {
  heap.occupancy.regions[31] = 80;  // a quarter live, so with gaps of 15 MiB
  end_full(40, 10, 10);
  assert_mib_per_ms(plan.full_rate, 1.5);
  end_young(2, 0, 1);
  end_young(0.4, 0, 1);
  assert_mib_per_ms(plan.young_rate, 1.6);
  cr_assert_eq(plan.next, ART_NEXT_YOUNG);
  end_young(0.4, 0, 1);
  cr_assert_eq(plan.next, ART_NEXT_FULL);
}

Test(paced_policy, full_cycle_comes_when_promotion_has_filled_the_target) {
  settings.initial_bytes = 16 * MIB;
  start();
  for (int promoted = 0; promoted < 16; promoted++) {
    cr_assert(plan.next == ART_NEXT_YOUNG && plan.start_bytes <= 16 * MIB);
    end_young(4, 1, 0.05);
  }
  cr_assert_eq(plan.next, ART_NEXT_FULL);
}

// With 192 MiB of room: an eighth for copies and 1.5 times a cycle's allocation, or half at most.
Test(paced_policy, full_cycle_starts_earlier_the_faster_the_program_allocates) {
  static const double allocated_and_start[][2] = {{0, 232}, {8, 220}, {32, 184}, {200, 160}};
  settings.has_young_cycles = false;
  for (size_t i = 0; i < COUNT_OF(allocated_and_start); i++) {
    start();
    heap.allocation_rate = allocated_and_start[i][0] * MIB * 100;  // in the 10 ms of a cycle
    end_full(100, 64, 10);
    assert_mib(plan.start_bytes, allocated_and_start[i][1]);
    assert_mib(plan.runway_bytes, 96);
    cr_assert_float_eq(plan.expected_work_units, 1e6, 1);
  }
}

Test(paced_policy, full_cycle_that_the_program_must_do_itself_gets_eight_times_as_long) {
  settings.has_young_cycles = false;
  settings.gc_threads = 0;
  start();
  heap.allocation_rate = 4 * MIB * 100;
  end_full(100, 64, 10);
  assert_mib(plan.start_bytes, 184);
}

Test(paced_policy, nursery_doubles_when_a_cycle_overruns_its_slice_and_halves_under_a_quarter) {
  static const double ms_and_nursery[][2] = {
      {0.101, 2}, {0.099, 2}, {0.026, 2}, {0.024, 1}, {0.024, 1}, {1, 2},   {1, 4},       {1, 8},
      {1, 16},    {1, 32},    {1, 64},    {1, 128},   {1, 256},   {1, 256}, {0.001, 128},
  };
  heap.limit_bytes = heap.usable_bytes = settings.initial_bytes = 1024 * MIB;
  decide_on(ART_ON_START);
  assert_mib(plan.start_bytes, 1);
  for (size_t i = 0; i < COUNT_OF(ms_and_nursery); i++) {
    end_young(1, 0, ms_and_nursery[i][0]);
    assert_mib(plan.start_bytes, ms_and_nursery[i][1]);
  }
}

// At 1 MiB a millisecond, a sixty-fourth of the time is 15.6 us for each MiB.
Test(paced_policy, nursery_of_a_fast_allocator_grows_until_its_cycles_take_little_of_the_time) {
  static const double young_ms_and_nursery[][3] = {
      {1, 0.016, 2}, {2, 0.032, 4}, {4, 0.032, 4}, {4, 0.015, 2}};
  heap.allocation_rate = 1000.0 * MIB;
  for (size_t i = 0; i < COUNT_OF(young_ms_and_nursery); i++) {
    end_young(young_ms_and_nursery[i][0], 0, young_ms_and_nursery[i][1]);
    assert_mib(plan.start_bytes, young_ms_and_nursery[i][2]);
  }
}

Test(paced_policy, survivors_that_fill_their_own_regions_stay_in_place) {
  static const struct {
    double survived, empty;
    art_promotion next;
  } cases[] = {{4, 15, ART_PROMOTE_IN_PLACE},
               {4, 14, ART_PROMOTE_BY_COPYING},
               {0.5, 19.5, ART_PROMOTE_IN_PLACE},
               {0.25, 19.75, ART_PROMOTE_BY_COPYING}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    heap.survival_rate = cases[i].survived / 20;
    decide_after((art_cycle){.kind = ART_YOUNG,
                             .young_bytes = bytes(20),
                             .young_survived_bytes = bytes(cases[i].survived),
                             .young_empty_bytes = bytes(cases[i].empty)},
                 1);
    cr_assert_eq(plan.promotion, cases[i].next, "case %zu", i);
  }
}

Test(paced_policy, small_heap_keeps_its_young_cycles_however_big_a_nursery_they_ask_for) {
  settings.initial_bytes = 4 * MIB;
  start();
  for (int i = 0; i < 20; i++) {
    end_young(4, 0, 1);
    cr_assert_eq(plan.next, ART_NEXT_YOUNG, "after %d", i);
  }
}

Test(paced_policy, big_nursery_shrinks_once_its_cycles_only_sweep) {
  for (int i = 0; i < 5; i++) end_young(1, 0, 1);
  assert_mib(plan.nursery_bytes, 32);
  heap.cost.work_units = 100;
  decide_on(ART_ON_CYCLE);
  assert_mib(plan.nursery_bytes, 16);
}

Test(paced_policy, nursery_takes_at_most_a_third_of_the_free_room) {
  end_full(196, 196, 10);
  for (int i = 0; i < 6; i++) end_young(1, 0, 1);
  assert_mib(plan.start_bytes, 196 + 20);
}

static int untraced_cycles_after_probe(double young, double survived) {
  int count = 0;
  end_young(young, survived, 1);
  for (; plan.promotion == ART_PROMOTE_UNTRACED; count++) end_young(1, 1, 0.001);
  return count;
}

Test(paced_policy, dense_nursery_is_promoted_untraced_and_probed_ever_less_often) {
  cr_assert_eq(untraced_cycles_after_probe(1, 1), 0);  // too small a sample
  cr_assert_eq(untraced_cycles_after_probe(4, 3.1), 0);
  static const int back_off[] = {1, 2, 4, 8, 8};
  for (size_t i = 0; i < COUNT_OF(back_off); i++) {
    cr_assert_eq(untraced_cycles_after_probe(4, 3.3), back_off[i]);
    cr_assert(plan.promotion == ART_PROMOTE_IN_PLACE &&
              plan.start_bytes == heap.used_bytes + 4 * MIB);
  }
  cr_assert_eq(untraced_cycles_after_probe(4, 1), 0);
  cr_assert_eq(plan.promotion, ART_PROMOTE_BY_COPYING);
  cr_assert_eq(untraced_cycles_after_probe(4, 4), 1);
}

static art_promotion promotion_with_births(double mib) {
  heap.used_bytes = young_bytes = 0;
  start_at_the_limit();
  heap.used_bytes = young_bytes = bytes(mib);
  end_young(4, 4, 1);
  return plan.promotion;
}

// A cycle that traces something big gives the program time to fill the next nursery with garbage.
Test(paced_policy, nursery_that_has_taken_much_of_the_free_memory_is_not_promoted_untraced) {
  cr_assert_eq(promotion_with_births(62), ART_PROMOTE_UNTRACED);
  cr_assert_eq(promotion_with_births(64), ART_PROMOTE_IN_PLACE);
}

static size_t target_for(double live) {
  end_full(live, live, 10);
  return plan.target_bytes;
}

Test(paced_policy, target_is_twice_the_live_data_between_the_initial_size_and_the_limit) {
  settings.initial_bytes = 16 * MIB;
  assert_mib(target_for(30), 60);
  assert_mib(target_for(200), 256);
  assert_mib(target_for(3), 16);
}

Test(paced_policy, target_follows_the_growth_options) {
  settings.initial_bytes = 2 * MIB;
  settings.target_utilization = 0.5;
  assert_mib(target_for(30), 120);
  settings.foreground_multiplier = 2;
  assert_mib(target_for(30), 90);
  settings.max_free_bytes = 8 * MIB;
  assert_mib(target_for(30), 46);
  settings.min_free_bytes = 4 * MIB;
  assert_mib(target_for(1), 9);
  heap.foreground = false;
  assert_mib(target_for(1), 5);
}

Test(paced_policy, tighter_heap_evacuates_fuller_regions) {
  end_full(64, 64, 10);
  cr_assert_eq(plan.evacuate_below, 0.75);
  end_full(192, 192, 10);
  cr_assert_eq(plan.evacuate_below, 0.875);
}

// A cycle takes 10 ms, and starts with 100 MiB free.
Test(paced_policy, copies_leave_what_the_program_will_allocate_unless_that_is_nearly_all) {
  static const double mib_per_ms_and_share[][2] = {{1, 0.5}, {6, 0.4}, {7, 0.3}, {8, 0.5}};
  given = (art_plan){.next = ART_NEXT_FULL, .start_bytes = heap.usable_bytes - 100 * MIB};
  for (size_t i = 0; i < COUNT_OF(mib_per_ms_and_share); i++) {
    heap.allocation_rate = mib_per_ms_and_share[i][0] * 1000 * MIB;
    end_full(40, 10, 10);
    cr_assert_float_eq(plan.copy_share, mib_per_ms_and_share[i][1], 0.001, "case %zu", i);
  }
}

Test(paced_policy, every_cycle_is_full_without_generations) {
  settings.has_young_cycles = false;
  start();
  cr_assert_eq(plan.next, ART_NEXT_FULL);
  end_full(40, 10, 10);
  cr_assert_eq(plan.next, ART_NEXT_FULL);
}

Test(paced_policy, large_old_generation_is_traced_now_and_then_even_if_it_does_not_grow) {
  static const double live_ms_and_seconds[][3] = {{100, 10, 11}, {100, 100, 21}, {8, 1, 100}};
  for (size_t i = 0; i < COUNT_OF(live_ms_and_seconds); i++) {
    const double *row = live_ms_and_seconds[i];
    end_full(row[0], row[0], row[1]);
    int seconds = 0;
    for (; seconds < 100 && plan.next == ART_NEXT_YOUNG; seconds++) {
      heap.now_ns += SECOND;
      end_young(1, 0, 0.05);
    }
    cr_assert_eq(seconds, row[2], "%d s", seconds);
    cr_assert_leq(plan.start_bytes, heap.used_bytes + MIB);
  }
}

// ---- Other collectors

Test(paced_policy, target_is_twice_the_live_data_without_a_read_barrier_too) {
  settings.initial_bytes = 2 * MIB;
  settings.has_read_barrier = false;
  settings.foreground_multiplier = 2;
  assert_mib(target_for(30), 60);
  settings.low_memory_mode = true;
  settings.foreground_multiplier = 1;
  assert_mib(target_for(30), 40);
}

// With 64 MiB of room: an eighth, and 1.5 times the 8 MiB that are allocated during a cycle.
Test(paced_policy, cycle_ends_before_a_target_at_which_threads_block) {
  settings.initial_bytes = 2 * MIB;
  settings.has_young_cycles = false;
  heap.allocation_rate = 800.0 * MIB;
  assert_mib(target_for(64), 128);
  assert_mib(plan.start_bytes, 128);
  settings.blocks_at_target = true;
  assert_mib(target_for(64), 128);
  assert_mib(plan.start_bytes, 108);
  assert_mib(plan.runway_bytes, 20);
}

Test(paced_policy, collector_that_stops_the_program_needs_no_room_for_its_allocation) {
  settings.has_young_cycles = settings.is_concurrent = false;
  heap.allocation_rate = 3200.0 * MIB;
  end_full(100, 64, 10);
  assert_mib(plan.start_bytes, 232);
  settings.initial_bytes = 2 * MIB;
  settings.blocks_at_target = true;
  end_full(100, 64, 10);
  assert_mib(plan.start_bytes, 128);
}

Test(paced_policy, collector_that_does_not_copy_traces_a_dense_nursery) {
  settings.copies = false;
  for (int i = 0; i < 4; i++) cr_assert_eq(untraced_cycles_after_probe(4, 4), 0);
  assert_mib(plan.nursery_bytes, 16);
}

// ---- Completing another policy's plan

Test(paced_policy, given_target_bounds_the_young_cycles_and_brings_the_full_one) {
  given.target_bytes = 24 * MIB;
  end_full(16, 16, 10);
  for (int promoted = 0; promoted < 8; promoted++) {
    cr_assert(plan.next == ART_NEXT_YOUNG && plan.start_bytes <= 24 * MIB);
    end_young(4, 1, 0.05);
  }
  cr_assert(plan.next == ART_NEXT_FULL && plan.target_bytes == 24 * MIB && plan.runway_bytes);
}

Test(paced_policy, given_kind_and_nursery_are_kept) {
  given.nursery_bytes = 7 * MIB;
  end_full(16, 16, 10);
  assert_mib(plan.start_bytes, 23);
  given = (art_plan){.next = ART_NEXT_FULL, .target_bytes = 40 * MIB};
  end_full(16, 16, 10);
  cr_assert(plan.next == ART_NEXT_FULL && plan.start_bytes == 40 * MIB && !reason);
  given = (art_plan){.next = ART_NEXT_YOUNG, .target_bytes = 10 * MIB};
  end_full(16, 16, 10);
  cr_assert(plan.next == ART_NEXT_YOUNG && plan.start_bytes > 16 * MIB);
}

Test(paced_policy, target_that_falls_on_the_timer_is_met_once_without_more_allocation) {
  end_full(16, 16, 10);
  end_young(16, 8, 1);
  given.target_bytes = 20 * MIB;
  decide_on(ART_ON_TIMER);
  cr_assert(plan.next == ART_NEXT_FULL && plan.start_bytes <= heap.used_bytes);
  end_full(24, 19.9, 10);
  decide_on(ART_ON_TIMER);
  cr_assert_gt(plan.start_bytes, heap.used_bytes);
}

Test(paced_policy, roots_get_as_much_room_as_they_take) {
  settings.initial_bytes = 2 * MIB;
  start();
  decide_after((art_cycle){.kind = ART_YOUNG, .root_bytes = 16 * MIB}, 0.01);
  assert_mib(plan.target_bytes, 18);
  assert_mib(plan.nursery_bytes, 16);
  end_young(16, 0, 0.01);
  assert_mib(plan.target_bytes, 2);
}
