// Threads give an old array its only references to young objects, while a young cycle takes their
// logs: in its pause, as they leave, or under CMS by sealing the set and then at a checkpoint.
#include "collectors/engine/engine.h"
#include "tests/weak_memory/checks/scene.h"

// Both store into the last, where one relies on the other's having logged it.
enum { CONTESTED = MAX_ACTORS, SLOTS };

static void act(art_mutator *m, unsigned index, art_root shared) {
  art_root own = art_keep(m, new_pair(m, 10 * index));
  art_root rival = art_keep(m, new_pair(m, 10 * CONTESTED));
  bool aims = one_in(2);
  while (aims ? !trace_state() && !has_flipped() : !one_in(4)) pass_time(m);
  art_slots *array = art_get(shared);
  art_slot *slot = &array->at[CONTESTED];
  if (one_in(2) || !art_compare_and_swap(m, array, slot, art_load(m, slot), art_get(rival))) {
    art_store(m, array, slot, art_get(rival));
  }
  art_set(rival, NULL);
  while (one_in(2)) pass_time(m);
  store_at(m, art_get(own), shared, index);
  art_set(own, NULL);
  if (one_in(2)) return;
  while (!play_is_over()) pass_time(m);
}

void check_remembering(void) {
  scene_open(ONE_OF("CC", "CMS"), SLOTS);
  art_mutator *m = stage.m;
  collect(m, ART_YOUNG, true);
  if (one_in(8)) ((engine *)stage.heap->collector)->remembered.max_blocks = 1;  // so they overflow

  start_actors(act);
  collect(m, ART_YOUNG, true);
  join_actors();

  collect(m, ART_YOUNG, true);
  for (size_t i = 0; i < SLOTS; i++) expect_pair(m, load_at(m, stage.shared, i), 10 * i);
  scene_close();
}
