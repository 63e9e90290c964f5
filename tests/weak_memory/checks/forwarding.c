// Two threads' load barriers and the tracer race to copy the same objects and heal the same slots,
// while the threads write to whichever copy they got.
#include "collectors/engine/engine.h"
#include "tests/weak_memory/checks/scene.h"

// Each pair is in two slots, so that a thread can meet it by its header or by a healed slot. The
// last slot is stored into while others heal it.
enum { PAIRS = 2, REPLACED = 2 * PAIRS, SLOTS };

static const engine_steps *real_steps;
static uint64_t writes[MAX_ACTORS][PAIRS];
static uint32_t hashes[MAX_ACTORS];

static char *take_copy_or_fail(engine_worker *w, size_t bytes) {
  return one_in(2) ? NULL : real_steps->take_copy(w, bytes);
}

// So that some threads leave an object where it is while others copy it.
static void make_room_scarce(void) {
  static engine_steps scarce;
  engine *e = (engine *)stage.heap->collector;
  real_steps = e->steps;
  scarce = *real_steps;
  scarce.take_copy = take_copy_or_fail;
  e->steps = &scarce;
}

static void touch(art_mutator *m, unsigned index, art_root shared) {
  size_t slot = machine_random(2 * PAIRS), pair = slot % PAIRS;
  node *n = load_at(m, shared, slot);
  EXPECT(n->notes[index] == writes[index][pair]);
  n->notes[index] = ++writes[index][pair];
  expect_pair(m, n, 10 * pair);
  if (pair == 0 && one_in(2)) hashes[index] = art_identity_hash(m, n);
}

static void act(art_mutator *m, unsigned index, art_root shared) {
  for (size_t i = 0; i < PAIRS; i++) writes[index][i] = 0;
  hashes[index] = 0;
  touch(m, index, shared);
  while (!has_flipped()) pass_time(m);
  if (index == 0) store_at(m, NULL, shared, REPLACED);
  for (int i = 0; i < 3; i++) touch(m, index, shared);
  while (one_in(2) && !play_is_over()) pass_time(m);
  touch(m, index, shared);
}

void check_forwarding(void) {
  bool by_compactor = one_in(4);
  scene_open(by_compactor ? "CMS" : "CC", SLOTS);
  art_mutator *m = stage.m;
  for (size_t i = 0; i < PAIRS; i++) {
    store_at(m, new_pair(m, 10 * i), stage.shared, i);
    store_at(m, load_at(m, stage.shared, i), stage.shared, PAIRS + i);
  }
  store_at(m, load_at(m, stage.shared, 0), stage.shared, REPLACED);
  if (by_compactor || one_in(4)) collect(m, ART_FULL, false);  // which measures what is live
  if (one_in(3)) make_room_scarce();

  start_actors(act);
  collect(m, by_compactor || one_in(2) ? ART_FULL : ART_YOUNG, !one_in(8));
  join_actors();

  for (size_t i = 0; i < PAIRS; i++) {
    const node *n = load_at(m, stage.shared, i);
    expect_pair(m, n, 10 * i);
    EXPECT(n == load_at(m, stage.shared, PAIRS + i));
    for (size_t j = 0; j < MAX_ACTORS; j++) EXPECT(n->notes[j] == writes[j][i]);
  }
  for (size_t j = 0; j < MAX_ACTORS; j++) {
    EXPECT(!hashes[j] || hashes[j] == art_identity_hash(m, load_at(m, stage.shared, 0)));
  }
  EXPECT(!load_at(m, stage.shared, REPLACED));
  scene_close();
}
