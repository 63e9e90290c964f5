// The workloads' random numbers: one linear congruential sequence, the same in every language.
#pragma once

#include <stdint.h>

typedef struct {
  uint64_t x;
} rand_state;

static inline rand_state rand_start(void) {
  return (rand_state){.x = 1};
}

static inline uint32_t rand_below(rand_state *state, uint32_t bound) {
  state->x = state->x * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return (uint32_t)(state->x >> 33) % bound;
}
