// Handles, pins, hashes, scopes, root sets, and threads that block.
#include <sched.h>

#include "tests/model/steps.h"

// Gives the collector a chance to move things, in one of the ways that a program does.
static void pass_time(actor *a) {
  size_t draw = pick(a, 100);
  if (draw < 90) {
    allocate(a);
  } else if (draw < 99) {
    art_block(a->m);
    sched_yield();
    art_unblock(a->m);
  } else {
    art_collect(a->m, pick(a, 8) ? ART_YOUNG : ART_FULL);
  }
}

static void poll(actor *a) {
  art_poll(a->m);
}

// ---- Handles

static void read_handle(actor *a) {
  shared_handle *h = &a->world->handles[pick(a, HANDLES)];
  if (!try_to_hold(&h->busy)) return;
  keep(a, read_shared(a->m, h));
  let_go(&h->busy);
}

static void write_handle(actor *a) {
  object *target;
  art_value value = any_value(a, &target);
  set_handle(a->m, &a->world->handles[pick(a, HANDLES)], value, target);
}

// The old one may be another thread's, and in its log.
static void replace_handle(actor *a) {
  shared_handle *h = &a->world->handles[pick(a, HANDLES)];
  if (!try_to_hold(&h->busy)) return;
  object *o = any_root(a);
  art_handle_free(a->m, h->handle);
  h->handle = art_handle_new(a->m, o, "shared");
  h->expected = edge_for(art_box(a->m, o), o);
  let_go(&h->busy);
}

// ---- Pins and hashes

// A pin lasts until any thread puts another in its place, and its bytes need no running thread.
static void replace_pin(actor *a) {
  shared_pin *p = &a->world->pins[pick(a, PINS)];
  if (!try_to_hold(&p->busy)) return;
  bool blocks = p->pin && pick(a, 10) == 0;
  if (blocks) art_block(a->m);
  expect(shadow_of(p->pinned) == p->expected, "a pinned object has gone");
  if (p->pin && try_to_hold(&p->expected->busy)) {
    object_check_bytes(p->pinned);
    let_go(&p->expected->busy);
  }
  if (blocks) art_unblock(a->m);
  keep(a, p->pin && confines() ? art_handle_get(a->m, (art_handle *)p->pin) : p->pinned);
  art_unpin(a->m, p->pin);
  p->pinned = pick(a, 3) ? NULL : any_root(a);
  p->expected = shadow_of(p->pinned);
  p->pin = p->pinned ? art_pin_object(a->m, p->pinned) : NULL;
  let_go(&p->busy);
}

static void pin_briefly(actor *a) {
  object *o = any_root(a);
  const shadow *expected = shadow_of(o);
  art_pin *pin = art_pin_object(a->m, o);
  pass_time(a);
  expect(shadow_of(o) == expected, "a pinned object has gone");
  art_unpin(a->m, pin);
  keep(a, o);
}

static void hash(actor *a) {
  object *o = any_root(a);
  if (!o) return;
  uint32_t now = art_identity_hash(a->m, o);
  uint32_t before = atomic_exchange_explicit(&o->shadow->hash, now, memory_order_relaxed);
  expect(now && (!before || before == now), "a hash has changed");
}

// ---- Scopes and root sets

// Deep enough that a tracer takes several steps over it, and the thread may wake between two.
static void recurse(actor *a) {
  enum { MAX_DEPTH = 400 };
  art_root roots[MAX_DEPTH];
  edge expected[MAX_DEPTH];
  size_t depth = 1 + pick(a, MAX_DEPTH);
  art_scope scope = art_scope_open(a->m);
  for (size_t i = 0; i < depth; i++) {
    object *target;
    art_value value = any_value(a, &target);
    roots[i] = art_keep_value(a->m, value);
    expected[i] = edge_for(value, target);
  }
  for (size_t count = pick(a, 20); count > 0; count--) pass_time(a);
  for (size_t i = 0; i < depth; i++) edge_check(a->m, &expected[i], art_get_value(roots[i]));
  art_scope_close(a->m, scope);
}

static void visit_pointer(art_visitor *visitor, void *context) {
  art_visit(visitor, context);
}

static void hold_in_a_callback(actor *a) {
  object *o = any_root(a);
  const shadow *expected = shadow_of(o);
  art_roots *roots = art_add_roots(a->m, visit_pointer, &o, "local");
  pass_time(a);
  art_remove_roots(a->m, roots);
  expect(shadow_of(o) == expected, "a callback's root has changed");
  keep(a, o);
}

static void visit_coroutine(art_visitor *visitor, void *context) {
  art_visit_values(visitor, ((coroutine *)context)->values, COROUTINE_DEPTH);
}

void add_coroutine(world *w, art_mutator *m, coroutine *c) {
  c->base = c->values;
  c->top = c->values + COROUTINE_DEPTH;
  c->roots = (c - w->coroutines) % 2 ? art_add_roots(m, visit_coroutine, c, "coroutine")
                                     : art_add_stack(m, &c->base, &c->top, "coroutine");
  expect_ok(m, art_park_roots(m, c->roots));
}

static void run_coroutine(actor *a) {
  coroutine *c = &a->world->coroutines[pick(a, COROUTINES)];
  if (!try_to_hold(&c->busy)) return;
  // It ends while it is parked, and a new one starts. So does one with another thread's objects.
  bool ends = pick(a, 20) == 0;
  if (ends || art_resume_roots(a->m, c->roots) != ART_OK) {
    expect(ends || was_refused(a->m, ART_NOT_SHARED), art_last_error(a->m)->message);
    art_remove_roots(a->m, c->roots);
    for (size_t i = 0; i < COROUTINE_DEPTH; i++) c->expected[i] = edge_for(c->values[i] = 0, NULL);
    add_coroutine(a->world, a->m, c);
    expect_ok(a->m, art_resume_roots(a->m, c->roots));
  }
  if (pick(a, 2)) pass_time(a);
  size_t i = pick(a, COROUTINE_DEPTH);
  object *o = edge_check(a->m, &c->expected[i], c->values[i]), *target;
  c->values[i] = any_value(a, &target);
  c->expected[i] = edge_for(c->values[i], target);
  keep(a, o);
  expect_ok(a->m, art_park_roots(a->m, c->roots));
  let_go(&c->busy);
}

const step root_steps[] = {
    {poll, 5000, 0},
    {read_handle, 5000, 0},
    {write_handle, 3000, 0},
    {hash, 1000, 0},
    {run_coroutine, 1000, 0},
    {replace_handle, 500, 0},
    {pin_briefly, 400, 0},
    {hold_in_a_callback, 300, 0},
    {replace_pin, 100, 0},
    {recurse, 30, 0},
    {0},
};
