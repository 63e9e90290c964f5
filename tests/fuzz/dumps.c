// Heap dumps, through the reader and each of the analyses of `artgc heap`.
#include <inttypes.h>
#include <stdio.h>

#include "perf/heap/blame.h"
#include "perf/heap/tables.h"
#include "tests/fuzz/target.h"

enum { MOST_SHOWN = 3 };

void target_start(void) {}

static void show_paths(const heap_dump *dump) {
  uint32_t last = dump->object_count - 1;
  char address[32];
  snprintf(address, sizeof address, "%#" PRIx64, dump->objects[last / 2].address);
  print_paths(dump, address, NULL, MOST_SHOWN);
  print_paths(dump, dump_type_of(dump, last)->name, NULL, MOST_SHOWN);
  const char *root_name = dump->root_count ? dump->roots[dump->root_count / 2].name : NULL;
  if (root_name) print_paths(dump, dump_type_of(dump, last)->name, root_name, MOST_SHOWN);
}

static void show_sizes(const heap_dump *dump, const heap_sizes *sizes) {
  REQUIRE(sizes->all.retained_bytes == sizes->all.bytes);
  for (const type_size *type = sizes->types; type < sizes->types + sizes->type_count; type++) {
    REQUIRE(type->bytes <= type->retained_bytes && type->retained_bytes <= sizes->all.bytes);
  }
  print_listing(dump, sizes);
  // The same dump without its first type stands for an earlier one.
  heap_sizes earlier = *sizes;
  if (earlier.type_count) earlier.types++, earlier.type_count--;
  for (int as_json = 0; as_json < 2; as_json++) {
    print_summary(dump, sizes, MOST_SHOWN, as_json);
    print_comparison(&earlier, sizes, MOST_SHOWN, as_json);
    print_comparison(sizes, &earlier, MOST_SHOWN, as_json);
  }
}

void target_try(const char *bytes, size_t count) {
  heap_dump dump;
  if (dump_read(&dump, target_file(bytes, count))) {
    if (dump.object_count) show_paths(&dump);
    reach r = reach_from(&dump, NULL);
    heap_sizes sizes = sizes_of(&r);
    // The command refuses a dump with objects that no root leads to.
    if (sizes.all.objects == dump.object_count) show_sizes(&dump, &sizes);
    sizes_destroy(&sizes);
    reach_destroy(&r);
  }
  dump_destroy(&dump);
}
