// What an object can have besides slots: a hash, a pin, a fixed address, a destructor, outside
// memory.
#include <stdlib.h>
#include <string.h>

#include "art_heap/heap.h"
#include "tests/support/fixture.h"

#define MANUAL "-Xms64m -Xmx64m -XX:GcThreads=0 -XX:GcPolicy=art"

static int by_number(const void *a, const void *b) {
  return (*(const uint32_t *)a > *(const uint32_t *)b) -
         (*(const uint32_t *)a < *(const uint32_t *)b);
}

EachCollector(identity, hash_survives_moves_and_differs_between_objects) {
  fixture *f = fixture_open("-Xmx16m");
  uint32_t hashes[1000];
  art_root list = new_list(f, f->m, COUNT_OF(hashes));
  for (size_t round = 0; round < 3; round++) {
    for (cell *c = art_get(list); c; c = art_load(f->m, &c->next)) {
      uint32_t hash = art_identity_hash(f->m, c);
      if (round && hash != hashes[c->value]) cr_assert_fail("a hash changed");
      hashes[c->value] = hash;
    }
    compact(f->m);
  }
  qsort(hashes, COUNT_OF(hashes), sizeof *hashes, by_number);
  for (size_t i = 0; i < COUNT_OF(hashes); i++) cr_assert_gt(hashes[i], i ? hashes[i - 1] : 0);
  fixture_close(f);
}

EachCollector(pins, object_stays_alive_and_in_place_until_its_last_pin_ends) {
  fixture *f = fixture_open("-Xmx16m -Xgc:gcstress");
  cell *c = new_cell(f, f->m, 4);
  art_pin *pins[] = {art_pin_object(f->m, c), art_pin_object(f->m, c)};
  for (size_t i = 0; i < 2; i++) {
    uint64_t before = stats_of(f).full_cycles;
    make_garbage(f, f->m, 5 * KIB);
    cr_assert(stats_of(f).full_cycles == before + 5 && c->value == 4);
    art_unpin(f->m, pins[i]);
  }
  art_root kept = art_keep(f->m, c);
  art_poll(f->m);
  cr_assert_eq(art_get(kept) != c, can_move());
  fixture_close(f);
}

Test(pins, one_taken_between_labelling_and_the_flip_holds) {
  fixture *f = fixture_open(MANUAL);
  art_root kept = art_keep(f->m, new_cell(f, f->m, 4));
  cell *c = art_get(kept);
  for (size_t i = 0; i < 100; i++) art_new_array(f->m, f->bytes, 12 * KIB);  // more steps to label
  mutator *m = mutator_of(f->m);
  cycles_claim(m);
  f->heap->collector->ops->begin(m->worker, &(cycle_plan){.nursery_survival = 1}, 0);
  cr_assert((label_of(&f->heap->parts.addresses, c) & LABEL_EVACUATE) && !stats_of(f).pauses.count);
  art_pin_object(f->m, c);
  finish_cycle(f);
  cr_assert_eq(art_get(kept), c);
  fixture_close(f);
}

EachCollector(non_moving, objects_keep_their_address_and_their_young_values) {
  fixture *f = fixture_open("-Xmx16m");
  static const size_t lengths[] = {1, 100, 1500, 2000, 100000};
  for (size_t i = 0; i < COUNT_OF(lengths); i++) {
    art_slots *array = art_new_non_moving(f->m, f->slots, lengths[i]);
    art_root kept = art_keep(f->m, array);
    for (uint64_t round = 0; round < 4; round++) {
      art_store(f->m, array, &array->at[lengths[i] - 1], new_cell(f, f->m, round));
      art_collect(f->m, round == 2 ? ART_FULL : ART_YOUNG);
      cr_assert_eq(art_get(kept), array);
      cr_assert_eq(((cell *)art_load(f->m, &array->at[lengths[i] - 1]))->value, round);
    }
  }
  cr_assert_null(art_new_non_moving(f->m, f->cell, 1));
  fixture_close(f);
}

EachCollector(non_moving, objects_count_against_the_limit_and_are_collected) {
  fixture *f = fixture_open("-Xmx8m");
  for (size_t i = 0; i < 40000; i++) {
    if (!art_new_non_moving(f->m, f->bytes, KIB))
      cr_assert_fail("%s", art_last_error(f->m)->message);
  }
  art_scope scope = art_scope_open(f->m);
  size_t count = 0;
  while (art_get(art_keep(f->m, art_new_non_moving(f->m, f->bytes, 1000 - 24)))) count++;
  cr_assert(count > 6 * KIB && count <= 8 * KIB, "%zu", count);
  art_scope_close(f->m, scope);
  new_list(f, f->m, 6 * MIB / footprint(sizeof(cell)));
  fixture_close(f);
}

