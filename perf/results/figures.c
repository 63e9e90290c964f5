#include "perf/results/figures.h"

#include <math.h>

#include "perf/harness/quantity.h"
#include "perf/results/run_fields.h"

#define SECONDS NS_PER_S, "s", NS_PER_S, NS_PER_US
#define WAIT NS_PER_US, "ms", NS_PER_MS, NS_PER_US
#define BYTES 1, "MiB", BYTES_PER_MIB, 1
#define COUNT 1, "", 1, 1

const figure_kind figure_kinds[FIGURE_COUNT] = {
    [FIGURE_WALL_NS] = {"wall", "wall_s", SECONDS},
    [FIGURE_CPU_NS] = {"cpu", "cpu_s", SECONDS},
    [FIGURE_GC_CPU_NS] = {"gc_cpu", "gc_cpu_s", SECONDS},
    [FIGURE_LIMIT_BYTES] = {"limit", "limit_bytes", BYTES},
    [FIGURE_MEAN_HEAP_BYTES] = {"mean_heap", "mean_heap_bytes", BYTES},
    [FIGURE_PEAK_RSS_BYTES] = {"peak_rss", "peak_rss_bytes", BYTES},
    [FIGURE_YOUNG_CYCLES] = {"young_cycles", "collections.young", COUNT},
    [FIGURE_FULL_CYCLES] = {"full_cycles", "collections.full", COUNT},
    [FIGURE_PAUSE_P99_NS] = {"pause_p99", "pause_us.p99", WAIT},
    [FIGURE_PAUSE_MAX_NS] = {"pause_max", "pause_us.max", WAIT},
    [FIGURE_PAUSE_TOTAL_NS] = {"pause_total", "pause_us.total", WAIT},
    [FIGURE_SAFEPOINT_MAX_NS] = {"safepoint_max", "safepoint_us.max", WAIT},
    [FIGURE_STALL_P99_NS] = {"stall_p99", "stall_us.p99", WAIT},
    [FIGURE_STALL_MAX_NS] = {"stall_max", "stall_us.max", WAIT},
    [FIGURE_STALL_TOTAL_NS] = {"stall_total", "stall_us.total", WAIT},
    [FIGURE_LATENCY_P50_NS] = {"latency_p50", "latency_us.p50", WAIT},
    [FIGURE_LATENCY_P99_NS] = {"latency_p99", "latency_us.p99", WAIT},
    [FIGURE_LATENCY_P999_NS] = {"latency_p999", "latency_us.p999", WAIT},
    [FIGURE_LONGEST_WAIT_NS] = {"latency_max", "latency_us.max", WAIT},
    [FIGURE_LATE_FRAMES] = {"late", "latency_us.late", COUNT},
};

figures figures_none(void) {
  figures none;
  for (figure f = 0; f < FIGURE_COUNT; f++) none.of[f] = NAN;
  return none;
}

bool figures_read(const json_t *result, figures *out) {
  if (isnan(run_number(result, figure_kinds[FIGURE_WALL_NS].path))) return false;
  for (figure f = 0; f < FIGURE_COUNT; f++) {
    double value = run_number(result, figure_kinds[f].path) * figure_kinds[f].scale;
    // Nanoseconds, bytes and counts are 64-bit integers at source. Sums and ratios of others
    // could overflow.
    out->of[f] = value == 0 || (value > 0x1p-64 && value < 0x1p64) ? value : NAN;
  }
  return true;
}
