// What only KN promises: ownership, trial deletion, frozen components, and threads that leave each
// other alone.
#include <string.h>
#include <sys/mman.h>

#include "art_heap/heap.h"
#include "collectors/counting/counting.h"
#include "tests/support/fixture.h"

#define KN_TEST(name) Test(kotlin_native, name##_under_KN)

static _Atomic size_t destroyed, finalized;

static void count_destroyed(void *object, void *context) {
  (void)object, (void)context;
  destroyed++;
}

// Its cells have a destructor.
static fixture *open_counted(const char *options) {
  fixture *f = fixture_open(options);
  art_type_spec spec = {.name = "mortal",
                        .size = sizeof(cell),
                        ART_SLOTS(ART_FIELD(cell, next), ART_FIELD(cell, other)),
                        .destructor = count_destroyed};
  f->cell = art_define_type(f->heap, &spec, NULL);
  return f;
}

static void link_other(art_mutator *m, cell *from, void *to) {
  art_store(m, from, &from->other, to);
}

// A list whose last cell refers to its first. Nothing moves, so plain pointers stay good.
static art_root new_ring(const fixture *f, art_mutator *m, size_t count) {
  art_root ring = new_list(f, m, 1);
  cell *last = art_get(ring);
  for (size_t i = 1; i < count; i++) push_cell(f, m, ring, i);
  link_other(m, last, art_get(ring));
  return ring;
}

static void freeze(art_mutator *m, void *object) {
  cr_assert_eq(art_freeze(m, object), ART_OK, "%s", art_last_error(m)->message);
}

static void expect_error(art_mutator *m, art_status status, const char *words) {
  cr_assert_eq(art_last_error(m)->status, status);
  cr_assert(strstr(art_last_error(m)->message, words), "%s", art_last_error(m)->message);
  mutator_of(m)->error = (art_error){0};
}

// ---- Trial deletion

KN_TEST(long_ring_is_collected_by_one_collection_and_only_once_it_is_dropped) {
  enum { LENGTH = 100000 };
  fixture *f = open_counted("-Xmx32m");
  art_root ring = new_ring(f, f->m, LENGTH), holder = new_list(f, f->m, 2);
  link_other(f->m, art_load(f->m, &((cell *)art_get(holder))->next), art_get(ring));
  cell *first = art_get(ring);
  art_set(ring, NULL);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(destroyed, 0);
  expect_list(f->m, first, LENGTH);
  art_set(holder, NULL);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(destroyed, LENGTH + 2);
  fixture_close(f);
}

KN_TEST(garbage_cycle_leaves_what_it_shared_with_the_living) {
  fixture *f = open_counted("-Xmx16m");
  art_root kept = new_list(f, f->m, 10), ring = new_ring(f, f->m, 5);
  link_other(f->m, art_get(ring), art_load(f->m, &((cell *)art_get(kept))->next));
  art_set(ring, NULL);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(destroyed, 5);
  expect_list(f->m, art_get(kept), 10);
  fixture_close(f);
}

static void make_rings(fixture *f, art_mutator *m, unsigned index, void *context) {
  (void)index, (void)context;
  for (int i = 0; i < 20000; i++) {
    art_scope scope = art_scope_open(m);
    new_ring(f, m, 5);
    art_scope_close(m, scope);
  }
}

static void *attach_and_make_rings(void *context) {
  fixture *f = context;
  make_rings(f, art_attach(f->heap, NULL), 0, NULL);
  return NULL;
}

// The first thread is running all along and never polls, so any handshake would be left unanswered.
KN_TEST(thread_collects_its_cycles_without_a_word_to_any_other) {
  fixture *f = open_counted("-Xms64m -Xmx64m");
  art_root list = new_list(f, f->m, 100);
  pthread_t thread;
  pthread_create(&thread, NULL, attach_and_make_rings, f);
  pthread_join(thread, NULL);
  cr_assert_gt(destroyed, 70000);
  cr_assert_eq(mutator_requests(mutator_of(f->m)), 0);
  art_stats stats = stats_of(f);
  cr_assert(stats.young_cycles > 0 && stats.full_cycles == 0 && stats.pauses.count == 0);
  cr_assert_eq(f->last_cycle.thread, 2);
  expect_list(f->m, art_get(list), 100);
  art_collect(f->m, ART_FULL);  // which sees to what that thread left
  cr_assert_eq(destroyed, 100000);
  fixture_close(f);
}

