// Sliding compaction: the live objects of the regions that have gaps move down, in order, until
// there are none. It needs no free memory. For one thread, between a full trace that marked every
// region in place and its sweep.
//
// Every word of a live object is marked, so its new address is a count of the marks before it. That
// reads no object, so one pass both moves the objects and mends their slots.
#pragma once

#include "region_space/region_space.h"

// Where a region's live bytes go: so many to one region, and the rest to the start of the next.
typedef struct {
  char *to;  // NULL if it takes no part
  char *rest_to;
  size_t first_bytes;
} slide_route;

typedef struct {
  region_space *space;
  const type_info *types;
  slide_route *routes;
  uint16_t *marks_before;  // for each word of marks, in its region

  // What the survey has found
  double below;        // the occupancy under which a region takes part
  size_t next, end;    // regions
  size_t empty_bytes;  // of those that the sweep frees in any case
  size_t moved_bytes;  // at most
  size_t gap_bytes;    // that it would close
  bool has_holes;      // some are below an object in its region
} slider;

// Returns false if the system refuses. Destroying is safe after that, and on a zeroed slider.
bool slider_init(slider *s, region_space *space, const type_info *types);
void slider_destroy(slider *s);

// ---- The survey, while other threads allocate. It begins in the flip's pause.

void slider_begin_survey(slider *s, double below);

// Counts one region. Returns false when none was left.
bool slider_survey(slider *s);

// ---- With the world stopped, and in this order

// Decides where everything goes.
void slider_plan(slider *s);

// Moves the objects, and mends the slots of all in the space. Returns how many bytes moved.
size_t slider_move(slider *s);

// Leaves the marks where the objects now are, for the sweep.
void slider_finish(slider *s);

// ---- Between the plan and the finish. None of these may be applied to its own result.

// Where an address goes, if it is in a live object or outside the space.
void *slider_destination(const slider *s, const void *address);

void slider_mend_slots(const slider *s, slot_run slots);
void slider_mend_object(const slider *s, void *object);
