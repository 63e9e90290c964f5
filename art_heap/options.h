// Heap options in ART's spellings, from the program, the environment and the command line.
#pragma once

#include "artheap.h"
#include "base/units.h"
#include "collectors/collector.h"

#define MIN_HEAP_BYTES MIB
#define MAX_HEAP_BYTES (128 * GIB)  // the barrier table spans its address space with room to spare
enum { MAX_GC_THREADS = 64, MAX_OPTION_BYTES = 4200 };  // room for any path
enum { MAX_OPTIONS = 1000 };                            // from all three places together
enum { CYCLE_MOMENTS = AFTER_CYCLE + 1 };
enum { MAX_POLICY_ARGUMENTS = 32, MAX_POLICY_ARGUMENT_BYTES = 127 };

typedef struct {
  size_t maximum_bytes;   // -Xmx
  size_t limit_bytes;     // -XX:HeapGrowthLimit, cut to -Xmx: the limit in force
  size_t start_bytes;     // -Xms
  size_t min_free_bytes;  // -XX:HeapMinFree
  size_t max_free_bytes;  // -XX:HeapMaxFree; 0 leaves it to the policy
  double target_utilization;
  double foreground_multiplier;  // as given
  double effective_multiplier;   // ART's m: one more with a read barrier, but for low-memory mode
  const collector_class *collector;
  char policy[MAX_OPTION_BYTES + 1];  // a name or a path; empty if no option gives one
  char policy_arguments[MAX_POLICY_ARGUMENTS]
                       [MAX_POLICY_ARGUMENT_BYTES + 1];  // KEY=VALUE, in order
  size_t policy_argument_count;
  bool generational;
  uint64_t stress_interval;  // 0 without gcstress
  bool check;
  uint64_t patience_ns;  // -XX:ThreadSuspendTimeout; 0 for no end
  unsigned gc_threads;
  unsigned shared_cores;  // the daemon stands aside while this many threads run; 0 for never
  bool seeded;
  uint64_t seed;
  size_t large_object_bytes;    // -XX:LargeObjectThreshold; SIZE_MAX with that space disabled
  bool parallel_pauses;         // -XX:ParallelGCThreads: collector threads help in a pause
  bool compacts_in_background;  // -XX:BackgroundGC
  bool compacts_for_oom;        // -XX:EnableHSpaceCompactForOOM
  uint64_t oom_compaction_interval_ns;
  uint64_t background_delay_ns;  // -XX:BackgroundDelayMs
  uint64_t trim_delay_ns;        // -XX:HeapTrimDelayMs; 0 for never
  bool low_memory_mode;
  bool ignores_target;         // -XX:IgnoreMaxFootprint
  bool ignores_explicit;       // -XX:+DisableExplicitGC
  size_t external_wait_bytes;  // -XX:StopForNativeAllocs

  char given[2 * MAX_OPTION_BYTES];  // every option, in the order applied, as far as there is room
  bool records;                      // -XX:GcRecord, which either of the next two implies
  char result_path[MAX_OPTION_BYTES + 1];  // -XX:GcResultFile; empty for none
  char trace_path[MAX_OPTION_BYTES + 1];   // -XX:GcTraceFile
  bool dumps_at_out_of_memory;             // -XX:+HeapDumpOnOutOfMemoryError
  char dump_path[MAX_OPTION_BYTES + 1];    // -XX:HeapDumpPath; empty if no option gives one

  bool verbose;
  bool logs_notable;             // cycles, by ART's rule; any of the next three options turns it on
  uint64_t long_pause_ns;        // -XX:LongPauseLogThreshold
  uint64_t long_cycle_ns;        // -XX:LongGCLogThreshold
  bool logs_explicit;            // -XX:AlwaysLogExplicitGcs
  bool dumps_on_shutdown;        // -XX:DumpGCPerformanceOnShutdown
  bool counts_slow_paths;        // -Xgc:measure
  bool verifies[CYCLE_MOMENTS];  // -Xgc:preverify, presweepingverify, postverify
  bool dumps_regions[CYCLE_MOMENTS];  // -XX:DumpRegionInfoBeforeGC, -XX:DumpRegionInfoAfterGC
} heap_options;

// Applies every option that `config` and the environment give, then fills in the defaults. Returns
// false with ART_BAD_OPTION, naming the option and the nearest valid one.
bool options_parse(const art_config *config, heap_options *options, art_error *error);
