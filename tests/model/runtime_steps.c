// Weak references, ephemerons, finalizers, interning, pins, hashes and coroutines, at random.
#include "tests/model/actor.h"

// ---- References and ephemerons

static void make_weak(actor *a, weak_place *place) {
  object *referent = any_root(a), *value = any_root(a);
  if (!referent) return;
  weak_place made = {
      .is_ephemeron = pick(a, 3) == 0,
      .strength = pick(a, ART_PHANTOM + 1),
      .referent = shadow_of(referent),
      .value = shadow_of(value),
  };
  void *weak = made.is_ephemeron ? (void *)art_ephemeron_new(a->m, referent, art_box(a->m, value))
                                 : art_reference_new(a->m, made.strength, referent,
                                                     art_handle_get(a->m, a->world->queue), 0);
  if (!got(a, weak)) return;
  hold(&place->busy);
  art_handle_set(a->m, place->handle, weak);
  place->is_ephemeron = made.is_ephemeron;
  place->strength = made.strength;
  place->referent = made.referent;
  place->value = made.value;
  place->seen_cleared = false;
  let_go(&place->busy);
}

static object *read_ephemeron(actor *a, weak_place *place, art_ephemeron *e) {
  object *key = art_ephemeron_key(a->m, e), *value = art_unbox(art_ephemeron_value(a->m, e));
  expect(a, shadow_of(value) == (key ? place->value : NULL), "an ephemeron has the wrong value");
  if (key && pick(a, 2)) {
    object *next = any_root(a);
    art_ephemeron_set(a->m, e, art_box(a->m, next));
    place->value = shadow_of(next);
  }
  keep(a, value);
  return key;
}

// An object may come back from the dead through a finalizer, or through an ephemeron of one.
static void expect_not_held(actor *a, const weak_place *place) {
  for (size_t i = 0; i < ROOTS; i++) {
    bool held = a->expected[i] == place->referent;
    bool is_final = place->is_ephemeron || place->strength == ART_PHANTOM;
    expect(a, !held || (!is_final && a->world->has_finalizers), "a live referent was cleared");
  }
}

static void read_weak(actor *a, weak_place *place) {
  hold(&place->busy);
  void *weak = art_handle_get(a->m, place->handle);
  object *referent = NULL;
  bool cleared = false;
  if (weak && !place->is_ephemeron && (place->strength == ART_PHANTOM || pick(a, 2))) {
    object *other = any_root(a);
    bool same = art_reference_refers_to(a->m, weak, other);
    cleared = art_reference_refers_to(a->m, weak, NULL);
    expect(a, !other || !same || other->shadow == place->referent, "it refers to a stranger");
    expect(a, same || cleared || shadow_of(other) != place->referent, "it denies its referent");
  } else if (weak) {
    referent = place->is_ephemeron ? read_ephemeron(a, place, weak) : art_reference_get(a->m, weak);
    cleared = !referent;
    expect(a, cleared || referent->shadow == place->referent, "it has the wrong referent");
  }
  expect(a, cleared || !place->seen_cleared, "a cleared reference has come back");
  if (cleared) expect_not_held(a, place);
  place->seen_cleared = cleared;
  let_go(&place->busy);
  keep(a, referent);
}

static void poll_queue(actor *a) {
  art_reference *r = art_queue_poll(a->m, art_handle_get(a->m, a->world->queue));
  expect(a, !r || art_reference_refers_to(a->m, r, NULL), "a queued reference is not cleared");
}

// ---- Finalizers

static void finalize(art_mutator *m, void *dead, void *context) {
  world *w = context;
  object *o = dead;
  object_check(&w->model, m, o);
  if (!atomic_exchange(&o->shadow->has_finalizer, false)) model_fail(&w->model, "finalized twice");
  for (size_t edge = 0; edge < EDGES; edge++) object_follow(&w->model, m, o, edge);
  size_t pending = w->finalizers_pending--;
  if (pending % 4 == 0 && w->handles[0]) art_handle_set(m, w->handles[pending % HANDLES], o);
}

static void add_finalizer(actor *a) {
  object *o = any_root(a);
  if (!o || !a->world->has_finalizers || atomic_exchange(&o->shadow->has_finalizer, true)) return;
  a->world->finalizers_pending++;
  if (!got(a, art_add_finalizer(a->m, o, finalize, a->world) == ART_OK ? a : NULL)) {
    a->world->finalizers_pending--;
  }
}

