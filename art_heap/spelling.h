// Finding the word that a user most likely meant.
#pragma once

#include <stddef.h>

// Offer it each valid word in turn; `best` is then the nearest to `wanted`.
typedef struct {
  const char *wanted;
  size_t wanted_length;
  const char *best;
  size_t best_distance;
} nearest_word;

void nearest_offer(nearest_word *nearest, const char *candidate);
