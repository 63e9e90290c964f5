#include "perf/heap/items.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "perf/heap/memory.h"

enum { ID = ART_HPROF_ID_BYTES };

#define MAX_OBJECT_BYTES ((uint64_t)1 << 40)
#define MAX_PART_BYTES ((uint64_t)1 << 30)

static bool has_room(dump_reader *r, uint32_t count, const char *what) {
  return count < MAX_DUMP_COUNT ||
         input_fail(&r->in, "is too large: it has over %u %s", MAX_DUMP_COUNT, what);
}

static int by_id(const void *id, const void *string) {
  uint64_t left = *(const uint64_t *)id, right = ((const dump_string *)string)->id;
  return (left > right) - (left < right);
}

static char *find_string(const heap_dump *dump, art_hprof_id_kind kind, uint64_t number) {
  uint64_t id = art_hprof_id(kind, number);
  const dump_string *found = bsearch(&id, dump->strings, dump->string_count, sizeof *found, by_id);
  return found ? found->text : NULL;
}

// ---- Classes

// The type whose class has that id, or NULL for one of Java's.
static dump_type *type_with_class(const heap_dump *dump, uint64_t id) {
  uint64_t index = id - art_hprof_id(ART_HPROF_ID_TYPE_CLASS, 0);
  return index < MAX_DUMP_TYPES ? &dump->types[index] : NULL;
}

static bool is_possible(const uint64_t *statics) {
  uint64_t fixed = statics[ART_HPROF_FIXED_SLOTS], columns = statics[ART_HPROF_ELEMENT_SLOTS];
  uint64_t weakness = statics[ART_HPROF_WEAKNESS], element = statics[ART_HPROF_ELEMENT_BYTES];
  return statics[ART_HPROF_FIXED_BYTES] <= MAX_PART_BYTES && element <= MAX_PART_BYTES &&
         fixed <= INT16_MAX && columns <= INT16_MAX && columns * sizeof(art_slot) <= element &&
         (!weakness || (weakness <= ART_HPROF_EPHEMERON && fixed && !element));
}

static void name_fields(dump_reader *r, dump_type *type, size_t index) {
  type->fields = table_new(type->fixed_slots + type->element_slots, sizeof *type->fields);
  for (size_t i = 0; i < type->fixed_slots + type->element_slots; i++) {
    char *name = find_string(r->dump, ART_HPROF_ID_FIELD_NAME, index << 16 | i);
    if (!input_expect(&r->in, name, "a field has no name")) return;
    if (i >= type->fixed_slots && strlen(name) >= strlen("[]"))
      name[strlen(name) - strlen("[]")] = '\0';
    type->fields[i] = name;
  }
}

static void read_class(dump_reader *r) {
  input *in = &r->in;
  dump_type *type = type_with_class(r->dump, input_number(in, ID));
  input_skip(in, 4 + 6 * ID + 4 + 2);
  uint64_t statics[ART_HPROF_STATICS] = {0};
  size_t static_count = input_number(in, 2);
  for (size_t i = 0; i < static_count; i++) {
    input_skip(in, ID + 1);
    statics[i % ART_HPROF_STATICS] = input_number(in, 8);
  }
  input_skip(in, input_number(in, 2) * (ID + 1));
  if (!type || !input_expect(in, !type->name, "a type is there twice") ||
      !input_expect(in, static_count == ART_HPROF_STATICS && is_possible(statics),
                    "a type has an impossible layout")) {
    return;
  }
  size_t index = (size_t)(type - r->dump->types);
  if (index >= r->dump->types_end) r->dump->types_end = index + 1;
  *type = (dump_type){
      .name = find_string(r->dump, ART_HPROF_ID_TYPE_NAME, index),
      .fixed_bytes = (uint32_t)statics[ART_HPROF_FIXED_BYTES],
      .element_bytes = (uint32_t)statics[ART_HPROF_ELEMENT_BYTES],
      .fixed_slots = (uint32_t)statics[ART_HPROF_FIXED_SLOTS],
      .element_slots = (uint32_t)statics[ART_HPROF_ELEMENT_SLOTS],
      .weakness = (unsigned)statics[ART_HPROF_WEAKNESS],
  };
  if (input_expect(in, type->name, "a type has no name")) name_fields(r, type, index);
}

// ---- Roots

