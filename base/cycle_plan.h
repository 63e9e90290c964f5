// What a collector is told about a cycle that it is to run, and what it tells at the end.
#pragma once

#include "artheap.h"
#include "base/units.h"

typedef struct {
  art_cycle cycle;
  uint64_t duration_ns;
  uint64_t work_ns;      // summed over the threads that took part
  uint64_t work_units;   // a count of slots, objects and threads, which preemption does not inflate
  uint64_t optional_ns;  // of the work, what a deadline would have had it leave out
} cycle_figures;

// How a cycle goes about its work.
typedef struct {
  art_cycle_kind kind;
  art_cycle_cause cause;
  bool untraced;            // young only: promote the whole nursery without a look
  bool keeps_nursery;       // mark it in place instead of copying it
  double nursery_survival;  // expected, from 0 to 1; room is set aside for that much
  double evacuate_below;    // full only: the occupancy under which an old region is copied
  double program_share;     // of the free memory, which copies leave to the program
  bool clears_soft;         // references
  bool takes_census;        // of the types that it reaches
  bool compacts;            // by the compactor, for a collector that has one
  bool makes_zygote;        // all that survives becomes the zygote
  bool stops_world;         // for the whole trace, whatever the collector
  uint64_t deadline_ns;     // of the idle time that it is for, on the steering clock; or 0
} cycle_plan;

#define SLICE_NS ART_SLICE_NS
#define SPARSE_OCCUPANCY ART_SPARSE_OCCUPANCY
