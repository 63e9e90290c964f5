// Races at CMS's checkpoint, each staged by an ambush at the race point. Checked builds only.
#include <semaphore.h>

#include "collectors/engine/engine.h"
#include "tests/support/delays.h"
#include "tests/support/fixture.h"

#if HAS_RACE_POINTS
typedef struct {
  fixture *fixture;
  sem_t to_sleeper, from_sleeper;  // the two threads take turns
  bool has_woken, kept_its_work;
} stage;

static void take_turns(sem_t *theirs, sem_t *ours) {
  sem_post(theirs);
  while (sem_wait(ours) != 0) continue;
}

static void *sleep_until_the_window(void *context) {
  stage *s = context;
  art_mutator *m = art_attach(s->fixture->heap, NULL);
  art_root holder = art_keep(m, art_new_non_moving(m, s->fixture->cell, 0));
  art_root weak = art_keep(m, art_reference_new(m, ART_WEAK, new_cell(s->fixture, m, 7), NULL, 0));
  art_block(m);
  take_turns(&s->from_sleeper, &s->to_sleeper);

  // Its roots are all marked by now, so the barrier finds the only work that there is.
  art_unblock(m);
  cell *c = art_get(holder);
  art_store(m, c, &c->next, art_reference_get(m, art_get(weak)));
  take_turns(&s->from_sleeper, &s->to_sleeper);

  art_poll(m);
  s->kept_its_work = ((engine_worker *)mutator_of(m)->worker)->tracer.joined;
  art_detach(m);
  return NULL;
}

static void wake_the_sleeper(void *context) {
  stage *s = context;
  take_turns(&s->to_sleeper, &s->from_sleeper);
  s->has_woken = true;
}

static void wait_for_the_second_checkpoint(void *context) {
  ambush(RACE_CHECKPOINT, wake_the_sleeper, context);
}

// If its roots were not yet counted as a source, the trace would seem busy to its barrier. Nobody
// would then call for the work that the barrier found, and the cycle would never end.
Test(checkpoint, a_thread_that_wakes_in_it_does_not_hold_the_trace_open_under_CMS) {
  fixture *f = fixture_open("-XX:GcThreads=0");
  stage s = {.fixture = f};
  sem_init(&s.to_sleeper, 0, 0);
  sem_init(&s.from_sleeper, 0, 0);
  pthread_t sleeper;
  cr_assert_eq(pthread_create(&sleeper, NULL, sleep_until_the_window, &s), 0);
  while (sem_wait(&s.from_sleeper) != 0) continue;

  ambush(RACE_CHECKPOINT, wait_for_the_second_checkpoint, &s);
  begin_cycle(f, ART_FULL);
  while (!s.has_woken) {
    cr_assert_eq(cycles_of(f), 0, "the cycle had no second checkpoint");
    step_cycle(f);
  }
  art_block(f->m);
  sem_post(&s.to_sleeper);
  pthread_join(sleeper, NULL);
  art_unblock(f->m);

  cr_assert(!s.kept_its_work);
  finish_cycle(f);
  fixture_close(f);
}
#endif
