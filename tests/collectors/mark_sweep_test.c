// What is particular to the collectors that have no load barrier of their own.
#include <string.h>

#include "art_heap/heap.h"
#include "collectors/engine/engine.h"
#include "tests/support/delays.h"
#include "tests/support/fixture.h"

#define MANUAL "-Xms64m -Xmx64m -XX:GcThreads=0 -XX:GcPolicy=art"

static cycle_phase phase_of(const fixture *f) {
  return ((engine *)f->heap->collector)->phase;
}

static void step_to(fixture *f, cycle_phase phase) {
  while (phase_of(f) < phase) step_cycle(f);
}

#if HAS_RACE_POINTS
static void sweep_and_begin_marking(void *context) {
  finish_cycle(context);
  begin_cycle(context, ART_FULL);
}

// The compactor's sweep unflags the objects that stayed in a chunk, and then unlabels it. A barrier
// that comes in between takes one for uncopied, and CMS opens its next trace without a safepoint.
Test(mark_sweep, a_barrier_that_met_a_late_label_does_not_join_the_next_trace_under_CMS) {
  fixture *f = fixture_open(MANUAL);
  cell *stayed = new_cell(f, f->m, 1);
  art_handle *handle = art_handle_new(f->m, stayed, "stayed");
  begin_cycle(f, ART_FULL);
  step_to(f, PHASE_SWEEP);
  const address_space *addresses = &f->heap->parts.addresses;
  unsigned label = label_of(addresses, stayed);
  set_label(addresses, stayed, label | LABEL_EVACUATE);
  ambush(RACE_JOIN, sweep_and_begin_marking, f);
  cr_assert_eq(art_handle_get(f->m, handle), stayed);
  set_label(addresses, stayed, label);
  fixture_close(f);
}
#endif

// The cell that has that many `behind` it.
static cell *near_the_end(art_mutator *m, art_root list, uint64_t behind) {
  cell *c = art_get(list);
  while (c->value > behind) c = art_load(m, &c->next);
  return c;
}

// The program cuts off the part of a list that marking has yet to reach, and hides it.
static void hide_from_marking(art_cycle_kind kind, bool in_a_root) {
  fixture *f = fixture_open(MANUAL);
  art_mutator *m = f->m;
  art_root hidden = art_keep(m, NULL), list = new_list(f, m, 100000);
  begin_cycle(f, kind);
  step_to(f, PHASE_MARK);
  for (size_t i = 0; i < 3; i++) step_cycle(f);
  cr_assert_eq(phase_of(f), PHASE_MARK);
  cell *scanned = art_get(list), *born_marked = new_cell(f, m, 0);
  art_keep(m, born_marked);
  for (uint64_t length = 100; length <= 200; length += 100) {
    cell *cut = near_the_end(m, list, length), *holder = length == 100 ? scanned : born_marked;
    cell *tail = art_load(m, &cut->next);
    if (in_a_root && length == 100) {
      art_set(hidden, tail);
    } else {
      art_store(m, holder, &holder->other, tail);
    }
    art_store(m, cut, &cut->next, NULL);
  }
  finish_cycle(f);
  new_list(f, m, 100000);
  expect_list(m, in_a_root ? art_get(hidden) : art_load(m, &scanned->other), 100);
  cr_assert_eq(((cell *)art_load(m, &born_marked->other))->value, 199);
  fixture_close(f);
}

static void hide_in_every_way(void) {
  for (unsigned i = 0; i < 4; i++) hide_from_marking(i & 1 ? ART_FULL : ART_YOUNG, i & 2);
}

Test(marking_ahead, finds_what_the_program_moves_meanwhile_under_CMS) {
  hide_in_every_way();
}

Test(marking_ahead, finds_what_the_program_moves_meanwhile_under_Dalvik) {
  hide_in_every_way();
}

