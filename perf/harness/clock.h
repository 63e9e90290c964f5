// The workloads' own clock, which is also the clock of the heap's events.
#pragma once

#include <errno.h>
#include <stdint.h>
#include <time.h>

#include "perf/harness/quantity.h"

static inline uint64_t clock_read_ns(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_now_ns(void) {
  return clock_read_ns(CLOCK_MONOTONIC);
}

// Sleeps on through signals, with which Boehm's collector stops threads.
static inline void clock_sleep_until(uint64_t deadline_ns) {
  struct timespec deadline = {.tv_sec = (time_t)(deadline_ns / NS_PER_S),
                              .tv_nsec = (long)(deadline_ns % NS_PER_S)};
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == EINTR) continue;
}
