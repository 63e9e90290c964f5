#include "art_heap/options.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/machine.h"
#include "collectors/collector.h"

static void clear_environment(void) {
  unsetenv("ARTHEAP_OPTIONS");
}

TestSuite(heap_options, .init = clear_environment);

static heap_options configured(art_config config) {
  heap_options options;
  art_error error;
  cr_assert(options_parse(&config, &options, &error), "%s", error.message);
  return options;
}

static heap_options parsed(const char *text) {
  return configured((art_config){.options = text});
}

static void check_refusal(art_config config, const char *message) {
  art_error error = {0};
  cr_expect_not(options_parse(&config, &(heap_options){0}, &error), "%s", config.options);
  cr_expect(error.status == ART_BAD_OPTION && strstr(error.message, message), "'%s' lacks '%s'",
            error.message, message);
}

static void refused(const char *text, const char *message) {
  check_refusal((art_config){.options = text}, message);
}

Test(heap_options, defaults_are_generational_cc_paced_in_a_quarter_of_the_memory) {
  heap_options o = parsed(NULL);
  cr_assert(!strcmp(o.collector->name, "CC") && o.generational && !*o.policy);
  cr_assert(o.start_bytes == 2 * MIB && o.min_free_bytes == 512 * KIB && !o.max_free_bytes);
  cr_assert(o.target_utilization == 0.75 && o.foreground_multiplier == 2);
  cr_assert_not(o.stress_interval || o.seeded || o.verbose);
  cr_assert_eq(o.limit_bytes, o.maximum_bytes);
  size_t share = MIN(machine_memory_bytes() / 4, machine_address_space_bytes() / 8);
  cr_assert_eq(o.maximum_bytes / MIB, MIN(share, 128 * GIB) / MIB);
}

Test(heap_options, there_is_a_collector_thread_by_default_unless_on_one_core_or_seeded) {
  cr_assert_eq(parsed("").gc_threads, machine_cores() > 1);
  cr_assert_eq(parsed("-XX:GcSeed=1").gc_threads, 0);
  cpu_set_t one = {0};
  CPU_SET(sched_getcpu(), &one);
  cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
  cr_assert_eq(parsed("").gc_threads, 0);
}

Test(heap_options, each_option_sets_its_own_field) {
  heap_options o = parsed(
      " -Xms3m\t-Xmx1g\n-XX:HeapGrowthLimit=64M  -XX:HeapMinFree=5k -XX:HeapMaxFree=7K\r\n"
      "-XX:HeapTargetUtilization=.5 -XX:ForegroundHeapGrowthMultiplier=1.25 -XX:GcPolicy=art "
      "-XX:GcThreads=3 -Xgc:NoGC,nogenerational_cc,gcstress=9 -verbose:gc ");
  cr_assert(o.start_bytes == 3145728 && o.maximum_bytes == 1073741824 && o.limit_bytes == 67108864);
  cr_assert(o.min_free_bytes == 5120 && o.max_free_bytes == 7168);
  cr_assert(o.target_utilization == 0.5 && o.foreground_multiplier == 1.25);
  cr_assert(!strcmp(o.policy, "art") && o.gc_threads == 3 && o.verbose);
  cr_assert(!strcmp(o.collector->name, "NoGC") && !o.generational && o.stress_interval == 9);
}

Test(heap_options, life_cycle_and_space_options_set_their_own_fields) {
  heap_options o = parsed("");
  cr_assert(o.background_delay_ns == 5 * SECOND && o.trim_delay_ns == 5 * SECOND);
  cr_assert(o.external_wait_bytes == GIB && o.large_object_bytes == 12 * KIB);
  cr_assert_not(o.ignores_target || o.ignores_explicit || o.low_memory_mode);
  o = parsed(
      "-XX:BackgroundDelayMs=7 -XX:HeapTrimDelayMs=0 -XX:StopForNativeAllocs=3m "
      "-XX:LargeObjectSpace=freelist -XX:LargeObjectThreshold=12289 -XX:IgnoreMaxFootprint "
      "-XX:UseTLAB");
  cr_assert(o.background_delay_ns == 7000000 && o.trim_delay_ns == 0);
  cr_assert(o.external_wait_bytes == 3 * MIB && o.large_object_bytes == 12289);
  cr_assert(o.ignores_target && !o.ignores_explicit);
  o = parsed("-XX:LargeObjectThreshold=1m -XX:LargeObjectSpace=disabled -XX:+DisableExplicitGC");
  cr_assert(o.large_object_bytes == SIZE_MAX && o.ignores_explicit && !o.ignores_target);
}

