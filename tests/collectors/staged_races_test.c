// The races that docs/cycle.md argues about, each made to happen.
#include <string.h>

#include "art_heap/heap.h"
#include "tests/support/staging.h"

static fixture *f;

static void set_up(void) {
  f = fixture_open(STAGED_HEAP);
}

static void tear_down(void) {
  fixture_close(f);
}

TestSuite(copy_race, .init = set_up, .fini = tear_down);
TestSuite(in_between, .init = set_up, .fini = tear_down);
TestSuite(late_thread, .init = set_up, .fini = tear_down);

// ---- A rival acts after this thread has read the header, and before it swaps it

static struct {
  art_handle *handle;
  char *(*take_copy)(engine_worker *w, size_t bytes);
  bool has_room, rival_has_room, rival_stores;
  cell *rivals;
  uint32_t rivals_hash;
} duel;

static void *be_the_rival(void *unused) {
  art_mutator *m = art_attach(f->heap, NULL);
  if (duel.rival_stores) {
    art_handle_set(m, duel.handle, NULL);
  } else {
    duel.rivals = art_handle_get(m, duel.handle);
    duel.rivals->value++;
    duel.rivals_hash = art_identity_hash(m, duel.rivals);
  }
  art_detach(m);
  return unused;
}

static char *let_the_rival_in(engine_worker *w, size_t bytes) {
  bool is_rival = w->worker.mutator != mutator_of(f->m);
  if (!is_rival) {
    pthread_t rival;
    cr_assert_eq(pthread_create(&rival, NULL, be_the_rival, NULL), 0);
    pthread_join(rival, NULL);
  }
  return (is_rival ? duel.rival_has_room : duel.has_room) ? duel.take_copy(w, bytes) : NULL;
}

static cell *load_against_the_rival(void) {
  duel.handle = art_handle_new(f->m, new_cell(f, f->m, 1), NULL);
  begin_plan(f, MOVING_PLAN);
  engine_steps *steps = own_steps(f);
  duel.take_copy = steps->take_copy;
  steps->take_copy = let_the_rival_in;
  cell *loaded = art_handle_get(f->m, duel.handle);
  steps->take_copy = duel.take_copy;
  return loaded;
}

Test(copy_race, loser_uses_the_winners_object_whichever_of_them_has_room_to_copy) {
  for (unsigned i = 0; i < 4; i++) {
    duel.has_room = i & 1;
    duel.rival_has_room = i & 2;
    cell *loaded = load_against_the_rival();
    cr_assert(loaded == duel.rivals && loaded->value == 2, "in case %u", i);
    finish_cycle(f);
    cr_assert_eq(art_handle_get(f->m, duel.handle), loaded);
    cr_assert_eq(art_identity_hash(f->m, loaded), duel.rivals_hash);
    cr_assert_eq(f->last_cycle.live_bytes, sizeof(cell));
    cr_assert_eq(f->last_cycle.copied_bytes, duel.rival_has_room ? sizeof(cell) : 0);
    expect_sound(f->m);
    art_handle_free(f->m, duel.handle);
  }
}

Test(copy_race, store_beats_the_heal_of_the_value_that_it_replaced) {
  duel.has_room = duel.rival_stores = true;
  cr_assert_eq(load_against_the_rival()->value, 1);
  cr_assert_null(art_handle_get(f->m, duel.handle));
}

// ---- A thread is between two safepoints, and so may be in the middle of any barrier

static pthread_barrier_t meeting;

static void *stay_between_safepoints(void *unused) {
  art_mutator *m = art_attach(f->heap, NULL);
  pthread_barrier_wait(&meeting);
  pthread_barrier_wait(&meeting);
  art_detach(m);
  return unused;
}

// Takes the cycle as far as it will go meanwhile.
static pthread_t step_beside_a_late_thread(void (*begin)(void)) {
  pthread_t late;
  pthread_barrier_init(&meeting, NULL, 2);
  cr_assert_eq(pthread_create(&late, NULL, stay_between_safepoints, NULL), 0);
  pthread_barrier_wait(&meeting);
  if (begin) begin();
  worker *w = mutator_of(f->m)->worker;
  tested()->work(w, UINT64_MAX);
  return late;
}

static void let_it_go_and_finish(pthread_t late) {
  pthread_barrier_wait(&meeting);
  pthread_join(late, NULL);
  pthread_barrier_destroy(&meeting);
  finish_cycle(f);
}

static void begin_full_cycle(void) {
  begin_cycle(f, ART_FULL);
}

static void step_to(cycle_phase phase) {
  begin_full_cycle();
  // A release point waits for threads only before it has their roots, and sweeps after.
  while (counts() && phase == PHASE_SWEEP && strcmp(step_cycle(f), "roots") != 0) continue;
  if (counts()) return;
  while (current_phase(f) < phase) step_cycle(f);
  cr_assert_eq(current_phase(f), phase);
}

