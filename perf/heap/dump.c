#include "perf/heap/dump.h"

#include <stdlib.h>

void dump_destroy(heap_dump *dump) {
  for (size_t i = 0; i < dump->types_end; i++) free(dump->types[i].fields);
  for (size_t i = 0; i < dump->string_count; i++) free(dump->strings[i].text);
  free(dump->types);
  free(dump->roots);
  free(dump->objects);
  free(dump->slots);
  free(dump->strings);
}

static uint32_t element_count(const heap_dump *dump, uint32_t holder) {
  const dump_type *type = dump_type_of(dump, holder);
  uint32_t slots = dump_slots_end(dump, holder) - dump->objects[holder].first_slot;
  return (slots - type->fixed_slots) / type->element_slots;
}

uint32_t dump_field(const heap_dump *dump, uint32_t holder, uint32_t slot) {
  uint32_t fixed = dump_type_of(dump, holder)->fixed_slots;
  uint32_t position = slot - dump->objects[holder].first_slot;
  return position < fixed ? position : fixed + (position - fixed) / element_count(dump, holder);
}

art_step dump_step(const heap_dump *dump, uint32_t holder, uint32_t slot) {
  const dump_type *type = dump_type_of(dump, holder);
  const dump_object *object = &dump->objects[holder];
  art_step step = {.type = dump->types[type->row].name, .repeats = 1, .address = object->address};
  uint32_t field = dump_field(dump, holder, slot);
  if (field >= type->fixed_slots) {
    step.link = ART_LINK_ELEMENT;
    step.index = (slot - object->first_slot - type->fixed_slots) % element_count(dump, holder);
  } else if (type->weakness == ART_HPROF_EPHEMERON) {
    step.link = ART_LINK_EPHEMERON;
  } else if (type->weakness == ART_HPROF_SOFT && slot == dump_weak_slot(dump, holder)) {
    step.link = ART_LINK_SOFT;
  }
  step.field = type->fields[field];
  return step;
}

static int by_address(const void *address, const void *object) {
  uint64_t left = *(const uint64_t *)address, right = ((const dump_object *)object)->address;
  return (left > right) - (left < right);
}

uint32_t dump_find(const heap_dump *dump, uint64_t address) {
  const dump_object *found =
      bsearch(&address, dump->objects, dump->object_count, sizeof *found, by_address);
  return found ? (uint32_t)(found - dump->objects) : NO_OBJECT;
}
