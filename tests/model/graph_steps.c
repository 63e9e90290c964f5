// Allocation, loads, stores, swaps and bulk copies.
#include <string.h>

#include "tests/model/steps.h"

// ---- Allocation

// Mostly small, and now and then of each size that has a path of its own.
static size_t any_length(actor *a) {
  size_t draw = pick(a, 2000);
  return draw == 0   ? 29000 + pick(a, 3700)
         : draw < 6  ? 1400 + pick(a, 20000)
         : draw < 60 ? pick(a, 700)
                     : pick(a, 6);
}

// Mostly one of four, the first and the last among them, so that a walk finds what was stored.
static size_t any_index(actor *a, const object *o) {
  size_t count = o->shadow->length;
  return count > 4 && pick(a, 4) ? pick(a, 4) * (count - 1) / 3 : pick(a, count);
}

static object *hold_any_holder(actor *a) {
  object *o = hold_any_root(a);
  if (!o || (edge_count(o->shadow) && !art_is_frozen(o))) return o;
  let_go(&o->shadow->busy);
  return NULL;
}

static void link_to_anything(actor *a, object *holder) {
  object *target;
  art_value value = any_value(a, &target);
  object_link(a->m, holder, any_index(a, holder), value, target);
}

void allocate(actor *a) {
  shape kind = pick(a, 30) ? pick(a, MORTAL) : MORTAL;
  object *o = object_new(&a->world->model, a->m, kind, any_length(a), !pick(a, 20));
  if (!got(a, o)) return;
  if (edge_count(o->shadow)) link_to_anything(a, o);
  keep(a, o);
}

static void litter(actor *a) {
  art_bytes *garbage = art_new_array(a->m, a->world->fixture->bytes, 1 + pick(a, 14 * KIB));
  if (got(a, garbage)) garbage->at[garbage->array.length - 1] = 0xFF;
}

// ---- One slot at a time

static void walk(actor *a) {
  object *o = any_root(a);
  for (size_t steps = pick(a, 12); o && steps > 0 && edge_count(o->shadow); steps--) {
    if (!try_to_hold(&o->shadow->busy)) break;
    object *next = object_follow(a->m, o, any_index(a, o));
    let_go(&o->shadow->busy);
    if (next) o = next;
  }
  keep(a, o);
}

static void store(actor *a) {
  object *holder = hold_any_holder(a);
  if (!holder) return;
  link_to_anything(a, holder);
  let_go(&holder->shadow->busy);
}

// Hides an object from a careless tracer: its only reference moves to another holder.
static void move_edge(actor *a) {
  object *from = hold_any_holder(a);
  if (!from) return;
  size_t index = any_index(a, from);
  object *moved = object_follow(a->m, from, index);
  object_link(a->m, from, index, art_box(a->m, NULL), NULL);
  let_go(&from->shadow->busy);
  object *to = hold_any_holder(a);
  if (!to) return;
  object_link(a->m, to, any_index(a, to), art_box(a->m, moved), moved);
  let_go(&to->shadow->busy);
}

static void write_a_field(actor *a) {
  object *o = hold_any_root(a);
  if (!o) return;
  expect(o->writes++ == o->shadow->writes++, "a write to an object was lost");
  let_go(&o->shadow->busy);
}

// The slot is not loaded first, so it may be stale while what is expected of it is not.
static void swap(actor *a) {
  object *holder = hold_any_holder(a), *guess = any_root(a), *target;
  if (!holder) return;
  size_t index = any_index(a, holder);
  const edge *held = &holder->shadow->edges[index];
  for (size_t i = 0; i < ROOTS; i++) {
    if (a->expected[i] == held->target && pick(a, 4)) guess = art_get(a->roots[i]);
  }
  art_value expected = held->bits | (uintptr_t)guess, desired = any_value(a, &target);
  if (!held->target && guess) expected = art_box(a->m, guess);
  bool swapped =
      art_compare_and_swap_value(a->m, holder, object_slot(holder, index), expected, desired);
  expect(swapped == (shadow_of(guess) == held->target), "a swap has the wrong outcome");
  if (swapped) object_note(holder, index, edge_for(desired, target));
  let_go(&holder->shadow->busy);
}

// ---- Many slots at a time. Both calls may collect.

// Mostly a few, and sometimes enough for several pieces.
static size_t any_count(actor *a, size_t most) {
  return pick(a, (pick(a, 8) ? MIN(most, 8) : most) + 1);
}

static void copy_between(actor *a, object *to, const object *from) {
  shadow *s = to->shadow, *source = from->shadow;
  size_t count = any_count(a, MIN(s->length, source->length));
  size_t to_index = pick(a, s->length - count + 1), index = pick(a, source->length - count + 1);
  memmove(s->edges + to_index, source->edges + index, count * sizeof(edge));
  expect_ok(a->m, art_array_copy(a->m, to, to_index, from, index, count));
}

