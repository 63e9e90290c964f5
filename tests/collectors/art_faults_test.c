// Each test is of the kind of a fault that ART once had. docs/testing.md lists the faults.
#include <sched.h>
#include <string.h>

#include "art_heap/heap.h"
#include "tests/support/dumps.h"
#include "tests/support/staging.h"

static void *element(art_mutator *m, art_root array, size_t index) {
  return art_load(m, &((art_slots *)art_get(array))->at[index]);
}

static void set_element(art_mutator *m, art_root array, size_t index, void *object) {
  art_slots *holder = art_get(array);
  art_store(m, holder, &holder->at[index], object);
}

static art_root new_slots(const fixture *f, size_t length) {
  return art_keep(f->m, art_new_array(f->m, f->slots, length));
}

// Each has its index as its value.
static art_root new_cells(const fixture *f, size_t count) {
  art_root cells = new_slots(f, count);
  for (size_t i = 0; i < count; i++) set_element(f->m, cells, i, new_cell(f, f->m, i));
  return cells;
}

// ---- A step at a time, on one thread, which leaves TSan nothing to find

#ifndef ART_UNDER_TSAN
static const cycle_plan young_plan = {.kind = ART_YOUNG, .nursery_survival = 1};
static const cycle_plan unforced_plan = {
    .kind = ART_FULL, .nursery_survival = 1, .evacuate_below = SPARSE_OCCUPANCY};

static void run_plan(fixture *f, cycle_plan plan) {
  begin_plan(f, plan);
  finish_cycle(f);
}

// The nearest to an old reference with a young referent is an old ephemeron with a young value.
EachCollector(art_faults, weak_and_strong_paths_give_one_address_at_every_step) {
  enum { COUNT = 2000 };
  fixture *f = fixture_open(STAGED_HEAP);
  art_mutator *m = f->m;
  art_root keys = new_cells(f, COUNT), weak = new_slots(f, COUNT), entries = new_slots(f, COUNT);
  for (size_t i = 0; i < COUNT; i++) {
    set_element(m, weak, i, art_reference_new(m, ART_WEAK, element(m, keys, i), NULL, 0));
    set_element(m, entries, i, art_ephemeron_new(m, element(m, keys, i), 0));
  }
  const cycle_plan plans[] = {young_plan, young_plan, MOVING_PLAN};
  for (size_t round = 0; round < COUNT_OF(plans); round++) {
    art_root values = new_cells(f, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
      art_ephemeron_set(m, element(m, entries, i), art_box(m, element(m, values, i)));
    }
    begin_plan(f, plans[round]);
    for (size_t i = 0; current_phase(f) != PHASE_IDLE; i = (i + 757) % COUNT) {
      void *key = art_reference_get(m, element(m, weak, i));
      void *value = art_unbox(art_ephemeron_value(m, element(m, entries, i)));
      if (key != element(m, keys, i) || value != element(m, values, i))
        cr_assert_fail("the paths to %zu differ in phase %d", i, current_phase(f));
      step_cycle(f);
    }
  }
  fixture_close(f);
}

static void count_death(void *object, void *deaths) {
  (void)object;
  ++*(size_t *)deaths;
}

EachCollector(art_faults, non_moving_objects_born_in_mid_cycle_are_met_once_and_die_once) {
  fixture *f = fixture_open(STAGED_HEAP);
  size_t born = 0, deaths = 0;
  art_type_spec spec = {
      .name = "fixed", .size = 64, .destructor = count_death, .destructor_context = &deaths};
  const art_type *fixed = art_define_type(f->heap, &spec, NULL);
  new_list(f, f->m, 10000);
  art_scope scope = art_scope_open(f->m);
  begin_plan(f, young_plan);
  do {
    art_keep(f->m, art_new_non_moving(f->m, fixed, 0));
    born++;
    step_cycle(f);
  } while (current_phase(f) != PHASE_IDLE);
  run_plan(f, young_plan);
  read_dump *d = dump_of(f);
  cr_assert(size_of_type(d, "fixed").objects == born && deaths == 0);
  dump_close(d);
  art_scope_close(f->m, scope);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(deaths, born);
  fixture_close(f);
}

