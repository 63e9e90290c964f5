// Weak, soft and phantom references, ephemerons, finalizers and interning.
#include <string.h>

#include "art_heap/heap.h"
#include "tests/support/fixture.h"

static fixture *f;
static art_mutator *m;
static size_t finalized;

static void set_up(void) {
  f = fixture_open_encoded("-Xms64m -Xmx64m -XX:GcThreads=0 -XX:GcPolicy=art", NAN_BOXED);
  m = f->m;
}

static void tear_down(void) {
  fixture_close(f);
}

TestSuite(references, .init = set_up, .fini = tear_down);
TestSuite(ephemerons, .init = set_up, .fini = tear_down);
TestSuite(finalizers, .init = set_up, .fini = tear_down);
TestSuite(interning, .init = set_up, .fini = tear_down);

static art_root kept_cell(uint64_t value) {
  return art_keep(m, new_cell(f, m, value));
}

static art_root refer(art_strength strength, art_root referent, art_root *queue) {
  art_queue *q = queue ? art_get(*queue) : NULL;
  return art_keep(m, art_reference_new(m, strength, art_get(referent), q, strength));
}

static cell *get(art_root reference) {
  return art_reference_get(m, art_get(reference));
}

static bool is_cleared(art_root reference) {
  return art_reference_refers_to(m, art_get(reference), NULL);
}

// A collector that counts has then seen the roots, and has yet to judge anything.
static void step_past_the_trace(void) {
  const char *phase = counts() ? "" : last_event(f, ART_EVENT_PHASE)->phase;
  while (strcmp(phase, counts() ? "roots" : "trace") != 0) phase = step_cycle(f);
}

static void count_run(art_mutator *self, void *object, void *context) {
  (void)self, (void)object, (void)context;
  finalized++;
}

static void revive(art_mutator *self, void *object, void *root) {
  count_run(self, object, NULL);
  art_set(*(art_root *)root, object);
}

// ---- References

EachCollector(references, weak_one_follows_a_live_object_and_is_cleared_by_the_cycle_of_its_age) {
  art_root object = kept_cell(1), young = kept_cell(2);
  art_root weak = refer(ART_WEAK, object, NULL), weak_young = refer(ART_WEAK, young, NULL);
  art_set(young, NULL);
  art_collect(m, ART_YOUNG);
  cr_assert(get(weak) == art_get(object) && !get(weak_young));
  compact(m);
  cr_assert_eq(get(weak), art_get(object));
  art_set(object, NULL);
  art_collect(m, ART_YOUNG);
  cr_assert_eq(get(weak) && get(weak)->value == 1, tested()->traits.has_young_cycles);
  art_collect(m, ART_FULL);
  cr_assert(!get(weak) && is_cleared(weak));
}

EachCollector(references, large_and_non_moving_referents_die_like_any_other) {
  art_root large = art_keep(m, art_new_array(m, f->bytes, MIB));
  art_root fixed = art_keep(m, art_new_non_moving(m, f->cell, 0));
  art_root weak_large = refer(ART_WEAK, large, NULL), weak_fixed = refer(ART_WEAK, fixed, NULL);
  art_set(fixed, NULL);
  art_collect(m, ART_YOUNG);
  cr_assert(get(weak_large) == art_get(large) && is_cleared(weak_fixed));
  art_set(large, NULL);
  art_collect(m, ART_FULL);
  cr_assert(is_cleared(weak_large));
}

EachCollector(references, reading_in_mid_trace_keeps_the_referent_and_comparing_does_not) {
  art_root read = kept_cell(1), compared = kept_cell(2), other = kept_cell(3);
  art_root weak_read = refer(ART_WEAK, read, NULL), weak_compared = refer(ART_WEAK, compared, NULL);
  art_root weak_other = refer(ART_WEAK, other, NULL);
  art_set(read, NULL);
  art_set(compared, NULL);
  begin_cycle(f, ART_YOUNG);
  cr_assert(!art_reference_refers_to(m, art_get(weak_compared), art_get(other)));
  cr_assert(!is_cleared(weak_compared));
  cr_assert(art_reference_refers_to(m, art_get(weak_other), art_get(other)));
  art_set(read, get(weak_read));
  finish_cycle(f);
  // A collector that traces in its pause has judged it already.
  cr_assert_eq(art_get(read) != NULL, tested()->traits.is_concurrent);
  cr_assert(get(weak_read) == art_get(read) && is_cleared(weak_compared));
  if (art_get(read)) cr_assert_eq(((cell *)art_get(read))->value, 1);
}

