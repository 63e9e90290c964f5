#include <sched.h>

#include "art_heap/heap.h"
#include "tests/support/fixture.h"

// As by default on a machine whose cores this one thread fills.
static fixture *open_crowded(void) {
  fixture *f = fixture_open("-Xmx64m -XX:GcThreads=1");
  daemons_stop(f->heap);
  f->heap->options.shared_cores = 1;
  cr_assert(daemons_start(f->heap));
  return f;
}

static void begin_for_the_daemon(fixture *f) {
  begin_cycle(f, ART_FULL);
  step_cycle(f);  // which gives up what the roots led to
  collector_wake(f->heap->collector);
}

Test(daemons, stand_aside_while_the_program_has_every_core) {
  fixture *f = open_crowded();
  new_list(f, f->m, 100000);
  art_collect(f->m, ART_FULL);
  begin_for_the_daemon(f);
  while (heap_has_daemons(f->heap)) sched_yield();

  art_block(f->m);
  while (atomic_load(&f->heap->cycles.claimed)) sched_yield();
  cr_assert(heap_has_daemons(f->heap));
  art_unblock(f->m);
  fixture_close(f);
}

Test(daemons, trace_all_the_same_for_a_program_that_does_no_work) {
  enum { CELLS = 10000 };
  fixture *f = open_crowded();
  art_root list = new_list(f, f->m, CELLS);
  art_collect(f->m, ART_FULL);
  begin_for_the_daemon(f);
  while (relaxed_load(&f->heap->collector->work_units) < CELLS) sched_yield();
  finish_cycle(f);
  expect_list(f->m, art_get(list), CELLS);
  fixture_close(f);
}

// The claim stands for a cycle that never ends.
Test(daemons, that_stand_aside_leave_a_wait_for_finalizers_its_timeout) {
  fixture *f = open_crowded();
  cr_assert(cycles_try_claim(f->heap));
  while (!bell_sleepers(&f->heap->parts.daemon_bell)) sched_yield();
  relaxed_store(&f->heap->daemons.standing_aside, true);
  cr_assert(!art_wait_for_finalizers(f->m, MILLISECOND));
  cycles_release(f->heap);
  fixture_close(f);
}
