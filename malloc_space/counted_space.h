// Objects that are freed one by one: each is a block from the arena, behind a prefix that ends in
// its count. Any thread.
#pragma once

#include "malloc_space/arena.h"
#include "objects/count.h"

typedef struct {
  span addresses;
  arena *arena;
  size_t prefix_bytes;
  mark_bitmap starts;           // of the objects
  _Atomic size_t extent_bytes;  // none starts beyond this much of the arena
  // For objects in so much of it, the stamps that roots give them. Carried by handshakes.
  size_t zygote_bytes;
  _Atomic uint32_t *zygote_stamps;
} counted_space;

// Returns false if the system refuses. Destroying is safe after that, and on a zeroed space.
bool counted_space_init(counted_space *space, span addresses, arena *a, size_t prefix_bytes);
void counted_space_destroy(counted_space *space);

// A zeroed object with a zeroed prefix, or NULL.
void *counted_space_take(counted_space *space, size_t bytes, stall *s);

// Dead objects are gathered, so that the arena's lock is taken once for many.
typedef struct {
  size_t count, bytes;
  void *blocks[64];
} dead_blocks;

// Both return how much went back to the arena.
size_t counted_space_free(counted_space *space, void *object, size_t bytes, dead_blocks *dead,
                          stall *s);
size_t counted_space_flush(counted_space *space, dead_blocks *dead, stall *s);

// ---- The zygote, whose pages a release point should leave unwritten

enum { LEAST_COUNTED_BLOCK_BYTES = 32 };

// Between release points. If the system refuses the table, the stamps go in the objects after all.
void counted_space_make_zygote(counted_space *space, stall *s);

// NULL for an object outside it.
static inline _Atomic uint32_t *zygote_stamp_of(const counted_space *space, const void *object) {
  size_t offset = (size_t)((const char *)object - space->addresses.start);
  return offset < space->zygote_bytes ? &space->zygote_stamps[offset / LEAST_COUNTED_BLOCK_BYTES]
                                      : NULL;
}

// For an object that a root holds.
static inline void counted_space_spare(const counted_space *space, const void *object,
                                       uint64_t stamp) {
  _Atomic uint32_t *apart = zygote_stamp_of(space, count_leader(object));
  if (apart) {
    relaxed_store(apart, (uint32_t)stamp);
  } else {
    count_spare(object, stamp, 0);
  }
}

// A local object is judged outside any release point, when the table may be changing.
static inline bool counted_space_spares(const counted_space *space, const void *object,
                                        uint64_t state, uint64_t stamp) {
  if (state & COUNT_LOCAL) return false;
  _Atomic uint32_t *apart = zygote_stamp_of(space, object);
  return (state & STAMP_BITS) == stamp || (apart && relaxed_load(apart) == stamp);
}

// ---- While nothing is being taken or freed

bool counted_space_holds(const counted_space *space, const void *object, size_t bytes);

// The first object after `previous`, or of all if that is NULL. NULL at the end.
void *counted_space_next(const counted_space *space, const void *previous);