// On either side of the sizes at which an object changes its space, or takes another region.
EachCollector(art_faults, end_of_an_array_of_any_size_survives_every_kind_of_cycle) {
  static const size_t lengths[] = {1,    1022,  1023,  1533,  1534,  4094,
                                   4095, 29000, 32766, 32767, 65534, 300001};
  fixture *f = fixture_open(STAGED_HEAP);
  art_root slots[COUNT_OF(lengths)], bytes[COUNT_OF(lengths)];
  for (size_t i = 0; i < COUNT_OF(lengths); i++) {
    slots[i] = new_slots(f, lengths[i]);
    bytes[i] = art_keep(f->m, art_new_array(f->m, f->bytes, 8 * lengths[i] - 3));
  }
  const cycle_plan plans[] = {young_plan, unforced_plan, {.untraced = true},
                              young_plan, MOVING_PLAN,   unforced_plan};
  for (size_t round = 0; round < COUNT_OF(plans); round++) {
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
      set_element(f->m, slots[i], lengths[i] - 1, new_cell(f, f->m, round + i));
      ((art_bytes *)art_get(bytes[i]))->at[8 * lengths[i] - 4] = (uint8_t)(round + i + 1);
    }
    run_plan(f, plans[round]);
    make_garbage(f, f->m, 2 * MIB);
    expect_sound(f->m);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
      cr_assert_eq(((cell *)element(f->m, slots[i], lengths[i] - 1))->value, round + i);
      cr_assert_eq(((art_bytes *)art_get(bytes[i]))->at[8 * lengths[i] - 4], round + i + 1);
    }
  }
  fixture_close(f);
}

// It dies with its slots in the remembered set, which is the other way to come upon them.
EachCollector(art_faults, dead_array_of_several_regions_is_never_met_again) {
  enum { LENGTH = 4 * CHUNK_BYTES / sizeof(art_slot) - 2 };
  fixture *f = fixture_open(STAGED_HEAP);
  art_root array = new_slots(f, LENGTH);
  new_list(f, f->m, 10);
  run_plan(f, young_plan);
  for (size_t i = 0; i < LENGTH; i += 100) set_element(f->m, array, i, new_cell(f, f->m, i));
  art_set(array, NULL);
  run_plan(f, unforced_plan);
  read_dump *d = dump_of(f);
  cr_assert(size_of_type(d, "slots").objects == 0 && size_of_type(d, "cell").objects == 10);
  dump_close(d);
  new_list(f, f->m, 1);
  run_plan(f, young_plan);
  cr_assert_lt(f->heap->collector->work_units, 100, "a trace went through the dead array");
  fixture_close(f);
}

EachCollector(art_faults, program_can_allocate_while_the_originals_and_copies_fill_most_memory) {
  fixture *f = fixture_open("-Xms16m -Xmx16m -XX:GcThreads=0 -XX:GcPolicy=art");
  size_t count = 6 * MIB / footprint(sizeof(cell));
  art_root list = new_list(f, f->m, count);
  run_plan(f, young_plan);
  begin_plan(f, MOVING_PLAN);
  while (!counts() && current_phase(f) < PHASE_BURY) step_cycle(f);
  worker *w = mutator_of(f->m)->worker;
  for (size_t made = 0; made < 3 * MIB; made += KIB) {
    // Unlike art_new_array, this takes no step and has no second try.
    art_array *array = tested()->allocate(w, type_info_of(f->bytes), KIB);
    if (array) *array = (art_array){f->bytes->header, KIB - sizeof *array};
    if (!array) cr_assert_fail("after %zu", made);
  }
  finish_cycle(f);
  cr_assert_eq(f->last_cycle.copied_bytes > 5 * MIB, can_move() && !tested()->traits.slides);
  expect_list(f->m, art_get(list), count);
  fixture_close(f);
}

