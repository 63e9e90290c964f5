#include "inspect/hprof.h"

#include <errno.h>
#include <time.h>

#include "base/error.h"
#include "inspect/heap_walk.h"
#include "inspect/hprof_classes.h"

// A record's length has 32 bits. Data past the limit is left out, but slots cannot be.
#define MAX_DATA_BYTES GIB
#define MAX_ARRAY_SLOTS ((size_t)500 * 1000 * 1000)

enum { ID = ART_HPROF_ID_BYTES };

// Too large for a thread's stack.
typedef struct {
  heap_walk walk;  // first, so that either pointer converts to the other
  art_error *error;
  bitmap used_types;
  size_t root_count, named_roots;
  hprof_stream out;
  class_shape shapes[MAX_TYPES];
} dumper;

static size_t length_of(const type_info *type, const void *object) {
  return type->fast.element_size ? ((const art_array *)object)->length : 0;
}

static bool fits_format(dumper *d, const type_info *type, size_t length) {
  if (type->field_count > MAX_DUMPED_SLOTS) {
    return fail(d->error, ART_LIMIT_REACHED, "type '%.64s' has %zu slots, and a dump allows %d",
                type->name, type->field_count, MAX_DUMPED_SLOTS);
  }
  return length <= MAX_ARRAY_SLOTS || type->field_count == type->fixed_field_count ||
         fail(d->error, ART_LIMIT_REACHED, "a '%.64s' has %zu elements, and a dump allows %zu",
              type->name, length, MAX_ARRAY_SLOTS);
}

static bool note_type(heap_walk *walk, const art_slot *slot, bool is_new) {
  if (!is_new) return true;
  dumper *d = (dumper *)walk;
  const void *object = art_unbox(slot->bits);
  const type_info *type = walk_type_of(walk, object);
  size_t index = header_type_index(type->fast.header.bits);
  if (!bitmap_get(&d->used_types, index)) d->shapes[index] = class_shape_of(type);
  bitmap_set(&d->used_types, index);
  walk->stopped = !fits_format(d, type, length_of(type, object));
  return true;
}

// ---- Roots. Each pass meets them in the same order.

static uint64_t root_string_id(const dumper *d, bool is_name) {
  return art_hprof_id(ART_HPROF_ID_ROOT, d->root_count << 1 | is_name);
}

static void put_root_strings(const found_root *root, void *context) {
  dumper *d = context;
  char description[sizeof((art_path *)0)->root];
  describe_root(root, description, sizeof description);
  put_string(&d->out, root_string_id(d, false), "", description, "");
  if (root->info.name) put_string(&d->out, root_string_id(d, true), "", root->info.name, "");
  if (root->info.name && d->named_roots < MAX_DUMPED_FIELDS) d->named_roots++;
  d->root_count++;
}

static void put_root_name(const found_root *root, void *context) {
  dumper *d = context;
  if (root->info.name && d->named_roots) {
    put_static(&d->out, root_string_id(d, true), ART_HPROF_OBJECT, (uintptr_t)root->info.object);
    d->named_roots--;
  }
  d->root_count++;
}

static void put_root(const found_root *root, void *context) {
  hprof_stream *out = &((dumper *)context)->out;
  art_hprof_root form = art_hprof_roots[root->info.kind];
  begin_item(out, form.tag, ID + form.extra_bytes);
  put_id(out, (uintptr_t)root->info.object);
  if (root->info.kind == ART_ROOT_HANDLE) {
    put_id(out, 0);
  } else if (form.extra_bytes) {
    put(out, root->info.thread, 4);
    if (form.extra_bytes > 4) put(out, UINT32_MAX, 4);  // no frame
  }
}

static void each_root(dumper *d, void (*put_one)(const found_root *root, void *context)) {
  d->root_count = 0;
  walk_roots(d->walk.parts, put_one, d);
  for (size_t i = 0; i < d->walk.cycles.count; i++)
    put_one((found_root *)d->walk.cycles.items + i, d);
}

// ---- Objects

static uint64_t part_id(const void *object, size_t part) {
  return (uintptr_t)object | (uint64_t)(part + 1) << ART_HPROF_PART_SHIFT;
}

static void put_slot(dumper *d, const char *slot) {
  put_id(&d->out, (uintptr_t)walk_target(&d->walk, (const art_slot *)slot));
}

static void begin_object(dumper *d, unsigned tag, uint64_t id, size_t rest_bytes) {
  begin_item(&d->out, tag, ID + 4 + rest_bytes);
  put_id(&d->out, id);
  put(&d->out, EMPTY_TRACE, 4);
}

static void put_column(dumper *d, uint64_t id, uint64_t class_id, const type_info *type,
                       const char *object, size_t column) {
  size_t length = length_of(type, object);
  begin_object(d, ART_HPROF_OBJECT_ARRAY, id, 4 + ID + length * ID);
  put(&d->out, length, 4);
  put_id(&d->out, class_id);
  size_t first = type->fast.elements_offset + type->fields[type->fixed_field_count + column].offset;
  for (size_t i = 0; i < length; i++) put_slot(d, object + first + i * type->fast.element_size);
}

