// The zygote, and forking. A child cannot assert, so it answers with its exit status.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "art_heap/heap.h"
#include "tests/support/fixture.h"

enum { CELLS = 400000, BIG_ARRAYS = 200 };

static void skip_unless_can_fork(void) {
  if (!can_fork()) cr_skip_test("it is run apart");
}

TestSuite(fork, .init = skip_unless_can_fork);

// ASan's malloc is not safe across a fork, and an assertion that passes calls it too.
static void expect_success(art_mutator *m, pid_t child) {
  int status = -1;
  if (child < 0) cr_assert_fail("%s", art_last_error(m)->message);
  art_block(m);
  waitpid(child, &status, 0);
  art_unblock(m);
  if (status) cr_assert_fail("the child ended with status %#x", status);
}

static bool is_list(art_mutator *m, const cell *list, size_t count) {
  for (; list && count && list->value == count - 1; count--) list = art_load(m, &list->next);
  return !list && !count;
}

// Of the heap's own addresses, by the kernel's count.
static size_t shared_bytes(const fixture *f) {
  span objects = f->heap->parts.addresses.objects;
  // Splits the mapping there, so that the side tables are counted apart.
  if (madvise(objects.start, objects.bytes, MADV_DONTDUMP) != 0) abort();
  FILE *smaps = fopen("/proc/self/smaps", "re");
  size_t bytes = 0;
  bool inside = false;
  for (char line[512], *end; fgets(line, sizeof line, smaps);) {
    uint64_t address = strtoull(line, &end, 16);
    if (*end == '-') inside = span_holds(objects, address);
    if (inside && strncmp(line, "Shared_", strlen("Shared_")) == 0) {
      bytes += strtoull(strchr(line, ':') + 1, NULL, 10) * KIB;
    }
  }
  fclose(smaps);
  return bytes;
}

static void do_nothing(art_mutator *m, void *object, void *context) {
  (void)m, (void)object, (void)context;
}

// A thread's own release writes to its own objects.
static void keep_shared(art_mutator *m, void *object) {
  share(m, art_get(art_keep(m, object)));
}

// Cells with garbage between them, large and non-moving arrays, and weak references.
static art_root warm_up(fixture *f, art_mutator *m) {
  art_root list = art_keep(m, NULL);
  for (size_t i = 0; i < CELLS; i++) {
    push_cell(f, m, list, i);
    new_cell(f, m, 0);
    if (i % 10 == 0) keep_shared(m, art_intern(m, new_cell(f, m, i)));
    if (i % 50 == 0) {
      void *weak = i % 100 ? (void *)art_reference_new(m, ART_WEAK, art_get(list), NULL, 0)
                           : art_ephemeron_new(m, art_get(list), 0);
      cell *newest = art_get(list);
      if (confines()) {
        art_keep(m, weak);  // it cannot be frozen
      } else {
        art_store(m, newest, &newest->other, weak);
      }
    }
    if (i % (CELLS / BIG_ARRAYS)) continue;
    art_bytes *big = art_new_array(m, f->bytes, 16 * KIB);
    memset(big->at, 1, 16 * KIB);
    keep_shared(m, big);
    keep_shared(m, art_new_non_moving(m, f->bytes, 2000));
  }
  art_add_finalizer(m, art_get(list), do_nothing, NULL);
  share(m, art_get(list));
  return list;
}

EachCollector(zygote, has_a_size_that_counts_the_gaps_in_it) {
  fixture *f = fixture_open("-Xmx64m");
  art_root all = art_keep(f->m, art_new_array(f->m, f->slots, 20000));
  for (size_t i = 0; i < 20000; i++) {
    void *fixed = art_new_non_moving(f->m, f->cell, 0);
    art_slots *array = art_get(all);
    art_store(f->m, array, &array->at[i], fixed);
  }
  for (size_t i = 0; i < 20000; i += 20) art_array_fill(f->m, art_get(all), i, 19, 0);
  cr_assert_eq(art_make_zygote(f->m), ART_OK);
  cr_assert_eq(stats_of(f).zygote_bytes, stats_of(f).used_bytes);
  fixture_close(f);
}

EachCollector(zygote, stays_shared_through_ten_full_cycles_in_a_child) {
  if (!can_fork()) cr_skip_test("it is about pages, and the suite `fork` has the races");
  if (qemu_user()) cr_skip_test("the kernel's list of mappings is the emulator's");
  fixture *f = fixture_open("-Xmx128m");
  art_mutator *m = f->m;
  art_root list = warm_up(f, m);
  cr_assert_eq(art_make_zygote(m), ART_OK);
  cr_assert_geq(stats_of(f).zygote_bytes, CELLS * sizeof(cell));
  void *address = art_get(list);
  pid_t child = art_fork(m);
  if (child == 0) {
    size_t before = shared_bytes(f);
    art_root own = art_keep(m, NULL);
    for (size_t i = 0; i < 10; i++) {
      art_set(own, art_get(new_list(f, m, 10000)));
      make_garbage(f, m, 8 * MIB);
      // Reading in mid-cycle changes the order in which the trace finds things.
      begin_cycle(f, ART_FULL);
      for (cell *c = art_get(list); c && i % 2; c = art_load(m, &c->next)) art_load(m, &c->other);
      finish_cycle(f);
    }
    compact(m);
    size_t after = shared_bytes(f);
    if (getenv("ARTHEAP_TEST_VERBOSE")) {
      fprintf(stderr, "%s: %zu of %zu bytes are still shared\n", tested()->name, after, before);
    }
    if (before < CELLS * sizeof(cell) || after <= before / 100 * 95) _exit(1);
    _exit(art_get(list) == address && is_list(m, address, CELLS) && art_verify(m) == ART_OK ? 0
                                                                                            : 2);
  }
  expect_success(m, child);
  fixture_close(f);
}