// There are no cards. The marks are the table that is searched in short ranges.
Test(art_faults, short_unaligned_range_of_marks_yields_only_its_own) {
  enum { WORDS = 3 * 64 };
  static uint64_t memory[WORDS];
  _Atomic uint64_t words[WORDS / 64] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
  mark_bitmap marks = {words, (char *)memory};
  size_t wrong = 0;
  for (size_t first = 0; first < WORDS; first++) {
    for (size_t end = first; end < WORDS; end++) {
      char *from = (char *)&memory[first], *to = (char *)&memory[end];
      mark_stretch(marks, (span){from, (size_t)(to - from)}, false);
      for (size_t i = 0; i < WORDS; i++)
        wrong += is_marked(marks, &memory[i]) != (i < first || i >= end);
      wrong += next_marked(marks, from, to) != to;
      mark_stretch(marks, (span){from, (size_t)(to - from)}, true);
      wrong += next_marked(marks, from, to) != from;
    }
  }
  cr_assert_eq(wrong, 0);
}

static void keep_some_garbage_for_a_while(const char *policy) {
  enum { WINDOW = 256, ROUNDS = 12000 };
  char options[128];
  snprintf(options, sizeof options, "-Xmx32m -XX:GcSeed=1 -XX:GcPolicy=%s", policy);
  fixture *f = fixture_open(options);
  new_list(f, f->m, 2 * MIB / sizeof(cell));
  art_root window = new_slots(f, WINDOW);
  art_collect(f->m, ART_FULL);
  size_t from = f->event_count, full = 0, all = 0;
  for (size_t i = 0; i < ROUNDS; i++) {
    set_element(f->m, window, i % WINDOW, art_new_array(f->m, f->bytes, 2000));
    make_garbage(f, f->m, 8 * KIB);
  }
  cr_assert_lt(f->event_count, MAX_RECORDED);
  for (const art_event *e = f->events + from; e < f->events + f->event_count; e++) {
    all += e->kind == ART_EVENT_CYCLE;
    full += e->kind == ART_EVENT_CYCLE && e->cycle.kind == ART_FULL;
  }
  size_t least_interval = counts() ? 128 * KIB : 256 * KIB;
  // A thread's own releases leave no old garbage.
  cr_assert((full > 0) == !confines() && all < ROUNDS * (10 * KIB) / least_interval,
            "%s: %zu of %zu cycles were full", policy, full, all);
  fixture_close(f);
}

EachCollector(art_faults, slowly_growing_old_garbage_brings_a_full_cycle_and_no_run_of_young_ones) {
  keep_some_garbage_for_a_while("art");
  keep_some_garbage_for_a_while("paced");
}
#endif

// ---- One act in the middle of another

static fixture *staged;
static art_handle *to_clear;

static void *clear_then_judge(const collector *c, void *object) {
  art_reference_clear(staged->m, art_handle_get(staged->m, to_clear));
  return tested()->survivor(c, object);
}

// The collector has read the referent, and is about to write back where it has moved to.
EachCollector(art_faults, clearing_beats_the_collectors_write_of_the_moved_referent) {
  fixture *f = staged = fixture_open(STAGED_HEAP);
  art_root object = new_list(f, f->m, 1);
  to_clear =
      art_handle_new(f->m, art_reference_new(f->m, ART_WEAK, art_get(object), NULL, 0), NULL);
  own_operations(f)->survivor = clear_then_judge;
  if (counts()) {  // nothing is written back, so any moment in a release point will do
    begin_cycle(f, ART_FULL);
    art_reference_clear(f->m, art_handle_get(f->m, to_clear));
  }
  compact(f->m);
  own_operations(f)->survivor = tested()->survivor;
  cr_assert_null(art_reference_get(f->m, art_handle_get(f->m, to_clear)));
  fixture_close(f);
}

static void pass_the_threshold(fixture *f, art_mutator *m, unsigned index, void *context) {
  (void)index, (void)context;
  while (stats_of(f).used_bytes < f->heap->cycles.start_bytes + MIB) make_garbage(f, m, 64 * KIB);
}

