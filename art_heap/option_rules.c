#include "art_heap/option_rules.h"

#include "base/error.h"
#include "base/machine.h"

#define DEFAULT_START_BYTES (2 * MIB)
#define DEFAULT_MIN_FREE_BYTES (512 * KIB)
#define CHECK_MODE_PATIENCE_NS (3 * SECOND)

// ---- Sizes

// Of addresses, what a heap with one thread reserves whatever its limit.
#define FIXED_ADDRESS_BYTES (512 * MIB)

// A heap reserves six times its limit besides, and leaves as much again to the program.
static size_t default_maximum_bytes(void) {
  size_t by_memory = machine_memory_bytes() / 4;
  size_t by_addresses = excess(machine_address_space_bytes(), FIXED_ADDRESS_BYTES) / 12;
  return clamp(round_down(MIN(by_memory, by_addresses), MIB), MIN_HEAP_BYTES, MAX_HEAP_BYTES);
}

// Goes by the nearest whole gigabyte, since a device's firmware and kernel keep some of what its
// label says. The maximum is twice this.
static size_t device_growth_limit_bytes(size_t device_bytes) {
  if (device_bytes <= 1536 * MIB) return 64 * MIB;
  return device_bytes <= 2560 * MIB ? 128 * MIB : 256 * MIB;
}

static bool contradiction(art_error *error, const char *low, size_t low_bytes, const char *high,
                          size_t high_bytes) {
  return fail(error, ART_BAD_OPTION, "bad options: %s%zuk is more than %s%zuk", low,
              low_bytes / KIB, high, high_bytes / KIB);
}

static bool settle_limits(heap_options *o, size_t device_bytes, art_error *error) {
  const char *limit = o->limit_bytes ? "-XX:HeapGrowthLimit=" : "-XX:DeviceMemory's growth limit, ";
  if (device_bytes) {
    size_t preset_bytes = device_growth_limit_bytes(device_bytes);
    if (!o->maximum_bytes) o->maximum_bytes = MAX(2 * preset_bytes, o->limit_bytes);
    if (!o->limit_bytes) o->limit_bytes = preset_bytes;
  }
  if (!o->maximum_bytes)
    o->maximum_bytes = clamp(default_maximum_bytes(), o->start_bytes, SIZE_MAX);
  if (!o->limit_bytes || o->limit_bytes >= o->maximum_bytes) {
    o->limit_bytes = o->maximum_bytes;
    limit = "-Xmx";
  }
  return o->start_bytes <= o->limit_bytes ||
         contradiction(error, "-Xms", o->start_bytes, limit, o->limit_bytes);
}

static bool settle_growth(heap_options *o, bool start_at_limit, art_error *error) {
  if (!o->start_bytes) {
    o->start_bytes = start_at_limit ? o->limit_bytes : MIN(DEFAULT_START_BYTES, o->limit_bytes);
  }
  size_t max_free = o->max_free_bytes ? o->max_free_bytes : SIZE_MAX;
  if (o->min_free_bytes > max_free) {
    return contradiction(error, "-XX:HeapMinFree=", o->min_free_bytes,
                         "-XX:HeapMaxFree=", max_free);
  }
  if (!o->min_free_bytes) o->min_free_bytes = MIN(DEFAULT_MIN_FREE_BYTES, max_free);

  if (o->trim_delay_ns == UNSET_DELAY_NS) o->trim_delay_ns = (o->low_memory_mode ? 1 : 5) * SECOND;
  bool is_frugal = o->low_memory_mode && o->foreground_multiplier == 0;
  if (o->foreground_multiplier == 0) o->foreground_multiplier = is_frugal ? 1 : 2;
  o->effective_multiplier =
      o->foreground_multiplier + (!is_frugal && o->collector->traits.has_read_barrier);
  return true;
}

// ---- Threads

// One set of collector threads serves both of ART's options, so the larger wish counts.
static bool settle_threads(option_draft *draft, art_error *error) {
  heap_options *o = &draft->options;
  unsigned concurrent = draft->concurrent_threads ? draft->concurrent_threads + 1 : 0;
  unsigned wanted = MAX(draft->parallel_threads, concurrent);
  const char *wisher = wanted == concurrent ? "-XX:ConcGCThreads" : "-XX:ParallelGCThreads";
  bool is_given = o->gc_threads != UNSET_THREADS;
  if (o->seeded && is_given && o->gc_threads) {
    return fail(error, ART_BAD_OPTION,
                "bad options: -XX:GcSeed runs no collector thread, so it cannot go with "
                "-XX:GcThreads=%u",
                o->gc_threads);
  }
  if (wanted > (o->seeded ? 0 : o->gc_threads)) {
    return fail(error, ART_BAD_OPTION,
                "bad options: %s needs %u collector threads, which is more than %s allows", wisher,
                wanted, o->seeded ? "-XX:GcSeed" : "-XX:GcThreads");
  }
  // On one core a daemon could only take turns with the program, in turns far longer than a slice.
  if (!is_given && !wanted && !o->seeded) o->shared_cores = machine_cores();
  if (!is_given) o->gc_threads = wanted ? wanted : o->shared_cores > 1;
  o->parallel_pauses =
      draft->parallel_threads || (o->collector->traits.is_parallel && o->gc_threads);
  if (o->check && !o->patience_ns) o->patience_ns = CHECK_MODE_PATIENCE_NS;
  return true;
}

