// What a cycle was for, and what it did: for listeners and for policies. Part of artheap.h.
#ifndef ARTHEAP_CYCLE_H
#define ARTHEAP_CYCLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { ART_YOUNG, ART_FULL } art_cycle_kind;

typedef enum {
  ART_CAUSE_BACKGROUND,  // the policy's threshold was passed
  ART_CAUSE_ALLOC,       // an allocation found no room
  ART_CAUSE_EXPLICIT,    // art_collect
  ART_CAUSE_EXTERNAL,    // art_external_add
  ART_CAUSE_STRESS,      // -Xgc:gcstress
  ART_CAUSE_TRANSITION,  // the app has been in the background for a while
  ART_CAUSE_COMPACTION,  // the same, or the last step before out of memory, for CMS's compactor
  ART_CAUSE_IDLE,        // the program has time to spare, or has gone quiet
  ART_CAUSE_PRESSURE,    // the host is short of memory
  ART_CAUSE_ZYGOTE,      // art_make_zygote
} art_cycle_cause;

typedef struct {
  art_cycle_kind kind;
  art_cycle_cause cause;
  const char *collector;  // as the log names it, such as "young concurrent copying"
  unsigned thread;        // 0, unless one thread collected only its own objects, as under KN
  bool untraced;          // the nursery was promoted whole, without a look
  size_t before_bytes;    // the heap's size at the start
  size_t after_bytes;
  size_t target_bytes;          // what the policy now lets it grow to
  size_t young_bytes;           // the nursery's size at the start
  size_t young_survived_bytes;  // and how much of it is still in use
  size_t young_empty_bytes;     // of its regions that had no survivor; 0 without regions
  size_t live_bytes;            // all that the cycle reached
  size_t copied_bytes;
  size_t freed_bytes;  // net of the copies, and without large objects
  size_t freed_large_bytes;
  size_t freed_large_objects;
  bool partial;            // full, but for the zygote
  bool clears_soft;        // references, as the last step before out of memory
  uint64_t pause_ns;       // in all
  uint64_t root_pause_ns;  // the first of two, or 0
  uint64_t work_ns;        // spent in its steps, summed over threads; 0 under -XX:GcSeed
  size_t evacuated_bytes;  // of the regions that it copied from, dead objects included
  size_t peak_bytes;       // committed when the sweep began
  size_t peak_regions;     // in use then; 0 for a collector without regions
  size_t root_bytes;       // of the scopes, root sets and handles that it visited
} art_cycle;

#endif
