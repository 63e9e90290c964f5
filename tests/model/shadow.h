// Heap objects that each have a shadow in ordinary memory, which says what the object must hold.
#pragma once

#include <stdatomic.h>

#include "tests/support/fixture.h"

// However long an object is, only this many of its slots are used, the first and last among them.
enum { EDGES = 4 };

typedef enum { NODE, TABLE, BLOB, SHAPE_COUNT } shape;

typedef struct shadow {
  struct shadow *made_before;
  shape shape;
  size_t length;
  uint8_t fill;
  bool visited;
  _Atomic uint32_t hash;  // once some thread has asked
  _Atomic bool has_finalizer;
  const void *fixed_address;
  atomic_flag busy;  // held across a slot's access and its edge's, so that the two agree
  struct shadow *edges[EDGES];
} shadow;

// Its elements are slots (NODE), structs with a slot (TABLE) or bytes (BLOB).
typedef struct {
  art_array array;
  shadow *shadow;
  art_slot contested;  // any thread stores any object here, with no lock and no shadow
} object;

typedef struct {
  const art_type *types[SHAPE_COUNT];
  _Atomic(shadow *) newest;
  char replay[256];  // the command that repeats this test
} model;

// No safepoint comes between the two, so waiting needs no art_block.
void hold(atomic_flag *busy);
void let_go(atomic_flag *busy);

void model_init(model *all, art_heap *heap);
void model_destroy(model *all);
_Noreturn void model_fail(const model *all, const char *what);

// May collect. Returns NULL if there is no room.
object *object_new(model *all, art_mutator *m, shape kind, size_t length, bool non_moving);

// None of these collects. Each checks the objects that it meets against their shadows.
void object_check(const model *all, const art_mutator *m, const object *o);
object *object_follow(const model *all, art_mutator *m, object *holder, size_t edge);
void object_link(art_mutator *m, object *holder, size_t edge, object *value);

// With no other thread running: checks every byte of all that `o` reaches.
void object_check_graph(const model *all, art_mutator *m, object *o);
