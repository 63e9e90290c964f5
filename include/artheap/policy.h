// Policies: when a cycle starts, whether it is young or full, and how far the heap may grow. Part
// of artheap.h, and all that a policy needs: nothing here has to be linked against.
//
// A policy sees only numbers, and the heap bounds whatever it answers. A silly one can make a
// program slow, but never wrong, and never out of memory while its data fits.
#ifndef ARTHEAP_POLICY_H
#define ARTHEAP_POLICY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "artheap/cycle.h"

#ifdef __cplusplus
extern "C" {
#endif

// Goes up whenever a struct here changes, or art_cycle does.
#define ART_POLICY_VERSION 2

#define ART_MAX_PARAMETERS 16
#define ART_MAX_PHASES 10
#define ART_REGION_BYTES ((size_t)256 << 10)
#define ART_OCCUPANCY_GRADES 129

// No assist takes longer, and a cycle that ends within it never wakes a collector thread.
#define ART_SLICE_NS ((uint64_t)100000)

// ART evacuates an old region that is less than three quarters live.
#define ART_SPARSE_OCCUPANCY 0.75

// ---- What a policy sees

// What stays the same for the life of a heap.
typedef struct {
  double parameters[ART_MAX_PARAMETERS];  // in the order in which the policy lists them

  size_t initial_bytes;       // -Xms
  size_t min_free_bytes;      // -XX:HeapMinFree
  size_t max_free_bytes;      // -XX:HeapMaxFree, or 0 if it was not given
  double target_utilization;  // -XX:HeapTargetUtilization
  // -XX:ForegroundHeapGrowthMultiplier, with the 1 that ART adds for a read barrier.
  double foreground_multiplier;
  bool low_memory_mode;
  unsigned gc_threads;

  // The collector:
  bool has_young_cycles;  // and they are switched on
  bool has_read_barrier;
  bool copies;            // if not, it has no occupancy, and ignores promotion and evacuation
  bool is_concurrent;     // traces while the program runs
  bool blocks_at_target;  // a thread that takes the heap past its target waits for a whole cycle
} art_policy_settings;

typedef enum {
  ART_ON_START,   // the heap is being created
  ART_ON_CYCLE,   // one has ended, whatever started it
  ART_ON_TIMER,   // the policy's own
  ART_ON_CHANGE,  // of `foreground` or of the limit, which ART_ON_CYCLE may bring too
} art_occasion;

typedef struct {
  uint64_t duration_ns;
  uint64_t work_ns;     // summed over the threads that took part
  uint64_t work_units;  // a count of slots, objects and threads, which preemption does not inflate
  size_t phase_count;
  struct {
    const char *name;  // as in ART_EVENT_PHASE
    uint64_t duration_ns;
  } phases[ART_MAX_PHASES];
} art_cycle_cost;

// The old regions, counted by their live bytes in 128ths of a region. The last grade is
// for those that are full or have not been measured.
typedef struct {
  uint32_t regions[ART_OCCUPANCY_GRADES];
} art_occupancy;

// The heap at the moment of a decision. Under -XX:GcSeed its times count work, so that a run
// repeats; only the pauses in `cycle` are still real.
typedef struct {
  const art_policy_settings *settings;  // lasts as long as the heap
  art_occasion occasion;
  bool foreground;
  uint64_t now_ns;

  size_t limit_bytes;
  size_t usable_bytes;  // the limit, less the collector's reserve
  size_t used_bytes;    // the heap's size
  size_t old_bytes;     // the part of it that is not nursery
  size_t live_bytes;    // as the last full cycle found, and the zygote; 0 before the first
  art_occupancy occupancy;

  uint64_t allocated_bytes;  // ever
  double allocation_rate;    // bytes a second, smoothed
  double survival_rate;      // from 0 to 1, of the last nursery that was traced; 0.5 at first

  art_cycle cycle;  // the last to end; zero before the first
  art_cycle_cost cost;
} art_policy_input;

// ---- What it answers

typedef enum { ART_NEXT_DEFAULT, ART_NEXT_FULL, ART_NEXT_YOUNG } art_next_cycle;

typedef enum {
  ART_PROMOTE_DEFAULT,
  ART_PROMOTE_BY_COPYING,
  ART_PROMOTE_IN_PLACE,  // marks the survivors, and keeps the regions that have any
  ART_PROMOTE_UNTRACED,  // a young cycle keeps the whole nursery, without a look
} art_promotion;

#define ART_NO_ASSISTS SIZE_MAX

// It starts zeroed for each decision. Whatever stays zero, or makes no sense, the default policy
// chooses to suit the rest.
typedef struct {
  size_t target_bytes;  // how far the heap may grow before a full cycle
  art_next_cycle next;
  size_t start_bytes;  // the heap's size at which the next cycle starts; 1 for at once

  size_t nursery_bytes;  // at most; `start_bytes` overrides it
  art_promotion promotion;
  double evacuate_below;  // a full cycle copies the old regions that are less live, up to 1
  double copy_share;      // of the free memory, that copies may take, up to 1

  // A thread that allocates assists whenever the share of the runway that is used is ahead of the
  // share of the work that is done. These two are set together.
  size_t runway_bytes;  // to be allocated during the cycle, or ART_NO_ASSISTS
  uint64_t expected_work_units;

  uint64_t timer_ns;  // the timer's period, 1 ms at least; zero stops it

  double young_rate, full_rate;  // bytes freed a second; only for whoever reads the event
} art_plan;

// What ART_EVENT_DECISION carries: the plan as the heap will follow it, and why.
typedef struct {
  art_policy_input input;
  art_plan plan;
  char reason[128];
} art_decision;

// ---- A policy

// Set by -XX:GcPolicyArg=NAME=VALUE.
typedef struct {
  const char *name;
  double default_value;
  double least, most;  // that the option may give
  bool is_size;        // written as for -Xmx, and not as a decimal number
} art_parameter;

typedef struct {
  unsigned version;  // ART_POLICY_VERSION
  const char *name;

  // Fills in `plan`, and returns the reason or NULL; the heap copies it at once. Runs on any
  // thread, never twice at a time for one heap, and never during a cycle. It should be quick, and
  // may call nothing of this heap's.
  const char *(*decide)(void *state, const art_policy_input *input, art_plan *plan);

  size_t state_bytes;         // each heap keeps a state of its own
  const void *initial_state;  // is copied into it; NULL for zeros
  art_parameter parameters[ART_MAX_PARAMETERS];
} art_policy;

// A shared object that defines this is a plug-in, for -XX:GcPolicy=PATH.
extern __attribute__((visibility("default"))) const art_policy art_plugin_policy;

// ---- Arithmetic for policies

// How far `value` exceeds `bound`, or 0.
static inline size_t art_excess(size_t value, size_t bound) {
  return value > bound ? value - bound : 0;
}

// What evacuating every region that is less than `fraction` live would gain, at least.
static inline size_t art_gap_bytes(const art_occupancy *occupancy, double fraction) {
  const size_t steps = ART_OCCUPANCY_GRADES - 1;
  size_t gap_bytes = 0;
  for (size_t grade = 0; grade < steps && (double)grade < fraction * (double)steps; grade++) {
    gap_bytes += occupancy->regions[grade] * (steps - 1 - grade) * (ART_REGION_BYTES / steps);
  }
  return gap_bytes;
}

// The room that ART leaves above `live_bytes`, before its multiplier. `max_free_bytes` stands in
// for -XX:HeapMaxFree if that was not given.
static inline size_t art_growth_bytes(const art_policy_settings *settings, size_t live_bytes,
                                      size_t max_free_bytes) {
  size_t growth = (size_t)((double)live_bytes * (1.0 / settings->target_utilization - 1.0));
  if (settings->max_free_bytes) max_free_bytes = settings->max_free_bytes;
  if (growth > max_free_bytes) growth = max_free_bytes;
  return growth > settings->min_free_bytes ? growth : settings->min_free_bytes;
}

// ART's own default for -XX:HeapMaxFree.
#define ART_DEFAULT_MAX_FREE_BYTES ((size_t)2 << 20)

#ifdef __cplusplus
}
#endif
#endif
