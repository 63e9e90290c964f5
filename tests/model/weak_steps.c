// References, queues, ephemerons, finalizers and interning.
#include "tests/model/steps.h"

// ---- References and ephemerons. They hang from objects of the graph, so they may be young or old,
// dead themselves, or in chains.

// Returns NULL if there is no room.
static void *new_weak(actor *a, weak_edge *made) {
  *made = (weak_edge){
      .kind = pick(a, 3) ? REFERENCE : EPHEMERON,
      .strength = pick(a, ART_PHANTOM + 1),
      .has_queue = pick(a, 4),
  };
  object *value = any_root(a);
  if (made->kind == REFERENCE) {
    value = object_new(&a->world->model, a->m, RECORD, 0, false);
    if (!got(a, value)) return NULL;
  }
  object *referent = any_root(a);
  if (!referent) return NULL;
  made->referent = referent->shadow;
  made->value = shadow_of(value);
  art_queue *queue = made->has_queue ? art_handle_get(a->m, a->world->queue) : NULL;
  if (confines()) made->has_queue = queue;  // unless it is another thread's
  art_value boxed = art_box(a->m, value);
  void *weak = made->kind == EPHEMERON
                   ? (void *)art_ephemeron_new(a->m, referent, boxed)
                   : art_reference_new(a->m, made->strength, referent, queue, boxed);
  return got(a, weak) ? weak : NULL;
}

// Half of the time it is one that a handle has, so that other threads come by it.
static object *hold_any_owner(actor *a) {
  shared_handle *h = &a->world->handles[pick(a, HANDLES)];
  if (pick(a, 2) || !try_to_hold(&h->busy)) return hold_any_root(a);
  object *o = read_shared(a->m, h);
  let_go(&h->busy);
  return o && try_to_hold(&o->shadow->busy) ? o : NULL;
}

static void make_weak(actor *a) {
  weak_edge made;
  void *weak = new_weak(a, &made);
  object *owner = weak ? hold_any_owner(a) : NULL;
  if (!owner) return;
  if (!art_is_frozen(owner)) {
    art_store(a->m, owner, &owner->weak, weak);
    owner->shadow->weak = made;
  }
  let_go(&owner->shadow->busy);
}

bool is_cleared(art_mutator *m, const object *holder) {
  void *weak = art_load(m, &holder->weak);
  return holder->shadow->weak.kind == EPHEMERON ? !art_ephemeron_key(m, weak)
                                                : art_reference_refers_to(m, weak, NULL);
}

// Each of these three returns whether it is cleared.
static bool read_ephemeron(actor *a, weak_edge *expected, art_ephemeron *e) {
  object *key = art_ephemeron_key(a->m, e), *value = art_unbox(art_ephemeron_value(a->m, e));
  expect(!key || key->shadow == expected->referent, "an ephemeron has the wrong key");
  expect(shadow_of(value) == (key ? expected->value : NULL), "an ephemeron has the wrong value");
  if (pick(a, 2)) {
    object *next = any_root(a);
    art_ephemeron_set(a->m, e, art_box(a->m, next));
    expected->value = shadow_of(next);
  }
  keep(a, pick(a, 2) ? key : value);
  return !key;
}

static bool read_reference(actor *a, const weak_edge *expected, art_reference *r) {
  object *referent = art_reference_get(a->m, r);
  expect(!referent || referent->shadow == expected->referent, "a reference has the wrong referent");
  keep(a, referent);
  return !referent;
}

static bool peek_at_reference(actor *a, const weak_edge *expected, art_reference *r) {
  object *other = any_root(a), *note = art_unbox(art_reference_note(a->m, r));
  bool same = other && art_reference_refers_to(a->m, r, other);
  bool cleared = art_reference_refers_to(a->m, r, NULL);
  expect(!same || other->shadow == expected->referent, "a reference refers to a stranger");
  expect(same || cleared || shadow_of(other) != expected->referent,
         "a reference denies its referent");
  expect(shadow_of(note) == expected->value, "a reference has the wrong note");
  expect(expected->strength != ART_PHANTOM || !art_reference_get(a->m, r),
         "a phantom reference gave up its referent");
  return cleared;
}

