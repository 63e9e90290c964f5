// The region space: 256 KiB regions, handed out in pieces for bump allocation, or as runs that each
// hold one big object. Any thread may allocate. condemn.h takes the memory back.
#pragma once

#include <stdio.h>

#include "base/marks.h"
#include "base/pool.h"
#include "objects/types.h"

#define REGION_BYTES CHUNK_BYTES

// A bigger object could waste over an eighth of a region by not fitting at its end.
#define MAX_SHARING_BYTES (REGION_BYTES / 8)
_Static_assert(MAX_SHARING_BYTES == MAX_MARKED_BYTES, "live bytes are counted by their marks");

typedef enum {
  REGION_FREE,  // or the tail of a run
  REGION_YOUNG,
  REGION_OLD,
  REGION_CONDEMNED,  // being collected; its label says how
} region_state;

typedef struct {
  region_state state;
  uint32_t run_length;    // 0 for a region that objects share
  uint32_t live_bytes;    // at most
  uint32_t filled_bytes;  // handed out so far
  _Atomic uint32_t pins;
  uint64_t chosen_epoch;  // plus one: when it was last chosen for evacuation
  _Atomic bool retained;  // from-space, but one of its objects could not be copied
  bool in_zygote;         // and so never moved, filled or freed
} region;

// Survivor regions are young, but hold copies: of objects that have survived once.
typedef enum { YOUNG_REGIONS, SURVIVOR_REGIONS, OLD_REGIONS, REGION_AGES } region_age;

typedef struct {
  address_space *addresses;
  pool *pool;
  size_t capacity;
  region *regions;
  mark_bitmap marks;  // all clear between cycles

  pthread_mutex_t lock;  // guards the rest, and the states of regions that are not condemned
  art_cursor open[REGION_AGES];  // what is left of the region that each age's pieces come from
  size_t high_water;             // no region from this index on has ever been used
  uint32_t *nursery;             // the young regions
  size_t nursery_count;
  size_t survivor_count;  // the first of them, since they are taken in the flip's pause
  _Atomic size_t regions_in_use;
  _Atomic size_t nursery_bytes;  // without the survivors
  _Atomic size_t unused_bytes;   // in open[YOUNG_REGIONS]
} region_space;

// Returns false if the system refuses. Destroying is safe after that, and on a zeroed space.
bool region_space_init(region_space *space, address_space *addresses, pool *p);
void region_space_destroy(region_space *space);

static inline size_t region_index(const region_space *space, const void *address) {
  return (size_t)((const char *)address - space->marks.start) / REGION_BYTES;
}

static inline char *region_start(const region_space *space, size_t index) {
  return space->addresses->chunks.start + index * REGION_BYTES;
}

static inline size_t region_bytes(const region *r) {
  return MAX(r->run_length, 1) * REGION_BYTES;
}

// What a region that has so many bytes marked would still take if its objects were moved.
static inline size_t region_live_bytes(const region *r, size_t marked_bytes) {
  if (!marked_bytes) return 0;
  if (r->run_length || relaxed_load(&r->pins)) return REGION_BYTES;
  // An end that no object fitted in would only be wasted again by the copies.
  size_t end_bytes = REGION_BYTES - r->filled_bytes;
  return marked_bytes + (end_bytes < MAX_SHARING_BYTES ? end_bytes : 0);
}

// One thread's allocation buffer or copy buffer. Its pieces start small and double, so that many
// idle threads hold little.
typedef struct {
  art_cursor *cursor;
  region_age age;
  size_t piece_bytes;  // 0 for no buffering: every object is a piece of its own
} region_buffer;

#define FIRST_PIECE_BYTES (2 * KIB)
// Zeroing this much at a time leaves it in the first-level cache for the objects that follow.
#define MAX_PIECE_BYTES (32 * KIB)

// Finds `bytes` that the buffer's cursor has no room for, and usually refills the cursor. `fresh`
// is the memory that is new to this thread, not zeroed. Returns NULL if the pool has no region.
void *region_space_refill(region_space *space, region_buffer *buffer, size_t bytes, stall *s,
                          span *fresh);

// A run comes in two steps. Taking it includes zeroing, and is for a blocked thread; adopting makes
// it young, and is for a running one.
void *region_space_take_run(region_space *space, size_t bytes, stall *s);
void region_space_adopt_run(region_space *space, void *run, size_t bytes, stall *s);

// Counts a pin on an object that the running thread holds. Its region is marked in place at every
// flip until the pin ends.
void region_space_pin(region_space *space, const void *object, stall *s);
void region_space_unpin(region_space *space, const void *object);

// Writes a line for each region in use. With the world stopped.
void region_space_describe(const region_space *space, FILE *out);

// Whether memory that has been handed out covers the object. With the world stopped.
bool region_space_holds(const region_space *space, const void *object, size_t bytes);