EachCollector(references, reading_after_the_trace_gives_null_at_once_and_still_fills_the_queue) {
  art_root object = kept_cell(1), queue = art_keep(m, art_queue_new(m));
  art_root weak = refer(ART_WEAK, object, &queue);
  share(m, art_get(object));
  art_set(object, NULL);
  begin_cycle(f, ART_YOUNG);
  step_past_the_trace();
  // Under counting it can be read up to the moment of its death, and then outlives this cycle.
  cr_assert(!is_cleared(weak) && !get(weak) == !counts() && is_cleared(weak) == !counts());
  cr_assert_eq(cycles_of(f), 0);
  finish_cycle(f);
  if (counts()) cr_assert(!is_cleared(weak) && art_collect(m, ART_FULL) == ART_OK);
  if (confines()) art_collect(m, ART_FULL);  // in which its own thread queues it
  cr_assert_eq(art_queue_poll(m, art_get(queue)), art_get(weak));
}

EachCollector(references, queue_gets_each_cleared_one_once_but_none_that_the_program_cleared) {
  art_root object = kept_cell(1), queue = art_keep(m, art_queue_new(m));
  art_root phantom = refer(ART_PHANTOM, object, &queue), dropped = refer(ART_WEAK, object, &queue);
  art_reference_clear(m, art_get(refer(ART_WEAK, object, &queue)));
  refer(ART_WEAK, object, &queue);
  art_set(dropped, NULL);
  cr_assert(!get(phantom) && art_reference_refers_to(m, art_get(phantom), art_get(object)));
  art_set(object, NULL);
  unsigned notes = 0, count = 0;
  for (size_t round = 0; round < 2; round++) {
    art_collect(m, ART_FULL);
    for (art_reference *r; (r = art_queue_poll(m, art_get(queue))); count++) {
      notes |= 1U << art_reference_note(m, r);
    }
  }
  cr_assert(count == 2 && notes == (1U << ART_WEAK | 1U << ART_PHANTOM));
}

EachCollector(references, clearing_in_mid_cycle_is_not_undone) {
  art_root object = kept_cell(1);
  art_root weak = refer(ART_WEAK, object, NULL), soft = refer(ART_SOFT, object, NULL);
  begin_cycle(f, ART_YOUNG);
  art_reference_clear(m, art_get(weak));
  art_reference_clear(m, art_get(soft));
  finish_cycle(f);
  cr_assert(!get(weak) && !get(soft));
}

EachCollector(references, soft_chain_survives_whole_until_memory_runs_out) {
  art_root link = art_keep(m, art_new_array(m, f->bytes, 40 * MIB));
  for (size_t i = 0; i < 1000; i++) {
    art_set(link, art_reference_new(m, ART_SOFT, art_get(link), NULL, 0));
  }
  art_collect(m, ART_FULL);
  make_garbage(f, m, 200 * MIB);
  void *end = art_get(link);
  for (size_t i = 0; end && i < 1000; i++) end = art_reference_get(m, end);
  cr_assert(end && ((art_array *)end)->length == 40 * MIB);
  cr_assert(art_new_array(m, f->bytes, 40 * MIB), "%s", art_last_error(m)->message);
  cr_assert(is_cleared(link));
}

// ---- Finalizers

