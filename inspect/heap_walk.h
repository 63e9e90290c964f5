// A trace from the roots with none of the collector's machinery, for the verifier, for dumps and
// for paths. With the world stopped and no cycle running. It changes nothing in the heap, and takes
// its memory from the system.
#pragma once

#include "inspect/object_set.h"
#include "inspect/root_walk.h"

typedef enum {
  WALK_EVERY_SLOT,  // weak ones too
  WALK_LIVE,        // what a full cycle would keep, short of running out of memory
  WALK_SHORTEST,    // the same, breadth first, and it leaves a trail
} walk_kind;

// How an object was first reached.
typedef struct {
  void *object;
  const art_slot *slot;  // NULL for a root
  size_t from;           // on a trail: the holder's arrival, or the place in `trail_roots`
} arrival;

typedef struct {
  void *items;
  size_t count, capacity;
} walk_list;

// Leaked cycles that go through the same fields. The last kind stands for all the rest.
enum { MAX_CYCLE_KINDS = 64 };

typedef struct {
  char name[128];  // such as "child.parent -> parent.child"
  size_t count;
  size_t bytes;  // with all else that they keep
} cycle_kind;

typedef struct heap_walk {
  heap_parts *parts;
  walk_kind kind;
  // Optional, and called for each reference that the walk follows, before it reads the object.
  // Returning false leaves the object unreached.
  bool (*meet)(struct heap_walk *walk, const art_slot *slot, bool is_new);

  // The caller leaves the rest zero. `meet` may read them, and may set the first.
  bool stopped;
  bool lacked_memory;
  const found_root *root;  // that the slot is, or NULL
  void *holder;            // or else the object that has it
  art_hold hold;
  object_set reached;
  walk_list arrivals;     // yet to be scanned; a trail has them all, in order
  walk_list trail_roots;  // found_root
  // Under a collector that leaks cycles, they are the last roots of all but WALK_EVERY_SLOT.
  walk_list cycles;         // found_root, without its slot
  cycle_kind *cycle_kinds;  // MAX_CYCLE_KINDS, or NULL
  size_t reached_bytes;     // in cycles

  size_t holder_arrival, scanned;
  object_set overflow;
  bool overflowed;
  walk_list soft, waiting;
  size_t *waiting_by_key;
} heap_walk;

// Returns false if the system refused memory. Destroy the walk either way.
bool heap_walk_run(heap_walk *walk);
void heap_walk_destroy(heap_walk *walk);

// Room for one more, or NULL with the walk stopped.
void *walk_append(heap_walk *walk, walk_list *list, size_t item_bytes);

// The next of the ephemerons that were reached while `key` was not, or NULL. `place` starts at 0.
const art_ephemeron *walk_next_waiting(const heap_walk *walk, const void *key, size_t *place);

static inline const type_info *walk_type_of(const heap_walk *walk, const void *object) {
  return type_in_header(walk->parts->types.types, header_load(object));
}

// The object that a slot refers to, if the walk has reached it; otherwise NULL.
static inline void *walk_target(const heap_walk *walk, const art_slot *slot) {
  void *object = art_unbox(slot->bits);
  return is_reference(&walk->parts->addresses, slot->bits) && object_set_has(&walk->reached, object)
             ? object
             : NULL;
}