// An object may come back from the dead through a finalizer, or through an ephemeron of one.
static void expect_rightly_cleared(actor *a, const weak_edge *cleared) {
  const world *w = a->world;
  bool is_final = cleared->kind == EPHEMERON || cleared->strength == ART_PHANTOM;
  if (cleared->cleared_by_hand || !cleared->referent) return;
  expect(!cleared->referent->is_ward, "a live referent was cleared");
  if (!is_final && (w->features & FINALIZERS)) return;
  expect(is_final || cleared->strength != ART_SOFT || (w->features & (TIGHT | LIFE_CYCLE)),
         "a soft reference was cleared with memory to spare");
  for (size_t i = 0; i < ROOTS; i++) {
    expect(a->expected[i] != cleared->referent, "a referent that was cleared is in a root");
  }
}

static void read_weak(actor *a) {
  object *owner = hold_any_owner(a);
  if (!owner) return;
  weak_edge *expected = &owner->shadow->weak;
  void *weak = art_load(a->m, &owner->weak);
  expect(!weak == (expected->kind == NOTHING_WEAK), "a slot has gained or lost a reference");
  if (weak) {
    bool peeks = expected->strength == ART_PHANTOM || pick(a, 3) == 0;
    bool cleared = expected->kind == EPHEMERON ? read_ephemeron(a, expected, weak)
                   : peeks                     ? peek_at_reference(a, expected, weak)
                                               : read_reference(a, expected, weak);
    expect(cleared || !expected->seen_cleared, "a cleared reference has come back");
    if (cleared) expect_rightly_cleared(a, expected);
    expected->seen_cleared = cleared;
  }
  let_go(&owner->shadow->busy);
}

static void clear_by_hand(actor *a) {
  object *owner = hold_any_owner(a);
  if (!owner) return;
  weak_edge *expected = &owner->shadow->weak;
  if (expected->kind == REFERENCE) {
    art_reference_clear(a->m, art_load(a->m, &owner->weak));
    expected->seen_cleared = expected->cleared_by_hand = true;
  }
  let_go(&owner->shadow->busy);
}

bool poll_queue(world *w, art_mutator *m) {
  art_queue *queue = art_handle_get(m, w->queue);
  if (!queue && was_refused(m, ART_NOT_SHARED)) return false;
  art_reference *r = art_queue_poll(m, queue);
  if (!r) return false;
  object *note = art_unbox(art_reference_note(m, r));
  object_check(m, note);
  expect(art_reference_refers_to(m, r, NULL), "a queued reference is not cleared");
  expect(!atomic_exchange(&note->shadow->was_polled, true), "a reference was queued twice");
  return true;
}

static void poll_a_few(actor *a) {
  for (size_t count = pick(a, 4); count > 0 && poll_queue(a->world, a->m); count--) continue;
}

// ---- Finalizers

// All that the object reaches must be intact. Some collect meanwhile, and some revive it.
static void finalize(art_mutator *m, void *dead, void *context) {
  world *w = context;
  object *o = dead;
  shadow *s = o->shadow;
  object_check(m, o);
  expect(!s->is_ward, "a live object was finalized");
  expect(s->finalizers-- > 0, "a finalizer ran twice");
  if (try_to_hold(&s->busy)) {
    object_check_bytes(o);
    for (size_t i = 0; i < MIN(edge_count(s), 8); i++) object_follow(m, o, i);
    let_go(&s->busy);
  }
  if (w->stage == JUDGING) s->is_doomed = true;
  if (w->stage != PLAYING) return;
  uint64_t draw = scramble((uintptr_t)o);
  if (draw % 4 == 0) set_handle(m, &w->handles[draw / 4 % HANDLES], art_box(m, o), o);
  if (draw % 256 == 1) art_collect(m, ART_YOUNG);
}