EachCollector(finalizers, weak_reference_is_cleared_before_finalizer_runs_and_phantom_after) {
  art_root object = kept_cell(1), revived = art_keep(m, NULL);
  push_cell(f, m, object, 2);
  art_root weak = refer(ART_WEAK, object, NULL), phantom = refer(ART_PHANTOM, object, NULL);
  art_add_finalizer(m, art_get(object), revive, &revived);
  art_set(object, NULL);
  for (size_t i = 0; i < 3; i++) art_collect(m, i ? ART_FULL : ART_YOUNG);
  cr_assert(is_cleared(weak) && !is_cleared(phantom) && finalized == 0);

  cr_assert_eq(art_run_finalizers(m, SIZE_MAX), 1);
  art_collect(m, ART_FULL);
  cell *back = art_get(revived);
  cr_assert(back->value == 2 && ((cell *)art_load(m, &back->next))->value == 1);
  cr_assert(art_reference_refers_to(m, art_get(phantom), back));

  art_set(revived, NULL);
  art_collect(m, ART_FULL);
  cr_assert(is_cleared(phantom) && art_run_finalizers(m, SIZE_MAX) == 0);
}

EachCollector(finalizers, a_chain_becomes_due_in_one_cycle_and_runs_as_many_as_asked) {
  art_root list = art_keep(m, NULL);
  for (size_t i = 0; i < 100; i++) {
    push_cell(f, m, list, i);
    cr_assert_eq(art_add_finalizer(m, art_get(list), count_run, NULL), ART_OK);
  }
  art_collect(m, ART_YOUNG);
  cr_assert(!art_wait_for_finalizers(m, MILLISECOND));
  art_set(list, NULL);
  art_collect(m, ART_FULL);
  cr_assert(art_wait_for_finalizers(m, UINT64_MAX));
  // Under counting each holds the next until its own has run.
  cr_assert_eq(art_run_finalizers(m, 30), counts() ? 1 : 30);
  cr_assert_eq(art_run_finalizers(m, SIZE_MAX), counts() ? 0 : 70);
  for (size_t i = 1; counts() && i < 100; i++) {
    art_collect(m, ART_FULL);
    cr_assert_eq(art_run_finalizers(m, SIZE_MAX), 1);
  }
  cr_assert_eq(finalized, 100);
}

EachCollector(finalizers, waiting_for_one_without_a_daemon_sees_the_cycle_through) {
  art_add_finalizer(m, new_cell(f, m, 1), count_run, NULL);
  begin_cycle(f, ART_YOUNG);
  cr_assert(art_wait_for_finalizers(m, UINT64_MAX));
}

EachCollector(finalizers, one_that_is_due_can_run_in_the_middle_of_a_cycle) {
  art_root object = new_list(f, m, 50), revived = art_keep(m, NULL);
  art_add_finalizer(m, art_get(object), revive, &revived);
  art_set(object, NULL);
  art_collect(m, ART_YOUNG);
  begin_cycle(f, ART_FULL);
  step_past_the_trace();
  cr_assert_eq(art_run_finalizers(m, 1), 1);
  finish_cycle(f);
  expect_list(m, art_get(revived), 50);
}

EachCollector(finalizers,
              weak_reference_inside_a_finalizable_object_is_cleared_or_kept_as_its_referent_is) {
  art_root live = kept_cell(1), dead = kept_cell(2), holder = kept_cell(3);
  art_root to_live = refer(ART_WEAK, live, NULL), to_dead = refer(ART_WEAK, dead, NULL);
  cell *h = art_get(holder);
  art_store(m, h, &h->next, art_get(to_live));
  art_store(m, h, &h->other, art_get(to_dead));
  art_add_finalizer(m, h, revive, &holder);
  art_set(dead, NULL), art_set(holder, NULL), art_set(to_live, NULL), art_set(to_dead, NULL);
  art_collect(m, ART_FULL);
  art_run_finalizers(m, 1);
  h = art_get(holder);
  cr_assert_eq(art_reference_get(m, art_load(m, &h->next)), art_get(live));
  cr_assert_null(art_reference_get(m, art_load(m, &h->other)));
}

static void wait_for_ten_cycles(art_mutator *self, void *object, void *context) {
  (void)object;
  uint64_t until = cycles_of(f) + 10;
  art_block(self);
  while (cycles_of(f) < until) sched_yield();
  art_unblock(self);
  *(_Atomic bool *)context = true;
}

