// The arithmetic of pacing: whether a cycle's work has kept up with the program's allocation.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/param.h>

// The work is planned to end when four fifths of the runway are used.
#define SAFETY_FACTOR 1.25
// Up to this much of the forecast, the planned pace still ends the work within the runway.
#define TOLERATED_OVERRUN 1.2
// A daemon takes a while to wake, so it may be behind by this share of the work before anyone
// helps.
#define DAEMON_SLACK 0.125

typedef struct {
  double done_units, expected_units;
  size_t used_bytes, left_bytes;  // of the runway
  bool has_daemons;
} cycle_progress;

static inline bool pace_is_behind(cycle_progress p) {
  double slack = p.has_daemons ? DAEMON_SLACK : 0, expected = p.expected_units;
  // If the forecast is far off, assume the worst.
  if (p.done_units > expected * (TOLERATED_OVERRUN - slack)) expected = 2 * p.done_units;
  double used_share = (double)p.used_bytes / (double)(p.used_bytes + p.left_bytes + 1);
  return expected * SAFETY_FACTOR * used_share > p.done_units + expected * slack;
}

// The most that the program may allocate for each `units` of work, if the cycle is to end within
// the runway. Past the forecast there is always taken to be more to do, and the further past, the
// more.
static inline double pace_affordable_bytes(cycle_progress p, double units) {
  double planned = p.expected_units * SAFETY_FACTOR - p.done_units;
  double least = p.expected_units * (SAFETY_FACTOR - 1), overrun = p.done_units - p.expected_units;
  return units * (double)p.left_bytes /
         (MAX(MAX(planned, least), MIN(2 * overrun, p.done_units)) + 1);
}
