// The policy steers a made-up heap. Sizes are in MiB and times in milliseconds.
#include <criterion/criterion.h>
#include <stdlib.h>

#include "policies/policy.h"

static policy_settings settings = {
    .start_bytes = 256 * MIB,
    .limit_bytes = 260 * MIB,
    .min_free_bytes = 512 * KIB,
    .target_utilization = 0.75,
    .foreground_multiplier = 3,
    .generational = true,
    .concurrent = true,
};
static occupancy grades;
static heap_figures heap;
static policy_decision decision;
static void *state;

static void end_policy(void) {
  free(state);
}

static void start_policy(void) {
  end_policy();
  state = calloc(1, paced_policy.state_bytes);
  heap = (heap_figures){.usable_bytes = 256 * MIB, .occupancy = &grades, .foreground = true};
  decision = (policy_decision){0};
  paced_policy.decide(state, &settings, &heap, NULL, &decision);
}

TestSuite(paced_policy, .init = start_policy, .fini = end_policy);

static size_t bytes(double mib) {
  return (size_t)(mib * MIB);
}

static void end_cycle(art_cycle cycle, double ms) {
  uint64_t ns = (uint64_t)(ms * MILLISECOND);
  cycle_figures ended = {cycle, .duration_ns = ns, .work_ns = ns, .work_units = ns / 10};
  paced_policy.decide(state, &settings, &heap, &ended, &decision);
}

static void end_young(double young, double survived, double ms) {
  heap.used_bytes += bytes(survived);
  end_cycle((art_cycle){.kind = ART_YOUNG,
                        .untraced = decision.plan.untraced,
                        .young_bytes = bytes(young),
                        .young_survived_bytes = bytes(survived),
                        .freed_bytes = bytes(young - survived)},
            ms);
}

static void end_full(double before, double live, double ms) {
  heap.used_bytes = bytes(live) + occupancy_gain_bytes(&grades, 1);
  end_cycle((art_cycle){.kind = ART_FULL, .before_bytes = bytes(before), .live_bytes = bytes(live)},
            ms);
}

#define assert_mib(value, mib) \
  cr_assert_float_eq((double)(value) / MIB, mib, 0.001, "%g MiB", (double)(value) / MIB)
#define assert_mib_per_ms(rate, mib) assert_mib((rate) / 1000, mib)

// The first cycle finds three quarters of the heap's growth dead, and traces 1 MiB a millisecond.
// After promoting g MiB, a full cycle should free 3g/4 in 10 + g/4 ms: 1 MiB/ms at g = 20.
Test(paced_policy, full_cycle_comes_once_it_would_free_faster_and_young_ones_follow_it) {
  end_full(40, 10, 10);
  for (int promoted = 3; promoted <= 21; promoted += 3) {
    cr_assert_eq(decision.plan.kind, ART_YOUNG, "before %d MiB", promoted);
    end_young(7, 3, 4);
    assert_mib_per_ms(decision.young_rate, 1);
    assert_mib_per_ms(decision.full_rate, 0.75 * promoted / (10 + 0.25 * promoted));
  }
  cr_assert_eq(decision.plan.kind, ART_FULL);
  end_full(31, 10, 10);
  cr_assert_eq(decision.plan.kind, ART_YOUNG);
  end_young(7, 3, 4);
  cr_assert_eq(decision.plan.kind, ART_YOUNG);
}

Test(paced_policy, gaps_count_towards_a_full_cycle_and_one_poor_young_cycle_is_smoothed_over) {
  grades.regions[7] = 80;  // a quarter live, so with gaps of 15 MiB
  end_full(40, 10, 10);
  assert_mib_per_ms(decision.full_rate, 1.5);
  end_young(2, 0, 1);
  end_young(0.4, 0, 1);
  assert_mib_per_ms(decision.young_rate, 1.6);
  cr_assert_eq(decision.plan.kind, ART_YOUNG);
  end_young(0.4, 0, 1);
  cr_assert_eq(decision.plan.kind, ART_FULL);
}

