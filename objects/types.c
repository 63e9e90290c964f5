#include "objects/types.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define TABLE_BYTES (MAX_TYPES * (sizeof(type_info) + sizeof(size_t)))
#define MAX_PART_BYTES GIB  // of a fixed part or of one element, so that offsets fit in 32 bits

// LeakSanitizer looks in no mapping unless told to, and would report the names and fields of a live
// heap's types. These are NULL in a program without it.
__attribute__((weak)) void __lsan_register_root_region(const void *start, size_t bytes);
__attribute__((weak)) void __lsan_unregister_root_region(const void *start, size_t bytes);

bool type_table_init(type_table *table) {
  *table = (type_table){.lock = LOCK_INITIALIZER, .types = pages_map(TABLE_BYTES), .count = 1};
  if (!table->types) return false;
  table->census = (_Atomic size_t *)(table->types + MAX_TYPES);
  if (__lsan_register_root_region) __lsan_register_root_region(table->types, TABLE_BYTES);
  return true;
}

static void free_type(type_info *type) {
  for (size_t i = 0; i < type->field_count; i++) free((char *)type->fields[i].name);
  free(type->fields);
  free(type->patterns);
  free(type->name);
}

void type_table_destroy(type_table *table) {
  for (size_t i = 1; i < table->count; i++) free_type(&table->types[i]);
  if (table->types && __lsan_unregister_root_region) {
    __lsan_unregister_root_region(table->types, TABLE_BYTES);
  }
  pages_unmap(table->types, TABLE_BYTES);
}

// ---- From a specification to a type

static bool refuse(art_error *error, const type_info *type, const char *problem) {
  return fail(error, ART_BAD_ARGUMENT, "type '%s': %s", type->name, problem);
}

static bool no_memory(art_error *error) {
  return fail(error, ART_SYSTEM_REFUSED, "no memory to describe a type");
}

static size_t header_bytes(const art_type_spec *spec) {
  return spec->element_size ? sizeof(art_array) : sizeof(art_header);
}

static bool check_sizes(const type_info *type, const art_type_spec *spec, art_error *error) {
  if (spec->size < header_bytes(spec)) {
    return refuse(error, type,
                  spec->element_size ? "it is too small to start with an art_array"
                                     : "it is too small to start with an art_header");
  }
  if (spec->size > MAX_PART_BYTES || spec->element_size > MAX_PART_BYTES) {
    return refuse(error, type, "its fixed part and its element may each be 1 GiB at most");
  }
  if ((spec->slot_count && !spec->slots) || (spec->element_slot_count && !spec->element_slots)) {
    return refuse(error, type, "it has a count of slots but no list");
  }
  if (spec->slot_count > spec->size / sizeof(art_slot) ||
      spec->element_slot_count > spec->element_size / sizeof(art_slot)) {
    return refuse(error, type, "it has more slots than fit");
  }
  if (spec->element_slot_count && (spec->size | spec->element_size) % sizeof(art_slot)) {
    return refuse(error, type, "elements that have slots must be aligned to 8 bytes");
  }
  if (spec->unzeroed && (spec->slot_count || spec->element_slot_count)) {
    return refuse(error, type, "it has slots, so it cannot be unzeroed");
  }
  return true;
}

static int by_offset(const void *a, const void *b) {
  size_t left = ((const art_field *)a)->offset, right = ((const art_field *)b)->offset;
  return (left > right) - (left < right);
}

// Appends copies in order of offset, and checks that each lies within [from, to).
static bool add_fields(type_info *type, const art_field *fields, size_t count, size_t from,
                       size_t to, art_error *error) {
  art_field *added = type->fields + type->field_count;
  for (size_t i = 0; i < count; i++) {
    added[i] = (art_field){strdup(fields[i].name ? fields[i].name : "?"), fields[i].offset};
    if (!added[i].name) return no_memory(error);
    type->field_count++;
  }
  qsort(added, count, sizeof *added, by_offset);
  for (size_t i = 0; i < count; i++) {
    size_t offset = added[i].offset;
    const char *problem = offset % sizeof(art_slot)        ? "is not aligned to 8 bytes"
                          : offset > to - sizeof(art_slot) ? "lies past the end"
                          : offset >= from                 ? NULL
                          : i == 0                         ? "overlaps the header"
                                                           : "is listed twice";
    if (problem) {
      return fail(error, ART_BAD_ARGUMENT, "type '%s': slot '%s' at offset %zu %s", type->name,
                  added[i].name, offset, problem);
    }
    from = offset + sizeof(art_slot);
  }
  return true;
}

static void add_fixed_patterns(type_info *type) {
  slot_pattern *last = NULL;
  for (size_t i = 0; i < type->fixed_field_count; i++) {
    size_t offset = type->fields[i].offset;
    if (!last || offset != last->offset + last->count * sizeof(art_slot)) {
      last = &type->patterns[type->pattern_count++];
      *last = (slot_pattern){.offset = offset, .stride_bytes = sizeof(art_slot)};
    }
    last->count++;
  }
}

// Elements that are all slots make one run; otherwise each field makes its own, with a stride.
static void add_element_patterns(type_info *type) {
  size_t start = type->fast.elements_offset, stride = type->fast.element_size;
  size_t count = type->field_count - type->fixed_field_count;
  if (!count) return;
  if (count * sizeof(art_slot) == stride) {
    type->patterns[type->pattern_count++] =
        (slot_pattern){start, (uint32_t)count, sizeof(art_slot), true};
  } else {
    for (size_t i = type->fixed_field_count; i < type->field_count; i++) {
      type->patterns[type->pattern_count++] =
          (slot_pattern){start + type->fields[i].offset, 1, (uint32_t)stride, true};
    }
  }
  type->max_length = UINT32_MAX / count;  // a run counts its slots in 32 bits
}

