// Threads poll, block, come and go, while another stops them and shakes hands with them. Only those
// two order the plain data below.
#include "mutators/ledger.h"
#include "tests/weak_memory/checks/scene.h"

enum { MOVES = 6 };

// Each thread adds to its own while it runs, and a pause takes them all.
static uint64_t tallies[MAX_ACTORS], added[MAX_ACTORS], taken;

// A thread uses the current page between two safepoints. After a handshake the last is free.
static uint64_t pages[MOVES + 1][MAX_ACTORS];
static _Atomic unsigned current_page;

static void act(art_mutator *m, unsigned index, art_root shared) {
  (void)shared;
  while (!play_is_over() && !one_in(64)) {
    tallies[index]++;
    added[index]++;
    pages[relaxed_load(&current_page)][index]++;
    pass_time(m);
  }
}

static void take_tallies(void) {
  for (size_t i = 0; i < MAX_ACTORS; i++) {
    taken += tallies[i];
    tallies[i] = 0;
  }
}

static void take_tallies_in_pause(mutator *m) {
  thread_list *threads = &stage.heap->parts.threads;
  if (one_in(2)) {
    threads_stop(threads, m);
  } else {
    threads_stop_gently(threads, m);
  }
  take_tallies();
  threads_resume(threads);
  stall_forget(m);
}

static void take_tallies_if_alone(mutator *m) {
  thread_list *threads = &stage.heap->parts.threads;
  if (!threads_go_exclusive(threads, m)) return;
  take_tallies();
  threads_end_exclusive(threads, m);
}

static void turn_page(mutator *m) {
  thread_list *threads = &stage.heap->parts.threads;
  unsigned old = relaxed_load(&current_page);
  relaxed_store(&current_page, old + 1);
  threads_post(threads, m);
  while (!threads_all_answered(threads)) machine_yield();
  for (size_t i = 0; i < MAX_ACTORS; i++) pages[old][i] = 0;
}

void check_safepoints(void) {
  static void (*const moves[])(mutator * m) = {take_tallies_in_pause, take_tallies_if_alone,
                                               turn_page};
  scene_open("CC", 0);
  taken = added[0] = added[1] = 0;
  relaxed_store(&current_page, 0);

  start_actors(act);
  for (int i = 0; i < MOVES; i++) moves[machine_random(COUNT_OF(moves))](mutator_of(stage.m));
  join_actors();

  take_tallies();
  EXPECT(taken == added[0] + added[1]);
  scene_close();
}
