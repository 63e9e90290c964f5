// Heap objects that each have a shadow in ordinary memory, which says what the object must hold.
// Any attached thread may call these. Each checks the objects that it meets against their shadows.
#pragma once

#include <stdatomic.h>

#include "tests/support/fixture.h"

// An object's elements are slots, rows with a slot each, or bytes. The last two shapes have a fixed
// size, and the very last has a destructor and owns external bytes.
typedef enum { NODE, TABLE, BLOB, RECORD, MORTAL, SHAPE_COUNT } shape;
enum { RECORD_SLOTS = 3, MORTAL_EXTERNAL_BYTES = 512 };

typedef struct shadow shadow;

// What a slot holds.
typedef struct {
  shadow *target;
  art_value bits;  // without the address, if there is a target
  uint64_t decoy;  // beside it in a row: an address that the collector must leave alone
} edge;

// What an object's `weak` slot refers to, and what that was made with.
typedef struct {
  enum { NOTHING_WEAK, REFERENCE, EPHEMERON } kind;
  art_strength strength;
  bool has_queue, seen_cleared, cleared_by_hand;
  shadow *referent;  // NULL once an audit has found it dead
  shadow *value;     // or a reference's note, which is an object made for it
} weak_edge;

struct shadow {
  shadow *made_before;
  const art_type *type;
  shape shape;
  size_t length;
  uint8_t fill;
  const void *fixed_address;
  _Atomic uint32_t hash;  // once some thread has asked
  _Atomic unsigned finalizers;
  _Atomic bool is_ward;  // some thread has held it ever since its birth
  _Atomic bool is_destroyed;
  _Atomic bool was_frozen;     // by name, and not just along with another
  _Atomic bool was_polled;     // of a note: its reference came off the queue
  bool is_reached, is_doomed;  // the audit's

  atomic_flag busy;  // held across an access to the rest and to the object, so that the two agree
  uint64_t writes;
  weak_edge weak;
  edge edges[];
};

typedef struct {
  art_array array;
  shadow *shadow;
  uint64_t writes;  // a write to a stale copy would be missing here
  art_slot weak;
  art_slot contested;  // any thread stores any object here, with no lock and no shadow
} object;

typedef struct {
  art_heap *heap;
  _Atomic(const art_type *) types[SHAPE_COUNT];
  _Atomic(shadow *) newest;
} model;

// Nobody waits for one of these, so it may be held across a call that collects.
static inline bool try_to_hold(atomic_flag *busy) {
  return !atomic_flag_test_and_set_explicit(busy, memory_order_acquire);
}

static inline void let_go(atomic_flag *busy) {
  atomic_flag_clear_explicit(busy, memory_order_release);
}

static inline shadow *shadow_of(const object *o) {
  return o ? o->shadow : NULL;
}

static inline size_t edge_count(const shadow *s) {
  return s->shape == BLOB ? 0 : s->length;
}

void model_init(model *all, art_heap *heap);
void model_destroy(model *all);  // after the heap

// New objects of this shape get a new type, unless the heap has room for no more.
void model_redefine(model *all, shape kind);

// May collect. Returns NULL if there is no room.
object *object_new(model *all, art_mutator *m, shape kind, size_t length, bool non_moving);

// ---- None of these collects.

// Whether any object of the heap's is one of these.
bool is_modelled(art_mutator *m, const void *any);

void object_check(art_mutator *m, const object *o);

// The edge for a value, which refers to `target` or is no reference.
edge edge_for(art_value value, const object *target);
object *edge_check(art_mutator *m, const edge *expected, art_value value);

// The caller holds the object's `busy`, or no other thread is running.
art_slot *object_slot(const object *o, size_t index);
object *object_follow(art_mutator *m, const object *holder, size_t index);
void object_link(art_mutator *m, object *holder, size_t index, art_value value, object *target);
void object_check_bytes(const object *o);

// After the slot has been given a value by other means.
void object_note(object *holder, size_t index, edge held);
