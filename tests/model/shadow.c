#include "tests/model/shadow.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  uint64_t decoy;  // an address of an object, which the collector must leave alone
  art_slot value;
} row;

void model_init(model *all, art_heap *heap) {
  static const art_field contested = ART_FIELD(object, contested);
  static const art_field whole = {"", 0}, value = ART_FIELD(row, value);
  const art_type_spec specs[] = {
      [NODE] = {.name = "node", sizeof(object), &contested, 1, sizeof(art_slot), &whole, 1},
      [TABLE] = {.name = "table", sizeof(object), &contested, 1, sizeof(row), &value, 1},
      [BLOB] = {.name = "blob", sizeof(object), &contested, 1, 1, NULL, 0},
  };
  for (shape s = 0; s < SHAPE_COUNT; s++) all->types[s] = art_define_type(heap, &specs[s], NULL);
}

void model_destroy(model *all) {
  for (shadow *s = all->newest, *next; s; s = next) {
    next = s->made_before;
    free(s);
  }
}

void model_fail(const model *all, const char *what) {
  fprintf(stderr, "The heap differs from the model: %s\nReplay: %s\n", what, all->replay);
  abort();
}

static size_t edge_count(const shadow *s) {
  return s->shape == BLOB ? 0 : MIN(s->length, EDGES);
}

static art_slot *element_slot(const object *o, size_t index) {
  return o->shadow->shape == NODE ? (art_slot *)(o + 1) + index : &((row *)(o + 1))[index].value;
}

static art_slot *edge_slot(const object *o, size_t edge) {
  size_t length = o->shadow->length;
  return element_slot(o, length <= EDGES ? edge : edge * (length - 1) / (EDGES - 1));
}

static void *new_array(art_mutator *m, const art_type *type, size_t length) {
  return art_new_array(m, type, length);
}

object *object_new(model *all, art_mutator *m, shape kind, size_t length, bool non_moving) {
  object *o = (non_moving ? art_new_non_moving : new_array)(m, all->types[kind], length);
  if (!o) return NULL;
  uint8_t *bytes = (uint8_t *)(o + 1);
  if (o->shadow || o->contested.bits || (length && (bytes[0] || bytes[length - 1]))) {
    model_fail(all, "a new object is not zeroed");
  }
  shadow *s = calloc(1, sizeof *s);
  s->shape = kind;
  s->length = length;
  s->fixed_address = non_moving ? o : NULL;
  s->fill = (uint8_t)(length | 1);
  s->made_before = atomic_exchange_explicit(&all->newest, s, memory_order_relaxed);
  o->shadow = s;
  if (kind == BLOB) memset(bytes, s->fill, length);
  if (kind == TABLE && length) ((row *)(o + 1))->decoy = (uintptr_t)o;
  return o;
}

void object_check(const model *all, const art_mutator *m, const object *o) {
  if (!o) return;
  const shadow *s = o->shadow;
  if (!s || art_type_of(m, o) != all->types[s->shape] || o->array.length != s->length) {
    model_fail(all, "an object has the wrong type or length");
  }
  if (s->fixed_address && s->fixed_address != o) model_fail(all, "a non-moving object has moved");
  const uint8_t *bytes = (const uint8_t *)(o + 1);
  if (s->shape == BLOB && s->length && (bytes[0] != s->fill || bytes[s->length - 1] != s->fill)) {
    model_fail(all, "a blob has the wrong bytes");
  }
}

void hold(atomic_flag *busy) {
  while (atomic_flag_test_and_set_explicit(busy, memory_order_acquire)) sched_yield();
}

void let_go(atomic_flag *busy) {
  atomic_flag_clear_explicit(busy, memory_order_release);
}

object *object_follow(const model *all, art_mutator *m, object *holder, size_t edge) {
  shadow *s = holder->shadow;
  if (!edge_count(s)) return NULL;
  edge %= edge_count(s);
  hold(&s->busy);
  object *value = art_load(m, edge_slot(holder, edge));
  const shadow *expected = s->edges[edge];
  let_go(&s->busy);
  if ((value ? value->shadow : NULL) != expected) model_fail(all, "a slot has the wrong object");
  object_check(all, m, value);
  return value;
}

void object_link(art_mutator *m, object *holder, size_t edge, object *value) {
  shadow *s = holder->shadow;
  if (!edge_count(s)) return;
  edge %= edge_count(s);
  hold(&s->busy);
  art_store(m, holder, edge_slot(holder, edge), value);
  s->edges[edge] = value ? value->shadow : NULL;
  let_go(&s->busy);
}

static void check_whole(const model *all, art_mutator *m, const object *o) {
  const shadow *s = o->shadow;
  size_t links = 0, expected = 0;
  for (size_t i = 0; i < s->length; i++) {
    if (s->shape != BLOB) {
      links += art_load(m, element_slot(o, i)) != NULL;
    } else if (((const uint8_t *)(o + 1))[i] != s->fill) {
      model_fail(all, "a blob has a wrong byte");
    }
  }
  for (size_t i = 0; i < EDGES; i++) expected += s->edges[i] != NULL;
  if (links != expected) model_fail(all, "an object has a stray reference");
}

typedef struct {
  object **objects;
  size_t count, capacity;
} stack;

static void push(stack *s, object *o) {
  if (!o || o->shadow->visited) return;
  o->shadow->visited = true;
  if (s->count == s->capacity) {
    s->capacity = 2 * s->capacity + 64;
    s->objects = reallocarray(s->objects, s->capacity, sizeof *s->objects);
  }
  s->objects[s->count++] = o;
}

void object_check_graph(const model *all, art_mutator *m, object *o) {
  stack unchecked = {0};
  for (push(&unchecked, o); unchecked.count;) {
    o = unchecked.objects[--unchecked.count];
    object_check(all, m, o);
    check_whole(all, m, o);
    push(&unchecked, art_load(m, &o->contested));
    for (size_t i = 0; i < edge_count(o->shadow); i++)
      push(&unchecked, object_follow(all, m, o, i));
  }
  free(unchecked.objects);
}