// ---- The collector

// An option that only turns something off holds under a collector that never had it.
static bool collector_honours(const option_draft *draft, art_error *error) {
  static const char no_large_space[] = "has no large object space";
  static const char no_compactor[] = "has no compactor apart from its cycles";
  const heap_options *o = &draft->options;
  const collector_class *chosen = o->collector;
  const collector_traits *traits = &chosen->traits;
  bool traces_in_pauses = chosen->begin && (!traits->is_concurrent || traits->blocks_at_target ||
                                            traits->has_compactor);
  const struct {
    bool is_asked, is_possible;
    const char *option, *lack;
  } wishes[] = {
      {draft->young_cycles == SAID_YES, traits->has_young_cycles, "-Xgc:generational_cc",
       "has no young cycles"},
      {draft->large_space == SAID_YES, traits->has_large_space, "-XX:LargeObjectSpace=freelist",
       no_large_space},
      {draft->large_threshold_bytes, traits->has_large_space, "-XX:LargeObjectThreshold",
       no_large_space},
      {draft->asks_for_buffers, traits->has_thread_buffers, "-XX:UseTLAB",
       "has no thread-local buffers"},
      {draft->names_background_compactor, traits->has_compactor, "-XX:BackgroundGC=HSpaceCompact",
       no_compactor},
      {draft->background_collector, draft->background_collector == chosen, "-XX:BackgroundGC",
       "stays the collector in the background"},
      {draft->oom_compaction == SAID_YES, traits->has_compactor, "-XX:EnableHSpaceCompactForOOM",
       no_compactor},
      {o->oom_compaction_interval_ns, traits->has_compactor, "-XX:HspaceCompactForOOMMinIntervalMs",
       no_compactor},
      {draft->parallel_threads, traces_in_pauses, "-XX:ParallelGCThreads",
       "traces nothing in a pause"},
      {draft->concurrent_threads, traits->is_concurrent, "-XX:ConcGCThreads",
       "traces nothing while the program runs"},
      {o->dumps_regions[BEFORE_CYCLE], chosen->describe, "-XX:DumpRegionInfoBeforeGC",
       "has no regions"},
      {o->dumps_regions[AFTER_CYCLE], chosen->describe, "-XX:DumpRegionInfoAfterGC",
       "has no regions"},
  };
  for (size_t i = 0; i < COUNT_OF(wishes); i++) {
    if (!wishes[i].is_asked || wishes[i].is_possible) continue;
    return fail(error, ART_BAD_OPTION, "bad options: %s cannot go with -Xgc:%s, which %s",
                wishes[i].option, chosen->name, wishes[i].lack);
  }
  return true;
}

static bool settle_collector(option_draft *draft, art_error *error) {
  heap_options *o = &draft->options;
  const collector_traits *traits = &o->collector->traits;
  if (!collector_honours(draft, error)) return false;
  if (draft->large_space == SAID_NO && draft->large_threshold_bytes) {
    return fail(
        error, ART_BAD_OPTION,
        "bad options: -XX:LargeObjectThreshold cannot follow -XX:LargeObjectSpace=disabled");
  }
  if (draft->oom_compaction == SAID_NO && o->oom_compaction_interval_ns) {
    return fail(error, ART_BAD_OPTION,
                "bad options: -XX:HspaceCompactForOOMMinIntervalMs cannot follow "
                "-XX:DisableHSpaceCompactForOOM");
  }
  o->generational = traits->has_young_cycles && draft->young_cycles != SAID_NO;
  o->large_object_bytes = draft->large_space == SAID_NO
                              ? SIZE_MAX
                              : MAX(draft->large_threshold_bytes, LARGE_OBJECT_BYTES);
  // Naming the collector itself turns off only a compactor that is apart from it.
  o->compacts_in_background = !(draft->background_collector && traits->has_compactor);
  o->compacts_for_oom = !(draft->oom_compaction == SAID_NO && traits->has_compactor);
  return true;
}

bool options_settle(option_draft *draft, bool start_at_limit, art_error *error) {
  return settle_limits(&draft->options, draft->device_bytes, error) &&
         settle_growth(&draft->options, start_at_limit, error) && settle_collector(draft, error) &&
         settle_threads(draft, error);
}