Test(heap_options, any_threshold_turns_on_arts_rule_for_the_log) {
  heap_options o = parsed("");
  cr_assert(!o.logs_notable && o.logs_explicit);
  cr_assert(o.long_pause_ns == 5 * MILLISECOND && o.long_cycle_ns == 100 * MILLISECOND);
  o = parsed("-XX:LongPauseLogThreshold=0");
  cr_assert(o.logs_notable && o.long_pause_ns == 0 && o.long_cycle_ns == 100 * MILLISECOND);
  o = parsed("-XX:LongGCLogThreshold=20");
  cr_assert(o.logs_notable && o.long_cycle_ns == 20 * MILLISECOND);
  o = parsed("-XX:AlwaysLogExplicitGcs:false");
  cr_assert(o.logs_notable && !o.logs_explicit && !o.verbose);
}

Test(heap_options, each_verify_word_has_its_moment_and_can_be_undone) {
  heap_options o = parsed("-Xgc:preverify,postverify,measure -Xgc:nopostverify");
  cr_assert(o.verifies[BEFORE_CYCLE] && !o.verifies[BEFORE_SWEEP] && !o.verifies[AFTER_CYCLE]);
  cr_assert(o.counts_slow_paths);
  o = parsed("-Xgc:preverify,presweepingverify,nopreverify");
  cr_assert(!o.verifies[BEFORE_CYCLE] && o.verifies[BEFORE_SWEEP] && !o.verifies[AFTER_CYCLE]);
}

static void expect_limits(const char *text, size_t limit_mib, size_t maximum_mib) {
  heap_options o = parsed(text);
  cr_expect(o.limit_bytes == limit_mib * MIB && o.maximum_bytes == maximum_mib * MIB, "%s", text);
}

Test(heap_options, device_memory_picks_the_preset_of_the_nearest_gigabyte) {
  expect_limits("-XX:DeviceMemory=512m", 64, 128);
  expect_limits("-XX:DeviceMemory=1g", 64, 128);
  expect_limits("-XX:DeviceMemory=1843m", 128, 256);
  expect_limits("-XX:DeviceMemory=2g", 128, 256);
  expect_limits("-XX:DeviceMemory=2780m", 256, 512);
  expect_limits("-XX:DeviceMemory=1024g", 256, 512);
  char here[64];
  snprintf(here, sizeof here, "-XX:DeviceMemory=%zu", machine_memory_bytes());
  cr_assert_eq(parsed("-XX:DeviceMemory=auto").limit_bytes, parsed(here).limit_bytes);
}

Test(heap_options, explicit_limits_win_over_the_devices_in_any_order) {
  expect_limits("-Xmx1g -XX:DeviceMemory=1g", 64, 1024);
  expect_limits("-XX:DeviceMemory=4g -Xmx32m", 32, 32);
  expect_limits("-XX:HeapGrowthLimit=96m -XX:DeviceMemory=1g", 96, 128);
  expect_limits("-XX:HeapGrowthLimit=200m -XX:DeviceMemory=1g", 200, 200);
}

Test(heap_options, low_memory_mode_changes_only_what_is_not_set) {
  cr_assert_eq(parsed("").effective_multiplier, 3);
  heap_options o = parsed("-XX:LowMemoryMode");
  cr_assert(o.low_memory_mode && o.effective_multiplier == 1 && o.trim_delay_ns == SECOND);
  o = parsed("-XX:ForegroundHeapGrowthMultiplier=1 -XX:HeapTrimDelayMs=9 -XX:LowMemoryMode");
  cr_assert(o.effective_multiplier == 2 && o.trim_delay_ns == 9 * MILLISECOND);
}

