// A heap dump in memory, as a graph. Objects are numbered in order of address.
#pragma once

#include "artheap.h"
#include "artheap/hprof.h"

#define NO_OBJECT UINT32_MAX

// Of roots, objects or slots: so that every count fits in 32 bits, with room for a few marks.
#define MAX_DUMP_COUNT 4000000000U

enum { MAX_DUMP_TYPES = 1 << 16 };

// Names are printable UTF-8, with any other byte as \xNN.
typedef struct {
  const char *name;     // NULL if the dump has no such type
  const char **fields;  // the fixed slots, then those of an element
  uint32_t fixed_bytes, element_bytes, fixed_slots, element_slots;
  unsigned weakness;
  uint16_t row;  // the first of the types that have this name
} dump_type;

typedef struct {
  const char *description;
  const char *name;  // may be NULL
  art_root_kind kind;
  uint32_t object;
} dump_root;

typedef struct {
  uint64_t address;
  uint64_t bytes;
  // Its fixed slots come first, then every element's first slot, then every element's second.
  uint32_t first_slot;
  uint16_t type;
} dump_object;

typedef struct {
  uint64_t id;
  char *text;
} dump_string;

typedef struct {
  dump_type *types;  // MAX_DUMP_TYPES
  dump_root *roots;
  dump_object *objects;  // with one more, whose first_slot ends the last one's
  uint32_t *slots;       // the object in each, or NO_OBJECT
  dump_string *strings;
  uint32_t root_count, object_count, slot_count, string_count;
  uint64_t part_count;  // arrays that are only the file's way to hold an object's elements
  size_t types_end;     // no type has this index or a higher one
} heap_dump;

// On failure, says why on standard error. Destroy the dump either way.
bool dump_read(heap_dump *dump, const char *path);
void dump_destroy(heap_dump *dump);

// NO_OBJECT if none starts there.
uint32_t dump_find(const heap_dump *dump, uint64_t address);

static inline const dump_type *dump_type_of(const heap_dump *dump, uint32_t object) {
  return &dump->types[dump->objects[object].type];
}

static inline uint32_t dump_slots_end(const heap_dump *dump, uint32_t object) {
  return dump->objects[object + 1].first_slot;
}

// The slot of a reference's referent, or of an ephemeron's key.
static inline uint32_t dump_weak_slot(const heap_dump *dump, uint32_t object) {
  return dump_slots_end(dump, object) - 1;
}

// Which of its type's fields that slot is.
uint32_t dump_field(const heap_dump *dump, uint32_t holder, uint32_t slot);

// Which field or element of `holder` that slot is.
art_step dump_step(const heap_dump *dump, uint32_t holder, uint32_t slot);