static _Noreturn void work_as_a_child(fixture *f, art_mutator *m, art_root list) {
  // Nothing of the other threads' is left to crowd this out.
  bool sound = art_new_array(m, f->bytes, 26 * MIB) && is_list(m, art_get(list), 1000);
  make_garbage(f, m, 8 * MIB);
  _exit(sound && art_verify(m) == ART_OK && art_heap_destroy(f->heap) == ART_OK ? 0 : 1);
}

enum { FORKERS = 2, THREADS = 5 };

// No thread starts or ends during a fork, since that calls malloc.
typedef struct {
  _Atomic unsigned started, forkers_done;
} fork_race;

static void fork_or_churn(fixture *f, art_mutator *m, unsigned index, void *context) {
  fork_race *race = context;
  art_root list = new_list(f, m, 1000);
  for (race->started++; race->started < THREADS; sched_yield()) art_poll(m);
  for (size_t i = 0; index < FORKERS && i < (is_brief() ? 2 : 10); i++) {
    pid_t child = art_fork(m);
    if (child == 0) work_as_a_child(f, m, list);
    expect_success(m, child);
  }
  race->forkers_done += index < FORKERS;
  while (race->forkers_done < FORKERS) {
    art_scope scope = art_scope_open(m);
    if (index == FORKERS) {
      art_new_array(m, f->slots, MIB);
      stats_of(f);
    } else {
      art_intern(m, art_get(new_list(f, m, 5000)));
    }
    art_scope_close(m, scope);
  }
  expect_list(m, art_get(list), 1000);
}

EachCollector(fork, is_safe_while_other_threads_allocate_collect_and_fork) {
  fixture *f = fixture_open("-Xmx32m");
  run_threads(f, THREADS, fork_or_churn, &(fork_race){0});
  fixture_close(f);
}

// They would keep the child's threads from ever spinning. A seeded heap has no thread of its own.
static void fork_or_wait(fixture *f, art_mutator *m, unsigned index, void *context) {
  fork_race *race = context;
  heap_parts *parts = &f->heap->parts;
  for (race->started++; race->started < THREADS; sched_yield()) art_poll(m);
  while (index && !race->forkers_done) art_collect(m, ART_FULL);
  if (index) return;
  for (int i = 0; i < 10; i++) {
    pid_t child = art_fork(m);
    if (child == 0) {
      _exit(bell_sleepers(&parts->threads.released) || bell_sleepers(&parts->waiter_bell));
    }
    expect_success(m, child);
  }
  race->forkers_done++;
}

Test(fork, leaves_the_child_none_of_the_threads_that_slept) {
  fixture *f = fixture_open("-Xmx8m -XX:GcSeed=1");
  run_threads(f, THREADS, fork_or_wait, &(fork_race){0});
  fixture_close(f);
}

// The second thread waits where art_detach has given up its memory, and has yet to leave the list.
static void fork_or_linger(fixture *f, art_mutator *m, unsigned index, void *context) {
  fork_race *race = context;
  if (index) {
    new_cell(f, m, 0);
    worker_give_up_all(mutator_of(m)->worker);
    art_block(m);
    for (race->started++; !race->forkers_done;) sched_yield();
    return;
  }
  for (; !race->started; sched_yield()) art_poll(m);
  art_root list = new_list(f, m, 1000);
  pid_t child = art_fork(m);
  if (child == 0) _exit(art_collect(m, ART_FULL) || !is_list(m, art_get(list), 1000));
  expect_success(m, child);
  race->forkers_done++;
}

EachCollector(fork, is_safe_while_another_thread_detaches) {
  fixture *f = fixture_open("-Xmx32m -XX:GcThreads=0");
  run_threads(f, 2, fork_or_linger, &(fork_race){0});
  fixture_close(f);
}

EachCollector(fork, finishes_the_cycle_that_is_running) {
  fixture *f = fixture_open("-Xmx32m -XX:GcThreads=0");
  art_root list = new_list(f, f->m, 1000);
  begin_cycle(f, ART_FULL);
  pid_t child = art_fork(f->m);
  if (child == 0) work_as_a_child(f, f->m, list);
  expect_success(f->m, child);
  art_block(f->m);
  cr_assert(art_fork(f->m) == -1 && art_last_error(f->m)->status == ART_BAD_STATE);
  art_unblock(f->m);
  fixture_close(f);
}

