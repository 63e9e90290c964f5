// The real clock, which measures, and the steering clock, which decides. Any thread.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/atomics.h"
#include "base/units.h"

static inline uint64_t clock_read(clockid_t clock) {
  struct timespec now = {0};
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now(void) {
  return clock_read(CLOCK_MONOTONIC);
}

// Real time, unless it counts work: then it moves only when told to, and a run repeats exactly.
typedef struct {
  bool counts_work;
  _Atomic uint64_t counted_ns;
} steering_clock;

static inline uint64_t steering_now(const steering_clock *clock) {
  return clock->counts_work ? relaxed_load(&clock->counted_ns) : clock_now();
}

static inline void steering_count(steering_clock *clock, uint64_t work_ns) {
  if (clock->counts_work) relaxed_add(&clock->counted_ns, work_ns);
}
