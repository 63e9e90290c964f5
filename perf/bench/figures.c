#include "perf/bench/figures.h"

#include <math.h>

#include "perf/harness/quantity.h"

static const struct {
  const char *group;  // the object that holds the key, or NULL for the result itself
  const char *key;
  double scale;
} sources[FIGURE_COUNT] = {
    [FIGURE_WALL_NS] = {NULL, "wall_s", NS_PER_S},
    [FIGURE_CPU_NS] = {NULL, "cpu_s", NS_PER_S},
    [FIGURE_PEAK_RSS_BYTES] = {NULL, "peak_rss_bytes", 1},
    [FIGURE_LONGEST_WAIT_NS] = {"latency_us", "max", NS_PER_US},
    [FIGURE_LATENCY_P99_NS] = {"latency_us", "p99", NS_PER_US},
    [FIGURE_LATE_FRAMES] = {"latency_us", "late", 1},
    [FIGURE_PAUSE_P99_NS] = {"pause_us", "p99", NS_PER_US},
    [FIGURE_STALL_P99_NS] = {"stall_us", "p99", NS_PER_US},
};

figures figures_none(void) {
  figures none;
  for (figure f = 0; f < FIGURE_COUNT; f++) none.of[f] = NAN;
  return none;
}

static double read_figure(const json_t *result, figure f) {
  const json_t *holder = sources[f].group ? json_object_get(result, sources[f].group) : result;
  const json_t *value = json_object_get(holder, sources[f].key);
  return json_is_number(value) ? json_number_value(value) * sources[f].scale : NAN;
}

bool figures_read(const json_t *result, figures *out) {
  if (isnan(read_figure(result, FIGURE_WALL_NS))) return false;
  for (figure f = 0; f < FIGURE_COUNT; f++) out->of[f] = read_figure(result, f);
  if (json_integer_value(json_object_get(json_object_get(result, "latency_us"), "count")) == 0) {
    out->of[FIGURE_LONGEST_WAIT_NS] = out->of[FIGURE_LATENCY_P99_NS] = NAN;
  }
  return true;
}
