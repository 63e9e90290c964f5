// How full the regions are: counted by a space, and read by whoever decides what to evacuate.
#pragma once

#include "artheap.h"
#include "base/address_space.h"
#include "base/units.h"

// Regions are graded by their live bytes, in 128ths, since a heap that is 95% live has gaps of only
// a few percent. The last grade is for those that are
// full or have not been measured.
enum { OCCUPANCY_GRADES = ART_OCCUPANCY_GRADES };
#define GRADE_BYTES (CHUNK_BYTES / (OCCUPANCY_GRADES - 1))
_Static_assert(CHUNK_BYTES == ART_REGION_BYTES, "policies work out gaps from a region's size");

typedef art_occupancy occupancy;

// At most.
static inline size_t grade_live_bytes(size_t grade) {
  return MIN((grade + 1) * GRADE_BYTES, CHUNK_BYTES);
}

static inline bool grade_is_below(size_t grade, double fraction) {
  size_t least_bytes = grade * GRADE_BYTES;
  return (double)least_bytes < fraction * CHUNK_BYTES;
}