typedef struct {
  art_header header;
  void *pixels;
} bitmap_object;

typedef struct {
  art_heap *heap;
  _Atomic size_t destroyed;
} owner;

enum { PIXEL_BYTES = 1 << 20 };

static void free_pixels(void *object, void *context) {
  owner *o = context;
  free(((bitmap_object *)object)->pixels);
  art_external_sub(o->heap, PIXEL_BYTES);
  o->destroyed++;
}

static const art_type *define_bitmap(owner *o) {
  art_type_spec spec = {.name = "bitmap",
                        .size = sizeof(bitmap_object),
                        .destructor = free_pixels,
                        .destructor_context = o};
  return art_define_type(o->heap, &spec, NULL);
}

static bitmap_object *new_bitmap(art_mutator *m, const art_type *type) {
  art_external_add(m, PIXEL_BYTES);
  bitmap_object *b = art_new(m, type);
  b->pixels = malloc(16);
  return b;
}

EachCollector(destructors, each_runs_once_when_its_object_or_its_heap_dies) {
  fixture *f = fixture_open(MANUAL);
  owner o = {.heap = f->heap};
  const art_type *type = define_bitmap(&o);
  art_root old = art_keep(f->m, new_bitmap(f->m, type));
  new_bitmap(f->m, type);
  art_keep(f->m, new_bitmap(f->m, type));
  art_collect(f->m, ART_YOUNG);
  cr_assert_eq(o.destroyed, 1);
  art_set(old, NULL);
  art_collect(f->m, ART_FULL);
  cr_assert(o.destroyed == 2 && stats_of(f).external_bytes == PIXEL_BYTES);
  art_keep(f->m, new_bitmap(f->m, type));
  begin_cycle(f, ART_YOUNG);
  cr_assert_eq(art_heap_destroy(f->heap), ART_OK);
  cr_assert_eq(o.destroyed, 4);
  fixture_free(f);
}

EachCollector(external, bytes_outside_the_heap_drive_its_collections) {
  fixture *f = fixture_open("-Xmx64m -XX:GcThreads=0");
  owner o = {.heap = f->heap};
  const art_type *type = define_bitmap(&o);
  size_t most = 0;
  for (size_t i = 0; i < 1000; i++) {
    new_bitmap(f->m, type);
    size_t now = stats_of(f).external_bytes;
    most = MAX(most, now);
  }
  cr_assert_leq(most, 32 * MIB);
  cr_assert_eq(last_event(f, ART_EVENT_CYCLE)->cycle.cause, ART_CAUSE_EXTERNAL);
  fixture_close(f);
  cr_assert_eq(o.destroyed, 1000);
}

// B = 31 MiB, T = 36 MiB, S = 35.5 MiB and m = 3 reach an urgency of 1 at 28.5 MiB.
Test(external, threshold_is_arts) {
  fixture *f = fixture_open(MANUAL);
  make_garbage(f, f->m, 31 * MIB);
  f->heap->cycles.target_bytes = 36 * MIB;
  f->heap->cycles.start_bytes = 35 * MIB + MIB / 2;
  art_external_add(f->m, 28 * MIB + MIB / 2 - 2);
  cr_assert_eq(stats_of(f).pauses.count, 0);
  art_external_add(f->m, 2);
  cr_assert_eq(stats_of(f).pauses.count, 1);
  art_external_sub(f->heap, SIZE_MAX);
  cr_assert_eq(stats_of(f).external_bytes, 0);
  fixture_close(f);
}

static void define_and_use_types(fixture *f, art_mutator *m, unsigned index, void *context) {
  (void)index, (void)context;
  art_root list = art_keep(m, NULL);
  for (size_t i = 0; i < 500; i++) {
    art_field next = ART_FIELD(cell, next);
    art_type_spec spec = {.size = sizeof(cell) + 8 * i, .slots = &next, .slot_count = 1};
    const art_type *type = art_define_type(f->heap, &spec, NULL);
    cell *c = art_new(m, type);
    c->value = i;
    art_store(m, c, &c->next, art_get(list));
    art_set(list, c);
    size_t bytes = art_instance_size(type, 0);
    if (bytes < spec.size || (bytes > spec.size && !tested()->choose_cursor))
      cr_assert_fail("a wrong size");
    make_garbage(f, m, 16 * KIB);
  }
  expect_list(m, art_get(list), 500);
}

EachCollector(api, types_can_be_added_while_threads_run) {
  fixture *f = fixture_open("-Xmx32m");
  run_threads(f, 4, define_and_use_types, NULL);
  cr_assert_eq(art_instance_size(f->bytes, 9), 32);
  fixture_close(f);
}
