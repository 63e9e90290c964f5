// The figures that bench takes from one run's JSON result.
#pragma once

#include <jansson.h>
#include <stdbool.h>

typedef enum {
  FIGURE_WALL_NS,
  FIGURE_CPU_NS,
  FIGURE_PEAK_RSS_BYTES,
  FIGURE_LONGEST_WAIT_NS,
  FIGURE_LATENCY_P99_NS,
  FIGURE_LATE_FRAMES,
  FIGURE_PAUSE_P99_NS,
  FIGURE_STALL_P99_NS,
  FIGURE_COUNT,
} figure;

// A figure is NAN where the run has none, as a twin has no pauses and `trees` no latency.
typedef struct {
  double of[FIGURE_COUNT];
} figures;

// Those of a run that failed: all NAN.
figures figures_none(void);

// Returns false, leaving `out` alone, if `result` is not a run's result. It may be NULL.
bool figures_read(const json_t *result, figures *out);
