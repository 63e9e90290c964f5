#include "perf/results/statistics.h"

#include <stdlib.h>

static const double WANTED_CONFIDENCE = 0.95;

static int compare_doubles(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

// Each sample falls below the true median with probability one half. An interval that leaves out
// `trimmed` samples at each end misses it when no more than that many fall on one side or the
// other, which is twice a binomial tail.
static size_t samples_to_trim(size_t count, double *confidence) {
  double exactly = 1;  // the chance that exactly `trimmed` fall below
  for (size_t i = 0; i < count; i++) exactly /= 2;
  double tail = exactly;
  for (size_t trimmed = 0;; trimmed++) {
    *confidence = 1 - 2 * tail;
    exactly *= (double)(count - trimmed) / (double)(trimmed + 1);
    tail += exactly;
    if (1 - 2 * tail < WANTED_CONFIDENCE) return trimmed;
  }
}

estimate statistics_estimate(double *samples, size_t count) {
  estimate e = {.count = count};
  if (count == 0) return e;
  qsort(samples, count, sizeof *samples, compare_doubles);
  size_t trimmed = samples_to_trim(count, &e.confidence);
  e.median = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
  e.low = samples[trimmed];
  e.high = samples[count - 1 - trimmed];
  return e;
}