Test(heap_options, option_with_no_meaning_here_is_refused_with_the_reason) {
  refused("-XX:NonMovingSpaceCapacity=64m",
          "'-XX:NonMovingSpaceCapacity=64m': non-moving objects have no capacity of their own");
  refused("-XX:LargeObjectSpace=map", "'-XX:LargeObjectSpace=map': large objects must lie inside");
  refused("-Xgc:CMC", "'-Xgc:CMC': there is no concurrent mark-compact");
}

Test(heap_options, option_is_refused_under_each_collector_that_cannot_honour_it) {
  static const struct {
    const char *option, *honoured_by;
  } cases[] = {
      {"-Xgc:generational_cc", " CC CMS MS Dart "},
      {"-XX:LargeObjectSpace=freelist", " CC CMS MS SS Dart NoGC "},
      {"-XX:LargeObjectThreshold=16k", " CC CMS MS SS Dart NoGC "},
      {"-XX:UseTLAB", " CC CMS MS SS Dart NoGC "},
      {"-XX:BackgroundGC=HSpaceCompact", " CMS MS "},
      {"-XX:BackgroundGC=SS", " SS "},
      {"-XX:EnableHSpaceCompactForOOM", " CMS MS "},
      {"-XX:HspaceCompactForOOMMinIntervalMs=1", " CMS MS "},
      {"-XX:ParallelGCThreads=1", " CMS MS SS Dalvik Dart "},
      {"-XX:ConcGCThreads=1", " CC CMS Dalvik ARC KN "},
      {"-XX:DumpRegionInfoBeforeGC", " CC SS Dart NoGC "},
      {"-XX:DumpRegionInfoAfterGC", " CC SS Dart NoGC "},
  };
  static const char *const collectors[] = {"CC",   "CMS", "MS", "SS",  "Dalvik",
                                           "Dart", "ARC", "KN", "NoGC"};
  for (size_t c = 0; c < COUNT_OF(collectors); c++) {
    char text[256], word[16], name[64];
    snprintf(word, sizeof word, " %s ", collectors[c]);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
      const char *option = cases[i].option;
      snprintf(text, sizeof text, "-Xgc:%s %s", collectors[c], option);
      if (strstr(cases[i].honoured_by, word)) {
        parsed(text);
        continue;
      }
      snprintf(name, sizeof name, "%.*s", (int)strcspn(option, "="), option);
      refused(text, name);
      snprintf(name, sizeof name, "cannot go with -Xgc:%s, which ", collectors[c]);
      refused(text, name);
    }
    snprintf(text, sizeof text,
             "-Xgc:%s,nogenerational_cc -XX:LargeObjectSpace=disabled "
             "-XX:DisableHSpaceCompactForOOM -XX:ParallelGCThreads=0 -XX:ConcGCThreads=0",
             collectors[c]);
    parsed(text);
  }
}

Test(heap_options, environment_may_change_the_collector_of_a_program_that_chose_its_generations) {
  setenv("ARTHEAP_OPTIONS", "-Xgc:CMS", 1);
  heap_options o = parsed("-Xgc:CC,nogenerational_cc");
  cr_assert(!strcmp(o.collector->name, "CMS") && !o.generational);
  setenv("ARTHEAP_OPTIONS", "-Xgc:SS", 1);
  cr_assert_not(parsed("-Xgc:CC,generational_cc").generational);
  unsetenv("ARTHEAP_OPTIONS");
  refused("-Xgc:generational_cc,SS", "has no young cycles");
}

