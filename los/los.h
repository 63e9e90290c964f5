// The large object space: objects that never move, and whose pages go back to the system when they
// die. Neighbours may share a page, so little is wasted whatever the page size.
//
// Any thread may allocate or mark. Labelling, flipping and sweeping are for one thread at a time.
#pragma once

#include "base/bitmap.h"
#include "base/pool.h"

// Stands just before its object.
typedef struct large_record {
  struct large_record *next;
  size_t bytes;  // its own included
  uint64_t birth_epoch;
  _Atomic uint64_t marked_epoch;
} large_record;

typedef struct {
  address_space *addresses;
  pool *pool;
  bool delays_reuse;

  pthread_mutex_t lock;  // guards the next three
  bitmap used;           // memory that is not is all zero
  size_t next_unit;      // where the search for a gap resumes
  large_record *young;
  _Atomic size_t young_bytes;

  large_record *old, *condemned;
  uint64_t oldest_condemned_epoch;
} large_space;

// Returns false if the system refuses. Destroying is safe after that, and on a zeroed space.
bool los_init(large_space *space, address_space *addresses, pool *p, bool delays_reuse);
void los_destroy(large_space *space);

// An object comes in two steps, since making room for a huge one is for a blocked thread. Taking
// returns zeroed memory or NULL; adopting makes it young, and is for a running thread.
void *los_take(large_space *space, size_t bytes, stall *s);
void los_adopt(large_space *space, void *object, stall *s);

static inline large_record *large_record_of(const void *object) {
  return (large_record *)object - 1;
}

// Whether the running trace is looking for this object, and has not found it yet.
static inline bool los_is_unmarked(const large_space *space, const void *object) {
  const large_record *record = large_record_of(object);
  uint64_t epoch = space->addresses->epoch;
  return record->birth_epoch >= space->oldest_condemned_epoch && record->birth_epoch < epoch &&
         relaxed_load(&record->marked_epoch) != epoch;
}

// Returns whether this call was the one that marked it. A mark carries no data.
static inline bool los_mark(const large_space *space, const void *object) {
  uint64_t epoch = space->addresses->epoch;
  return atomic_exchange_explicit(&large_record_of(object)->marked_epoch, epoch,
                                  memory_order_relaxed) != epoch;
}

// Before a flip: condemns some more objects. Returns false once it has caught up.
bool los_label(large_space *space, bool old_objects, stall *s);

// In the pause, before the epoch advances: condemns the rest. Returns the young objects' size.
size_t los_flip(large_space *space, bool old_objects);

// Promotes one condemned object, or frees a piece of one, and adds to the counts. After an untraced
// flip all are promoted. Returns false when none was left.
bool los_sweep(large_space *space, bool traced, size_t *freed_bytes, size_t *freed_objects,
               stall *s);

// Whether an allocation starts at `object` and covers it. With the world stopped.
bool los_holds(large_space *space, const void *object, size_t bytes);