static void read_root(dump_reader *r, art_root_kind kind) {
  heap_dump *dump = r->dump;
  if (!has_room(r, dump->root_count, "roots")) return;
  size_t index = dump->root_count++;
  dump->roots = table_grow(dump->roots, index, sizeof *dump->roots);
  r->root_ids = table_grow(r->root_ids, index, sizeof *r->root_ids);
  r->root_ids[index] = input_number(&r->in, ID);
  input_skip(&r->in, art_hprof_roots[kind].extra_bytes);
  dump->roots[index] = (dump_root){find_string(dump, ART_HPROF_ID_ROOT, index << 1),
                                   find_string(dump, ART_HPROF_ID_ROOT, index << 1 | 1), kind, 0};
  input_expect(&r->in, dump->roots[index].description, "a root has no description");
}

// ---- Objects

static void read_slots(dump_reader *r, uint64_t count) {
  heap_dump *dump = r->dump;
  for (size_t i = 0; i < count && input_ok(&r->in) && has_room(r, dump->slot_count, "slots"); i++) {
    r->slot_ids = table_grow(r->slot_ids, dump->slot_count, sizeof *r->slot_ids);
    r->slot_ids[dump->slot_count++] = input_number(&r->in, ID);
  }
}

static bool is_known(dump_reader *r, const dump_type *type) {
  return input_expect(&r->in, type && type->name, "an object has no type");
}

static bool last_is_whole(dump_reader *r) {
  return input_expect(&r->in, r->next_part == r->parts, "an object lacks its elements");
}

static bool add_object(dump_reader *r, uint64_t address, const dump_type *type) {
  heap_dump *dump = r->dump;
  uint64_t previous = dump->object_count ? dump->objects[dump->object_count - 1].address : 0;
  if (!last_is_whole(r) || !has_room(r, dump->object_count, "objects") ||
      !input_expect(&r->in, address > previous && !(address >> ART_HPROF_PART_SHIFT),
                    "an object is out of order")) {
    return false;
  }
  dump->objects = table_grow(dump->objects, dump->object_count, sizeof *dump->objects);
  dump->objects[dump->object_count++] = (dump_object){
      .address = address, .first_slot = dump->slot_count, .type = (uint16_t)(type - dump->types)};
  r->next_part = r->parts = 0;
  return true;
}

static void set_length(dump_reader *r, const dump_type *type, uint64_t length) {
  uint64_t bytes;
  bool overflows = __builtin_mul_overflow(length, type->element_bytes, &bytes);
  input_expect(&r->in, !overflows && bytes <= MAX_OBJECT_BYTES,
               "an object has an impossible length");
  r->length = length;
  r->dump->objects[r->dump->object_count - 1].bytes =
      (type->fixed_bytes + bytes + 7) & ~(uint64_t)7;
}

static void read_instance(dump_reader *r, uint64_t id) {
  input *in = &r->in;
  const dump_type *type = type_with_class(r->dump, input_number(in, ID));
  uint64_t field_bytes = input_number(in, 4);
  if (!is_known(r, type) || !add_object(r, id, type)) return;
  bool is_array = type->element_bytes;
  uint64_t read_bytes = ((uint64_t)type->fixed_slots + is_array) * 8;
  if (!input_expect(in, read_bytes <= field_bytes, "an object lacks fields")) return;
  read_slots(r, type->fixed_slots);
  set_length(r, type, is_array ? input_number(in, 8) : 0);
  input_skip(in, field_bytes - read_bytes);
  r->parts = type->element_slots + (type->element_bytes > type->element_slots * sizeof(art_slot));
}

// Whether the array is the next part of the last object, which is one of slots if `has_slots`.
static bool is_next_part(dump_reader *r, uint64_t id, bool has_slots) {
  if (r->next_part == r->parts) return false;
  uint32_t last = r->dump->object_count - 1;
  bool wants_slots = r->next_part++ < dump_type_of(r->dump, last)->element_slots;
  r->dump->part_count++;
  return has_slots == wants_slots &&
         id == (r->dump->objects[last].address | (uint64_t)r->next_part << ART_HPROF_PART_SHIFT);
}

static void read_array(dump_reader *r, uint64_t id, bool has_slots) {
  input *in = &r->in;
  uint64_t length = input_number(in, 4), kind = input_number(in, has_slots ? ID : 1);
  if (id >> ART_HPROF_PART_SHIFT) {
    input_expect(in, is_next_part(r, id, has_slots) && (!has_slots || length == r->length),
                 "elements belong to no object");
  } else {
    const dump_type *type =
        has_slots ? type_with_class(r->dump, kind) : &r->dump->types[ART_HPROF_BYTES_TYPE];
    if (is_known(r, type) &&
        input_expect(in,
                     type->element_bytes && !type->fixed_slots && type->element_slots == has_slots,
                     "an array has the wrong type") &&
        add_object(r, id, type)) {
      set_length(r, type, length);
    }
  }
  if (has_slots) {
    read_slots(r, length);
  } else if (input_expect(in, kind == ART_HPROF_BYTE, "an array has the wrong type")) {
    input_skip(in, length);
  }
}