static void spawn_or_churn(fixture *f, art_mutator *m, unsigned index, void *context) {
  _Atomic bool *done = context;
  art_root list = new_list(f, m, 1000);
  for (size_t i = 0; index == 0 && i < 10; i++) {
    pid_t child = fork();
    if (child == 0) _exit(execlp("true", "true", NULL));
    expect_success(m, child);
  }
  if (index == 0) *done = true;
  while (!*done) art_new_non_moving(m, f->bytes, KIB), make_garbage(f, m, 64 * KIB);
  cr_assert(is_list(m, art_get(list), 1000));
}

EachCollector(fork, plainly_and_then_exec_harms_neither_process) {
  fixture *f = fixture_open("-Xmx16m");
  _Atomic bool done = false;
  run_threads(f, 3, spawn_or_churn, (void *)&done);
  fixture_close(f);
}

// A full cycle as a policy would start it.
static void collect_routinely(fixture *f) {
  mutator *m = mutator_of(f->m);
  cycles_claim(m);
  cycles_run(m, &(cycle_plan){.kind = ART_FULL, .cause = ART_CAUSE_BACKGROUND});
  stall_forget(m);
  cr_assert_eq(f->last_cycle.partial, tested()->traits.has_compactor);
}

EachCollector(zygote, keeps_alive_what_is_stored_into_it_later) {
  fixture *f = fixture_open("-Xmx32m -XX:GcThreads=0");
  art_mutator *m = f->m;
  art_root holders[] = {art_keep(m, art_new_array(m, f->slots, 1)),
                        art_keep(m, art_new_array(m, f->slots, 100000)),
                        art_keep(m, art_new_non_moving(m, f->slots, 1))};
  art_root queue = art_keep(m, art_queue_new(m));
  art_make_zygote(m);
  for (size_t round = 0; round < 4; round++) {
    art_scope scope = art_scope_open(m);
    for (size_t i = 0; i < COUNT_OF(holders); i++) {
      art_root list = new_list(f, m, 100 + i);
      if (round % 2) art_collect(m, ART_YOUNG);  // so that no log has the slot
      art_slots *holder = art_get(holders[i]);
      art_store(m, holder, &holder->at[0], art_get(list));
    }
    art_keep(m, art_reference_new(m, ART_WEAK, new_cell(f, m, 0), art_get(queue), round));
    art_collect(m, ART_YOUNG);
    art_scope_close(m, scope);
    if (round == 2) compact(m);
    collect_routinely(f);
    make_garbage(f, m, MIB);
    expect_sound(m);
    for (size_t i = 0; i < COUNT_OF(holders); i++) {
      expect_list(m, art_load(m, &((art_slots *)art_get(holders[i]))->at[0]), 100 + i);
    }
    cr_assert_eq(art_reference_note(m, art_queue_poll(m, art_get(queue))), round);
  }
  fixture_close(f);
}

EachCollector(zygote, objects_still_die_but_their_memory_is_not_reused) {
  fixture *f = fixture_open("-Xmx32m -XX:GcThreads=0");
  art_mutator *m = f->m;
  art_root holder = art_keep(m, new_cell(f, m, 7));
  art_root weak = art_keep(m, art_reference_new(m, ART_WEAK, art_get(holder), NULL, 0));
  art_make_zygote(m);
  cell *dead = art_get(holder), *later = new_cell(f, m, 8);
  art_store(m, dead, &dead->next, later);
  art_root weak_later = art_keep(m, art_reference_new(m, ART_WEAK, later, NULL, 0));
  art_set(holder, NULL);
  art_collect(m, ART_FULL);
  cr_assert(!art_reference_get(m, art_get(weak)) && !art_reference_get(m, art_get(weak_later)));
  new_list(f, m, 100000);
  collect_routinely(f);
  art_make_zygote(m);
  collect_routinely(f);
  asan_allow((span){(char *)dead, sizeof *dead});
  cr_assert_eq(dead->value, 7);
  fixture_close(f);
}

// The first zygote's neighbours are stored into, die, and leave their run to objects of another
// size.
EachCollector(zygote, can_be_added_to_where_other_objects_have_been) {
  fixture *f = fixture_open("-Xmx32m -XX:GcThreads=0");
  art_mutator *m = f->m;
  new_list(f, m, 10);
  art_make_zygote(m);
  art_set(new_list(f, m, 2000), NULL);
  art_collect(m, ART_FULL);
  for (size_t i = 0; i < 100; i++) {
    art_bytes *array = art_new_array(m, f->bytes, 1000);
    memset(array->at, 0xFF, 1000);
    art_keep(m, array);
  }
  art_make_zygote(m);
  collect_routinely(f);
  fixture_close(f);
}

EachCollector(zygote, counts_as_live_for_the_policy_even_once_it_is_dead) {
  fixture *f = fixture_open("-Xmx64m -XX:GcThreads=0 -XX:GcPolicy=proportional");
  art_root list = new_list(f, f->m, 8 * MIB / sizeof(cell));
  art_make_zygote(f->m);
  art_set(list, NULL);
  collect_routinely(f);
  cr_assert_geq(stats_of(f).target_bytes, 15 * MIB);
  fixture_close(f);
}