static void trim_while_another_allocates(collector *c) {
  run_threads(staged, 1, pass_the_threshold, NULL);
  tested()->trim(c);
}

// Only these two both start cycles in the background and keep them off while they trim.
static void art_faults_threshold_passed_during_a_trim_still_brings_a_cycle(void) {
  fixture *f = staged =
      fixture_open("-Xmx64m -XX:GcThreads=0 -XX:GcPolicy=art -XX:HeapTrimDelayMs=0");
  own_operations(f)->trim = trim_while_another_allocates;
  for (uint64_t round = 0; round < 5; round++) {
    art_trim(f->m);
    cr_assert_eq(cycles_of(f), round);
    while (cycles_of(f) == round && current_phase(f) == PHASE_IDLE) {
      size_t excess_bytes = excess(stats_of(f).used_bytes, f->heap->cycles.start_bytes);
      if (excess_bytes > 2 * MIB) cr_assert_fail("no cycle has started");
      make_garbage(f, f->m, KIB);
    }
    finish_cycle(f);
    cr_assert_eq(f->last_cycle.cause, ART_CAUSE_BACKGROUND);
  }
  fixture_close(f);
}
UNDER(CC, art_faults, threshold_passed_during_a_trim_still_brings_a_cycle)
UNDER(CMS, art_faults, threshold_passed_during_a_trim_still_brings_a_cycle)

// ---- Threads that race

enum { SHARED_CELLS = 4096, RIVALS = 3 };

typedef struct contest {
  void (*act)(struct contest *c, fixture *f, art_mutator *m, art_root cells, size_t index);
  art_handle *cells;
  pthread_mutex_t lock;
  _Atomic uint32_t hashes[SHARED_CELLS];
  _Atomic size_t acts, faults;
  _Atomic bool over;
} contest;

static void collect_or_act(fixture *f, art_mutator *m, unsigned thread, void *context) {
  contest *c = context;
  for (size_t cycle = 0; thread == 0 && cycle < 12; cycle++) {
    art_block(m);
    for (size_t before = c->acts; c->acts == before;) sched_yield();
    art_unblock(m);
    compact(m);
  }
  if (thread == 0) c->over = true;
  art_root cells = art_keep(m, art_handle_get(m, c->cells));
  for (size_t i = 0; !c->over; i++) {
    c->act(c, f, m, cells, i % SHARED_CELLS);
    relaxed_add(&c->acts, 1);
    art_poll(m);
    if (i % 256 == 0) sched_yield();  // or on one core each handshake takes several time slices
  }
}

// One thread moves the shared cells again and again, while the others act on each in turn.
static void hold_contest(fixture *f, contest *c) {
  if (!c->cells) c->cells = art_handle_new(f->m, art_get(new_cells(f, SHARED_CELLS)), NULL);
  share(f->m, art_handle_get(f->m, c->cells));
  c->over = false;
  run_threads(f, 1 + RIVALS, collect_or_act, c);
  cr_assert_eq(c->faults, 0);
}

static void read_value(contest *c, fixture *f, art_mutator *m, art_root cells, size_t index) {
  (void)f;
  if (((cell *)element(m, cells, index))->value != index) c->faults++;
}

EachCollector(art_faults, size_of_the_same_live_set_does_not_drift_over_contended_cycles) {
  fixture *f = fixture_open("-Xmx4m");
  static contest c = {.act = read_value};
  new_list(f, f->m, 2 * MIB / footprint(sizeof(cell)));
  size_t live_bytes = 0, used_bytes = 0;
  for (size_t round = 0; round < 3; round++) {
    hold_contest(f, &c);
    compact(f->m);
    art_collect(f->m, ART_FULL);
    if (round == 0) live_bytes = f->last_cycle.live_bytes, used_bytes = stats_of(f).used_bytes;
    cr_assert_eq(f->last_cycle.live_bytes, live_bytes);
    cr_assert_leq(stats_of(f).used_bytes, used_bytes + 2 * CHUNK_BYTES);  // gaps too small to close
  }
  fixture_close(f);
}