static void finalize_or_collect(fixture *fx, art_mutator *self, unsigned index, void *done) {
  (void)fx;
  if (index == 0 && art_wait_for_finalizers(self, UINT64_MAX)) art_run_finalizers(self, 1);
  while (index == 1 && !*(_Atomic bool *)done) art_collect(self, ART_FULL);
}

EachCollector(finalizers, a_slow_one_holds_up_no_collection) {
  _Atomic bool done = false;
  art_root object = kept_cell(1);
  art_add_finalizer(m, art_get(object), wait_for_ten_cycles, (void *)&done);
  share(m, art_get(object));
  art_set(object, NULL);
  run_threads(f, 2, finalize_or_collect, (void *)&done);
  // It may start before the cycle that found it has ended, and then that is one of its ten.
  cr_assert(done && cycles_of(f) >= 10);
}

// ---- Ephemerons

static art_root entry(art_root key, art_root value) {
  return art_keep(m, art_ephemeron_new(m, art_get(key), art_get_value(value)));
}

EachCollector(ephemerons, value_lives_as_long_as_the_key_even_if_it_refers_to_the_key) {
  art_root key = art_keep(m, art_new_array(m, f->bytes, 3)), value = kept_cell(2);
  cell *v = art_get(value);
  art_store(m, v, &v->next, art_get(key));
  art_root e = entry(key, value), weak_value = refer(ART_WEAK, value, NULL);
  art_set(value, NULL);
  compact(m);
  cr_assert_eq(art_ephemeron_key(m, art_get(e)), art_get(key));
  cr_assert_eq(art_ephemeron_value(m, art_get(e)), art_box(m, get(weak_value)));

  cell *newer = new_cell(f, m, 3);
  art_ephemeron_set(m, art_get(e), art_box(m, newer));
  art_collect(m, ART_YOUNG);
  v = art_unbox(art_ephemeron_value(m, art_get(e)));
  cr_assert_eq(v->value, 3);
  art_store(m, v, &v->next, art_get(key));

  art_set(key, NULL);
  art_collect(m, ART_FULL);
  if (tested()->traits.leaks_cycles) {  // that is a strong cycle, until the program breaks it
    v = art_unbox(art_ephemeron_value(m, art_get(e)));
    cr_assert_eq(art_load(m, &v->next), art_ephemeron_key(m, art_get(e)));
    art_store(m, v, &v->next, NULL);
    art_collect(m, ART_FULL);
  }
  art_ephemeron_set(m, art_get(e), 5);
  cr_assert(!art_ephemeron_key(m, art_get(e)) && !art_ephemeron_value(m, art_get(e)));
  cr_assert(is_cleared(weak_value));
}

// Each one's value is the next one's key, and they are listed at random.
static uint64_t work_for_chain(size_t length) {
  art_scope scope = art_scope_open(m);
  art_root all = art_keep(m, art_new_array(m, f->slots, length));
  art_root first = kept_cell(0), key = art_keep(m, art_get(first));
  for (size_t i = 0; i < length; i++) {
    cell *next = new_cell(f, m, i + 1);
    art_ephemeron *e = art_ephemeron_new(m, art_get(key), art_box(m, next));
    art_slots *array = art_get(all);
    art_store(m, array, &array->at[i * 7919 % length], e);
    art_set(key, art_unbox(art_ephemeron_value(m, e)));
  }
  art_root last = refer(ART_WEAK, key, NULL);
  art_set(key, NULL);
  art_collect(m, ART_FULL);
  uint64_t units = f->heap->collector->work_units;
  cr_assert_eq(get(last)->value, length);
  art_set(first, NULL);
  art_collect(m, ART_FULL);
  cr_assert(is_cleared(last));
  if (counts()) units = f->heap->collector->work_units;  // whose work is the dead
  art_scope_close(m, scope);
  return units;
}