Test(heap_options, compactor_can_be_turned_off_for_each_of_its_uses) {
  heap_options o = parsed("-Xgc:CMS");
  cr_assert(o.compacts_in_background && o.compacts_for_oom && !o.oom_compaction_interval_ns);
  o = parsed("-XX:BackgroundGC=CMS -Xgc:CMS -XX:HspaceCompactForOOMMinIntervalMs=100000");
  cr_assert(!o.compacts_in_background && o.oom_compaction_interval_ns == 100 * SECOND);
  o = parsed(
      "-Xgc:CMS -XX:BackgroundGC=CMS -XX:BackgroundGC=HSpaceCompact "
      "-XX:DisableHSpaceCompactForOOM");
  cr_assert(o.compacts_in_background && !o.compacts_for_oom);
  o = parsed("-XX:BackgroundGC=CC -XX:DisableHSpaceCompactForOOM");
  cr_assert(o.compacts_in_background && o.compacts_for_oom, "CC's own cycles still compact");
  refused("-Xgc:CMS -XX:DisableHSpaceCompactForOOM -XX:HspaceCompactForOOMMinIntervalMs=1",
          "cannot follow -XX:DisableHSpaceCompactForOOM");
}

Test(heap_options, arts_two_counts_of_threads_share_one_set) {
  heap_options o = parsed("-Xgc:CMS -XX:ConcGCThreads=2");
  cr_assert(o.gc_threads == 3 && !o.parallel_pauses);
  o = parsed("-Xgc:CMS -XX:ConcGCThreads=2 -XX:ParallelGCThreads=4");
  cr_assert(o.gc_threads == 4 && o.parallel_pauses);
  cr_assert_eq(parsed("-Xgc:MS -XX:ParallelGCThreads=2 -XX:GcThreads=6").gc_threads, 6);
  refused("-Xgc:MS -XX:ParallelGCThreads=2 -XX:GcThreads=0", "-XX:ParallelGCThreads needs 2");
}

Test(heap_options, later_gc_words_override_only_what_they_name) {
  heap_options o = parsed("-Xgc:NoGC,gcstress,nogenerational_cc -Xgc:CC");
  cr_assert(!strcmp(o.collector->name, "CC") && o.stress_interval == 1 && !o.generational);
  o = parsed("-Xgc:gcstress=5,nogenerational_cc -Xgc:generational_cc,nogcstress");
  cr_assert(o.stress_interval == 0 && o.generational);
}

Test(heap_options, ranges_include_their_ends) {
  cr_assert_eq(parsed("-Xms1024").start_bytes, 1024);
  cr_assert_eq(parsed("-Xmx1m").maximum_bytes, 1048576);
  cr_assert_eq(parsed("-Xmx128G").maximum_bytes, 137438953472);
  cr_assert_eq(parsed("-XX:HeapTargetUtilization=0.1").target_utilization, 0.1);
  cr_assert_eq(parsed("-XX:HeapTargetUtilization=0.9").target_utilization, 0.9);
  cr_assert_eq(parsed("-XX:ForegroundHeapGrowthMultiplier=0.1").foreground_multiplier, 0.1);
  cr_assert_eq(parsed("-XX:ForegroundHeapGrowthMultiplier=5").foreground_multiplier, 5);
  cr_assert_eq(parsed("-XX:GcThreads=0").gc_threads, 0);
  cr_assert_eq(parsed("-XX:GcThreads=64").gc_threads, 64);
  cr_assert(parsed("-XX:GcSeed=0 -XX:GcThreads=0").seeded);
  cr_assert_eq(parsed("-XX:GcSeed=18446744073709551615").seed, UINT64_MAX);
}

