// Threads replace what a slot holds, and take it out by a load or a weak read, while release points
// run. Whatever a thread has got hold of stays whole.
#include "tests/weak_memory/checks/scene.h"

enum { CONTESTED, WEAK, FINDS, SLOTS = FINDS + MAX_ACTORS };

static void act(art_mutator *m, unsigned index, art_root shared) {
  art_root kept = art_keep(m, NULL);
  for (int i = 0; i < 4; i++) {
    while (one_in(2)) pass_time(m);
    node *n =
        one_in(3) ? art_reference_get(m, load_at(m, shared, WEAK)) : load_at(m, shared, CONTESTED);
    if (n) art_set(kept, n);
    if (one_in(2)) store_at(m, one_in(2) ? new_pair(m, 10) : NULL, shared, CONTESTED);
    if (art_get(kept)) expect_pair(m, art_get(kept), 10);
  }
  while (!play_is_over()) pass_time(m);
  store_at(m, art_get(kept), shared, FINDS + index);  // for the verifier
}

void check_counting(void) {
  scene_open("ARC", SLOTS);
  art_mutator *m = stage.m;
  store_at(m, new_pair(m, 10), stage.shared, CONTESTED);
  art_reference *weak =
      art_reference_new(m, ART_WEAK, load_at(m, stage.shared, CONTESTED), NULL, 0);
  store_at(m, weak, stage.shared, WEAK);

  start_actors(act);
  for (int i = 0; i < 2; i++) collect(m, ART_FULL, false);
  join_actors();

  EXPECT(art_verify(m) == ART_OK);
  for (size_t i = 0; i < SLOTS; i++) {
    if (i != WEAK) store_at(m, NULL, stage.shared, i);
  }
  collect(m, ART_FULL, false);
  EXPECT(!art_reference_get(m, weak));
  scene_close();
}
