// Taking regions back: choosing and labelling them before a flip, and sweeping them after the
// trace. For one thread at a time, while others allocate. Each call is a short step.
//
// Labelling early is harmless, since load barriers are off until the flip. That
// leaves the pause only the regions that were taken since the last step.
#pragma once

#include "base/quotas.h"
#include "objects/types.h"
#include "region_space/region_space.h"

// What to collect, and how much of it to copy. Whatever is not copied is marked in place.
typedef struct {
  bool old_regions;
  size_t room_bytes;        // for copies
  double nursery_survival;  // expected, from 0 to 1
  bool keeps_nursery;       // in place
  double evacuate_below;    // an old region's occupancy; over 1 takes the full ones too
  bool makes_zygote;        // of the regions that survive; needs a `room_bytes` of 0
} region_choice;

typedef struct {
  region_space *space;
  const type_info *types;
  bool poisons;
  occupancy occupancy;  // of the old regions

  uint32_t *condemned;
  size_t condemned_count;
  size_t next_old, next_young;  // how far the labelling has come
  quotas quotas;
  bool makes_zygote;
  size_t nursery_room_bytes, young_region_cost_bytes;
  size_t expected_copy_bytes, evacuated_regions;
} region_reaper;

// Returns false if the system refuses.
bool reaper_init(region_reaper *reaper, region_space *space, const type_info *types, bool poisons);
void reaper_destroy(region_reaper *reaper);

void reaper_choose(region_reaper *reaper, const region_choice *choice);

// Labels some more regions. Returns false once it has caught up.
bool reaper_label(region_reaper *reaper, stall *s);

// In the pause: labels the rest and closes the open regions, the one for copies only if
// `old_regions`. Returns the nursery's size.
size_t reaper_flip(region_reaper *reaper, bool old_regions);

// Frees or promotes one condemned region, and adds to the cycle's figures. After an untraced flip
// all are promoted. Returns false when none was left.
bool reaper_sweep(region_reaper *reaper, art_cycle *cycle, stall *s);
