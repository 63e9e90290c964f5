// One thread of the random test, and the world that all of them share.
#pragma once

#include "tests/model/shadow.h"

enum { ROOTS = 16, HANDLES = 64, WEAK_PLACES = 32, COROUTINES = 8, COROUTINE_DEPTH = 4 };

// A reference or an ephemeron, and what it was made with. Held under `busy`, with no safepoint.
typedef struct {
  atomic_flag busy;
  art_handle *handle;
  bool is_ephemeron, seen_cleared;
  art_strength strength;
  const shadow *referent, *value;
} weak_place;

typedef struct {
  atomic_flag busy;  // while some thread has resumed it
  art_roots *roots;
  art_value values[COROUTINE_DEPTH], *base, *top;
  const shadow *expected[COROUTINE_DEPTH];
} coroutine;

typedef struct {
  model model;
  bool may_run_out, has_finalizers;
  uint64_t cycles;
  art_handle *handles[HANDLES], *queue;
  weak_place weak_places[WEAK_PLACES];
  coroutine coroutines[COROUTINES];
  _Atomic size_t finalizers_pending;
} world;

typedef struct {
  world *world;
  fixture *fixture;
  art_mutator *m;
  uint64_t random;
  art_root roots[ROOTS], interned;
  const shadow *expected[ROOTS];
} actor;

static inline size_t pick(actor *a, size_t bound) {
  return next_random(&a->random) % bound;
}

static inline void expect(const actor *a, bool holds, const char *otherwise) {
  if (!holds) model_fail(&a->world->model, otherwise);
}

static inline const shadow *shadow_of(const object *o) {
  return o ? o->shadow : NULL;
}

// ---- actor.c

object *any_root(actor *a);
void keep(actor *a, object *o);

// Returns whether `result` is there. If not, the heap must be one that may run out.
bool got(actor *a, const void *result);

void allocate(actor *a);
void step(actor *a);

// ---- runtime_steps.c: the rest of what a runtime asks for

void runtime_open(world *w, art_mutator *m);
void runtime_step(actor *a);

// Drops what it holds, and checks that every finalizer then runs.
void runtime_close(world *w, art_mutator *m);