// Another thread's art_make_zygote may be replacing them.
KN_TEST(own_release_does_not_look_at_the_zygotes_stamps) {
  fixture *f = open_counted("-Xms64m -Xmx64m");
  art_root list = new_list(f, f->m, 10);
  art_make_zygote(f->m);
  void *stamps = (void *)((counting *)f->heap->collector)->space.zygote_stamps;
  cr_assert_eq(mprotect(stamps, page_bytes(), PROT_NONE), 0);
  art_set(list, NULL);
  while (!destroyed) art_new_array(f->m, f->bytes, KIB);
  cr_assert_eq(destroyed, 10);
  mprotect(stamps, page_bytes(), PROT_READ | PROT_WRITE);
  fixture_close(f);
}

KN_TEST(collection_frees_the_cycles_of_a_blocked_thread_that_has_no_roots) {
  fixture *f = open_counted("-Xmx16m");
  art_scope scope = art_scope_open(f->m);
  new_ring(f, f->m, 7);
  art_scope_close(f->m, scope);
  run_threads(f, 1, collect_fully, NULL);
  cr_assert_eq(destroyed, 7);
  fixture_close(f);
}

static void check_ring(art_mutator *m, void *object, void *length) {
  expect_list(m, object, (size_t)length);
  finalized++;
}

static void expect_finalized_and_then_freed(bool is_frozen) {
  fixture *f = open_counted("-Xmx16m");
  art_root ring = new_ring(f, f->m, 4);
  cell *first = art_get(ring), *second = art_load(f->m, &first->next);
  art_add_finalizer(f->m, second, check_ring, (void *)3);
  art_root weak = art_keep(f->m, art_reference_new(f->m, ART_WEAK, second, NULL, 0));
  if (is_frozen) freeze(f->m, first);
  art_root queue = art_keep(f->m, art_queue_new(f->m));
  art_root phantom = art_keep(
      f->m, art_reference_new(f->m, ART_PHANTOM, art_load(f->m, &second->next), art_get(queue), 0));
  art_collect(f->m, ART_FULL);
  cr_assert_eq(art_reference_get(f->m, art_get(weak)), second);
  art_set(ring, NULL);
  art_collect(f->m, ART_FULL);
  cr_assert_null(art_reference_get(f->m, art_get(weak)));
  cr_assert_not(art_reference_refers_to(f->m, art_get(phantom), NULL));
  cr_assert_eq(destroyed, 0);
  cr_assert_eq(art_run_finalizers(f->m, SIZE_MAX), 1);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(destroyed, 4);
  cr_assert(art_reference_refers_to(f->m, art_get(phantom), NULL));
  if (is_frozen) art_collect(f->m, ART_FULL);  // its own thread queues it, at its next release
  cr_assert_eq(art_queue_poll(f->m, art_get(queue)), art_get(phantom));
  fixture_close(f);
}

KN_TEST(cycle_with_a_finalizer_is_whole_when_that_runs) {
  expect_finalized_and_then_freed(false);
}

KN_TEST(frozen_cycle_with_a_finalizer_is_whole_when_that_runs) {
  expect_finalized_and_then_freed(true);
}

// ---- Frozen components

// Each ring refers to the one before, from its middle to that one's middle.
KN_TEST(frozen_rings_die_one_at_a_time_as_they_are_let_go) {
  enum { RINGS = 5, LENGTH = 3000 };
  fixture *f = open_counted("-Xmx32m");
  art_root middles[RINGS];
  for (size_t i = 0; i < RINGS; i++) {
    middles[i] = new_ring(f, f->m, LENGTH);
    art_set(middles[i], art_load(f->m, &((cell *)art_get(middles[i]))->next));
    if (i) link_other(f->m, art_get(middles[i]), art_get(middles[i - 1]));
  }
  freeze(f->m, art_get(middles[RINGS - 1]));
  art_set(middles[0], NULL);
  for (size_t i = RINGS; i-- > 1;) {
    art_collect(f->m, ART_FULL);
    cr_assert_eq(destroyed, (RINGS - 1 - i) * LENGTH);
    expect_list(f->m, art_get(middles[i]), LENGTH - 1);
    art_set(middles[i], NULL);
  }
  art_collect(f->m, ART_FULL);
  cr_assert_eq(destroyed, RINGS * LENGTH);
  fixture_close(f);
}

// One is never stored, one is a cycle, and one is stored and let go afterwards.
static void freeze_beside_new_objects(fixture *f, art_mutator *m, unsigned index, void *handle) {
  (void)index;
  art_scope scope = art_scope_open(m);
  new_list(f, m, 1);
  new_ring(f, m, 3);
  cell *holder = art_get(new_list(f, m, 1)), *passing = art_get(new_list(f, m, 1));
  freeze(m, art_get(new_list(f, m, 2)));
  link_other(m, holder, passing);
  link_other(m, holder, NULL);
  art_handle_get(m, handle);  // adopts what the last thread left
  art_handle_set(m, handle, holder);
  art_scope_close(m, scope);
}

