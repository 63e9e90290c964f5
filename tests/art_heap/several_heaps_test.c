// Threads that are attached to the same two heaps. What these guard against is a deadlock.
#include <sched.h>
#include <string.h>

#include "tests/support/fixture.h"

static fixture *heaps[2];
static pthread_barrier_t both;

static void open_heaps(void) {
  for (int i = 0; i < 2; i++) {
    heaps[i] = fixture_open("-Xmx16m");
    art_block(heaps[i]->m);
  }
  pthread_barrier_init(&both, NULL, 2);
}

static void close_heaps(void) {
  for (int i = 0; i < 2; i++) {
    art_unblock(heaps[i]->m);
    fixture_close(heaps[i]);
  }
}

// Each has the number of its home, the heap that it attaches to first.
static void run_pair(void *(*body)(void *home)) {
  pthread_t threads[2];
  for (uintptr_t i = 0; i < 2; i++) pthread_create(&threads[i], NULL, body, (void *)i);
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}

EachCollector(several_heaps, one_thread_may_run_in_both) {
  open_heaps();
  art_root lists[2];
  for (int i = 0; i < 2; i++) art_unblock(heaps[i]->m);
  for (int i = 0; i < 2; i++) lists[i] = new_list(heaps[i], heaps[i]->m, 1000);
  for (int i = 0; i < 2; i++) cr_assert_eq(art_collect(heaps[i]->m, ART_FULL), ART_OK);
  for (int i = 0; i < 2; i++) expect_list(heaps[i]->m, art_get(lists[i]), 1000);
  for (int i = 0; i < 2; i++) art_block(heaps[i]->m);
  close_heaps();
}

static _Atomic unsigned refusals;

static void *collect_while_running_in_both(void *home) {
  const fixture *f = heaps[(uintptr_t)home];
  art_mutator *m = art_attach(f->heap, NULL);
  art_root list = new_list(f, m, 100);
  art_mutator *away = art_attach(heaps[!home]->heap, NULL);
  pthread_barrier_wait(&both);
  if (art_collect(m, ART_FULL) == ART_BAD_STATE) {
    refusals++;
    cr_assert(strstr(art_last_error(m)->message, "call art_block"));
    cr_assert_null(art_new_array(m, f->bytes, MIB));
    art_block(away);
    cr_assert_eq(art_collect(m, ART_FULL), ART_OK);
  }
  expect_list(m, art_get(list), 100);
  return NULL;
}

EachCollector(several_heaps, second_thread_to_run_in_both_is_refused_until_it_blocks_in_one) {
  open_heaps();
  for (unsigned round = 1; round <= 5; round++) {
    run_pair(collect_while_running_in_both);
    cr_assert_eq(refusals, round);
  }
  close_heaps();
}

static void *take_turns(void *home) {
  art_mutator *m[2] = {art_attach(heaps[0]->heap, NULL), art_attach(heaps[1]->heap, NULL)};
  art_root lists[2] = {art_keep(m[0], NULL), art_keep(m[1], NULL)};
  bool here = home;
  art_block(m[!here]);
  for (size_t turn = 0; turn < 40; turn++, here = !here) {
    push_cell(heaps[here], m[here], lists[here], turn / 2);
    if (art_collect(m[here], turn % 3 ? ART_YOUNG : ART_FULL) != ART_OK) refusals++;
    expect_list(m[here], art_get(lists[here]), turn / 2 + 1);
    art_unblock(m[!here]);  // for a moment it runs in both
    art_block(m[here]);
  }
  return NULL;
}

EachCollector(several_heaps, threads_that_use_one_at_a_time_are_never_refused) {
  open_heaps();
  run_pair(take_turns);
  cr_assert_eq(refusals, 0);
  close_heaps();
}

static void *run_in_a_heap_of_its_own_too(void *unused) {
  art_mutator *m = art_attach(heaps[0]->heap, NULL);
  art_heap *own_heap = art_heap_create(&(art_config){.options = "-Xmx4m"}, NULL);
  art_mutator *own = art_attach(own_heap, NULL);
  if (art_collect(own, ART_FULL) != ART_OK) refusals++;
  pthread_barrier_wait(&both);
  if (art_collect(m, ART_FULL) != ART_OK) refusals++;
  art_heap_destroy(own_heap);
  return unused;
}