Test(paced_policy, full_cycle_comes_when_promotion_has_filled_the_target) {
  settings.start_bytes = 16 * MIB;
  start_policy();
  for (int promoted = 0; promoted < 16; promoted++) {
    cr_assert(decision.plan.kind == ART_YOUNG && decision.start_bytes <= 16 * MIB);
    end_young(4, 1, 0.05);
  }
  cr_assert_eq(decision.plan.kind, ART_FULL);
}

// With 192 MiB of room: an eighth for copies and 1.5 times a cycle's allocation, or half at most.
Test(paced_policy, full_cycle_starts_earlier_the_faster_the_program_allocates) {
  static const double allocated_and_start[][2] = {{0, 232}, {8, 220}, {32, 184}, {200, 160}};
  settings.generational = false;
  for (size_t i = 0; i < COUNT_OF(allocated_and_start); i++) {
    start_policy();
    heap.now_ns = 10 * MILLISECOND;
    heap.allocated_bytes = bytes(allocated_and_start[i][0]);
    end_full(100, 64, 10);
    assert_mib(decision.start_bytes, allocated_and_start[i][1]);
    assert_mib(decision.pace.runway_bytes, 96);
    cr_assert_float_eq(decision.pace.expected_units, 1e6, 1);
  }
}

Test(paced_policy, nursery_doubles_when_a_cycle_overruns_its_slice_and_halves_under_a_quarter) {
  static const double ms_and_nursery[][2] = {
      {0.101, 2}, {0.099, 2}, {0.026, 2}, {0.024, 1}, {0.024, 1}, {1, 2},      {1, 4},
      {1, 8},     {1, 16},    {1, 32},    {1, 64},    {1, 64},    {0.001, 32},
  };
  assert_mib(decision.start_bytes, 1);
  for (size_t i = 0; i < COUNT_OF(ms_and_nursery); i++) {
    end_young(1, 0, ms_and_nursery[i][0]);
    assert_mib(decision.start_bytes, ms_and_nursery[i][1]);
  }
}

Test(paced_policy, nursery_takes_at_most_a_third_of_the_free_room) {
  end_full(196, 196, 10);
  for (int i = 0; i < 6; i++) end_young(1, 0, 1);
  assert_mib(decision.start_bytes, 196 + 20);
}

static int untraced_cycles_after_probe(double young, double survived) {
  int count = 0;
  end_young(young, survived, 1);
  for (; decision.plan.untraced; count++) end_young(1, 1, 0.001);
  return count;
}

Test(paced_policy, dense_nursery_is_promoted_untraced_and_probed_ever_less_often) {
  cr_assert_eq(untraced_cycles_after_probe(1, 1), 0);  // too small a sample
  cr_assert_eq(untraced_cycles_after_probe(4, 3.1), 0);
  static const int back_off[] = {1, 2, 4, 8, 8};
  for (size_t i = 0; i < COUNT_OF(back_off); i++) {
    cr_assert_eq(untraced_cycles_after_probe(4, 3.3), back_off[i]);
    cr_assert(decision.plan.keeps_nursery && decision.start_bytes == heap.used_bytes + 4 * MIB);
  }
  cr_assert_eq(untraced_cycles_after_probe(4, 1), 0);
  cr_assert_not(decision.plan.keeps_nursery);
  cr_assert_eq(untraced_cycles_after_probe(4, 4), 1);
}

static size_t target_for(double live) {
  end_full(live, live, 10);
  return decision.target_bytes;
}

Test(paced_policy, target_is_twice_the_live_data_between_the_initial_size_and_the_limit) {
  settings.start_bytes = 16 * MIB;
  assert_mib(target_for(30), 60);
  assert_mib(target_for(200), 256);
  assert_mib(target_for(3), 16);
}

Test(paced_policy, target_follows_the_growth_options) {
  settings.start_bytes = 2 * MIB;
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
  cr_assert_eq(decision.plan.evacuate_below, 0.75);
  end_full(192, 192, 10);
  cr_assert_eq(decision.plan.evacuate_below, 0.875);
}

Test(paced_policy, every_cycle_is_full_without_generations) {
  settings.generational = false;
  start_policy();
  cr_assert_eq(decision.plan.kind, ART_FULL);
  end_full(40, 10, 10);
  cr_assert_eq(decision.plan.kind, ART_FULL);
}