static void copy(actor *a) {
  object *to = hold_any_holder(a);
  if (!to) return;
  shadow *s = to->shadow;
  object *from = hold_any_holder(a);
  shadow *source = shadow_of(from);
  if (s->shape < BLOB) copy_between(a, to, from && source->type == s->type ? from : to);
  if (source) let_go(&source->busy);
  let_go(&s->busy);
}

static void fill(actor *a) {
  object *o = hold_any_holder(a), *target;
  if (!o) return;
  shadow *s = o->shadow;
  size_t count = any_count(a, s->length), index = pick(a, s->length - count + 1);
  art_value value = any_value(a, &target);
  if (s->shape < BLOB) {
    for (size_t i = index; i < index + count; i++) object_note(o, i, edge_for(value, target));
    expect_ok(a->m, art_array_fill(a->m, o, index, count, value));
  }
  let_go(&s->busy);
}

// ---- With no lock, so that threads meet in one slot

static void contest(actor *a) {
  object *holder = any_root(a);
  if (!holder) return;
  object *seen = art_load(a->m, &holder->contested), *next = pick(a, 2) ? any_root(a) : NULL;
  keep(a, seen);
  if (art_is_frozen(holder)) return;
  if (pick(a, 2)) {
    art_store(a->m, holder, &holder->contested, next);
  } else {
    art_compare_and_swap(a->m, holder, &holder->contested, seen, next);
  }
}

// As a vector does when it grows.
static void replace_scrum(actor *a) {
  art_slots *fresh = art_new_array(a->m, a->world->fixture->slots, 1 + pick(a, 2500));
  if (!got(a, fresh)) return;
  art_slots *old = art_handle_get(a->m, a->world->scrum);
  art_handle_set(a->m, a->world->scrum, fresh);
  if (!old) return;
  size_t count = pick(a, MIN(old->array.length, fresh->array.length) + 1);
  expect_ok(a->m, art_array_copy(a->m, fresh, 0, old, 0, count));
}

static void join_scrum(actor *a) {
  art_slots *scrum = art_handle_get(a->m, a->world->scrum);
  size_t draw = pick(a, 100);
  if (!scrum || draw == 0) {
    replace_scrum(a);
    return;
  }
  size_t length = scrum->array.length, count = any_count(a, length);
  size_t to = pick(a, length - count + 1), from = pick(a, length - count + 1);
  art_slot *slot = &scrum->at[pick(a, length)];
  if (draw < 8) {
    expect_ok(a->m, art_array_copy(a->m, scrum, to, scrum, from, count));
  } else if (draw < 10) {
    expect_ok(a->m, art_array_fill(a->m, scrum, to, count, art_box(a->m, any_root(a))));
  } else if (draw < 55) {
    art_store(a->m, scrum, slot, any_root(a));
  } else {
    keep(a, art_load(a->m, slot));
  }
}

// The audit finds out if two swaps both replaced one cell, or if a heal undid one.
static void count_up(actor *a) {
  cell *next = art_new(a->m, a->world->fixture->cell), *seen;
  if (!got(a, next)) return;
  cell *tally = art_handle_get(a->m, a->world->tally);
  if (!tally && was_refused(a->m, ART_NOT_SHARED)) return;
  do {
    seen = art_load(a->m, &tally->next);
    next->value = (seen ? seen->value : 0) + 1;
  } while (!art_compare_and_swap(a->m, tally, &tally->next, seen, next));
  relaxed_add(&a->world->tally_count, 1);
}

// ---- Freezing, which needs a graph that no other thread is changing

static void freeze(actor *a) {
  object *o = any_root(a);
  art_status status = art_freeze(a->m, o);
  if (!o || was_refused(a->m, ART_BAD_ARGUMENT) || !got(a, status == ART_OK)) return;
  expect(art_is_frozen(o), "an object was not frozen");
  o->shadow->was_frozen = true;
}

// Check mode would report it.
static void store_into_frozen(actor *a) {
  object *o = any_root(a);
  if (!o || !art_is_frozen(o) || mutator_of(a->m)->checker) return;
  object *before = art_load(a->m, &o->contested);
  expect(!before || art_is_frozen(before), "a frozen object reaches one that is not");
  art_store(a->m, o, &o->contested, any_root(a));
  expect(was_refused(a->m, ART_FROZEN) && art_load(a->m, &o->contested) == before,
         "a store into a frozen object was not refused");
}

const step graph_steps[] = {
    {allocate, 18000, 0},
    {walk, 14000, 0},
    {store, 12000, 0},
    {litter, 9000, 0},
    {move_edge, 7000, 0},
    {swap, 3000, 0},
    {contest, 5000, 0},
    {join_scrum, 2000, 0},
    {write_a_field, 3000, 0},
    {copy, 1500, 0},
    {count_up, 1000, 0},
    {fill, 400, 0},
    {freeze, 600, CONFINED},
    {store_into_frozen, 500, CONFINED},
    {0},
};