EachCollector(ephemerons, a_chain_takes_work_in_proportion_to_its_length) {
  uint64_t short_chain = work_for_chain(10000);
  cr_assert_leq(work_for_chain(100000), 11 * short_chain);
}

EachCollector(ephemerons, a_finalizer_still_finds_its_objects_entry) {
  art_root key = kept_cell(1), value = kept_cell(2), e = entry(key, value);
  art_add_finalizer(m, art_get(key), revive, &key);
  art_set(key, NULL), art_set(value, NULL);
  art_collect(m, ART_FULL);
  art_run_finalizers(m, 1);
  cr_assert_eq(art_ephemeron_key(m, art_get(e)), art_get(key));
  cr_assert_eq(((cell *)art_unbox(art_ephemeron_value(m, art_get(e))))->value, 2);
}

// ---- Interning

static art_bytes *string(const char *text) {
  art_bytes *s = art_new_array(m, f->bytes, strlen(text));
  memcpy(s->at, text, strlen(text));
  return s;
}

static bool has_text(art_mutator *self, const void *candidate, const void *text) {
  (void)self;
  const art_bytes *s = candidate;
  return s->array.length == strlen(text) && memcmp(s->at, text, s->array.length) == 0;
}

static void *find(const char *text) {
  return art_intern_find(m, f->bytes, 7, has_text, text);
}

EachCollector(interning, equal_objects_become_one_until_it_dies) {
  art_root kept = art_keep(m, art_intern_add(m, string("kept"), 7, NULL));
  art_intern_add(m, string("dropped"), 7, NULL);
  cr_assert(find("dropped") && !find("other") &&
            !art_intern_find(m, f->slots, 7, has_text, "kept"));
  art_collect(m, ART_YOUNG);
  void *again = art_intern_add(m, string("kept"), 7, NULL);
  cr_assert(again == art_get(kept) && find("kept") == again && !find("dropped"));
  art_set(kept, NULL);
  art_collect(m, ART_FULL);
  cr_assert_null(find("kept"));
}

static void *constant_list(uint64_t first, uint64_t second) {
  art_root list = art_keep(m, art_intern(m, new_cell(f, m, second)));
  push_cell(f, m, list, first);
  return art_intern(m, art_get(list));
}

EachCollector(interning, constants_with_slots_are_equal_when_their_parts_are_the_same) {
  art_root list = art_keep(m, constant_list(1, 2));
  compact(m);
  void *same = constant_list(1, 2);
  cr_assert_eq(same, art_get(list));
  void *different = constant_list(1, 3);
  cr_assert_neq(different, art_get(list));
}

EachCollector(interning, entry_outlasts_finalization_and_can_be_found_throughout) {
  art_root s = art_keep(m, art_intern_add(m, string("name"), 7, NULL)), holder = kept_cell(1);
  cell *h = art_get(holder);
  art_store(m, h, &h->next, art_get(s));
  art_add_finalizer(m, h, revive, &holder);
  art_set(s, NULL), art_set(holder, NULL);
  begin_cycle(f, ART_FULL);
  step_past_the_trace();
  art_set(s, find("name"));
  finish_cycle(f);
  art_run_finalizers(m, 1);
  h = art_get(holder);
  cr_assert(art_get(s) && art_load(m, &h->next) == art_get(s) && find("name") == art_get(s));
}

EachCollector(interning, table_grows_and_gives_its_memory_back) {
  enum { COUNT = 100000 };
  art_root all = art_keep(m, art_new_array(m, f->slots, COUNT));
  for (size_t i = 0; i < 2 * COUNT; i++) {
    void *c = art_intern(m, new_cell(f, m, i % COUNT));
    art_slots *array = art_get(all);
    if (i >= COUNT && art_load(m, &array->at[i % COUNT]) != c) cr_assert_fail("%zu is twice", i);
    art_store(m, array, &array->at[i % COUNT], c);
  }
  art_set(all, NULL);
  art_collect(m, ART_FULL);
  cr_assert_eq(f->heap->parts.interned.entry_count, 0);
  cr_assert_leq(stats_of(f).used_bytes, 256 * KIB);
}
