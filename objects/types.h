// Types: how large an object is and where its slots are. Any thread may define one at any time, and
// a type never changes, so readers need no lock: they learn its index from an object.
#pragma once

#include "base/atomics.h"
#include "base/slot_runs.h"
#include "objects/header.h"

// From this size, allocation is never inline, and an object without slots is a large object.
#define LARGE_OBJECT_BYTES (12 * KIB)

enum { EMPTY_CURSOR, MAIN_CURSOR, UNZEROED_CURSOR, FIRST_CLASS_CURSOR };

// For a space that keeps sizes apart: the cursor that a fixed-size object bumps. May round its size
// up.
typedef size_t cursor_choice(size_t *bytes);

static inline size_t cursor_room(const art_cursor *cursor) {
  return (uintptr_t)cursor->end - (uintptr_t)cursor->next;
}

typedef enum {
  WEAKNESS_NONE,
  WEAKNESS_SOFT,
  WEAKNESS_WEAK,
  WEAKNESS_PHANTOM,
  WEAKNESS_EPHEMERON,
} weakness;

// One run of slots in every instance. In the elements, `count` is for each of them.
typedef struct {
  size_t offset;
  uint32_t count;
  uint32_t stride_bytes;
  bool in_elements;
} slot_pattern;

typedef struct {
  _Alignas(CACHE_LINE_BYTES) art_type fast;
  // Most types have just one run of slots, which the tracer finds here in the same cache line.
  uint32_t lone_run_offset;
  uint32_t lone_run_count;
  size_t pattern_count;  // 0 when that is all
  slot_pattern *patterns;
  size_t max_length;
  bool unzeroed;
  size_t declared_bytes;  // its spec's size, before any rounding
  char *name;
  art_field *fields;  // those of the fixed part, then those of an element
  size_t fixed_field_count, field_count;
  weakness weakness;  // a tracer leaves these types' slots to the reference processor
  art_destructor *destructor;
  void *destructor_context;
} type_info;

typedef struct {
  pthread_mutex_t lock;
  type_info *types;  // index 0 is no type, so that zeroed memory is no object
  _Atomic size_t count;
  cursor_choice *choose_cursor;  // NULL if all bump the main one
  _Atomic size_t *census;        // the bytes of each type that the last cycle to count them reached
} type_table;

// Returns false if the system refuses.
bool type_table_init(type_table *table);
void type_table_destroy(type_table *table);

const art_type *type_table_define(type_table *table, const art_type_spec *spec, art_error *error);
const art_type *type_table_define_weak(type_table *table, const art_type_spec *spec, weakness kind,
                                       art_error *error);

static inline const type_info *type_info_of(const art_type *type) {
  return (const type_info *)type;
}

static inline const type_info *type_in_header(const type_info *types, uint64_t header) {
  return &types[header_type_index(header)];
}

static inline bool type_has_slots(const type_info *type) {
  return type->field_count;
}

// In a space that bumps all sizes together.
static inline size_t bump_cursor_of(const type_info *type) {
  return type->unzeroed ? UNZEROED_CURSOR : MAIN_CURSOR;
}

// `length` is at most the type's max_length.
static inline size_t instance_bytes(const type_info *type, size_t length) {
  return round_up(type->fast.elements_offset + length * type->fast.element_size, sizeof(art_slot));
}

// Without the rounding, which in an unzeroed object may hold anything.
static inline size_t object_declared_bytes(const type_info *type, const void *object) {
  size_t length = type->fast.element_size ? ((const art_array *)object)->length : 0;
  return type->declared_bytes + length * type->fast.element_size;
}

static inline size_t object_bytes(const type_info *type, const void *object) {
  if (!type->fast.element_size) return type->fast.rounded_size;
  return instance_bytes(type, ((const art_array *)object)->length);
}

static inline size_t type_run_count(const type_info *type) {
  return type->lone_run_count ? 1 : type->pattern_count;
}

ALWAYS_INLINE slot_run pattern_run(const slot_pattern *pattern, void *object) {
  size_t count = pattern->count * (pattern->in_elements ? ((art_array *)object)->length : 1);
  art_slot *first = (art_slot *)((char *)object + pattern->offset);
  return (slot_run){first, (uint32_t)count, pattern->stride_bytes};
}

// One of the object's runs of slots, which may be empty.
ALWAYS_INLINE slot_run object_run(const type_info *type, void *object, size_t index) {
  if (!type->lone_run_count) return pattern_run(&type->patterns[index], object);
  return adjacent_slots((art_slot *)((char *)object + type->lone_run_offset), type->lone_run_count);
}

// Calls `visit` for each run of slots in the object, none of them empty.
ALWAYS_INLINE void object_each_run(const type_info *type, void *object,
                                   void (*visit)(slot_run run, void *context), void *context) {
  if (type->lone_run_count) {
    visit(object_run(type, object, 0), context);
    return;
  }
  for (size_t i = 0; i < type->pattern_count; i++) {
    slot_run run = pattern_run(&type->patterns[i], object);
    if (run.count) visit(run, context);
  }
}

// The field that is a slot at that offset in an instance, or NULL.
const art_field *type_slot_at(const type_info *type, size_t offset);

// Writes a slot's name, such as "pair.tail" or "table[3].key".
void type_name_slot(const type_info *type, size_t offset, char *text, size_t text_bytes);
