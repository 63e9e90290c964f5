// One thread of the random test, and the world that all of them share.
#pragma once

#include "tests/model/failure.h"
#include "tests/model/shadow.h"

enum { ROOTS = 16, HANDLES = 64, PINS = 4, COROUTINES = 8, COROUTINE_DEPTH = 4, SYMBOLS = 40 };

// What a world has besides the steps that all have.
typedef enum {
  FINALIZERS =
      1,  // without them, a weak reference is cleared only if its referent is gone for good
  LIFE_CYCLE = 2,  // process states, memory pressure, trims, idle time and limits
  ZYGOTE = 4,
  FORKS = 8,
  TIGHT = 16,     // an allocation may fail
  CONFINED = 32,  // threads freeze objects, and are refused those of others that are not frozen
} feature;

// Each of these three is used under its `busy`.
typedef struct {
  atomic_flag busy;
  art_handle *handle;
  edge expected;
} shared_handle;

typedef struct {
  atomic_flag busy;
  art_pin *pin;
  object *pinned;
  shadow *expected;
} shared_pin;

typedef struct {
  atomic_flag busy;
  art_roots *roots;
  art_value values[COROUTINE_DEPTH], *base, *top;
  edge expected[COROUTINE_DEPTH];
} coroutine;

typedef struct {
  model model;
  fixture *fixture;
  unsigned features;
  art_value own_bits;  // of a reference, which the encoding leaves to the VM
  shared_handle handles[HANDLES];
  shared_pin pins[PINS];
  coroutine coroutines[COROUTINES];
  art_handle *queue;
  art_handle *scrum;  // an array of objects that all threads change at once, with no shadow
  art_handle *tally;  // a cell whose `next` is swapped for a cell with a value one higher
  _Atomic uint64_t tally_count;
  _Atomic unsigned zygotes;
  // What a finalizer may do: anything; nothing but check; and the same, knowing that the audit must
  // not reach its object.
  enum { PLAYING, SETTLING, JUDGING } stage;
  bool is_forked;
} world;

typedef struct {
  world *world;
  art_mutator *m;
  uint64_t random;
  uint64_t steps_taken, steps_left;
  const struct step_mix *mix;
  art_root roots[ROOTS], symbol, warden;
  shadow *expected[ROOTS], *ward;
} actor;

static inline size_t pick(actor *a, size_t bound) {
  return next_random(&a->random) % bound;
}

static inline void expect_ok(art_mutator *m, art_status status) {
  expect(status == ART_OK, art_last_error(m)->message);
}

// ---- actor.c

// An actor attaches with empty roots. After leaving, it may detach or simply exit.
void actor_enter(actor *a);
void actor_leave(actor *a);

object *any_root(actor *a);
void keep(actor *a, object *o);

// A root's object, whose `busy` the caller then holds; or NULL.
object *hold_any_root(actor *a);

// Mostly a reference to a root's object, which is then `*target`.
art_value any_value(actor *a, object **target);

// Returns `succeeded`. If that is false, the heap must be a tight one that has run out.
bool got(actor *a, bool succeeded);

// What the handle holds, or NULL. That is not what was put there if another thread owns the object.
object *read_shared(art_mutator *m, const shared_handle *h);

// Whether the thread's last call was refused for that reason, which it then forgets.
bool was_refused(art_mutator *m, art_status reason);

// Empties the handles that other threads are not using, and the scrum.
void drop_shared(world *w, art_mutator *m);
void set_handle(art_mutator *m, shared_handle *h, art_value value, object *target);

// ---- What the files of steps offer each other, and the audit

void allocate(actor *a);
void release_ward(actor *a);
void add_coroutine(world *w, art_mutator *m, coroutine *c);
cell *find_symbol(const world *w, art_mutator *m, uint64_t value);

// Returns whether there was a reference on it.
bool poll_queue(world *w, art_mutator *m);

// Whether the holder's reference or ephemeron is cleared. This keeps an ephemeron's key alive.
bool is_cleared(art_mutator *m, const object *holder);
