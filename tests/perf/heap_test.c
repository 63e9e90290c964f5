// The analysis behind `artgc heap`. heap_test.sh has its command line.
#include <string.h>
#include <unistd.h>

#include "perf/heap/blame.h"
#include "perf/heap/items.h"
#include "tests/support/dumps.h"
#include "tests/support/scratch.h"

enum { NODES = 40, SLOTS = 3, ROOTS = 2 };

static void mark(const heap_dump *dump, uint32_t object, uint32_t without, bool *marks) {
  if (object == NO_OBJECT || object == without || marks[object]) return;
  marks[object] = true;
  for (uint32_t slot = dump->objects[object].first_slot; slot < dump_slots_end(dump, object);
       slot++)
    mark(dump, dump->slots[slot], without, marks);
}

static uint64_t live_bytes(const heap_dump *dump, uint32_t without) {
  bool marks[NODES] = {0};
  for (size_t i = 0; i < ROOTS; i++) mark(dump, dump->roots[i].object, without, marks);
  uint64_t bytes = 0;
  for (size_t i = 0; i < NODES; i++) bytes += marks[i] ? dump->objects[i].bytes : 0;
  return bytes;
}

Test(heap, an_object_retains_what_would_die_without_it) {
  static dump_type types[MAX_DUMP_TYPES] = {{.name = "node", .fixed_slots = SLOTS}};
  dump_object objects[NODES + 1];
  uint32_t slots[NODES * SLOTS];
  dump_root roots[ROOTS] = {{0}};
  heap_dump dump = {types, roots, objects, slots, NULL, ROOTS, NODES, NODES * SLOTS, 0, 0, 1};
  for (uint64_t graph = 0, state = 1; graph < 150; graph++) {
    for (uint32_t i = 0; i <= NODES; i++)
      objects[i] = (dump_object){.bytes = (uint64_t)1 << i, .first_slot = i * SLOTS};
    for (size_t i = 0; i < COUNT_OF(slots); i++)
      slots[i] = next_random(&state) % 8 < 3 + graph % 4 ? next_random(&state) % NODES : NO_OBJECT;
    for (size_t i = 0; i < ROOTS; i++) roots[i].object = next_random(&state) % NODES;
    reach r = reach_from(&dump, NULL);
    heap_sizes sizes = sizes_of(&r);
    uint64_t all = live_bytes(&dump, NO_OBJECT);
    for (uint32_t i = 0; i < NODES; i++) {
      if (sizes.retained_bytes[i] != all - live_bytes(&dump, i))
        cr_assert_fail("object %u of graph %u", i, (unsigned)graph);
    }
    cr_assert_eq(sizes.types[0].retained_bytes, all);
    sizes_destroy(&sizes);
    reach_destroy(&r);
  }
}

// For .ci/visualvm too, which checks each object's retained size.
Test(heap, a_tangle_of_one_type_retains_its_own_bytes) {
  enum { CELLS = 2000 };
  fixture *f = fixture_open("-Xmx16m");
  art_handle *cells[CELLS];
  for (size_t i = 0; i < CELLS; i++) cells[i] = art_handle_new(f->m, new_cell(f, f->m, i), NULL);
  uint64_t state = 1;
  for (size_t i = 0; i < CELLS; i++) {
    cell *c = art_handle_get(f->m, cells[i]);
    art_store(f->m, c, &c->next, art_handle_get(f->m, cells[next_random(&state) % CELLS]));
    if (i % 2)
      art_store(f->m, c, &c->other, art_handle_get(f->m, cells[next_random(&state) % CELLS]));
  }
  for (size_t i = 10; i < CELLS; i++) art_handle_free(f->m, cells[i]);
  read_dump *d = dump_of(f);
  type_size size = size_of_type(d, "cell");
  cr_assert(size.objects > CELLS / 4 && size.retained_bytes == size.bytes);
  dump_close(d);
  fixture_close(f);
}

