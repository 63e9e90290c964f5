#include "perf/heap/sizes.h"

#include <stdlib.h>
#include <string.h>

#include "perf/heap/dominators.h"
#include "perf/heap/memory.h"

static void sum_objects(const heap_dump *dump, const dominator_tree *tree, heap_sizes *sizes) {
  for (uint32_t node = tree->count - 1; node > 0; node--) {
    uint32_t object = tree->objects[node], dominator = tree->dominators[node];
    uint64_t bytes = dump->objects[object].bytes;
    uint64_t retained = sizes->retained_bytes[object] += bytes;
    *(dominator ? &sizes->retained_bytes[tree->objects[dominator]] : &sizes->all.retained_bytes) +=
        retained;
    type_size *type = &sizes->types[dump_type_of(dump, object)->row];
    type->objects++;
    type->bytes += bytes;
    sizes->all.objects++;
    sizes->all.bytes += bytes;
  }
}

// Walks the tree depth first, counting the nodes of each type between the top and the one in hand.
static void sum_types(const heap_dump *dump, const dominator_tree *tree, heap_sizes *sizes) {
  uint32_t *children = table_new(tree->count, sizeof *children);  // the first that is left
  uint32_t *siblings = table_new(tree->count, sizeof *siblings);
  uint32_t *open = table_new(dump->types_end, sizeof *open);
  for (uint32_t node = tree->count - 1; node > 0; node--) {
    siblings[node] = children[tree->dominators[node]];
    children[tree->dominators[node]] = node;
  }
  for (uint32_t node = 0; node || children[node];) {
    uint32_t child = children[node], object = tree->objects[child ? child : node];
    size_t row = dump_type_of(dump, object)->row;
    if (child) {
      children[node] = siblings[child];
      if (!open[row]++) sizes->types[row].retained_bytes += sizes->retained_bytes[object];
      node = child;
    } else {
      open[row]--;
      node = tree->dominators[node];
    }
  }
  free(children);
  free(siblings);
  free(open);
}

static int by_name(const void *a, const void *b) {
  return strcmp(((const type_size *)a)->name, ((const type_size *)b)->name);
}

heap_sizes sizes_of(const reach *r) {
  const heap_dump *dump = r->dump;
  dominator_tree tree = dominators_find(r);
  heap_sizes sizes = {.retained_bytes = table_new(dump->object_count, sizeof(uint64_t)),
                      .types = table_new(dump->types_end, sizeof(type_size)),
                      .all.name = "all"};
  sum_objects(dump, &tree, &sizes);
  sum_types(dump, &tree, &sizes);
  dominators_destroy(&tree);
  for (size_t row = 0; row < dump->types_end; row++) {
    sizes.types[row].name = dump->types[row].name;
    if (sizes.types[row].objects) sizes.types[sizes.type_count++] = sizes.types[row];
  }
  qsort(sizes.types, sizes.type_count, sizeof *sizes.types, by_name);
  for (size_t slot = 0; slot < dump->slot_count; slot++)
    sizes.references += dump->slots[slot] != NO_OBJECT;
  return sizes;
}

void sizes_destroy(heap_sizes *sizes) {
  free(sizes->retained_bytes);
  free(sizes->types);
}
