#include "region_space/region_space.h"

#include "perf/harness/rand.h"
#include "tests/base/memory.h"

static address_space addresses;
static pool memory;
static region_space space;

static void open_space(void) {
  cr_assert(address_space_init(&addresses, 16 * MIB));
  addresses.old_label = LABEL_WATCHED;
  cr_assert(pool_init(&memory, &addresses, 16 * MIB, false));
  cr_assert(region_space_init(&space, &addresses, &memory));
}

TestSuite(region_space, .init = open_space);

typedef struct {
  art_cursor cursor;
  region_buffer buffer;
} allocator;

static void start_allocator(allocator *a, region_age age) {
  *a = (allocator){.buffer = {&a->cursor, age, FIRST_PIECE_BYTES}};
}

// Zeroes fresh memory as a mutator does, which would wipe an object that it overlapped.
static char *allocate(allocator *a, size_t bytes) {
  if (art_cursor_fits(&a->cursor, bytes)) return art_cursor_bump(&a->cursor, bytes);
  span fresh;
  char *object = region_space_refill(&space, &a->buffer, bytes, NULL, &fresh);
  if (object) memset(fresh.start, 0, fresh.bytes);
  return object;
}

Test(region_space, buffers_never_overlap_and_waste_under_an_eighth) {
  enum { ALLOCATORS = 6, OBJECTS = 30000 };
  static span objects[OBJECTS];
  allocator allocators[ALLOCATORS];
  for (size_t i = 0; i < ALLOCATORS; i++) {
    start_allocator(&allocators[i], i % 3 ? YOUNG_REGIONS : OLD_REGIONS);
  }
  rand_state r = rand_start();
  size_t total_bytes = 0;
  for (size_t i = 0; i < OBJECTS; i++) {
    allocator *a = &allocators[rand_below(&r, ALLOCATORS)];
    size_t bytes = 8 + 8 * rand_below(&r, rand_below(&r, 64) ? 32 : MAX_SHARING_BYTES / 8);
    char *object = allocate(a, bytes);
    objects[i] = (span){object, bytes};
    cr_assert(object && is_filled_with(objects[i], 0));
    cr_assert(region_space_holds(&space, object, bytes));
    cr_assert_eq(label_of(&addresses, object + bytes - 1),
                 a->buffer.age == OLD_REGIONS ? LABEL_WATCHED : LABEL_YOUNG_EVEN);
    memset(object, (char)(i | 1), bytes);
    total_bytes += bytes;
  }
  for (size_t i = 0; i < OBJECTS; i++) cr_assert(is_filled_with(objects[i], (char)(i | 1)));
  cr_assert_geq(total_bytes, pool_used_bytes(&memory) / 8 * 7);
}

Test(region_space, lone_buffer_packs_every_region_and_only_copies_go_on_after_that) {
  allocator program, copies;
  start_allocator(&program, YOUNG_REGIONS);
  start_allocator(&copies, OLD_REGIONS);
  size_t count = 0;
  while (allocate(&program, 1000)) count++;
  cr_assert_eq(count, 63 * 262);  // one region of the 64 is in the reserve
  cr_assert_eq(space.nursery_bytes, 63 * REGION_BYTES);
  cr_assert(allocate(&copies, 1000));
}

Test(region_space, many_idle_threads_share_one_region) {
  for (int thread = 0; thread < 128; thread++) {
    allocator a;
    start_allocator(&a, YOUNG_REGIONS);
    cr_assert(allocate(&a, 16));
  }
  cr_assert_eq(pool_used_bytes(&memory), REGION_BYTES);
}

Test(region_space, unbuffered_objects_leave_the_cursor_empty_and_nothing_more_held) {
  allocator a = {.buffer = {&a.cursor, YOUNG_REGIONS, 0}};
  char *first = allocate(&a, 24), *second = allocate(&a, 40);
  cr_assert(second == first + 24 && cursor_room(&a.cursor) == 0);
  cr_assert(region_space_holds(&space, second, 40));
  cr_assert_not(region_space_holds(&space, second, 48));
  cr_assert_not(region_space_holds(&space, first + REGION_BYTES, 8));
}

Test(region_space, run_is_zeroed_whole_regions_that_hold_one_young_object) {
  const size_t bytes = 2 * REGION_BYTES + 8;
  bool dirty;
  char *used = memset(pool_take(&memory, 3, FOR_PROGRAM, NULL, &dirty), 1, 3 * REGION_BYTES);
  pool_give(&memory, used, 3, NULL);
  char *run = region_space_take_run(&space, bytes, NULL);
  cr_assert(run == used && is_filled_with((span){run, bytes}, 0));
  addresses.epoch++;  // a flip between the two steps must not age it
  region_space_adopt_run(&space, run, bytes, NULL);
  cr_assert_eq(label_of(&addresses, run), LABEL_YOUNG_ODD);
  cr_assert_eq(space.nursery_bytes, 3 * REGION_BYTES);
  cr_assert(region_space_holds(&space, run, bytes));
  cr_assert_not(region_space_holds(&space, run + 8, 8));
  cr_assert_null(region_space_take_run(&space, 16 * MIB, NULL));
}
