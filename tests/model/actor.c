// What a thread does to the graph itself.
#include "tests/model/actor.h"

#include <sched.h>

object *any_root(actor *a) {
  size_t i = pick(a, ROOTS);
  object *o = art_get(a->roots[i]);
  if (shadow_of(o) != a->expected[i]) model_fail(&a->world->model, "a root has changed");
  return o;
}

// However a thread comes by an object, it must get the one address.
void keep(actor *a, object *o) {
  if (!o) return;
  object_check(&a->world->model, a->m, o);
  for (size_t i = 0; i < ROOTS; i++) {
    if (a->expected[i] == o->shadow && art_get(a->roots[i]) != o) {
      model_fail(&a->world->model, "one object has two addresses");
    }
  }
  size_t i = pick(a, ROOTS);
  art_set(a->roots[i], o);
  a->expected[i] = o->shadow;
}

static void drop_everything(actor *a) {
  for (size_t i = 0; i < HANDLES; i++) art_handle_set(a->m, a->world->handles[i], NULL);
  for (size_t i = 0; i < ROOTS; i++) {
    art_set(a->roots[i], NULL);
    a->expected[i] = NULL;
  }
}

bool got(actor *a, const void *result) {
  if (result) return true;
  expect(a, a->world->may_run_out, art_last_error(a->m)->message);
  drop_everything(a);
  return false;
}

// Mostly small, and now and then of each size that has a path of its own.
static size_t any_length(actor *a) {
  size_t draw = pick(a, 2000);
  return draw == 0   ? 29000 + pick(a, 3700)
         : draw < 6  ? 1400 + pick(a, 20000)
         : draw < 60 ? pick(a, 700)
                     : pick(a, 6);
}

void allocate(actor *a) {
  object *o = object_new(&a->world->model, a->m, pick(a, SHAPE_COUNT), any_length(a), !pick(a, 20));
  if (!got(a, o)) return;
  object_link(a->m, o, 0, any_root(a));
  keep(a, o);
}

static void walk(actor *a) {
  object *o = any_root(a);
  for (size_t steps = pick(a, 12); o && steps > 0; steps--) {
    object *next = object_follow(&a->world->model, a->m, o, pick(a, EDGES));
    if (next) o = next;
  }
  keep(a, o);
}

// Hides an object from a careless tracer: its only reference moves to another holder.
static void move_edge(actor *a) {
  object *from = any_root(a), *to = any_root(a);
  if (!from || !to) return;
  size_t edge = pick(a, EDGES);
  object *value = object_follow(&a->world->model, a->m, from, edge);
  object_link(a->m, from, edge, NULL);
  object_link(a->m, to, pick(a, EDGES), value);
}

static void contest(actor *a) {
  object *holder = any_root(a);
  if (!holder) return;
  object *seen = art_load(a->m, &holder->contested), *next = pick(a, 2) ? any_root(a) : NULL;
  keep(a, seen);
  if (pick(a, 2)) {
    art_store(a->m, holder, &holder->contested, next);
  } else {
    art_compare_and_swap(a->m, holder, &holder->contested, seen, next);
  }
}

static void pass_through_a_new_handle(actor *a) {
  object *o = any_root(a);
  const shadow *expected = shadow_of(o);
  art_handle *handle = art_handle_new(a->m, o, NULL);
  allocate(a);
  o = art_handle_get(a->m, handle);
  art_handle_free(a->m, handle);
  if (shadow_of(o) != expected) model_fail(&a->world->model, "a handle has changed");
  keep(a, o);
}

static void rare_step(actor *a) {
  size_t draw = pick(a, 100);
  if (draw < 60) {
    art_block(a->m);
    sched_yield();
    art_unblock(a->m);
  } else if (draw < 96) {
    art_collect(a->m, draw < 92 ? ART_YOUNG : ART_FULL);
  } else if (draw < 99) {
    if (art_verify(a->m) != ART_OK) model_fail(&a->world->model, art_last_error(a->m)->message);
  } else if (pick(a, 4) == 0) {
    drop_everything(a);
  }
}

void step(actor *a) {
  size_t draw = pick(a, 1000);
  art_handle *handle = a->world->handles[pick(a, HANDLES)];
  object *holder = any_root(a);
  if (draw < 200) {
    allocate(a);
  } else if (draw < 300) {
    (void)art_new_array(a->m, a->fixture->bytes, pick(a, 14 * KIB));
  } else if (draw < 400) {
    runtime_step(a);
  } else if (draw < 550) {
    walk(a);
  } else if (draw < 700) {
    if (holder) object_link(a->m, holder, pick(a, EDGES), any_root(a));
  } else if (draw < 780) {
    move_edge(a);
  } else if (draw < 840) {
    contest(a);
  } else if (draw < 890) {
    keep(a, art_handle_get(a->m, handle));
  } else if (draw < 930) {
    art_handle_set(a->m, handle, holder);
  } else if (draw < 940) {
    pass_through_a_new_handle(a);
  } else if (draw < 998) {
    art_poll(a->m);
  } else {
    rare_step(a);
  }
}
