// What waits for an object's death where no trace would come by it: references, ephemerons,
// finalizers and intern entries, in a table by the object's address. Each brings its own links, so
// nothing here allocates, and each change takes constant time.
#pragma once

#include "base/ring.h"
#include "collectors/references.h"
#include "collectors/watches.h"

// In the order in which a death sees to them.
typedef enum {
  AWAITS_WEAKLY,  // weak and soft references
  AWAITS_FINALIZER,
  AWAITS_BURIAL,  // phantom references and ephemerons
  AWAITS_INTERNED,
} awaiting;

// Follows the watch or the weak object that it is for.
typedef struct dependent {
  ring peers;  // those with the same key; first, so that either pointer converts to the other
  struct dependent *next_key;  // in the one that stands for them in a bucket
  uintptr_t key;               // the object's address plus its `awaiting`, or 0 outside the table
} dependent;

typedef struct {
  dependent dependent;
  ring among_soft;  // of a soft reference that has a referent
  bool is_counted;  // in its referent
} weak_dependent;

_Static_assert(sizeof(art_reference) == sizeof(art_ephemeron), "their dependents follow them");

static inline weak_dependent *dependent_of_weak(const weak_object *object) {
  return (weak_dependent *)((art_reference *)object + 1);
}

static inline weak_object *weak_object_of(const dependent *d) {
  return (weak_object *)((art_reference *)d - 1);
}

static inline dependent *dependent_of_watch(const watch *record) {
  return (dependent *)(record + 1);
}

static inline watch *watch_of(const dependent *d) {
  return (watch *)d - 1;
}

// Soft references that have referents. The slack ones are uncounted, while memory is short.
typedef struct {
  ring firm, slack;
} soft_rings;

typedef struct {
  // Guards the rest, every dependent, and the referents. So whoever holds it and finds a referent
  // may read that object's count. Only running threads and workers take it.
  pthread_mutex_t lock;
  dependent **buckets;
  size_t bucket_count;
  soft_rings soft;
} dependent_table;

// Returns false if the system refuses. Destroying is safe after that, and on a zeroed table.
bool dependents_init(dependent_table *table, size_t maximum_bytes);
void dependents_destroy(dependent_table *table);

// ---- With the lock held

void dependents_add(dependent_table *table, dependent *d, const void *object, awaiting what);

// One of them, or NULL.
dependent *dependents_find(const dependent_table *table, const void *object, awaiting what);

// The next with the same key, or NULL once they have come round to `first`.
static inline dependent *dependents_next(const dependent *d, const dependent *first) {
  return d->peers.next == &first->peers ? NULL : (dependent *)d->peers.next;
}

// Takes all with that key out of the table, onto an empty list.
void dependents_take_all(dependent_table *table, const void *object, awaiting what, ring *list);

// Takes it out of the table, or off whatever other list `peers` is on.
void dependents_remove(dependent_table *table, dependent *d);

// The same for a weak object, and clears its referent. Returns the referent if it was counted.
void *dependents_sever(dependent_table *table, weak_object *object);

// Makes one more soft reference counted, or uncounted. Returns its referent, for the caller to
// count up or down before it unlocks; or NULL when none was left.
void *dependents_turn_soft(soft_rings *soft, bool is_counted);

// ---- For a running thread, without it

void dependents_add_watch(dependent_table *table, watch *record, awaiting what, stall *s);

// For a new one, whose referent has been counted. Returns whether it is to stay so.
bool dependents_add_weak(dependent_table *table, weak_object *object, weakness kind,
                         soft_rings *soft, stall *s);

// As read_weakly. What it returns has that stamp.
void *dependents_read(dependent_table *table, art_slot *slot, weak_read how, uint64_t stamp,
                      stall *s);
