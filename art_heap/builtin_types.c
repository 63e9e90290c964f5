#include "art_heap/builtin_types.h"

#include "collectors/references.h"

static const art_field whole_element = {"", 0};
static const art_field queue_slot = ART_FIELD(art_queue, first);
static const art_field reference_slots[] = {
    {"referent", offsetof(weak_object, referent)},
    ART_FIELD(art_reference, queue),
    ART_FIELD(art_reference, next_queued),
    ART_FIELD(art_reference, note),
};
static const art_field ephemeron_slots[] = {
    {"key", offsetof(weak_object, referent)},
    ART_FIELD(art_ephemeron, value),
};

static art_type_spec fixed(const char *name, size_t size, const art_field *slots, size_t count) {
  return (art_type_spec){.name = name, .size = size, .slots = slots, .slot_count = count};
}

static art_type_spec reference(const char *name, size_t room) {
  return fixed(name, sizeof(art_reference) + room, reference_slots, COUNT_OF(reference_slots));
}

bool builtin_types_define(builtin_types *builtin, type_table *table, size_t weak_room,
                          art_error *error) {
  const struct {
    const art_type **type;
    weakness weakness;
    art_type_spec spec;
  } all[] = {
      {&builtin->bytes,
       WEAKNESS_NONE,
       {.name = "bytes", .size = sizeof(art_bytes), .element_size = 1}},
      {&builtin->slots,
       WEAKNESS_NONE,
       {.name = "slots",
        .size = sizeof(art_slots),
        .element_size = sizeof(art_slot),
        .element_slots = &whole_element,
        .element_slot_count = 1}},
      {&builtin->references[ART_SOFT], WEAKNESS_SOFT, reference("soft reference", weak_room)},
      {&builtin->references[ART_WEAK], WEAKNESS_WEAK, reference("weak reference", weak_room)},
      {&builtin->references[ART_PHANTOM], WEAKNESS_PHANTOM,
       reference("phantom reference", weak_room)},
      {&builtin->queue, WEAKNESS_NONE, fixed("queue", sizeof(art_queue), &queue_slot, 1)},
      {&builtin->ephemeron, WEAKNESS_EPHEMERON,
       fixed("ephemeron", sizeof(art_ephemeron) + weak_room, ephemeron_slots,
             COUNT_OF(ephemeron_slots))},
  };
  for (size_t i = 0; i < COUNT_OF(all); i++) {
    *all[i].type = type_table_define_weak(table, &all[i].spec, all[i].weakness, error);
    if (!*all[i].type) return false;
  }
  builtin->end_index = atomic_load(&table->count);
  return true;
}