Test(heap_options, bad_value_is_refused_by_name_with_what_was_expected) {
  static const struct {
    const char *expected, *options[8];
  } cases[] = {
      {"digits and then k, m or g",
       {"-Xmx", "-Xmxm", "-Xmx-1m", "-Xmx+1m", "-Xmx1.5g", "-Xmx64mb", "-Xmx1t"}},
      {"at most 128g", {"-Xmx129g", "-Xms137438954496"}},
      {"a size", {"-Xmx18446744073710600192", "-Xmx17179869185g"}},
      {"multiple of 1024", {"-Xms0", "-Xms1025", "-XX:HeapMinFree=0k", "-XX:HeapMaxFree=512"}},
      {"at least 1m", {"-Xmx1023k", "-XX:HeapGrowthLimit=512k"}},
      {"from 0.1 to 0.9",
       {"-XX:HeapTargetUtilization=", "-XX:HeapTargetUtilization=0.09",
        "-XX:HeapTargetUtilization=0.91", "-XX:HeapTargetUtilization=nan",
        "-XX:HeapTargetUtilization=5e-1", "-XX:HeapTargetUtilization=0.5.1"}},
      {"from 0.1 to 5.0",
       {"-XX:ForegroundHeapGrowthMultiplier=0.09", "-XX:ForegroundHeapGrowthMultiplier=5.1"}},
      {"from 0 to 64",
       {"-XX:GcThreads=", "-XX:GcThreads=65", "-XX:GcThreads=-1", "-XX:GcThreads=2x"}},
      {"below 2^64", {"-XX:GcSeed=", "-XX:GcSeed=18446744073709551616"}},
      {"N from 1 up", {"-Xgc:gcstress=", "-Xgc:CC,gcstress=0"}},
      {"unknown collector or switch", {"-Xgc:", "-Xgc:CC,", "-Xgc:noCC", "-Xgc:nogcstress=2"}},
      {"whole number of milliseconds",
       {"-XX:LongPauseLogThreshold=", "-XX:LongGCLogThreshold=1.5", "-XX:BackgroundDelayMs=-1",
        "-XX:HeapTrimDelayMs=5s", "-XX:HspaceCompactForOOMMinIntervalMs=4294967296"}},
      {"at least 1 millisecond", {"-XX:ThreadSuspendTimeout=0"}},
      {"true or false", {"-XX:AlwaysLogExplicitGcs:", "-XX:AlwaysLogExplicitGcs:yes"}},
      {"from 12k to 128g",
       {"-XX:LargeObjectThreshold=12287", "-XX:LargeObjectThreshold=129g",
        "-XX:LargeObjectThreshold=big"}},
      {"freelist or disabled", {"-XX:LargeObjectSpace=", "-XX:LargeObjectSpace=Freelist"}},
      {"auto, or a size", {"-XX:DeviceMemory=", "-XX:DeviceMemory=2", "-XX:DeviceMemory=2GB"}},
      {"from 0 to 63", {"-XX:ConcGCThreads=64", "-XX:ConcGCThreads=x"}},
      {"expected -XX:LowMemoryMode", {"-XX:LowMemoryMode=false", "-XX:LowMemoryModes"}},
      {"expected -verbose:gc", {"-verbose:", "-verbose:jni"}},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    for (const char *const *option = cases[i].options; *option; option++) {
      refused(*option, cases[i].expected);
      refused(*option, *option);
    }
  }
}

Test(heap_options, unknown_name_is_refused_with_the_nearest_valid_one) {
  refused("-Xmx8m -Xmz64m", "bad option '-Xmz64m': unknown name '-Xmz'; did you mean '-Xm");
  refused("-XMX64m", "did you mean '-Xmx'?");
  refused("-Xgc=CC", "did you mean '-Xgc:'?");
  refused("-XX:GcThread=2", "did you mean '-XX:GcThreads='?");
  refused("-XX:GcSeed", "did you mean '-XX:GcSeed='?");
  refused("-xx:heapmaxfree=1m", "did you mean '-XX:HeapMaxFree='?");
  refused("-XX:HeapTargetUtilisation=0.5", "did you mean '-XX:HeapTargetUtilization='?");
  refused("-XX:DisableExplicitGC", "did you mean '-XX:+DisableExplicitGC'?");
  refused("-XX:AlwaysLogExplicitGcs=false", "did you mean '-XX:AlwaysLogExplicitGcs:'?");
  refused("-XX:BackgroundGC=HSpaceCompaction", "did you mean 'HSpaceCompact'?");
  refused("-Xgc:preverification", "did you mean 'preverify'?");
  refused("-Xgc:nogc", "did you mean 'NoGC'?");
  refused("-Xgc:CC,nogenerational", "'nogenerational'; did you mean 'nogenerational_cc'?");
}

Test(heap_options, overlong_option_is_refused_and_a_long_one_is_read) {
  char text[MAX_OPTION_BYTES + 2] = "-Xgc:";
  memset(text + 5, 'x', 195);
  refused(text, "did you mean");
  memset(text + 5, 'x', MAX_OPTION_BYTES - 4);
  refused(text, "longer than 4200 characters");
}