static void read_object(dump_reader *r, unsigned tag) {
  uint64_t id = input_number(&r->in, ID);
  input_skip(&r->in, 4);
  if (tag == ART_HPROF_INSTANCE) {
    read_instance(r, id);
  } else {
    read_array(r, id, tag == ART_HPROF_OBJECT_ARRAY);
  }
}

void read_item(dump_reader *r, uint64_t segment_end) {
  unsigned tag = (unsigned)input_number(&r->in, 1);
  art_root_kind kind = ART_ROOT_SCOPE;
  while (kind <= ART_ROOT_CYCLE && art_hprof_roots[kind].tag != tag) kind++;
  if (kind <= ART_ROOT_CYCLE) {
    read_root(r, kind);
  } else if (tag == ART_HPROF_CLASS) {
    read_class(r);
  } else if (input_expect(&r->in, tag >= ART_HPROF_INSTANCE && tag <= ART_HPROF_PRIMITIVE_ARRAY,
                          "an item is of no known kind")) {
    read_object(r, tag);
  }
  input_expect(&r->in, r->in.offset <= segment_end, "an item runs past its segment");
}

// ---- Linking

// Cuts the addresses into as many ranges as there are objects, so that a search has few steps.
typedef struct {
  uint64_t lowest;
  unsigned shift;
  size_t count;
  uint32_t *firsts;  // the first object at or after each range
} directory;

static directory directory_of(const heap_dump *dump) {
  directory d = {.count = dump->object_count};
  d.firsts = table_new(d.count + 1, sizeof *d.firsts);
  if (!d.count) return d;
  d.lowest = dump->objects[0].address;
  while ((dump->objects[d.count - 1].address - d.lowest) >> d.shift >= d.count) d.shift++;
  for (size_t range = 0, object = 0; range <= d.count; range++) {
    while (object < d.count && (dump->objects[object].address - d.lowest) >> d.shift < range)
      object++;
    d.firsts[range] = (uint32_t)object;
  }
  return d;
}

static uint32_t object_at(dump_reader *r, const directory *d, uint64_t address) {
  uint64_t range = (address - d->lowest) >> d->shift;
  if (range < d->count) {
    uint32_t first = d->firsts[range];
    heap_dump within = {.objects = r->dump->objects + first,
                        .object_count = d->firsts[range + 1] - first};
    uint32_t found = dump_find(&within, address);
    if (found != NO_OBJECT) return first + found;
  }
  input_fail(&r->in, "is damaged: it refers to %#" PRIx64 ", where it has no object", address);
  return NO_OBJECT;
}

static int by_name(const void *a, const void *b) {
  const dump_type *left = *(dump_type *const *)a, *right = *(dump_type *const *)b;
  int order = strcmp(left->name, right->name);
  return order ? order : (left > right) - (left < right);
}

// A VM may make many layouts for one of its classes.
static void join_namesakes(heap_dump *dump) {
  dump_type **sorted = table_new(dump->types_end, sizeof *sorted);
  size_t count = 0;
  for (size_t i = 0; i < dump->types_end; i++) {
    if (dump->types[i].name) sorted[count++] = &dump->types[i];
  }
  qsort(sorted, count, sizeof *sorted, by_name);
  for (size_t i = 0; i < count; i++) {
    bool is_first = !i || strcmp(sorted[i]->name, sorted[i - 1]->name) != 0;
    sorted[i]->row = is_first ? (uint16_t)(sorted[i] - dump->types) : sorted[i - 1]->row;
  }
  free(sorted);
}

void link_items(dump_reader *r) {
  heap_dump *dump = r->dump;
  if (!last_is_whole(r)) return;
  dump->objects = table_grow(dump->objects, dump->object_count, sizeof *dump->objects);
  dump->objects[dump->object_count] = (dump_object){.first_slot = dump->slot_count};
  directory d = directory_of(dump);
  dump->slots = table_new(dump->slot_count, sizeof *dump->slots);
  for (size_t i = 0; i < dump->slot_count; i++)
    dump->slots[i] = r->slot_ids[i] ? object_at(r, &d, r->slot_ids[i]) : NO_OBJECT;
  for (size_t i = 0; i < dump->root_count; i++)
    dump->roots[i].object = object_at(r, &d, r->root_ids[i]);
  free(d.firsts);
  join_namesakes(dump);
}