static void lay_out(const type_table *table, type_info *type, const art_type_spec *spec) {
  size_t rounded = round_up(spec->size, sizeof(art_slot));
  bool is_inline = rounded < LARGE_OBJECT_BYTES && !spec->destructor;
  type->unzeroed = spec->unzeroed;
  size_t cursor = is_inline ? bump_cursor_of(type) : EMPTY_CURSOR;
  if (is_inline && !spec->element_size && table->choose_cursor)
    cursor = table->choose_cursor(&rounded);
  type->declared_bytes = spec->size;
  type->destructor = spec->destructor;
  type->destructor_context = spec->destructor_context;
  type->fast = (art_type){
      .header = {(uint64_t)spec->kind << ART_KIND_SHIFT | (type->weakness ? HEADER_WEAK : 0)},
      .rounded_size = rounded,
      .cursor_offset = offsetof(art_mutator, cursors) + cursor * sizeof(art_cursor),
      .elements_offset = spec->element_size ? spec->size : rounded,
      .element_size = spec->element_size,
  };
  if (spec->element_size) {
    type->max_length = SIZE_MAX / 4 / spec->element_size;
    size_t room = excess(LARGE_OBJECT_BYTES - sizeof(art_slot), spec->size);
    type->fast.inline_lengths = is_inline ? room / spec->element_size + 1 : 0;
    // art_new stores no length inline, so it must find that no cursor has room.
    if (spec->unzeroed) type->fast.rounded_size = MAX_PART_BYTES;
  }
  add_fixed_patterns(type);
  add_element_patterns(type);
  if (type->pattern_count == 1 && !type->patterns[0].in_elements) {
    type->lone_run_offset = (uint32_t)type->patterns[0].offset;
    type->lone_run_count = type->patterns[0].count;
    type->pattern_count = 0;
  }
}

static bool describe(const type_table *table, type_info *type, const art_type_spec *spec,
                     art_error *error) {
  type->name = strdup(spec->name ? spec->name : "?");
  if (!type->name) return no_memory(error);
  if (!check_sizes(type, spec, error)) return false;
  size_t most = spec->slot_count + spec->element_slot_count + 1;
  type->fields = calloc(most, sizeof *type->fields);
  type->patterns = calloc(most, sizeof *type->patterns);
  if (!type->fields || !type->patterns) return no_memory(error);
  type->fixed_field_count = spec->slot_count;
  if (!add_fields(type, spec->slots, spec->slot_count, header_bytes(spec), spec->size, error) ||
      !add_fields(type, spec->element_slots, spec->element_slot_count, 0, spec->element_size,
                  error)) {
    return false;
  }
  lay_out(table, type, spec);
  return true;
}

static const art_type *enter(type_table *table, type_info *type, art_error *error) {
  lock(&table->lock, NULL);
  size_t index = table->count;
  bool fits = index < MAX_TYPES;
  if (fits) {
    type->fast.header.bits |= header_of_type(index).bits;
    table->types[index] = *type;
    table->count = index + 1;
  }
  unlock(&table->lock);
  if (fits) return &table->types[index].fast;
  fail(error, ART_LIMIT_REACHED, "a heap has at most %d types", MAX_TYPES - 1);
  return NULL;
}

const art_type *type_table_define(type_table *table, const art_type_spec *spec, art_error *error) {
  return type_table_define_weak(table, spec, WEAKNESS_NONE, error);
}

const art_type *type_table_define_weak(type_table *table, const art_type_spec *spec, weakness kind,
                                       art_error *error) {
  type_info type = {.weakness = kind};
  const art_type *defined = describe(table, &type, spec, error) ? enter(table, &type, error) : NULL;
  if (!defined) free_type(&type);
  return defined;
}

// ---- Describing

const char *art_type_name(const art_type *type) {
  return type_info_of(type)->name;
}

size_t art_instance_size(const art_type *type, size_t length) {
  const type_info *info = type_info_of(type);
  return type->element_size && length > info->max_length ? SIZE_MAX : instance_bytes(info, length);
}

static bool in_elements(const type_info *type, size_t offset) {
  return type->fast.element_size && offset >= type->fast.elements_offset;
}

const art_field *type_slot_at(const type_info *type, size_t offset) {
  const art_field *fields = type->fields;
  size_t count = type->fixed_field_count;
  if (in_elements(type, offset)) {
    offset = (offset - type->fast.elements_offset) % type->fast.element_size;
    fields += count;
    count = type->field_count - count;
  }
  return bsearch(&(art_field){.offset = offset}, fields, count, sizeof *fields, by_offset);
}

void type_name_slot(const type_info *type, size_t offset, char *text, size_t text_bytes) {
  const art_field *slot = type_slot_at(type, offset);
  if (!slot) {
    snprintf(text, text_bytes, "%s+%zu", type->name, offset);
  } else if (in_elements(type, offset)) {
    size_t index = (offset - type->fast.elements_offset) / type->fast.element_size;
    snprintf(text, text_bytes, "%s[%zu]%s%s", type->name, index, *slot->name ? "." : "",
             slot->name);
  } else {
    snprintf(text, text_bytes, "%s.%s", type->name, slot->name);
  }
}