// ---- Interning

// A thread's own interned cell, which it keeps, must be the one that any thread's equal cell finds.
static void intern(actor *a) {
  const cell *held = art_get(a->interned);
  uint64_t value = held && pick(a, 2) ? held->value : pick(a, 40);
  cell *c = art_new(a->m, a->fixture->cell);
  if (!got(a, c)) return;
  c->value = value;
  c = art_intern(a->m, c);
  if (!got(a, c)) return;
  held = art_get(a->interned);
  expect(a, c->value == value, "an interned object has changed");
  expect(a, !held || held->value != value || held == c, "two equal objects are both interned");
  art_set(a->interned, c);
}

// ---- Pins, hashes and coroutines

static void pin_across_an_allocation(actor *a) {
  object *o = any_root(a);
  const shadow *expected = shadow_of(o);
  art_pin *pin = art_pin_object(a->m, o);
  allocate(a);
  if (pick(a, 50) == 0) art_collect(a->m, pick(a, 2) ? ART_YOUNG : ART_FULL);
  expect(a, shadow_of(o) == expected, "a pinned object has gone");
  art_unpin(a->m, pin);
  keep(a, o);
}

static void hash(actor *a) {
  object *o = any_root(a);
  if (!o) return;
  uint32_t now = art_identity_hash(a->m, o);
  uint32_t before = atomic_exchange_explicit(&o->shadow->hash, now, memory_order_relaxed);
  expect(a, now && (!before || before == now), "a hash has changed");
}

static void run_coroutine(actor *a, coroutine *c) {
  if (atomic_flag_test_and_set_explicit(&c->busy, memory_order_acquire)) return;
  expect(a, art_resume_roots(a->m, c->roots) == ART_OK, "a coroutine was not parked");
  if (pick(a, 2)) allocate(a);
  size_t i = pick(a, COROUTINE_DEPTH);
  object *o = art_unbox(c->values[i]), *next = any_root(a);
  expect(a, shadow_of(o) == c->expected[i], "a coroutine's value has changed");
  keep(a, o);
  c->values[i] = art_box(a->m, next);
  c->expected[i] = shadow_of(next);
  art_park_roots(a->m, c->roots);
  let_go(&c->busy);
}

void runtime_step(actor *a) {
  weak_place *place = &a->world->weak_places[pick(a, WEAK_PLACES)];
  size_t draw = pick(a, 100);
  if (draw < 10) {
    make_weak(a, place);
  } else if (draw < 45) {
    read_weak(a, place);
  } else if (draw < 50) {
    poll_queue(a);
  } else if (draw < 55) {
    add_finalizer(a);
  } else if (draw < 60) {
    art_run_finalizers(a->m, 3);
  } else if (draw < 75) {
    intern(a);
  } else if (draw < 80) {
    pin_across_an_allocation(a);
  } else if (draw < 90) {
    hash(a);
  } else {
    run_coroutine(a, &a->world->coroutines[pick(a, COROUTINES)]);
  }
}

void runtime_open(world *w, art_mutator *m) {
  w->queue = art_handle_new(m, art_queue_new(m), "queue");
  for (size_t i = 0; i < WEAK_PLACES; i++) w->weak_places[i].handle = art_handle_new(m, NULL, NULL);
  for (coroutine *c = w->coroutines; c < w->coroutines + COROUTINES; c++) {
    c->base = c->values;
    c->top = c->values + COROUTINE_DEPTH;
    c->roots = art_add_stack(m, &c->base, &c->top, "coroutine");
    art_park_roots(m, c->roots);
  }
}

void runtime_close(world *w, art_mutator *m) {
  w->handles[0] = NULL;  // they have been freed, so no finalizer may revive its object
  art_handle_free(m, w->queue);
  for (size_t i = 0; i < WEAK_PLACES; i++) art_handle_free(m, w->weak_places[i].handle);
  for (size_t i = 0; i < COROUTINES; i++) art_remove_roots(m, w->coroutines[i].roots);
  art_collect(m, ART_FULL);
  art_run_finalizers(m, SIZE_MAX);
  if (w->finalizers_pending) model_fail(&w->model, "a finalizer did not run");
}