// Only a few at a time, so that some are still being hashed for the first time in the last cycle.
static void take_hash(contest *c, fixture *f, art_mutator *m, art_root cells, size_t index) {
  if (!c->hashes[index] && index % 12 > cycles_of(f)) return;
  uint32_t hash = art_identity_hash(m, element(m, cells, index)), first = 0;
  if (!atomic_compare_exchange_strong(&c->hashes[index], &first, hash) && first != hash)
    c->faults++;
}

EachCollector(art_faults, hash_that_threads_take_while_its_object_moves_never_changes) {
  fixture *f = fixture_open("-Xmx16m");
  static contest c = {.act = take_hash};
  hold_contest(f, &c);
  art_root cells = art_keep(f->m, art_handle_get(f->m, c.cells));
  for (size_t i = 0; i < SHARED_CELLS; i++) take_hash(&c, f, f->m, cells, i);
  cr_assert_eq(c.faults, 0);
  fixture_close(f);
}

// Those that wait for the lock have not blocked, so the collector waits for them too.
static void read_weakly_under_lock(contest *c, fixture *f, art_mutator *m, art_root cells,
                                   size_t index) {
  (void)cells;
  art_scope scope = art_scope_open(m);
  art_root weak = art_keep(m, art_reference_new(m, ART_WEAK, new_cell(f, m, index), NULL, 0));
  for (size_t i = 0; i < 10; i++) {
    art_poll(m);
    pthread_mutex_lock(&c->lock);
    const cell *referent = art_reference_get(m, art_get(weak));
    if (referent && referent->value != index) c->faults++;
    pthread_mutex_unlock(&c->lock);
  }
  art_scope_close(m, scope);
}

EachCollector(art_faults, weak_reads_under_a_contended_lock_do_not_deadlock) {
  fixture *f = fixture_open("-Xmx16m");
  static contest c = {.act = read_weakly_under_lock, .lock = PTHREAD_MUTEX_INITIALIZER};
  hold_contest(f, &c);
  fixture_close(f);
}

static void pin_twice(contest *c, fixture *f, art_mutator *m, art_root cells, size_t index) {
  (void)f;
  cell *outer = element(m, cells, index);
  art_pin *outer_pin = art_pin_object(m, outer);
  art_poll(m);
  cell *inner = element(m, cells, SHARED_CELLS - 1 - index);
  art_pin *inner_pin = art_pin_object(m, inner);
  art_poll(m);
  if (outer != element(m, cells, index) || inner != element(m, cells, SHARED_CELLS - 1 - index))
    c->faults++;
  art_unpin(m, inner_pin);
  art_unpin(m, outer_pin);
}

// A pin is what ART's critical section was. Threads here stop for flips while they hold pins.
EachCollector(art_faults, nested_pins_that_come_and_go_neither_block_nor_starve_the_collector) {
  fixture *f = fixture_open("-Xmx16m");
  static contest c = {.act = pin_twice};
  hold_contest(f, &c);
  fixture_close(f);
}

static void fill_a_share(fixture *f, art_mutator *m, unsigned index, void *refusals) {
  // The largest that shares a region, and one that nearly fills its own.
  size_t bytes = index % 2 ? 32 * KIB : CHUNK_BYTES - KIB;
  for (size_t made = 0; made < 2 * MIB; made += bytes) {
    void *array = art_new_array(m, f->slots, (bytes - sizeof(art_slots)) / sizeof(art_slot));
    if (!array) ++*(_Atomic size_t *)refusals;
    art_handle_new(m, array, NULL);
    if (made == 0) compact(m);
  }
}

EachCollector(art_faults, threads_that_take_nearly_a_region_each_never_fail_while_there_is_room) {
  fixture *f = fixture_open("-Xmx32m");
  _Atomic size_t refusals = 0;
  run_threads(f, 12, fill_a_share, (void *)&refusals);
  cr_assert_eq(refusals, 0);
  fixture_close(f);
}