KN_TEST(objects_that_were_new_when_others_were_frozen_still_die) {
  fixture *f = open_counted("-Xmx16m");
  art_handle *handle = art_handle_new(f->m, NULL, NULL);
  for (int i = 0; i < 2; i++) run_threads(f, 1, freeze_beside_new_objects, handle);
  freeze_beside_new_objects(f, f->m, 0, handle);  // its estate, with fewer deeds, joins theirs
  art_collect(f->m, ART_FULL);
  cr_assert_eq(destroyed, 3 * 8 - 1);
  art_handle_free(f->m, handle);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(destroyed, 3 * 8);
  fixture_close(f);
}

enum { SWAPS = 300, SWAPPED_LENGTH = 20 };

static void swap_rings(fixture *f, art_mutator *m, unsigned index, void *handle) {
  (void)index;
  for (int i = 0; i < SWAPS; i++) {
    art_scope scope = art_scope_open(m);
    art_root theirs = art_keep(m, art_handle_get(m, handle));
    art_root own = new_ring(f, m, SWAPPED_LENGTH);
    freeze(m, art_get(own));
    art_handle_set(m, handle, art_get(own));
    if (i % 20 == 0) art_collect(m, ART_FULL);
    if (art_get(theirs)) expect_list(m, art_get(theirs), SWAPPED_LENGTH);
    art_scope_close(m, scope);
  }
}

KN_TEST(threads_share_frozen_cycles_and_each_is_freed_once) {
  fixture *f = open_counted("-Xmx32m");
  art_handle *handle = art_handle_new(f->m, NULL, NULL);
  run_threads(f, 4, swap_rings, handle);
  art_handle_free(f->m, handle);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(destroyed, 4 * SWAPS * SWAPPED_LENGTH);
  fixture_close(f);
}

// ---- Refusals

KN_TEST(every_kind_of_store_into_a_frozen_object_is_refused) {
  fixture *f = fixture_open("-Xmx16m");
  art_mutator *m = f->m;
  cell *c = art_get(new_ring(f, m, 2)), *next = art_load(m, &c->next);
  art_slots *array = art_get(art_keep(m, art_new_array(m, f->slots, 1)));
  link_other(m, c, array);
  freeze(m, c);
  art_store(m, c, &c->next, NULL);
  expect_error(m, ART_FROZEN, "frozen 'cell'");
  art_store_value(m, next, &next->other, 42);
  expect_error(m, ART_FROZEN, "frozen 'cell'");
  cr_assert_not(art_compare_and_swap(m, c, &c->next, next, c));
  expect_error(m, ART_FROZEN, "frozen 'cell'");
  cr_assert_eq(art_array_fill(m, array, 0, 1, art_box(m, c)), ART_FROZEN);
  cr_assert(art_load(m, &c->next) == next && art_load(m, &next->other) == c);
  cr_assert_null(art_load(m, &array->at[0]));
  fixture_close(f);
}

typedef struct {
  cell *object;
  art_handle *handle;
  art_roots *parked;
} exposed;

static void try_to_share(fixture *f, art_mutator *m, unsigned index, void *context) {
  (void)index;
  const exposed *theirs = context;
  cell *own = art_get(new_list(f, m, 1));
  link_other(m, own, theirs->object);
  expect_error(m, ART_NOT_SHARED, "'mortal' belongs to another thread");
  link_other(m, theirs->object, own);
  expect_error(m, ART_NOT_SHARED, "art_freeze");
  cr_assert_null(art_load(m, &own->other));
  cr_assert_null(art_handle_get(m, theirs->handle));
  expect_error(m, ART_NOT_SHARED, "another thread");
  cr_assert_null(art_handle_new(m, theirs->object, NULL));
  cr_assert_null(art_reference_new(m, ART_WEAK, theirs->object, NULL, 0));
  cr_assert_null(art_pack(m, art_box(m, theirs->object)));
  cr_assert_eq(art_freeze(m, theirs->object), ART_NOT_SHARED);
  cr_assert_eq(art_resume_roots(m, theirs->parked), ART_NOT_SHARED);
}

static void let_go_of_theirs(fixture *f, art_mutator *m, unsigned index, void *context) {
  (void)f, (void)index;
  art_handle_free(m, ((exposed *)context)->handle);
  art_remove_roots(m, ((exposed *)context)->parked);
}

KN_TEST(another_threads_object_cannot_be_used_but_can_be_let_go) {
  fixture *f = open_counted("-Xmx16m");
  exposed own = {.object = new_cell(f, f->m, 1)};
  art_value value = art_box(f->m, own.object), *base = &value, *top = base + 1;
  own.handle = art_handle_new(f->m, own.object, NULL);
  own.parked = art_add_stack(f->m, &base, &top, NULL);
  art_park_roots(f->m, own.parked);
  run_threads(f, 1, try_to_share, &own);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(destroyed, 1);  // the other thread's
  cr_assert_null(art_load(f->m, &own.object->other));
  run_threads(f, 1, let_go_of_theirs, &own);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(destroyed, 2);
  fixture_close(f);
}