Test(marking_ahead, has_one_pause_after_marking_and_pre_cleaning_under_CMS) {
  fixture *f = fixture_open(MANUAL);
  new_list(f, f->m, 1000);
  art_collect(f->m, ART_YOUNG);
  char order[256] = "";
  for (const art_event *e = f->events; e < f->events + f->event_count; e++) {
    const char *word = e->kind == ART_EVENT_PHASE   ? e->phase
                       : e->kind == ART_EVENT_PAUSE ? "PAUSE"
                                                    : NULL;
    if (word) snprintf(order + strlen(order), sizeof order - strlen(order), "%s ", word);
  }
  cr_assert_str_eq(order, "prepare mark pre-clean PAUSE trace bury sweep ");
  cr_assert_str_eq(f->last_cycle.collector, "sticky concurrent mark sweep");
  fixture_close(f);
}

// With a seed the clock counts work, so the pause's allowance is a number of slots.
Test(marking_ahead, leaves_the_rest_of_a_long_remark_to_the_load_barrier_under_CMS) {
  enum { LENGTH = 500000 };
  fixture *f = fixture_open("-Xms64m -Xmx64m -XX:GcSeed=1 -XX:GcPolicy=art");
  art_mutator *m = f->m;
  art_root list = new_list(f, m, LENGTH);
  art_root weak = art_keep(m, art_reference_new(m, ART_WEAK, art_get(list), NULL, 0));
  art_set(list, NULL);
  begin_cycle(f, ART_FULL);
  step_to(f, PHASE_PRECLEAN);
  art_set(list, art_reference_get(m, art_get(weak)));
  step_to(f, PHASE_TRACE);
  cr_assert(phase_of(f) == PHASE_TRACE && m->slow_to_load);
  cell *cut = near_the_end(m, list, 100);
  art_root tail = art_keep(m, art_load(m, &cut->next));
  art_store(m, cut, &cut->next, NULL);
  finish_cycle(f);
  cr_assert_eq(stats_of(f).pauses.count, 1);
  new_list(f, m, LENGTH);
  expect_list(m, art_get(tail), 100);
  fixture_close(f);
}

enum { OVERFLOWING_LENGTH = 1 << 20 };

// An old array, with a young list of ten cells in every other slot.
static art_slots *overflow_the_logs(fixture *f) {
  art_mutator *m = f->m;
  art_root kept = art_keep(m, art_new_array(m, f->slots, OVERFLOWING_LENGTH));
  art_collect(m, ART_YOUNG);
  art_scope scope = art_scope_open(m);
  cell *young = art_get(new_list(f, m, 10));
  art_slots *array = art_get(kept);
  for (size_t i = 0; i < OVERFLOWING_LENGTH; i += 2) art_store(m, array, &array->at[i], young);
  art_scope_close(m, scope);
  return array;
}

static void finish_untraced(fixture *f, art_slots *array) {
  finish_cycle(f);
  cr_assert(f->last_cycle.untraced);
  new_list(f, f->m, 1000);
  expect_list(f->m, art_load(f->m, &array->at[OVERFLOWING_LENGTH - 2]), 10);
  fixture_close(f);
}

Test(marking_ahead, is_skipped_when_the_logs_have_overflowed_under_CMS) {
  fixture *f = fixture_open(MANUAL);
  art_slots *array = overflow_the_logs(f);
  begin_cycle(f, ART_YOUNG);
  finish_untraced(f, array);
}

// The test plays the daemon.
Test(marking_ahead, stays_skipped_while_a_daemon_offers_the_flip_under_CMS) {
  fixture *f = fixture_open(MANUAL);
  art_slots *array = overflow_the_logs(f);
  collector *c = f->heap->collector;
  worker *daemon = c->ops->create_worker(c, NULL);
  atomic_store(&((engine *)c)->coordination.taken, true);  // so that beginning takes no step
  begin_cycle(f, ART_YOUNG);
  atomic_store(&((engine *)c)->coordination.taken, false);
  c->ops->work(daemon, UINT64_MAX);
  free(daemon);
  art_poll(f->m);
  finish_untraced(f, array);
}

