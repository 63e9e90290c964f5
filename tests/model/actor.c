#include "tests/model/actor.h"

// Running out takes ten cycles or so, and a game in a heap that stays full must end all the same.
enum { STEPS_PER_FAILURE = 500 };

static void drop_roots(actor *a) {
  for (size_t i = 0; i < ROOTS; i++) {
    art_set(a->roots[i], NULL);
    a->expected[i] = NULL;
  }
}

void actor_enter(actor *a) {
  art_error error;
  a->m = art_attach(a->world->model.heap, &error);
  expect(a->m, error.message);
  a->symbol = art_keep(a->m, NULL);
  a->warden = art_keep_named(a->m, NULL, "warden");
  for (size_t i = 0; i < ROOTS; i++) a->roots[i] = art_keep(a->m, NULL);
  drop_roots(a);
}

void actor_leave(actor *a) {
  release_ward(a);
  note_progress();
}

object *any_root(actor *a) {
  size_t i = pick(a, ROOTS);
  object *o = art_get(a->roots[i]);
  expect(shadow_of(o) == a->expected[i], "a root has changed");
  return o;
}

object *hold_any_root(actor *a) {
  object *o = any_root(a);
  return o && try_to_hold(&o->shadow->busy) ? o : NULL;
}

// However a thread comes by an object, it must get the one address.
void keep(actor *a, object *o) {
  if (!o) return;
  object_check(a->m, o);
  for (size_t i = 0; i < ROOTS; i++) {
    expect(a->expected[i] != o->shadow || art_get(a->roots[i]) == o,
           "one object has two addresses");
  }
  size_t i = pick(a, ROOTS);
  art_set(a->roots[i], o);
  a->expected[i] = o->shadow;
}

art_value any_value(actor *a, object **target) {
  object *o = any_root(a);
  art_value value = art_box(a->m, o);
  size_t draw = pick(a, 20);
  *target = draw < 3 ? NULL : o;
  if (draw == 0) return value ^ 1;  // an object's address, with a tag that is wrong at either end
  if (draw == 1) return value ^ (art_value)1 << 63;
  if (draw == 2) return art_box(a->m, a);  // the right tag, and an address outside the heap
  return o && draw < 8 ? value | (scramble(a->random) & a->world->own_bits) : value;
}

bool was_refused(art_mutator *m, art_status reason) {
  if (art_last_error(m)->status != reason) return false;
  expect(confines(), art_last_error(m)->message);
  mutator_of(m)->error.status = ART_OK;
  return true;
}

object *read_shared(art_mutator *m, const shared_handle *h) {
  const shadow *target = h->expected.target;
  bool may_be_refused = target && !target->was_frozen;
  was_refused(m, ART_NOT_SHARED);
  art_value value = art_handle_get_value(m, h->handle);
  if (may_be_refused && !value && was_refused(m, ART_NOT_SHARED)) return NULL;
  return edge_check(m, &h->expected, value);
}

void set_handle(art_mutator *m, shared_handle *h, art_value value, object *target) {
  if (!try_to_hold(&h->busy)) return;
  art_handle_set_value(m, h->handle, value);
  h->expected = edge_for(value, target);
  let_go(&h->busy);
}

void drop_shared(world *w, art_mutator *m) {
  for (size_t i = 0; i < HANDLES; i++) set_handle(m, &w->handles[i], 0, NULL);
  art_handle_set(m, w->scrum, NULL);
}

bool got(actor *a, bool succeeded) {
  if (succeeded) return true;
  const art_error *error = art_last_error(a->m);
  expect((a->world->features & TIGHT) && error->status == ART_OUT_OF_MEMORY, error->message);
  drop_shared(a->world, a->m);
  drop_roots(a);
  a->steps_left = excess(a->steps_left, STEPS_PER_FAILURE);
  return false;
}
