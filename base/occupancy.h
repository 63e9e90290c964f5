// How full the regions are: counted by a space, and read by whoever decides what to evacuate.
#pragma once

#include "base/address_space.h"
#include "base/units.h"

// Regions are graded by their live bytes, in thirty-seconds. The last grade is for those that are
// full or have not been measured.
enum { OCCUPANCY_GRADES = 33 };
#define GRADE_BYTES (CHUNK_BYTES / (OCCUPANCY_GRADES - 1))

typedef struct {
  size_t regions[OCCUPANCY_GRADES];
} occupancy;

// At most.
static inline size_t grade_live_bytes(size_t grade) {
  return MIN((grade + 1) * GRADE_BYTES, CHUNK_BYTES);
}

static inline bool grade_is_below(size_t grade, double fraction) {
  size_t least_bytes = grade * GRADE_BYTES;
  return (double)least_bytes < fraction * CHUNK_BYTES;
}

// What evacuating every region that is less than `fraction` full would gain, at least.
static inline size_t occupancy_gain_bytes(const occupancy *o, double fraction) {
  size_t gain = 0;
  for (size_t grade = 0; grade < OCCUPANCY_GRADES && grade_is_below(grade, fraction); grade++) {
    gain += o->regions[grade] * (CHUNK_BYTES - grade_live_bytes(grade));
  }
  return gain;
}
