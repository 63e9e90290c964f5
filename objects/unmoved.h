// Objects outside the chunks: large ones and non-moving ones. They share barrier table bytes with
// their neighbours, so each has a record with its own age and mark. The records of those in the
// zygote are never written again, and their marks are in the bitmap.
//
// Any thread may adopt or mark. The rest is for one thread at a time.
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

typedef enum { SCOPE_YOUNG, SCOPE_PARTIAL, SCOPE_FULL } cycle_scope;

typedef struct {
  address_space *addresses;
  pthread_mutex_t lock;  // guards `young`, and the labels
  unmoved_record *young, *old, *condemned, *zygote;
  unmoved_record *next_of_zygote;  // to label, and then to unlabel
  cycle_scope scope;
  _Atomic size_t young_bytes;
  // A cycle looks for those born from the first of these up to the second, which its flip begins.
  // Relaxed: they matter only once its trace is open.
  _Atomic uint64_t oldest_condemned_epoch, marking_epoch;
  _Atomic uint64_t zygote_epoch;  // those born before it are in the zygote
} unmoved_set;

void unmoved_init(unmoved_set *set, address_space *addresses);

static inline unmoved_record *record_of(const void *object) {
  return (unmoved_record *)object - 1;
}

// Makes a new object young. For a running thread; the record is zero but for `bytes`.
void unmoved_adopt(unmoved_set *set, unmoved_record *record, stall *s);

static inline bool unmoved_is_in_zygote(const unmoved_set *set, const void *object) {
  return record_of(object)->birth_epoch < relaxed_load(&set->zygote_epoch);
}

// Whether the running trace is looking for this object, and has not found it yet.
static inline bool unmoved_is_unmarked(const unmoved_set *set, const void *object) {
  const unmoved_record *record = record_of(object);
  uint64_t epoch = relaxed_load(&set->marking_epoch), birth = record->birth_epoch;
  if (birth < relaxed_load(&set->oldest_condemned_epoch) || birth >= epoch) return false;
  return unmoved_is_in_zygote(set, object) ? !is_marked(set->addresses->marks, object)
                                           : relaxed_load(&record->marked_epoch) != epoch;
}

// Returns whether this call was the one that marked it. A mark carries no data.
static inline bool unmoved_mark(const unmoved_set *set, const void *object) {
  if (unmoved_is_in_zygote(set, object)) {
    return mark_extent(set->addresses->marks, object, BYTES_PER_MARK, false);
  }
  uint64_t epoch = relaxed_load(&set->marking_epoch);
  return atomic_exchange_explicit(&record_of(object)->marked_epoch, epoch, memory_order_relaxed) !=
         epoch;
}

// At the start of a cycle.
void unmoved_choose(unmoved_set *set, cycle_scope scope);

// Before a flip: condemns some more objects. Returns false once it has caught up.
bool unmoved_label(unmoved_set *set, stall *s);

// In the pause: condemns the rest. Returns the young objects' size.
size_t unmoved_flip(unmoved_set *set);

typedef enum { KEEP_MARKED, KEEP_ALL, KEEP_AS_ZYGOTE } sweep_rule;

// Promotes one condemned object, or gives it up in `dead` for its space to free. Returns false when
// none was left.
bool unmoved_sweep(unmoved_set *set, sweep_rule rule, unmoved_record **dead, stall *s);

// With the world stopped, between a full trace and its sweep: passes each object that lives on.
void unmoved_each_survivor(const unmoved_set *set, void (*act)(void *object, void *context),
                           void *context);
