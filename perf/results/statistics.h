// What can be said about a few noisy measurements without assuming their distribution.
#pragma once

#include <stddef.h>

// The most rounds that a command runs, so that its samples fit on the stack.
enum { STATISTICS_MAX_SAMPLES = 1000 };

typedef struct {
  size_t count;  // if 0, the rest means nothing
  double median;
  double low, high;   // two of the samples, between which the population's median lies
  double confidence;  // with this probability
} estimate;

// Sorts `samples`. The interval is the narrowest symmetric one with 95% confidence or more; fewer
// than six samples have none, and get their whole range with the confidence that it does have.
estimate statistics_estimate(double *samples, size_t count);
