// Threads take objects out of slots that the tracer has yet to read, two of them from one slot at
// once. Loads mark nothing here, so the stores must.
#include "tests/weak_memory/checks/scene.h"

enum { PAIRS = 2 };

static void clear(art_mutator *m, void *holder, art_slot *slot, void *loaded) {
  if (one_in(3)) {
    art_compare_and_swap(m, holder, slot, loaded, NULL);
  } else {
    art_store(m, holder, slot, NULL);
  }
}

static void act(art_mutator *m, unsigned index, art_root shared) {
  (void)index;
  while (!has_flipped()) pass_time(m);
  for (size_t pair = 0; pair < PAIRS; pair++) {
    while (one_in(3)) pass_time(m);
    art_slots *slots = art_get(shared);
    node *first = art_load(m, &slots->at[pair]);
    if (one_in(2)) clear(m, slots, &slots->at[pair], first);
    if (first && one_in(2)) clear(m, first, &first->next, art_load(m, &first->next));
  }
}

void check_hiding(void) {
  scene_open("CC", PAIRS);
  art_mutator *m = stage.m;
  for (size_t i = 0; i < PAIRS; i++) store_at(m, new_pair(m, 10 * i), stage.shared, i);
  start_actors(act);
  collect(m, one_in(2) ? ART_FULL : ART_YOUNG, false);
  join_actors();
  size_t array_bytes = art_instance_size(art_slots_type(stage.heap), PAIRS);
  EXPECT(stage.heap->cycles.gauges.input.cycle.live_bytes == array_bytes + PAIRS * sizeof(node[2]));
  scene_close();
}
