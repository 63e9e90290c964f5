// In a program that has AddressSanitizer, the place of a dead or moved object is forbidden.
// .ci/sanitizers has such a program read one.
#include "tests/support/staging.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>

static void expect_forbidden(span memory, const char *what) {
  for (size_t at = 0; at < memory.bytes; at += sizeof(uint64_t)) {
    if (!__asan_address_is_poisoned(memory.start + at))
      cr_assert_fail("byte %zu of a %s of %zu bytes is allowed", at, what, memory.bytes);
  }
}

static span new_array(fixture *f, const art_type *type, size_t length, bool may_move) {
  void *array =
      may_move ? art_new_array(f->m, type, length) : art_new_non_moving(f->m, type, length);
  cr_assert(array);
  return (span){array, art_instance_size(type, length)};
}

// The sizes reach every space. A pinned neighbour keeps the region, run or page in use.
static void drop_one_of_each(bool may_move, bool has_neighbour, bool is_old) {
  static const size_t lengths[] = {2, 500, 1200, 3000, 5000, 32766, 100000};
  fixture *f = fixture_open(STAGED_HEAP);
  span dead[2 * COUNT_OF(lengths)], live[COUNT_OF(dead)] = {0};
  art_scope scope = art_scope_open(f->m);
  for (size_t i = 0; i < COUNT_OF(dead); i++) {
    const art_type *type = i % 2 ? f->bytes : f->slots;
    size_t length = lengths[i / 2] * (i % 2 ? sizeof(art_slot) : 1);
    dead[i] = new_array(f, type, length, may_move);
    if (is_old || counts()) art_keep(f->m, dead[i].start);  // or its place is soon reused
    if (has_neighbour) live[i] = new_array(f, type, length, may_move);
    if (has_neighbour) art_pin_object(f->m, live[i].start);
  }
  if (is_old) art_collect(f->m, ART_YOUNG);
  art_scope_close(f->m, scope);
  art_collect(f->m, is_old ? ART_FULL : ART_YOUNG);
  for (size_t i = 0; i < COUNT_OF(dead); i++) {
    expect_forbidden(dead[i], "dead array");
    cr_assert_null(__asan_region_is_poisoned(live[i].start, live[i].bytes));
  }
  fixture_close(f);
}

EachCollector(asan, dead_object_is_forbidden_in_every_space_and_its_live_neighbour_is_not) {
  for (unsigned i = 0; i < 8; i++) drop_one_of_each(i & 1, i & 2, i & 4);
}

EachCollector(asan, place_that_an_object_has_moved_from_is_forbidden) {
  fixture *f = fixture_open(STAGED_HEAP);
  new_cell(f, f->m, 0);  // a gap to slide over
  art_root kept = new_list(f, f->m, 1);
  char *before = art_get(kept);
  compact(f->m);
  cr_assert_eq(art_get(kept) != before, can_move());
  if (can_move()) expect_forbidden((span){before, sizeof(cell)}, "moved cell");
  fixture_close(f);
}

EachCollector(asan, freed_memory_stays_forbidden_until_it_is_handed_out_again) {
  fixture *f = fixture_open(STAGED_HEAP);
  make_garbage(f, f->m, 200 * KIB);
  span dead = new_array(f, f->bytes, 1000, true);
  art_collect(f->m, ART_FULL);
  new_cell(f, f->m, 1);
  expect_forbidden(dead, "dead array");
  fixture_close(f);
}

EachCollector(asan, nothing_stays_forbidden_once_the_heap_is_gone) {
  fixture *f = fixture_open("-Xmx8m -XX:GcThreads=0");
  for (size_t i = 0; i < 100; i++) {
    make_garbage(f, f->m, 100 * KIB);
    new_array(f, f->bytes, 1000, false);
    new_array(f, f->bytes, 100 * KIB + i, true);
  }
  art_collect(f->m, ART_FULL);
  span objects = mutator_of(f->m)->barriers->addresses->objects;
  fixture_close(f);
  cr_assert_null(__asan_region_is_poisoned(objects.start, objects.bytes));
}
#endif