// ---- The compactor

// Fills three quarters of the heap, and keeps one cell in sixteen.
static art_root fragment(fixture *f, size_t *count) {
  art_root list = art_keep(f->m, NULL), others = art_keep(f->m, NULL);
  *count = stats_of(f).limit_bytes / 4 * 3 / sizeof(cell) / 16;
  for (size_t i = 0; i < 16 * *count; i++) push_cell(f, f->m, i % 16 ? others : list, i / 16);
  art_set(others, NULL);
  return list;
}

static size_t compactions(const fixture *f) {
  size_t count = 0;
  for (const art_event *e = f->events; e < f->events + f->event_count; e++) {
    count += e->kind == ART_EVENT_CYCLE && e->cycle.cause == ART_CAUSE_COMPACTION;
  }
  return count;
}

Test(compactor, is_the_last_step_before_out_of_memory_and_leaves_pins_under_CMS) {
  fixture *f = fixture_open("-Xmx32m -XX:GcThreads=0");
  size_t count;
  art_root list = fragment(f, &count);
  cell *pinned = art_get(list);
  art_pin_object(f->m, pinned);
  art_collect(f->m, ART_FULL);
  cr_assert(!compactions(f) && !stats_of(f).copied_bytes);
  cr_assert(art_new_array(f->m, f->bytes, 28 * MIB), "%s", art_last_error(f->m)->message);
  cr_assert(compactions(f) && art_get(list) == pinned);
  expect_list(f->m, pinned, count);
  for (const art_event *e = f->events; e < f->events + f->event_count; e++) {
    // A heap this small has two mebibytes of its reserve above the limit.
    if (e->kind == ART_EVENT_CYCLE) cr_assert_leq(e->cycle.peak_bytes, 34 * MIB);
  }
  fixture_close(f);
}

Test(compactor, can_be_turned_off_under_CMS) {
  fixture *f = fixture_open("-Xmx32m -XX:GcThreads=0 -XX:DisableHSpaceCompactForOOM");
  size_t count;
  fragment(f, &count);
  cr_assert_null(art_new_array(f->m, f->bytes, 28 * MIB));
  cr_assert(strstr(art_last_error(f->m)->message, "fragmentation") && !compactions(f));
  fixture_close(f);
}

// ---- Stopping the world

static void expect_blocking_cycles(const char *name) {
  fixture *f = fixture_open("-Xmx32m -XX:GcThreads=0 -XX:GcPolicy=art");
  art_root list = new_list(f, f->m, 100000);
  for (size_t i = 0; i < 20; i++) art_new_array(f->m, f->bytes, 8 * MIB);
  const art_cycle *cycle = &last_event(f, ART_EVENT_CYCLE)->cycle;
  cr_assert(cycle->cause == ART_CAUSE_ALLOC && !cycle->root_pause_ns);
  cr_assert(strstr(cycle->collector, name) && !strstr(cycle->collector, "concurrent"));
  cr_assert_eq(phase_of(f), PHASE_IDLE);
  expect_list(f->m, art_get(list), 100000);
  fixture_close(f);
}

Test(passing_the_target, waits_for_a_whole_cycle_under_MS) {
  expect_blocking_cycles("mark sweep");
}

Test(passing_the_target, waits_for_a_whole_cycle_under_SS) {
  expect_blocking_cycles("semispace");
}

Test(passing_the_target, waits_for_a_whole_cycle_under_Dalvik) {
  expect_blocking_cycles("mark sweep");
}

Test(semi_space, copies_all_that_is_alive_in_every_cycle_under_SS) {
  fixture *f = fixture_open("-Xms32m -Xmx32m");
  new_list(f, f->m, 8 * MIB / sizeof(cell));
  make_garbage(f, f->m, 200 * MIB);
  cr_assert_gt(cycles_of(f), 5);
  cr_assert_eq(stats_of(f).copied_bytes, cycles_of(f) * 8 * MIB);
  fixture_close(f);
}
