// Objects outside the regions: large ones and non-moving ones. They share barrier table bytes with
// their neighbours, so each has a record with its own age and mark.
//
// Any thread may adopt or mark. Labelling, flipping and sweeping are for one thread at a time.
#pragma once

#include "base/address_space.h"
#include "base/stall.h"

// Stands just before its object.
typedef struct unmoved_record {
  struct unmoved_record *next;
  size_t bytes;  // its own included
  uint64_t birth_epoch;
  _Atomic uint64_t marked_epoch;
} unmoved_record;

typedef struct {
  address_space *addresses;
  pthread_mutex_t lock;  // guards `young`, and the labels
  unmoved_record *young, *old, *condemned;
  _Atomic size_t young_bytes;
  uint64_t oldest_condemned_epoch;
} unmoved_set;

void unmoved_init(unmoved_set *set, address_space *addresses);

static inline unmoved_record *record_of(const void *object) {
  return (unmoved_record *)object - 1;
}

// Makes a new object young. For a running thread; the record is zero but for `bytes`.
void unmoved_adopt(unmoved_set *set, unmoved_record *record, stall *s);

// Whether the running trace is looking for this object, and has not found it yet.
static inline bool unmoved_is_unmarked(const unmoved_set *set, const void *object) {
  const unmoved_record *record = record_of(object);
  uint64_t epoch = set->addresses->epoch;
  return record->birth_epoch >= set->oldest_condemned_epoch && record->birth_epoch < epoch &&
         relaxed_load(&record->marked_epoch) != epoch;
}

// Returns whether this call was the one that marked it. A mark carries no data.
static inline bool unmoved_mark(const unmoved_set *set, const void *object) {
  uint64_t epoch = set->addresses->epoch;
  return atomic_exchange_explicit(&record_of(object)->marked_epoch, epoch, memory_order_relaxed) !=
         epoch;
}

// Before a flip: condemns some more objects. Returns false once it has caught up.
bool unmoved_label(unmoved_set *set, bool old_objects, stall *s);

// In the pause, before the epoch advances: condemns the rest. Returns the young objects' size.
size_t unmoved_flip(unmoved_set *set, bool old_objects);

// Promotes one condemned object, or gives it up in `dead` for its space to free. After an untraced
// flip all are promoted. Returns false when none was left.
bool unmoved_sweep(unmoved_set *set, bool traced, unmoved_record **dead, stall *s);