Test(late_thread, keeps_the_trace_from_ending_and_a_weak_read_meanwhile_reopens_it) {
  art_root list = new_list(f, f->m, 1000);
  art_root weak = art_keep(f->m, art_reference_new(f->m, ART_WEAK, art_get(list), NULL, 0));
  art_set(list, NULL);
  step_to(PHASE_TRACE);
  pthread_t late = step_beside_a_late_thread(NULL);
  cycle_phase held_in = current_phase(f);
  art_set(list, art_reference_get(f->m, art_get(weak)));
  let_it_go_and_finish(late);
  cr_assert_eq(held_in, PHASE_TRACE);
  expect_list(f->m, art_get(list), 1000);
  cr_assert_eq(art_reference_get(f->m, art_get(weak)), art_get(list));
}

// Its store barrier may not have seen that values are now to be marked.
Test(late_thread, keeps_marking_ahead_from_starting_under_CMS) {
  art_handle_new(f->m, art_get(new_list(f, f->m, 1000)), NULL);
  pthread_t late = step_beside_a_late_thread(begin_full_cycle);
  uint64_t work_units = f->heap->collector->work_units;
  let_it_go_and_finish(late);
  cr_assert_eq(work_units, 0);
}

static void do_nothing(art_mutator *m, void *object, void *context) {
  (void)m, (void)object, (void)context;
}

// Its weak read may have the referent in hand, and would take a revived one for alive.
EachCollector(late_thread, keeps_an_object_from_being_revived_for_its_finalizer) {
  art_root object = new_list(f, f->m, 1);
  art_add_finalizer(f->m, art_get(object), do_nothing, NULL);
  share(f->m, art_get(object));
  art_set(object, NULL);
  step_to(PHASE_CLEAR_WEAK);
  pthread_t late = step_beside_a_late_thread(NULL);
  bool held = counts() ? !finalizers_any_due(&f->heap->parts.finalizers, mutator_of(f->m))
                       : current_phase(f) == PHASE_REVIVE;
  let_it_go_and_finish(late);
  cr_assert(held);
  cr_assert_eq(art_run_finalizers(f->m, SIZE_MAX), 1);
}

// Its barrier may be about to read the header, or the mark, of an object that is dead or has moved.
EachCollector(late_thread, keeps_memory_from_being_freed) {
  art_root list = new_list(f, f->m, 2 * MIB / sizeof(cell));
  share(f->m, art_get(list));
  finish_cycle(f);
  art_set(list, NULL);
  step_to(PHASE_BURY);
  pthread_t late = step_beside_a_late_thread(NULL);
  size_t used_bytes = stats_of(f).used_bytes;
  let_it_go_and_finish(late);
  cr_assert(used_bytes >= 2 * MIB && stats_of(f).used_bytes < MIB);
}

// ---- The program acts between two steps

static void store_and_leave(fixture *fx, art_mutator *m, unsigned index, void *holder) {
  (void)index;
  art_store(m, holder, &((cell *)holder)->next, new_cell(fx, m, 7));
}

EachCollector(in_between, store_is_remembered_after_its_thread_has_detached) {
  art_root holder = new_list(f, f->m, 1);
  art_collect(f->m, ART_YOUNG);
  run_threads(f, 1, store_and_leave, art_get(holder));
  art_collect(f->m, ART_YOUNG);
  expect_sound(f->m);
  const cell *stored = art_load(f->m, &((cell *)art_get(holder))->next);
  cr_assert(confines() ? !stored : stored->value == 7);  // where it was refused
}

// Unlike art_new, this takes no step. The thread has no buffer for its size.
static void *new_wide_object(void) {
  art_type_spec spec = {.name = "wide", .size = 200};
  const art_type *type = art_define_type(f->heap, &spec, NULL);
  art_header *object = tested()->allocate(mutator_of(f->m)->worker, type_info_of(type), spec.size);
  *object = type->header;
  return object;
}

EachCollector(in_between, object_that_is_born_before_the_sweep_comes_to_it_survives) {
  new_list(f, f->m, 10);
  step_to(PHASE_SWEEP);
  art_keep(f->m, new_wide_object());
  finish_cycle(f);
  expect_sound(f->m);
}

// Nothing would be lost otherwise, but the marker would chase the program.
static void in_between_object_is_born_marked_while_marking_ahead(void) {
  new_list(f, f->m, 10000);
  step_to(PHASE_MARK);
  cr_assert(is_marked(f->heap->parts.addresses.marks, new_wide_object()));
}
UNDER(CMS, in_between, object_is_born_marked_while_marking_ahead)
UNDER(Dalvik, in_between, object_is_born_marked_while_marking_ahead)