static void find_nothing_to_finalize(fixture *f, art_mutator *m, unsigned index, void *context) {
  (void)f, (void)index, (void)context;
  cr_assert_not(art_wait_for_finalizers(m, 0));
  cr_assert_eq(art_run_finalizers(m, SIZE_MAX), 0);
}

KN_TEST(finalizer_of_a_local_object_runs_on_its_own_thread) {
  fixture *f = fixture_open("-Xmx16m");
  art_add_finalizer(f->m, new_cell(f, f->m, 0), check_ring, (void *)1);
  art_collect(f->m, ART_FULL);
  run_threads(f, 1, find_nothing_to_finalize, NULL);
  cr_assert_eq(art_run_finalizers(f->m, SIZE_MAX), 1);
  fixture_close(f);
}

static void wait_for_own_finalizer(fixture *f, art_mutator *m, unsigned index, void *context) {
  (void)index, (void)context;
  const watch_list *due = &f->heap->parts.finalizers.due;
  const watch *others = due->first;
  art_add_finalizer(m, new_cell(f, m, 0), check_ring, (void *)1);
  art_collect(m, ART_FULL);
  cr_assert(art_wait_for_finalizers(m, 0));
  cr_assert_eq(due->first, others);
  cr_assert_eq(art_run_finalizers(m, SIZE_MAX), 1);
}

// A thread waits while blocked, so art_verify or a dump may be walking them.
KN_TEST(waiting_leaves_the_finalizers_that_are_due_in_their_order) {
  fixture *f = fixture_open("-Xmx16m");
  art_add_finalizer(f->m, new_cell(f, f->m, 0), check_ring, (void *)1);
  art_collect(f->m, ART_FULL);
  run_threads(f, 1, wait_for_own_finalizer, NULL);
  cr_assert_eq(art_run_finalizers(f->m, SIZE_MAX), 1);
  fixture_close(f);
}

static void poll_in_vain(fixture *f, art_mutator *m, unsigned index, void *queue) {
  (void)f, (void)index;
  cr_assert_null(art_queue_poll(m, queue));
  expect_error(m, ART_NOT_SHARED, "'queue' belongs to another thread");
}

KN_TEST(queue_is_polled_only_by_its_own_thread) {
  fixture *f = fixture_open("-Xmx16m");
  art_queue *queue = art_get(art_keep(f->m, art_queue_new(f->m)));
  art_root weak = art_keep(f->m, art_reference_new(f->m, ART_WEAK, new_cell(f, f->m, 0), queue, 0));
  art_collect(f->m, ART_FULL);
  run_threads(f, 1, poll_in_vain, queue);
  cr_assert_eq(art_queue_poll(f->m, queue), art_get(weak));
  fixture_close(f);
}

static void intern_an_equal(fixture *f, art_mutator *m, unsigned index, void *theirs) {
  (void)index;
  cr_assert_eq(art_intern(m, new_cell(f, m, 5)) == theirs, art_is_frozen(theirs));
}

KN_TEST(interned_object_is_found_by_other_threads_once_it_is_frozen) {
  fixture *f = fixture_open("-Xmx16m");
  void *symbol = art_get(art_keep(f->m, art_intern(f->m, new_cell(f, f->m, 5))));
  run_threads(f, 1, intern_an_equal, symbol);
  freeze(f->m, symbol);
  run_threads(f, 1, intern_an_equal, symbol);
  fixture_close(f);
}

// ---- Threads that leave

static void extend_the_list(fixture *f, art_mutator *m, unsigned index, void *handle) {
  (void)index;
  art_root garbage = new_ring(f, m, 1), list = art_keep(m, art_handle_get(m, handle));
  const cell *first = art_get(list);
  push_cell(f, m, list, first ? first->value + 1 : 0);
  art_handle_set(m, handle, art_get(list));
  art_set(garbage, NULL);
}

KN_TEST(what_a_thread_leaves_goes_to_the_next_that_reaches_it) {
  enum { THREADS = 50 };
  fixture *f = open_counted("-Xmx16m");
  art_handle *handle = art_handle_new(f->m, NULL, NULL);
  for (int i = 0; i < THREADS; i++) {
    run_threads(f, 1, extend_the_list, handle);
    if (i % 10 == 0) art_collect(f->m, ART_FULL);
  }
  expect_list(f->m, art_handle_get(f->m, handle), THREADS);
  art_handle_free(f->m, handle);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(destroyed, 2 * THREADS);
  fixture_close(f);
}
