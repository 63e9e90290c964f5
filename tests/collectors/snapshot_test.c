// Under CC a load does not mark what is to stay in place. Whatever takes it out of a slot does.
#include "art_heap/heap.h"
#include "collectors/engine/engine.h"
#include "tests/support/fixture.h"

#define MANUAL "-Xms64m -Xmx64m -XX:GcThreads=0 -XX:GcPolicy=art"

static bool is_reached(const fixture *f, void *object) {
  return f->heap->collector->ops->survivor(f->heap->collector, object);
}

// An array, whose first slot has an old list of two cells, in a cycle that has traced only roots.
static art_slots *begin_with_holder(fixture *f, art_slots *(*make)(fixture *f)) {
  art_root list = new_list(f, f->m, 2);
  art_collect(f->m, ART_YOUNG);
  art_root kept = art_keep(f->m, make(f));
  art_slots *holder = art_get(kept);
  art_store(f->m, holder, &holder->at[0], art_get(list));
  art_set(list, NULL);
  begin_cycle(f, ART_FULL);
  return art_get(kept);
}

static art_slots *to_be_copied(fixture *f) {
  return art_new_array(f->m, f->slots, 2);
}

static art_slots *promoted(fixture *f) {
  art_root kept = art_keep(f->m, to_be_copied(f));
  art_collect(f->m, ART_YOUNG);
  return art_get(kept);
}

static art_slots *non_moving(fixture *f) {
  return art_new_non_moving(f->m, f->slots, 2);
}

static art_slots *large(fixture *f) {
  return art_new_array(f->m, f->slots, 10000);
}

static art_slots *with_a_run_of_its_own(fixture *f) {
  return art_new_array(f->m, f->slots, CHUNK_BYTES / sizeof(art_slot) - 2);
}

static void store_null(fixture *f, art_slots *holder, void *loaded) {
  (void)loaded;
  art_store(f->m, holder, &holder->at[0], NULL);
}

static void store_number(fixture *f, art_slots *holder, void *loaded) {
  (void)loaded;
  art_store_value(f->m, holder, &holder->at[0], 0x400921FB54442D18);
}

static void store_object(fixture *f, art_slots *holder, void *loaded) {
  (void)loaded;
  art_store(f->m, holder, &holder->at[0], holder);
}

static void swap(fixture *f, art_slots *holder, void *loaded) {
  cr_assert(art_compare_and_swap(f->m, holder, &holder->at[0], loaded, NULL));
}

static void fill(fixture *f, art_slots *holder, void *loaded) {
  (void)loaded;
  cr_assert_eq(art_array_fill(f->m, holder, 0, 1, 0), ART_OK);
}

static void copy(fixture *f, art_slots *holder, void *loaded) {
  (void)loaded;
  cr_assert_eq(art_array_copy(f->m, holder, 0, holder, 1, 1), ART_OK);
}

Test(snapshot, every_way_to_overwrite_a_slot_of_any_holder_marks_what_it_had) {
  art_slots *(*const holders[])(fixture *) = {to_be_copied, promoted, non_moving, large,
                                              with_a_run_of_its_own};
  void (*const ways[])(fixture *, art_slots *, void *) = {store_null, store_number, store_object,
                                                          swap,       fill,         copy};
  for (size_t i = 0; i < COUNT_OF(holders); i++) {
    for (size_t j = 0; j < COUNT_OF(ways); j++) {
      fixture *f = fixture_open(MANUAL);
      art_slots *holder = begin_with_holder(f, holders[i]);
      cell *first = art_load(f->m, &holder->at[0]);
      cr_assert(!is_reached(f, first), "holder %zu", i);
      art_root hideout = art_keep(f->m, first);
      ways[j](f, holder, first);
      cr_assert(is_reached(f, first), "holder %zu, way %zu", i, j);
      finish_cycle(f);
      expect_list(f->m, art_get(hideout), 2);
      fixture_close(f);
    }
  }
}

Test(snapshot, store_into_an_object_that_is_not_yet_marked_keeps_what_it_had) {
  fixture *f = fixture_open(MANUAL);
  cell *first = art_load(f->m, &begin_with_holder(f, promoted)->at[0]);
  cell *second = art_load(f->m, &first->next);
  art_store(f->m, first, &first->next, NULL);
  cr_assert(!is_reached(f, first) && is_reached(f, second));
  finish_cycle(f);
  fixture_close(f);
}

Test(snapshot, load_from_an_unmarked_object_still_copies_out_of_from_space) {
  fixture *f = fixture_open(MANUAL);
  art_root list = new_list(f, f->m, 2);
  art_collect(f->m, ART_YOUNG);
  cell *young = new_cell(f, f->m, 7), *second = art_load(f->m, &((cell *)art_get(list))->next);
  art_store(f->m, second, &second->other, young);
  begin_cycle(f, ART_FULL);
  cr_assert_eq(art_load(f->m, &((cell *)art_get(list))->next), second);
  cell *moved = art_load(f->m, &second->other);
  cr_assert(!is_reached(f, second) && moved != young && moved->value == 7);
  finish_cycle(f);
  fixture_close(f);
}

static void do_nothing(art_mutator *m, void *object, void *context) {
  (void)m, (void)object, (void)context;
}

// A weak read takes what is unmarked in the second trace for dead.
Test(snapshot, new_weak_reference_to_what_a_thread_loads_in_a_reviving_trace_is_not_cleared) {
  fixture *f = fixture_open(MANUAL);
  art_mutator *m = f->m;
  engine *e = (engine *)f->heap->collector;
  art_root key = new_list(f, m, 2);
  art_root entry = art_keep(m, art_ephemeron_new(m, art_get(key), 0));
  art_add_finalizer(m, art_get(key), do_nothing, NULL);
  art_collect(m, ART_YOUNG);
  art_set(key, NULL);
  begin_cycle(f, ART_FULL);
  atomic_store(&e->coordination.taken, true);  // so that refilling the buffer ends no phase
  new_cell(f, m, 0);
  atomic_store(&e->coordination.taken, false);
  while (e->phase < PHASE_CLEAR_WEAK) step_cycle(f);

  cell *revived = art_ephemeron_key(m, art_get(entry));
  art_root held = art_keep(m, art_load(m, &revived->next));
  art_root weak = art_keep(m, art_reference_new(m, ART_WEAK, art_get(held), NULL, 0));
  cr_assert_eq(e->phase, PHASE_CLEAR_WEAK);
  cr_assert_eq(art_reference_get(m, art_get(weak)), art_get(held));
  finish_cycle(f);
  cr_assert_eq(art_reference_get(m, art_get(weak)), art_get(held));
  fixture_close(f);
}

// No holder is watched then, so no store could mark.
Test(snapshot, is_not_taken_without_generations) {
  fixture *f = fixture_open(MANUAL " -Xgc:CC,nogenerational_cc");
  cr_assert(is_reached(f, art_load(f->m, &begin_with_holder(f, promoted)->at[0])));
  finish_cycle(f);
  fixture_close(f);
}
