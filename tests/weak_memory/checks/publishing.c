// One thread makes objects and stores them. Another, and the tracer, find them by those slots
// alone.
#include "tests/weak_memory/checks/scene.h"

// The reader stores each object that it finds, so its barrier must see that the object is young.
enum { PUBLISHED = 2, SLOTS = 2 * PUBLISHED };

static bool collects;

static node *new_non_moving_pair(art_mutator *m, uint64_t value) {
  art_root pair = art_keep(m, new_pair(m, value));
  node *first = art_new_non_moving(m, stage.node, 0);
  first->value = value;
  art_store(m, first, &first->next, art_load(m, &((node *)art_get(pair))->next));
  art_set(pair, NULL);
  return first;
}

static void publish(art_mutator *m, art_root shared, size_t slot) {
  node *n = (one_in(4) ? new_non_moving_pair : new_pair)(m, 10 * slot);
  art_slots *array = art_get(shared);
  if (one_in(3)) {
    EXPECT(art_compare_and_swap(m, array, &array->at[slot], NULL, n));
  } else {
    art_store(m, array, &array->at[slot], n);
  }
}

// For a handle, a soft reference or a swap.
static void *load_as_library_does(art_mutator *m, art_root array, size_t index) {
  return art_unbox(barrier_load(mutator_of(m), &((art_slots *)art_get(array))->at[index]));
}

static void receive(art_mutator *m, art_root shared, size_t slot) {
  node *n;
  while (!(n = (one_in(4) ? load_as_library_does : load_at)(m, shared, slot))) pass_time(m);
  expect_pair(m, n, 10 * slot);
  store_at(m, n, shared, PUBLISHED + slot);
  store_at(m, NULL, shared, slot);
}

static void act(art_mutator *m, unsigned index, art_root shared) {
  for (size_t slot = 0; slot < PUBLISHED; slot++) {
    if (collects && one_in(2)) {
      while (!trace_state() && !has_flipped()) pass_time(m);
    }
    while (one_in(2)) pass_time(m);
    (index ? receive : publish)(m, shared, slot);
  }
}

void check_publishing(void) {
  scene_open(ONE_OF("CC", "CC", "CMS", "Dalvik"), SLOTS);
  art_mutator *m = stage.m;
  if (one_in(2)) collect(m, ART_YOUNG, true);  // an old holder's stores take the slow path

  collects = !one_in(4);
  start_actors(act);
  if (collects) collect(m, one_in(2) ? ART_YOUNG : ART_FULL, one_in(2));
  join_actors();

  collect(m, ART_YOUNG, true);
  for (size_t i = 0; i < PUBLISHED; i++) {
    expect_pair(m, load_at(m, stage.shared, PUBLISHED + i), 10 * i);
  }
  scene_close();
}
