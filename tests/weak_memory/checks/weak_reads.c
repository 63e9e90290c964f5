// Threads read weak references and ephemerons, whose referents nothing else keeps, just as the
// trace ends. A read must keep the referent and all that it reaches, or else find it gone for good.
#include "tests/weak_memory/checks/scene.h"

// The first three are weak references: to what may have a finalizer, to the ephemeron's key, and to
// what the reference's own note keeps. After them all come each thread's finds, and the queue.
enum { FINALIZED, KEY, NOTED, EPHEMERON, STRONG, SLOTS, QUEUE = SLOTS * (MAX_ACTORS + 1) };

// What each thread's reads returned is in its roots until the cycle has ended.
static bool found[MAX_ACTORS][SLOTS], missed[MAX_ACTORS][SLOTS];
static bool has_finalizer;

static void finalize(art_mutator *m, void *object, void *context) {
  (void)m, (void)object, (void)context;
}

static node *read_slot(art_mutator *m, art_root shared, size_t slot) {
  void *object = load_at(m, shared, slot);
  if (slot == STRONG) return object;
  if (slot != EPHEMERON) return art_reference_get(m, object);
  art_keep(m, art_ephemeron_key(m, object));
  return art_unbox(art_ephemeron_value(m, object));
}

// Without a safepoint at the last, so that the coordinator may be waiting for this thread's answer.
static void await_a_moment(art_mutator *m) {
  if (one_in(2)) {
    while (!(trace_state() & TRACE_ENDING) && !play_is_over()) pass_time(m);
  }
  while (!one_in(3)) pass_time(m);
  while (one_in(2)) machine_yield();
}

static void act(art_mutator *m, unsigned index, art_root shared) {
  art_root kept[SLOTS];
  for (size_t i = 0; i < SLOTS; i++) {
    kept[i] = art_keep(m, NULL);
    found[index][i] = missed[index][i] = false;
  }
  while (!trace_state() && !has_flipped()) pass_time(m);
  for (int i = 0; i < 4; i++) {
    size_t slot = machine_random(SLOTS);
    await_a_moment(m);
    node *n = read_slot(m, shared, slot);
    EXPECT(!n || !missed[index][slot]);
    (n ? found : missed)[index][slot] = true;
    if (n) art_set(kept[slot], n);
    if (n && one_in(2)) expect_pair(m, n, 10 * slot);
  }
  while (!play_is_over()) {
    art_reference *cleared = one_in(8) ? art_queue_poll(m, load_at(m, shared, QUEUE)) : NULL;
    EXPECT(!cleared || !art_reference_get(m, cleared));
    pass_time(m);
  }
  for (size_t i = 0; i < SLOTS; i++) {
    if (!found[index][i]) continue;
    expect_pair(m, art_get(kept[i]), 10 * i);
    store_at(m, art_get(kept[i]), shared, SLOTS * (index + 1) + i);  // for the verifier
  }
}

static void fill(art_mutator *m) {
  art_scope scope = art_scope_open(m);
  art_root referents[STRONG];
  store_at(m, art_queue_new(m), stage.shared, QUEUE);
  store_at(m, new_pair(m, 10 * STRONG), stage.shared, STRONG);
  for (size_t i = 0; i < STRONG; i++) referents[i] = art_keep(m, new_pair(m, 10 * i));
  for (size_t i = 0; i < EPHEMERON; i++) {
    art_queue *queue = load_at(m, stage.shared, QUEUE);
    art_value note = i == NOTED ? art_get_value(referents[i]) : 0;
    store_at(m, art_reference_new(m, ART_WEAK, art_get(referents[i]), queue, note), stage.shared,
             i);
  }
  art_value value = art_get_value(referents[EPHEMERON]);
  store_at(m, art_ephemeron_new(m, art_get(referents[KEY]), value), stage.shared, EPHEMERON);
  has_finalizer = one_in(2);
  if (has_finalizer) art_add_finalizer(m, art_get(referents[FINALIZED]), finalize, NULL);
  art_scope_close(m, scope);
}

void check_weak_reads(void) {
  scene_open(ONE_OF("CC", "CC", "CC", "CMS"), QUEUE + 1);
  art_mutator *m = stage.m;
  fill(m);

  start_actors(act);
  collect(m, one_in(2) ? ART_YOUNG : ART_FULL, one_in(2));
  join_actors();

  for (size_t i = 0; i < SLOTS; i++) {
    node *n = read_slot(m, stage.shared, i);
    for (size_t j = 0; j < MAX_ACTORS; j++) {
      // A key that was read while finalizers were being seen to may have been revived.
      bool may_be_cleared =
          i == KEY && has_finalizer && (found[0][EPHEMERON] || found[1][EPHEMERON]);
      if (found[j][i] && (n || !may_be_cleared))
        EXPECT(n == load_at(m, stage.shared, SLOTS * (j + 1) + i));
      if (missed[j][i]) EXPECT(!n);
    }
  }
  expect_pair(m, read_slot(m, stage.shared, NOTED), 10 * NOTED);
  if (read_slot(m, stage.shared, KEY)) {
    expect_pair(m, read_slot(m, stage.shared, EPHEMERON), 10 * EPHEMERON);
  }
  scene_close();
}