// All that lies between the slots of one element.
static void put_element_data(dumper *d, const type_info *type, const char *element) {
  size_t at = 0;
  for (size_t i = type->fixed_field_count; i < type->field_count; i++) {
    put_bytes(&d->out, element + at, type->fields[i].offset - at);
    at = type->fields[i].offset + sizeof(art_slot);
  }
  put_bytes(&d->out, element + at, type->fast.element_size - at);
}

// A blocked thread may be filling a pinned object, and the dump then has some of what it wrote.
static void put_data(dumper *d, uint64_t id, const type_info *type, const class_shape *shape,
                     const char *object) {
  size_t length = MIN(length_of(type, object), MAX_DATA_BYTES / shape->element_data_bytes);
  size_t bytes = length * shape->element_data_bytes;
  begin_object(d, ART_HPROF_PRIMITIVE_ARRAY, id, 4 + 1 + bytes);
  put(&d->out, bytes, 4);
  put(&d->out, ART_HPROF_BYTE, 1);
  const char *first = object + type->fast.elements_offset;
  if (!shape->columns) put_bytes(&d->out, first, bytes);
  for (size_t i = 0; shape->columns && i < length; i++)
    put_element_data(d, type, first + i * type->fast.element_size);
}

static void put_instance(dumper *d, const type_info *type, const class_shape *shape,
                         const char *object) {
  hprof_stream *out = &d->out;
  size_t field_bytes = (shape->own_fields + !!type->weakness) * 8;
  begin_object(d, ART_HPROF_INSTANCE, (uintptr_t)object, ID + 4 + field_bytes);
  put_id(out, class_id_of(type));
  put(out, field_bytes, 4);
  bool is_cleared = type->weakness == WEAKNESS_EPHEMERON &&
                    !walk_target(&d->walk, &((const weak_object *)object)->referent);
  for (size_t i = 0; i < type->fixed_field_count; i++) {
    put_slot(d, is_cleared ? (const char *)&(art_slot){0} : object + fixed_slot(type, i)->offset);
  }
  if (type->fast.element_size) put(out, length_of(type, object), 8);
  for (size_t i = 0; i < shape->columns + !!shape->element_data_bytes; i++)
    put_id(out, part_id(object, i));
  for (uint64_t left = shape->data_words; left; left &= left - 1) {
    uint64_t data;
    memcpy(&data, object + (size_t)__builtin_ctzll(left) * sizeof data, sizeof data);
    put(out, data, 8);
  }
}

static void put_object(dumper *d, const char *object) {
  const type_info *type = walk_type_of(&d->walk, object);
  size_t index = header_type_index(type->fast.header.bits);
  const class_shape *shape = &d->shapes[index];
  if (shape->is_object_array) {
    put_column(d, (uintptr_t)object, class_id_of(type), type, object, 0);
  } else if (index == ART_HPROF_BYTES_TYPE && length_of(type, object) <= MAX_DATA_BYTES) {
    put_data(d, (uintptr_t)object, type, shape, object);
  } else {
    put_instance(d, type, shape, object);
    for (size_t i = 0; i < shape->columns; i++)
      put_column(d, part_id(object, i), column_class_id(), type, object, i);
    if (shape->element_data_bytes)
      put_data(d, part_id(object, shape->columns), type, shape, object);
  }
}

// ---- The file

static void put_header(hprof_stream *out) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  put_bytes(out, ART_HPROF_MAGIC, sizeof ART_HPROF_MAGIC);
  put(out, ID, 4);
  put(out, (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / MILLISECOND, 8);
  char version[16];
  snprintf(version, sizeof version, "%d", ART_HPROF_VERSION);
  put_string(out, art_hprof_id(ART_HPROF_ID_WORD, 0), ART_HPROF_SIGNATURE, version, "");
}

static void put_everything(dumper *d) {
  hprof_stream *out = &d->out;
  const type_table *types = &d->walk.parts->types;
  put_header(out);
  put_class_strings(out, types, &d->used_types);
  each_root(d, put_root_strings);
  put_class_loads(out, &d->used_types);
  begin_record(out, ART_HPROF_STACK_TRACE, 3 * 4);
  put(out, EMPTY_TRACE, 4);
  put(out, 0, 8);  // no thread, no frames

  put_classes(out, types, &d->used_types);
  begin_roots_class(out, d->named_roots);
  each_root(d, put_root_name);
  put(out, 0, 2);
  each_root(d, put_root);
  for (void *object = NULL;
       !out->file->problem && (object = object_set_next(&d->walk.reached, object));) {
    put_object(d, object);
  }
  begin_record(out, ART_HPROF_END, 0);
  hprof_flush(out);
}

bool hprof_write(heap_parts *parts, whole_file *file, art_error *error) {
  dumper *d = pages_map(sizeof *d);
  if (!d) {
    file->problem = ENOMEM;
    return true;
  }
  d->walk = (heap_walk){parts, WALK_LIVE, .meet = note_type};
  d->error = error;
  d->out.file = file;
  bool walked = bitmap_init(&d->used_types, MAX_TYPES) && heap_walk_run(&d->walk);
  bool fits = !walked || !d->walk.stopped;
  if (walked && fits) {
    put_everything(d);
  } else {
    file->problem = walked ? ECANCELED : ENOMEM;
  }
  heap_walk_destroy(&d->walk);
  bitmap_destroy(&d->used_types);
  pages_unmap(d, sizeof *d);
  return fits;
}
