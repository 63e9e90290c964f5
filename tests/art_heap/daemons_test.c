#include <sched.h>

#include "art_heap/heap.h"
#include "collectors/engine/engine.h"
#include "tests/support/fixture.h"

Test(daemons, start_with_the_first_cycle) {
  fixture *f = fixture_open("-Xmx64m -XX:GcThreads=2");
  new_list(f, f->m, 100);
  cr_assert_eq(f->heap->daemons.count, 0);
  art_collect(f->m, ART_YOUNG);
  cr_assert_eq(f->heap->daemons.count, 2);
  fixture_close(f);
}

Test(daemons, start_to_fault_pages_in_for_a_heap_that_grows_without_a_cycle) {
  fixture *f = fixture_open("-Xgc:NoGC -Xmx64m -XX:GcThreads=1");
  make_garbage(f, f->m, 12 * MIB);
  cr_assert_eq(f->heap->daemons.count, 1);
  fixture_close(f);
}

Test(daemons, do_not_share_the_pin_of_the_thread_that_starts_them) {
  cpu_set_t all, one = {0}, daemons;
  sched_getaffinity(0, sizeof all, &all);
  fixture *f = fixture_open("-Xmx64m -XX:GcThreads=1");
  CPU_SET(sched_getcpu(), &one);
  cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
  art_collect(f->m, ART_FULL);
  own_thread *daemon = &f->heap->daemons.threads[0].thread;
  while (!atomic_load(&daemon->has_clock)) sched_yield();
  pthread_getaffinity_np(daemon->thread, sizeof daemons, &daemons);
  cr_assert(CPU_EQUAL(&daemons, &all));
  fixture_close(f);
}

// As by default on a machine whose cores this one thread fills.
static fixture *open_crowded(void) {
  fixture *f = fixture_open("-Xmx64m -XX:GcThreads=1");
  f->heap->options.shared_cores = 1;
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

// The test plays the daemon, which finds the cycle prepared.
Test(daemons, leave_the_flip_to_a_thread_that_runs_and_take_it_if_none_does) {
  fixture *f = fixture_open("-Xmx64m -XX:GcThreads=0");
  collector *c = f->heap->collector;
  worker *daemon = c->ops->create_worker(c, NULL);
  for (int blocks = 0; blocks < 2; blocks++) {
    uint64_t epoch = f->heap->parts.addresses.epoch;
    atomic_store(&((engine *)c)->coordination.taken, true);  // so that beginning takes no step
    begin_cycle(f, ART_FULL);
    atomic_store(&((engine *)c)->coordination.taken, false);
    c->ops->work(daemon, UINT64_MAX);
    cr_assert_eq(f->heap->parts.addresses.epoch, epoch);
    if (blocks) {
      art_block(f->m);
      c->ops->work(daemon, UINT64_MAX);
      art_unblock(f->m);
    } else {
      art_poll(f->m);
    }
    cr_assert_eq(f->heap->parts.addresses.epoch, epoch + 1);
    finish_cycle(f);
  }
  free(daemon);
  fixture_close(f);
}

// The claim stands for a cycle that never ends.
Test(daemons, that_stand_aside_leave_a_wait_for_finalizers_its_timeout) {
  fixture *f = open_crowded();
  cr_assert(cycles_try_claim(f->heap));
  daemons_start(f->heap);
  while (!bell_sleepers(&f->heap->parts.daemon_bell)) sched_yield();
  relaxed_store(&f->heap->daemons.standing_aside, true);
  cr_assert(!art_wait_for_finalizers(f->m, MILLISECOND));
  cycles_release(f->heap);
  fixture_close(f);
}
