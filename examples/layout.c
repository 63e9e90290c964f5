// A record type that is laid out at run time, and an array of structs that hold references.
#include <stdio.h>
#include <stdlib.h>

#include "artheap.h"

typedef struct {
  art_slot key;
  double weight;
} entry;

typedef struct {
  art_array array;
  size_t used;
  entry at[];
} table;

static void *must(art_mutator *m, void *result) {
  if (result) return result;
  fprintf(stderr, "%s\n", art_last_error(m)->message);
  exit(1);
}

static const art_type *define_table(art_heap *heap) {
  art_field key = ART_FIELD(entry, key);
  art_type_spec spec = {
      .name = "table",
      .size = offsetof(table, at),
      .element_size = sizeof(entry),
      .element_slots = &key,
      .element_slot_count = 1,
  };
  return art_define_type(heap, &spec, NULL);
}

static const art_type *define_record(art_heap *heap) {
  art_member members[] = {
      {.size = sizeof(art_header), .alignment = 8},
      {.size = sizeof(bool), .alignment = 1},
      {.size = sizeof(art_slot), .alignment = 8},
      {.size = sizeof(int32_t), .alignment = 4},
  };
  art_layout layout;
  if (!art_lay_out(members, 4, 1, &layout, NULL)) return NULL;  // only the header stays in place
  art_field owner = {"owner", members[2].offset};
  art_type_spec spec = {.name = "record", .size = layout.size, .slots = &owner, .slot_count = 1};
  return art_define_type(heap, &spec, NULL);
}

int main(void) {
  art_heap *heap = art_heap_create(&(art_config){.options = "-Xmx16m"}, NULL);
  art_mutator *m = heap ? art_attach(heap, NULL) : NULL;
  if (!m) return 1;
  const art_type *table_type = define_table(heap), *record_type = define_record(heap);
  if (!table_type || !record_type) return 1;
  printf("a record takes %zu bytes\n", art_instance_size(record_type, 0));
  printf("a table of 10 takes %zu bytes\n", art_instance_size(table_type, 10));

  art_root root = art_keep(m, must(m, art_new_array(m, table_type, 10)));
  void *record = must(m, art_new(m, record_type));
  table *t = art_get(root);
  art_store(m, t, &t->at[9].key, record);
  art_collect(m, ART_FULL);
  t = art_get(root);
  bool kept = art_type_of(m, art_load(m, &t->at[9].key)) == record_type;
  art_heap_destroy(heap);
  return !kept;
}
