// The tests stand in for the tracer, by marking what is to survive.
#include "los/los.h"

#include "objects/unmoved.h"
#include "perf/harness/rand.h"
#include "tests/base/memory.h"

static address_space addresses;
static pool memory;
static large_space space;
static unmoved_set objects_set;
static size_t freed_bytes, freed_objects;  // by the last sweep

static void open_space(void) {
  cr_assert(address_space_init(&addresses, 16 * MIB));
  addresses.old_label = LABEL_WATCHED;
  cr_assert(pool_init(&memory, &addresses, 16 * MIB, false));
  cr_assert(los_init(&space, addresses.pages, &memory, false));
  unmoved_init(&objects_set, &addresses);
}

TestSuite(los, .init = open_space);

static char *allocate(size_t bytes) {
  bytes = round_up(sizeof(unmoved_record) + bytes, LOS_UNIT_BYTES);
  unmoved_record *record = los_take(&space, bytes, NULL);
  if (!record) return NULL;
  record->bytes = bytes;
  unmoved_adopt(&objects_set, record, NULL);
  return (char *)(record + 1);
}

static void flip(bool full) {
  unmoved_choose(&objects_set, full ? SCOPE_FULL : SCOPE_YOUNG);
  while (unmoved_label(&objects_set, NULL)) continue;
  unmoved_flip(&objects_set);
  addresses.epoch++;
}

static size_t sweep_in_steps(bool traced) {
  size_t steps = freed_bytes = freed_objects = 0;
  for (unmoved_record *dead = NULL;
       unmoved_sweep(&objects_set, traced ? KEEP_MARKED : KEEP_ALL, &dead, NULL); dead = NULL) {
    freed_objects += dead != NULL;
    span rest = {(char *)dead, dead ? dead->bytes : 0};
    for (steps++; rest.bytes; steps++) freed_bytes += los_free_some(&space, &rest, NULL);
  }
  return steps;
}

enum { OBJECTS = 40 };

// The size of all the pages that an object or its record touches.
static size_t touched_bytes(const span *objects) {
  size_t page = page_bytes(), bytes = 0;
  bool touched[64 * MIB / 4096] = {0};
  for (const span *o = objects; o < objects + OBJECTS; o++) {
    if (!o->start) continue;
    size_t offset = (size_t)(o->start - addresses.pages.start);
    for (size_t i = (offset - sizeof(unmoved_record)) / page; i * page < offset + o->bytes; i++) {
      bytes += touched[i] ? 0 : page;
      touched[i] = true;
    }
  }
  return bytes;
}

Test(los, objects_come_zeroed_stay_intact_and_cost_exactly_the_pages_they_touch) {
  span objects[OBJECTS] = {0};
  rand_state r = rand_start();
  for (int cycle = 0; cycle < 60; cycle++) {
    bool full = !rand_below(&r, 3), young[OBJECTS] = {0};
    for (int i = 0; i < OBJECTS; i++) {
      if (objects[i].start) continue;
      size_t bytes = 12 * KIB + 8 * rand_below(&r, rand_below(&r, 8) ? 1000 : 80000);
      objects[i] = (span){allocate(bytes), bytes};
      cr_assert(objects[i].start && is_filled_with(objects[i], 0));
      memset(objects[i].start, i + 1, bytes);
      young[i] = true;
    }
    size_t before_bytes = touched_bytes(objects), dead = 0;
    cr_assert_eq(pool_used_bytes(&memory), before_bytes);

    flip(full);
    for (int i = 0; i < OBJECTS; i++) {
      char *object = objects[i].start;
      cr_assert(is_filled_with(objects[i], (char)(i + 1)));
      cr_assert(los_holds(&space, record_of(object)));
      cr_assert_eq(unmoved_is_unmarked(&objects_set, object), full || young[i]);
      if (!full && !young[i]) continue;
      cr_assert(label_of(&addresses, object) & LABEL_MARK);
      if (rand_below(&r, 2)) {
        cr_assert(unmoved_mark(&objects_set, object) && !unmoved_mark(&objects_set, object));
        cr_assert_not(unmoved_is_unmarked(&objects_set, object));
      } else {
        objects[i].start = NULL;
        dead++;
      }
    }
    sweep_in_steps(true);
    size_t after_bytes = touched_bytes(objects);
    cr_assert(freed_objects == dead && freed_bytes == before_bytes - after_bytes);
    cr_assert_eq(pool_used_bytes(&memory), after_bytes);
    cr_assert_leq(resident_bytes(addresses.pages), after_bytes);
  }
}

Test(los, huge_object_goes_back_to_the_system_in_steps_and_its_place_is_reused) {
  char *object = memset(allocate(8 * MIB), 1, 8 * MIB);
  cr_assert_gt(resident_bytes(addresses.pages), 8 * MIB);
  flip(false);
  cr_assert_geq(sweep_in_steps(true), 32);
  cr_assert(freed_objects == 1 && resident_bytes(addresses.pages) == 0);
  cr_assert_not(los_holds(&space, record_of(object)));
  cr_assert_eq(allocate(MIB), object);
}

Test(los, refused_object_is_not_charged) {
  cr_assert(allocate(10 * MIB));
  cr_assert_null(allocate(6 * MIB));
  cr_assert_eq(pool_used_bytes(&memory), 10 * MIB + page_bytes());
}

Test(los, object_born_during_a_cycle_survives_it_and_leaves_its_neighbour_condemned) {
  char *condemned = allocate(12 * KIB);
  flip(true);
  char *newborn = allocate(12 * KIB);
  cr_assert(label_of(&addresses, condemned) & LABEL_MARK);
  cr_assert_not(unmoved_is_unmarked(&objects_set, newborn));
  sweep_in_steps(true);
  cr_assert(freed_objects == 1 && los_holds(&space, record_of(newborn)));
  cr_assert_eq(label_of(&addresses, newborn), LABEL_UNMOVED | LABEL_WATCHED | ART_TABLE_WANTED);
}

Test(los, untraced_flip_promotes_every_young_object) {
  allocate(12 * KIB);
  unmoved_choose(&objects_set, SCOPE_YOUNG);
  cr_assert_eq(unmoved_flip(&objects_set), 12 * KIB + 512);
  addresses.epoch++;
  sweep_in_steps(false);
  cr_assert_eq(freed_objects, 0);
  flip(false);
  cr_assert_eq(sweep_in_steps(true), 0);
  flip(true);
  sweep_in_steps(true);
  cr_assert_eq(freed_objects, 1);
}

Test(los, delayed_reuse_comes_back_to_an_address_only_after_all_the_others) {
  space.delays_reuse = true;
  for (size_t i = 0; i <= 16; i++) {  // the addresses hold sixteen
    char *object = allocate(4 * MIB - sizeof(unmoved_record));
    cr_assert_eq((char *)record_of(object), addresses.pages.start + i % 16 * 4 * MIB);
    flip(false);
    sweep_in_steps(true);
  }
}
