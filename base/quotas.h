// Choosing which chunks to evacuate, given how full each is and the room that there is for copies.
#pragma once

#include "base/occupancy.h"

// The fullest chunk that a compaction copies. The gaps in fuller ones are lost to the program.
#define COMPACTED_OCCUPANCY (63.0 / 64)
// Above any occupancy, so that full chunks are copied too.
#define EVERY_REGION 2.0

// How many more chunks of each grade to evacuate.
typedef struct {
  size_t left[OCCUPANCY_GRADES];
} quotas;

// The sparsest first, since they give the most back for each byte copied.
static inline quotas quotas_for(const occupancy *counted, double evacuate_below,
                                size_t room_bytes) {
  quotas q;
  for (size_t grade = 0; grade < OCCUPANCY_GRADES; grade++) {
    bool uncounted = grade == OCCUPANCY_GRADES - 1;
    size_t wanted = !grade_is_below(grade, evacuate_below) ? 0
                    : uncounted                            ? SIZE_MAX
                                                           : counted->regions[grade];
    q.left[grade] = MIN(wanted, room_bytes / grade_live_bytes(grade));
    room_bytes -= q.left[grade] * grade_live_bytes(grade);
  }
  return q;
}

// Returns the room that the chunk's copies may need, or 0 if it is to stay.
static inline size_t quotas_take(quotas *q, size_t live_bytes) {
  size_t grade = live_bytes / GRADE_BYTES;
  if (!q->left[grade]) return 0;
  q->left[grade]--;
  return grade_live_bytes(grade);
}
