#include "perf/results/statistics.h"

#include <math.h>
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
  // Of the chance that exactly `trimmed` fall below, which itself would underflow.
  double logarithm = -(double)count;
  double tail = exp2(logarithm);
  for (size_t trimmed = 0;; trimmed++) {
    *confidence = 1 - 2 * tail;
    logarithm += log2((double)(count - trimmed) / (double)(trimmed + 1));
    tail += exp2(logarithm);
    if (1 - 2 * tail < WANTED_CONFIDENCE) return trimmed;
  }
}

estimate statistics_estimate(double *samples, size_t count) {
  estimate e = {.count = count};
  if (count == 0) return e;
  qsort(samples, count, sizeof *samples, compare_doubles);
  size_t trimmed = samples_to_trim(count, &e.confidence);
  e.median = samples[(count - 1) / 2] / 2 + samples[count / 2] / 2;
  e.low = samples[trimmed];
  e.high = samples[count - 1 - trimmed];
  return e;
}