EachCollector(several_heaps, threads_with_only_one_in_common_are_never_refused) {
  open_heaps();
  run_pair(run_in_a_heap_of_its_own_too);
  cr_assert_eq(refusals, 0);
  close_heaps();
}

static void *run_in_both_when_the_other_does_not(void *home) {
  art_mutator *m[2] = {art_attach(heaps[0]->heap, NULL), art_attach(heaps[1]->heap, NULL)};
  for (uintptr_t turn = 0; turn < 4; turn++) {
    for (int i = 0; i < 2; i++) art_block(m[i]);
    pthread_barrier_wait(&both);
    bool waits = turn % 2 != (uintptr_t)home;
    if (waits) pthread_barrier_wait(&both);
    for (int i = 0; i < 2; i++) art_unblock(m[i]);
    if (waits) continue;
    if (art_collect(m[0], ART_FULL) != ART_OK) refusals++;
    pthread_barrier_wait(&both);
  }
  return NULL;
}

EachCollector(several_heaps, threads_that_take_turns_to_run_in_both_are_never_refused) {
  open_heaps();
  run_pair(run_in_both_when_the_other_does_not);
  cr_assert_eq(refusals, 0);
  close_heaps();
}

static _Atomic bool has_collected;

static void *collect_or_poll_in_both(void *polls) {
  art_mutator *m[2] = {art_attach(heaps[0]->heap, NULL), art_attach(heaps[1]->heap, NULL)};
  if (!polls) cr_assert(art_new_array(m[0], heaps[0]->bytes, 8));
  pthread_barrier_wait(&both);
  for (; polls && !has_collected; sched_yield()) {
    for (int i = 0; i < 2; i++) art_poll(m[i]);
  }
  if (polls) cr_assert_eq(art_last_error(m[0])->status, ART_BAD_STATE);
  for (int i = 0; !polls && i < 2; i++) cr_assert_eq(art_collect(m[i], ART_FULL), ART_OK);
  has_collected = true;
  return NULL;
}

EachCollector(several_heaps, poll_that_is_refused_lets_the_collection_go_on) {
  open_heaps();
  run_pair(collect_or_poll_in_both);
  close_heaps();
}

// ---- Each heap's pause waits for one of the pair, which then turns to the other heap.

static enum { BY_ATTACHING, BY_UNBLOCKING, BY_DETACHING, BY_EXITING, WAYS } way;

static void *collect_at(void *home) {
  art_collect(art_attach(heaps[(uintptr_t)home]->heap, NULL), ART_FULL);
  return NULL;
}

static pthread_t collectors[2];

static void *cross_over(void *home) {
  art_mutator *away = way == BY_ATTACHING ? NULL : art_attach(heaps[!home]->heap, NULL);
  if (away) art_block(away);
  art_mutator *m = art_attach(heaps[(uintptr_t)home]->heap, NULL);
  pthread_barrier_wait(&both);
  pthread_create(&collectors[(uintptr_t)home], NULL, collect_at, home);
  while (!(mutator_requests(mutator_of(m)) & REQUEST_STOP)) {
    if (mutator_requests(mutator_of(m)) & REQUEST_ANSWER) {  // some collectors begin with these
      art_block(m);
      art_unblock(m);
    }
    if (cycles_of(heaps[(uintptr_t)home])) break;
    sched_yield();
  }
  pthread_barrier_wait(&both);
  if (way == BY_ATTACHING) art_attach(heaps[!home]->heap, NULL);
  if (way == BY_UNBLOCKING) art_unblock(away);
  if (way == BY_DETACHING) art_detach(away);
  return NULL;
}

EachCollector(several_heaps, coming_and_going_waits_for_no_pause_that_waits_for_the_thread) {
  for (way = 0; way < WAYS; way++) {
    open_heaps();
    run_pair(cross_over);
    for (int i = 0; i < 2; i++) pthread_join(collectors[i], NULL);
    for (int i = 0; i < 2; i++) cr_assert_gt(cycles_of(heaps[i]), 0);
    close_heaps();
  }
}
