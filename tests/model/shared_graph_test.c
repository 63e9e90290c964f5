// Threads use the whole API at random on one graph, through thousands of cycles, and compare all
// that they see with a model. play.h has the settings, and `ninja soak` plays these for an hour.
#include <stdio.h>
#include <stdlib.h>

#include "tests/model/play.h"
#include "tests/support/delays.h"

#define SCENARIO(test, ...)                   \
  EachCollector(shared_graph, test) {         \
    play((scenario){.options = __VA_ARGS__}); \
  }

#define BUSY_LIFE "-XX:BackgroundDelayMs=0 -XX:HeapTrimDelayMs=1"

SCENARIO(matches_the_model, "-Xmx64m", 4, 1500000, FINALIZERS)
SCENARIO(matches_it_without_finalizers, "-Xmx64m", 4, 1000000)
SCENARIO(matches_it_on_one_thread, "-Xmx64m", 1, 750000, FINALIZERS)
SCENARIO(matches_it_with_many_threads, "-Xmx256m", 24, 750000, FINALIZERS)
SCENARIO(matches_it_with_several_daemons, "-Xmx64m -XX:GcThreads=3", 3, 750000, FINALIZERS,
         .encoding = NAN_BOXED)
SCENARIO(matches_it_without_a_daemon, "-Xmx64m -XX:GcThreads=0", 3, 750000, FINALIZERS,
         .encoding = LOW_TAGGED)
SCENARIO(matches_it_with_seeded_slices, "-Xmx64m -XX:GcSeed=7", 2, 750000, FINALIZERS)
SCENARIO(matches_it_under_arts_policy, "-Xmx64m -XX:GcPolicy=art", 3, 750000, FINALIZERS)
SCENARIO(matches_it_with_full_cycles_only, "-Xmx64m -Xgc:nogenerational_cc", 3, 750000, FINALIZERS)
SCENARIO(matches_it_when_compactions_are_cancelled, "-Xmx64m", 3, 200000, FINALIZERS,
         .is_compacted = true)
SCENARIO(matches_it_under_stress, "-Xmx64m -Xgc:gcstress=20", 3, 80000, FINALIZERS)
SCENARIO(matches_it_in_a_nearly_full_heap, "-Xmx6m", 4, 200000, FINALIZERS | TIGHT, 4 * MIB)
SCENARIO(matches_it_through_the_life_cycle, "-Xmx128m -XX:HeapGrowthLimit=64m " BUSY_LIFE, 3,
         500000, FINALIZERS | LIFE_CYCLE)
SCENARIO(matches_it_with_a_zygote, "-Xmx128m", 3, 500000, FINALIZERS | ZYGOTE)
SCENARIO(matches_it_across_forks, "-Xmx128m " BUSY_LIFE, 3, 200000, LIFE_CYCLE | ZYGOTE | FORKS)
SCENARIO(is_faultless_to_check_mode, "-Xmx64m -Xgc:check -XX:ThreadSuspendTimeout=500000", 3,
         200000, FINALIZERS, .encoding = NAN_BOXED)

Test(shared_graph, matches_the_model_under_NoGC) {
  play((scenario){.options = "-Xmx32m", 4, 40000, FINALIZERS | LIFE_CYCLE | ZYGOTE | TIGHT});
}

// CMS has a compactor, and so every kind of point. It takes a round or two. The model freezes only
// under KN, so the suite `freezing` sees to that point.
#if HAS_RACE_POINTS
Test(race_points, are_all_reached_by_the_model_under_CMS) {
  enum { MOST_GAMES = 20 };
  setenv("ARTHEAP_TEST_DELAYS", "1", true);
  race point = 0;
  for (uint64_t game = 0; game < MOST_GAMES && point < RACE_POINT_COUNT; game++) {
    play((scenario){"-Xmx64m", 3, 100000, FINALIZERS, .is_compacted = game % 2, .variation = game});
    while (point < RACE_POINT_COUNT && (delays_arrivals(point) || point == RACE_FLAGGED)) point++;
  }
  cr_assert_eq(point, RACE_POINT_COUNT, "nothing reaches point %d of base/race_points.h", point);
}
#endif

// ---- The combinations that nobody thought of

#define ONE_OF(random, ...) \
  (const char *[]){__VA_ARGS__}[next_random(random) % COUNT_OF(((const char *[]){__VA_ARGS__}))]

static void play_any_scenario(uint64_t variation) {
  uint64_t seed =
      scramble(test_setting("ARTHEAP_TEST_SEED", 1)) + variation + (uint8_t)tested()->name[1];
  uint64_t *r = &seed;
  const art_encoding encodings[] = {{0}, LOW_TAGGED, NAN_BOXED};
  char options[384];
  scenario s = {options, .steps = 100000, .variation = variation};
  s.threads = 1 + next_random(r) % 8;
  s.features = next_random(r) & (FINALIZERS | LIFE_CYCLE | ZYGOTE | TIGHT);
  s.encoding = encodings[next_random(r) % COUNT_OF(encodings)];
  s.ballast_bytes = next_random(r) % 3 ? 0 : MIB;
  s.is_compacted = next_random(r) % 8 == 0;
  const char *size = s.features & TIGHT ? ONE_OF(r, "-Xmx3m", "-Xmx5m") : "-Xmx96m";
  const char *helpers =
      tested() == all_collectors[0] || counts() ? "-XX:ConcGCThreads=1" : "-XX:ParallelGCThreads=2";
  const char *threads =
      ONE_OF(r, "", "-XX:GcThreads=0", "-XX:GcThreads=2", "-XX:GcSeed=3", helpers);
  const char *policy = ONE_OF(r, "paced", "paced", "art", "fixed", "proportional", "membalancer");
  const char *checks = ONE_OF(r, "measure", "nomeasure", "nogenerational_cc", "gcstress=300",
                              "preverify,postverify", "presweepingverify");
  const char *other = ONE_OF(r, "", BUSY_LIFE, BUSY_LIFE, "-XX:LowMemoryMode", "-XX:GcRecord",
                             "-XX:LargeObjectSpace=disabled", "-XX:IgnoreMaxFootprint");
  snprintf(options, sizeof options, "%s %s -XX:GcPolicy=%s -Xgc:%s %s", size, threads, policy,
           checks, other);
  play(s);
}

EachCollector(shared_graph, matches_it_under_random_options) {
  for (uint64_t variation = 0; variation < 4; variation++) play_any_scenario(variation << 8);
}