// Deep enough to overflow the stack of anything recursive.
Test(heap, a_long_list_is_retained_once) {
  enum { LENGTH = 150000 };
  fixture *f = fixture_open("-Xmx64m");
  art_root list = art_keep(f->m, new_marker(f, "end"));
  for (size_t i = 0; i < LENGTH; i++) {
    cell *previous = new_cell(f, f->m, i), *next = art_get(list);
    art_store(f->m, previous, &previous->next, next);
    if (i) art_store(f->m, next, &next->other, previous);
    art_set(list, previous);
  }
  read_dump *d = dump_of(f);
  cr_assert_eq(size_of_type(d, "cell").retained_bytes, LENGTH * sizeof(cell) + sizeof(art_header));
  cr_assert_str_eq(path_to_type(d, "end"),
                   "root 0 of thread 1\n  -> cell.next, 150000 times\n  -> end\n");
  dump_close(d);
  fixture_close(f);
}

// Each item would be the first past the limit, and the array claims 32 GiB that are not there.
Test(heap, a_count_past_the_limit_is_refused_and_a_claimed_one_takes_no_memory) {
  static dump_type types[] = {{.name = "slots", .element_bytes = 8, .element_slots = 1}};
  static char root[] = "\xFF";
  static char array[] =
      "\x22"
      "\0\0\0\0\0\0\1\0"
      "\0\0\0\0"
      "\xFF\xFF\xFF\xFF"
      "\x77\0\0\0\0\0\0\0";
  struct {
    char *item;
    size_t bytes;
    heap_dump dump;
    const char *problem;
  } cases[] = {
      {root, sizeof root, {.root_count = MAX_DUMP_COUNT}, "over 4000000000 roots"},
      {array, sizeof array, {.slot_count = MAX_DUMP_COUNT}, "over 4000000000 slots"},
      {array, sizeof array, {0}, "is truncated"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    static dump_reader r;
    heap_dump *dump = &cases[i].dump;
    dump->types = types;
    uint32_t slots_before = dump->slot_count;
    r = (dump_reader){.dump = dump, .in.file = fmemopen(cases[i].item, cases[i].bytes, "r")};
    read_item(&r, UINT64_MAX);
    cr_expect(strstr(r.in.problem, cases[i].problem), "%s", r.in.problem);
    cr_expect(dump->slot_count - slots_before <= 1);
    fclose(r.in.file);
    free(r.slot_ids);
    free(dump->objects);
  }
}

static bool survives(const char *path) {
  heap_dump dump;
  bool is_read = dump_read(&dump, path);
  if (is_read) {
    reach r = reach_from(&dump, NULL);
    heap_sizes sizes = sizes_of(&r);
    for (uint32_t i = 0; i < r.count; i++) reach_path(&r, r.order[i]);
    print_paths(&dump, "cell", NULL, 3);
    sizes_destroy(&sizes);
    reach_destroy(&r);
  }
  dump_destroy(&dump);
  return is_read;
}

Test(heap, refuses_or_survives_any_damage) {
  static uint8_t sound[MIB];
  fixture *f = fixture_open("-Xmx16m");
  fill_with_everything(f);
  const char *path = scratch_path("dump");
  cr_assert_eq(art_dump_heap(f->m, path), ART_OK);
  fixture_close(f);
  FILE *file = fopen(path, "r+b");
  size_t bytes = fread(sound, 1, sizeof sound, file), refused = 0;
  cr_assert(freopen("/dev/null", "w", stdout) && freopen("/dev/null", "w", stderr));
  const char *asked = getenv("DAMAGED_DUMPS");
  size_t rounds = asked ? strtoul(asked, NULL, 10) : UNDER_SANITIZER ? 50 : 300;
  for (uint64_t round = 0, state = 1; round < rounds; round++) {
    size_t at;
    do {  // most of the file is zeros in two large arrays
      at = next_random(&state) % (bytes - 8);
    } while (!memcmp(sound + at, &(uint64_t){0}, 8));
    uint8_t wrong = sound[at] ^ (round % 2 ? 1U << next_random(&state) % 8 : next_random(&state));
    cr_assert_eq(pwrite(fileno(file), &wrong, 1, (off_t)at), 1);
    refused += !survives(path);
    cr_assert_eq(pwrite(fileno(file), sound + at, 1, (off_t)at), 1);
  }
  cr_assert(refused > 0 && survives(path));
  for (; bytes; bytes = bytes * 7 / 8) {
    cr_assert_eq(ftruncate(fileno(file), (off_t)bytes - 1), 0);
    cr_assert_not(survives(path), "with %zu bytes", bytes - 1);
  }
  fclose(file);
}
