#include "tests/model/shadow.h"

#include <stdlib.h>
#include <string.h>

#include "tests/model/failure.h"

typedef struct {
  uint64_t decoy;
  art_slot value;
} row;

typedef struct {
  object object;
  art_slot first, second, third;
} record;

// ---- Types

static void destroy(void *dead, void *context) {
  shadow *s = ((object *)dead)->shadow;
  expect(!s->is_ward, "a live object was destroyed");
  expect(!atomic_exchange(&s->is_destroyed, true), "an object was destroyed twice");
  art_external_sub(context, MORTAL_EXTERNAL_BYTES);
}

void model_redefine(model *all, shape kind) {
  static const char *const names[] = {"node", "table", "blob", "record", "mortal"};
  static const art_field whole = {"", 0}, value = ART_FIELD(row, value);
  static const art_field slots[] = {ART_FIELD(object, weak), ART_FIELD(object, contested),
                                    ART_FIELD(record, first), ART_FIELD(record, second),
                                    ART_FIELD(record, third)};
  static const art_type_spec specs[] = {
      [NODE] = {.size = sizeof(object), slots, 2, sizeof(art_slot), &whole, 1},
      [TABLE] = {.size = sizeof(object), slots, 2, sizeof(row), &value, 1},
      [BLOB] = {.size = sizeof(object), slots, 2, 1},
      [RECORD] = {.size = sizeof(record), slots, COUNT_OF(slots)},
      [MORTAL] = {.size = sizeof(record), slots, COUNT_OF(slots), .destructor = destroy},
  };
  art_type_spec spec = specs[kind];
  spec.name = names[kind];
  spec.kind = (uint8_t)kind;
  spec.destructor_context = all->heap;
  art_error error;
  const art_type *type = art_define_type(all->heap, &spec, &error);
  expect(type || error.status == ART_LIMIT_REACHED, error.message);
  if (type) atomic_store_explicit(&all->types[kind], type, memory_order_release);
}

void model_init(model *all, art_heap *heap) {
  all->heap = heap;
  for (shape kind = 0; kind < SHAPE_COUNT; kind++) model_redefine(all, kind);
}

void model_destroy(model *all) {
  for (shadow *s = all->newest, *next; s; s = next) {
    next = s->made_before;
    expect(s->shape != MORTAL || s->is_destroyed, "an object outlived its heap undestroyed");
    free(s);
  }
}

// ---- Objects

static object *allocate(art_mutator *m, const art_type *type, size_t length, bool is_array,
                        bool non_moving) {
  if (non_moving) return art_new_non_moving(m, type, is_array ? length : 0);
  return is_array ? art_new_array(m, type, length) : art_new(m, type);
}

static bool is_filled(const void *start, size_t count, uint8_t fill) {
  const uint8_t *bytes = start;
  return !count || (bytes[0] == fill && memcmp(bytes, bytes + 1, count - 1) == 0);
}

object *object_new(model *all, art_mutator *m, shape kind, size_t length, bool non_moving) {
  const art_type *type = atomic_load_explicit(&all->types[kind], memory_order_acquire);
  bool is_array = kind < RECORD;
  if (kind == MORTAL) art_external_add(m, MORTAL_EXTERNAL_BYTES);
  object *o = allocate(m, type, length, is_array, non_moving);
  if (!o && kind == MORTAL) art_external_sub(all->heap, MORTAL_EXTERNAL_BYTES);
  if (!o) return NULL;
  size_t body_bytes = art_instance_size(type, is_array ? length : 0) - sizeof(art_array);
  expect(is_filled(&o->shadow, body_bytes, 0), "a new object is not zeroed");
  if (!is_array) o->array.length = length = RECORD_SLOTS;

  shadow *s = calloc(1, sizeof *s + (kind == BLOB ? 0 : length) * sizeof(edge));
  s->type = type;
  s->shape = kind;
  s->length = length;
  s->fixed_address = non_moving ? o : NULL;
  s->fill = (uint8_t)(length | 1);
  s->made_before = atomic_exchange_explicit(&all->newest, s, memory_order_relaxed);
  o->shadow = s;
  if (kind == BLOB) memset(o + 1, s->fill, length);
  return o;
}

bool is_modelled(art_mutator *m, const void *any) {
  const type_info *type = type_info_of(art_type_of(m, any));
  return type->field_count && strcmp(type->fields[0].name, "weak") == 0;
}

void object_check(art_mutator *m, const object *o) {
  if (!o) return;
  art_check(m, o);
  const shadow *s = o->shadow;
  expect(
      s && art_type_of(m, o) == s->type && art_kind(o) == s->shape && o->array.length == s->length,
      "an object has the wrong type or length");
  expect(!s->fixed_address || s->fixed_address == o, "a non-moving object has moved");
  expect(!relaxed_load(&s->is_destroyed), "a destroyed object can still be reached");
  const uint8_t *bytes = (const uint8_t *)(o + 1);
  expect(s->shape != BLOB || !s->length || (bytes[0] == s->fill && bytes[s->length - 1] == s->fill),
         "a blob has the wrong bytes");
}

void object_check_bytes(const object *o) {
  const shadow *s = o->shadow;
  expect(o->writes == s->writes, "a write to an object was lost");
  expect(s->shape != BLOB || is_filled(o + 1, s->length, s->fill), "a blob has a wrong byte");
}

// ---- Edges

edge edge_for(art_value value, const object *target) {
  return (edge){shadow_of(target), target ? value & ~ART_ADDRESS_BITS : value, 0};
}

object *edge_check(art_mutator *m, const edge *expected, art_value value) {
  object *target = expected->target ? art_unbox(value) : NULL;
  edge found = edge_for(value, target);
  expect(found.target == expected->target, "a slot has the wrong object");
  expect(found.bits == expected->bits, "a slot has the wrong bits");
  object_check(m, target);
  return target;
}

static row *row_of(const object *o, size_t index) {
  return (row *)(o + 1) + index;
}

art_slot *object_slot(const object *o, size_t index) {
  return o->shadow->shape == TABLE ? &row_of(o, index)->value : (art_slot *)(o + 1) + index;
}

object *object_follow(art_mutator *m, const object *holder, size_t index) {
  const edge *expected = &holder->shadow->edges[index];
  expect(holder->shadow->shape != TABLE || row_of(holder, index)->decoy == expected->decoy,
         "a field that is no slot has changed");
  return edge_check(m, expected, art_load_value(m, object_slot(holder, index)));
}

void object_note(object *holder, size_t index, edge held) {
  edge *e = &holder->shadow->edges[index];
  e->target = held.target;
  e->bits = held.bits;
}

void object_link(art_mutator *m, object *holder, size_t index, art_value value, object *target) {
  if (value == art_box(m, target)) {
    art_store(m, holder, object_slot(holder, index), target);
  } else {
    art_store_value(m, holder, object_slot(holder, index), value);
  }
  object_note(holder, index, edge_for(value, target));
  if (holder->shadow->shape == TABLE) {
    holder->shadow->edges[index].decoy = row_of(holder, index)->decoy = value;
  }
}