static void add_finalizer_to(actor *a, object *o) {
  shadow *s = o->shadow;
  s->finalizers++;
  art_status status = art_add_finalizer(a->m, o, finalize, a->world);
  if (status != ART_OK) s->finalizers--;
  got(a, status == ART_OK);
}

static void add_finalizer(actor *a) {
  object *o = any_root(a);
  if (o) add_finalizer_to(a, o);
}

static void run_finalizers(actor *a) {
  if (pick(a, 50) == 0) art_wait_for_finalizers(a->m, pick(a, 100 * MICROSECOND));
  expect(art_run_finalizers(a->m, 3) <= 3, "too many finalizers ran");
}

// ---- Wards. While threads run, the model cannot tell an early death from a revival, except for an
// object that has been reachable all its life. Its one sure path is a slot that keeps changing.

void release_ward(actor *a) {
  if (a->ward) a->ward->is_ward = false;
  a->ward = NULL;
  art_set(a->warden, NULL);
}

static void adopt_ward(actor *a) {
  release_ward(a);
  cell *warden = art_new(a->m, a->world->fixture->cell);
  if (!got(a, warden)) return;
  art_set(a->warden, warden);
  object *o = object_new(&a->world->model, a->m, MORTAL, 0, !pick(a, 20));
  if (!got(a, o)) return;
  a->ward = o->shadow;
  a->ward->is_ward = true;
  warden = art_get(a->warden);
  art_store(a->m, warden, &warden->next, o);
  keep(a, o);
  if (a->world->features & FINALIZERS) add_finalizer_to(a, o);
}

static void tend_ward(actor *a) {
  if (!a->ward || pick(a, 10) == 0) {
    adopt_ward(a);
    return;
  }
  cell *fresh = art_new(a->m, a->world->fixture->cell);
  if (!got(a, fresh)) return;
  cell *warden = art_get(a->warden);
  object *o = art_load(a->m, &warden->next);
  expect(shadow_of(o) == a->ward, "a ward has changed");
  art_store(a->m, fresh, &fresh->next, o);
  art_store(a->m, warden, &warden->next, NULL);
  art_set(a->warden, fresh);
  if (pick(a, 2)) keep(a, o);
}

// ---- Interning. Odd symbols go by their contents, and even ones by a hash that often collides.

static bool has_same_value(art_mutator *m, const void *candidate, const void *key) {
  (void)m;
  return ((const cell *)candidate)->value == ((const cell *)key)->value;
}

cell *find_symbol(const world *w, art_mutator *m, uint64_t value) {
  return art_intern_find(m, w->fixture->cell, value % 7, has_same_value, &(cell){.value = value});
}

// A thread's own symbol, which it keeps, must be the one that any equal cell finds.
static void intern(actor *a) {
  const cell *held = art_get(a->symbol);
  uint64_t value = held && pick(a, 2) ? held->value : pick(a, SYMBOLS);
  cell *c = value % 4 ? NULL : find_symbol(a->world, a->m, value);
  if (!c) {
    c = art_new(a->m, a->world->fixture->cell);
    if (!got(a, c)) return;
    c->value = value;
    c = value % 2 ? art_intern(a->m, c) : art_intern_add(a->m, c, value % 7, has_same_value);
    if (!got(a, c)) return;
  }
  held = art_get(a->symbol);
  expect(c->value == value, "an interned object has changed");
  // The child of a fork takes over the symbols of the threads that it does not have.
  expect(!held || held->value != value || held == c || (confines() && a->world->is_forked),
         "two equal objects are both interned");
  art_set(a->symbol, c);
}

const step weak_steps[] = {
    {read_weak, 6000, 0},
    {make_weak, 2500, 0},
    {intern, 1500, 0},
    {tend_ward, 1000, 0},
    {poll_a_few, 500, 0},
    {clear_by_hand, 100, 0},
    {add_finalizer, 500, FINALIZERS},
    {run_finalizers, 500, FINALIZERS},
    {0},
};
