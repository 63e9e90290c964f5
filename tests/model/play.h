// Plays a random program on the test's collector, in rounds that each end in an audit.
//
//   ARTHEAP_TEST_SEED    picks other programs
//   ARTHEAP_TEST_SCALE   makes them so many times as long
//   ARTHEAP_TEST_DELAYS  seeds delays in every round, not every other; 0 for none
//   ARTHEAP_TEST_TOTALS  names a file that gets a line of operations, cycles, audits and delays
#pragma once

#include "tests/model/actor.h"

typedef struct {
  const char *options;
  unsigned threads;
  uint64_t steps;  // of all threads together
  unsigned features;
  size_t ballast_bytes;  // live throughout, to leave little room or to make a trace long
  art_encoding encoding;
  bool is_compacted;   // all the time, each time as if the app had just come back to the foreground
  uint64_t variation;  // added to the seed
} scenario;

void play(scenario s);

uint64_t test_setting(const char *name, uint64_t otherwise);