Test(heap_options, a_thousand_are_read_and_one_more_is_refused) {
  const char *arguments[MAX_OPTIONS];
  for (size_t i = 0; i < MAX_OPTIONS; i++) arguments[i] = i + 1 < MAX_OPTIONS ? "-Xmx8m" : "-Xmx9m";
  art_config config = {.arguments = arguments, .argument_count = MAX_OPTIONS};
  cr_assert_eq(configured(config).maximum_bytes, 9 * MIB);
  config.options = "-Xmx8m";
  check_refusal(config, "more than 1000");
}

Test(heap_options, options_that_contradict_each_other_are_both_named) {
  refused("-Xms9m -Xmx8m", "-Xms9216k is more than -Xmx8192k");
  refused("-Xms9m -Xmx1g -XX:HeapGrowthLimit=8m", "is more than -XX:HeapGrowthLimit=8192k");
  refused("-XX:HeapMinFree=2m -XX:HeapMaxFree=1m",
          "-XX:HeapMinFree=2048k is more than -XX:HeapMaxFree=1024k");
  refused("-XX:GcThreads=2 -XX:GcSeed=1", "cannot go with -XX:GcThreads=2");
  refused("-XX:ConcGCThreads=2 -XX:GcThreads=2",
          "-XX:ConcGCThreads needs 3 collector threads, which is more than -XX:GcThreads allows");
  refused("-XX:ConcGCThreads=1 -XX:GcSeed=1", "more than -XX:GcSeed allows");
  refused("-XX:DeviceMemory=1g -Xms65m", "is more than -XX:DeviceMemory's growth limit, 65536k");
  refused("-XX:LargeObjectSpace=disabled -XX:LargeObjectThreshold=16k",
          "-XX:LargeObjectThreshold cannot follow -XX:LargeObjectSpace=disabled");
}

Test(heap_options, defaults_give_way_to_what_is_set) {
  cr_assert_eq(parsed("-Xmx1m").start_bytes, MIB);
  cr_assert_eq(parsed("-Xms128g").limit_bytes, 128 * GIB);
  cr_assert_eq(parsed("-Xmx8m -XX:HeapGrowthLimit=1g").limit_bytes, 8 * MIB);
  cr_assert_eq(parsed("-XX:HeapMaxFree=64k").min_free_bytes, 64 * KIB);
  art_config fixed = {.options = "-Xmx64m -XX:HeapGrowthLimit=32m", .start_at_limit = true};
  cr_assert_eq(configured(fixed).start_bytes, 32 * MIB);
  fixed.options = "-Xmx64m -Xms4m";
  cr_assert_eq(configured(fixed).start_bytes, 4 * MIB);
}

Test(heap_options, arguments_win_over_the_environment_which_wins_over_the_program) {
  setenv("ARTHEAP_OPTIONS", "-Xms2m -Xmx20m", 1);
  heap_options o = configured((art_config){.options = "-XX:GcThreads=5 -Xms1m -Xmx10m",
                                           .arguments = (const char *[]){"-Xmx40m", "-Xmx30m"},
                                           .argument_count = 2});
  cr_assert(o.gc_threads == 5 && o.start_bytes == 2 * MIB && o.maximum_bytes == 30 * MIB);
}

Test(heap_options, bad_option_in_the_environment_is_traced_to_it_even_if_overridden) {
  setenv("ARTHEAP_OPTIONS", "-Xmx1x", 1);
  check_refusal((art_config){"", (const char *[]){"-Xmx8m"}, .argument_count = 1},
                "bad option '-Xmx1x' in ARTHEAP_OPTIONS: expected");
}

Test(heap_options, argument_is_one_option_and_is_told_by_its_prefix) {
  check_refusal((art_config){"", (const char *[]){"-Xms1m -Xmx8m"}, .argument_count = 1},
                "bad option '-Xms1m -Xmx8m'");
  cr_assert(art_is_option("-Xmx1g") && art_is_option("-Xnonsense") && art_is_option("-verbose:gc"));
  cr_assert_not(art_is_option("") || art_is_option("-x") || art_is_option("-verbose"));
}
