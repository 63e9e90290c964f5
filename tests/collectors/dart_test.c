// What only Dart's collector does. Closing a fixture verifies the heap, its logs included.
#include <unistd.h>

#include "art_heap/heap.h"
#include "collectors/dart/dart.h"
#include "tests/support/staging.h"

#define DART(suite, name, options)                      \
  static void name(fixture *f, art_mutator *m);         \
  Test(suite, name##_under_Dart) {                      \
    fixture *f = fixture_open(options " " NO_TRIMMING); \
    name(f, f->m);                                      \
    fixture_close(f);                                   \
  }                                                     \
  static void name(fixture *f, __attribute__((unused)) art_mutator *m)

#define NO_TRIMMING "-XX:HeapTrimDelayMs=0"

static void scavenge(fixture *f) {
  art_collect(f->m, ART_YOUNG);
  cr_assert_str_eq(f->last_cycle.collector, "scavenge");
  expect_sound(f->m);
}

static bool young(const fixture *f, const void *object) {
  return is_young(&f->heap->parts.addresses, object);
}

static cell *next_of(art_mutator *m, cell *c) {
  return art_load(m, &c->next);
}

static void link_to(art_mutator *m, art_root holder, void *object) {
  cell *c = art_get(holder);
  art_store(m, c, &c->next, object);
}

static void count_call(art_mutator *m, void *object, void *context) {
  (void)m;
  *(uint64_t *)context += ((cell *)object)->value;
}

// ---- Ageing

DART(ageing, object_is_promoted_at_its_second_survival, STAGED_HEAP) {
  art_root list = new_list(f, m, 1000);
  for (int survivals = 1; survivals <= 3; survivals++) {
    void *before = art_get(list);
    scavenge(f);
    cr_assert_eq(young(f, art_get(list)), survivals == 1);
    cr_assert_eq(art_get(list) != before, survivals <= 2);
    cr_assert_eq(f->last_cycle.copied_bytes, survivals <= 2 ? 1000 * sizeof(cell) : 0);
  }
  expect_list(m, art_get(list), 1000);
}

DART(ageing, survivor_that_then_dies_needs_no_full_cycle, STAGED_HEAP) {
  uint64_t finalized = 0;
  art_root dying = art_keep(m, new_cell(f, m, 7));
  art_add_finalizer(m, art_get(dying), count_call, &finalized);
  art_root weak = art_keep(m, art_reference_new(m, ART_WEAK, art_get(dying), NULL, 0));
  art_root interned = art_keep(m, art_intern(m, new_cell(f, m, 8)));
  scavenge(f);
  art_set(dying, NULL);
  art_set(interned, NULL);
  scavenge(f);
  cr_assert_null(art_reference_get(m, art_get(weak)));
  cr_assert_eq(f->heap->parts.interned.entry_count, 0);
  scavenge(f);  // which has no root in the finalizer that is due
  cr_assert(art_run_finalizers(m, SIZE_MAX) == 1 && finalized == 7);
}

DART(ageing, old_slots_and_handles_follow_a_survivor_with_no_second_store, STAGED_HEAP) {
  art_root old = art_keep(m, new_cell(f, m, 0));
  art_collect(m, ART_FULL);
  link_to(m, old, new_cell(f, m, 1));
  art_handle *handle = art_handle_new(m, new_cell(f, m, 2), NULL);
  for (int i = 0; i < 3; i++) scavenge(f);
  cr_assert_eq(next_of(m, art_get(old))->value, 1);
  cr_assert_eq(((cell *)art_handle_get(m, handle))->value, 2);
  cr_assert_lt(f->heap->collector->work_units, 3, "the slots are still remembered");
}

DART(ageing, promoted_object_follows_a_younger_one, STAGED_HEAP) {
  art_root holder = art_keep(m, new_cell(f, m, 0));
  scavenge(f);
  link_to(m, holder, new_cell(f, m, 1));
  scavenge(f);
  cr_assert(!young(f, art_get(holder)) && young(f, next_of(m, art_get(holder))));
  scavenge(f);
  cr_assert_eq(next_of(m, art_get(holder))->value, 1);
}

DART(ageing, reference_that_is_promoted_first_follows_its_referent, STAGED_HEAP) {
  art_root referent = art_keep(m, new_cell(f, m, 1));
  make_garbage(f, m, REGION_BYTES);
  art_reference *weak = art_reference_new(m, ART_WEAK, art_get(referent), NULL, 0);
  art_pin_object(m, weak);
  scavenge(f);
  cr_assert(!young(f, weak) && young(f, art_get(referent)));
  scavenge(f);
  cr_assert_eq(art_reference_get(m, weak), art_get(referent));
}

DART(ageing, queue_follows_references_of_either_age, STAGED_HEAP) {
  art_root queue = art_keep(m, art_queue_new(m));
  art_collect(m, ART_FULL);
  art_root referent = art_keep(m, new_cell(f, m, 0));
  cell *dead = new_cell(f, m, 0);
  art_keep(m, art_reference_new(m, ART_WEAK, dead, art_get(queue), 100));
  for (art_value note = 1; note <= 8; note++) {
    art_keep(m, art_reference_new(m, ART_WEAK, art_get(referent), art_get(queue), note));
    if (note == 4) scavenge(f);
  }
  art_set(referent, NULL);
  for (int i = 0; i < 2; i++) scavenge(f);
  art_value notes = 0;
  for (art_reference *r; (r = art_queue_poll(m, art_get(queue)));)
    notes += art_reference_note(m, r);
  cr_assert_eq(notes, 136);
}

static bool is_any(art_mutator *m, const void *candidate, const void *key) {
  (void)m, (void)candidate, (void)key;
  return true;
}

DART(ageing, slot_that_a_load_heals_in_a_revived_object_is_remembered, STAGED_HEAP) {
  uint64_t finalized = 0;
  art_add_finalizer(m, new_cell(f, m, 1), count_call, &finalized);
  art_root survivor = art_keep(m, new_cell(f, m, 2)), dying = art_keep(m, new_cell(f, m, 3));
  link_to(m, dying, art_get(survivor));
  art_intern_add(m, art_get(dying), 0, is_any);
  art_set(dying, NULL);
  begin_cycle(f, ART_YOUNG);
  art_set(dying, art_intern_find(m, f->cell, 0, is_any, NULL));
  cr_assert_eq(next_of(m, art_get(dying)), art_get(survivor));
  finish_cycle(f);
  cr_assert(!young(f, art_get(dying)) && young(f, art_get(survivor)));
  scavenge(f);
  cr_assert_eq(next_of(m, art_get(dying)), art_get(survivor));
  art_run_finalizers(m, SIZE_MAX);
}

// The array is young, so only the tracer logs its slots.
DART(ageing, survivors_that_overflow_the_logs_are_not_lost, STAGED_HEAP) {
  enum { CELLS = 2000 };
  remembered_set *set = f->heap->collector->barriers.remembered;
  set->max_blocks = 2;
  art_slots *array = art_new_non_moving(m, f->slots, (size_t)2 * CELLS);
  art_keep(m, array);
  for (size_t i = 0; i < CELLS; i++) art_store(m, array, &array->at[2 * i], new_cell(f, m, i));
  scavenge(f);
  cr_assert_not(remembered_set_is_complete(set));
  begin_cycle(f, ART_YOUNG);
  finish_cycle(f);
  cr_assert(f->last_cycle.untraced);
  scavenge(f);
  for (size_t i = 0; i < CELLS; i++)
    if (((cell *)art_load(m, &array->at[2 * i]))->value != i) cr_assert_fail("cell %zu", i);
}

// ---- Sweeping and sliding

enum { KEPT = 4096 };

static const cycle_plan routine_plan = {.kind = ART_FULL};

// A list with a gap after each cell.
static art_root sparse_list(fixture *f, size_t gap_bytes) {
  art_root list = art_keep(f->m, NULL);
  for (size_t i = 0; i < KEPT; i++) {
    push_cell(f, f->m, list, i);
    make_garbage(f, f->m, gap_bytes);
  }
  return list;
}

static bool slid(fixture *f, cycle_plan plan) {
  begin_plan(f, plan);
  finish_cycle(f);
  bool paused_twice = f->last_cycle.root_pause_ns;
  cr_assert_str_eq(f->last_cycle.collector, paused_twice ? "mark compact" : "mark sweep");
  return paused_twice;
}

DART(sliding, sweep_comes_after_the_pause_and_moves_nothing, STAGED_HEAP) {
  art_root list = new_list(f, m, 8 * REGION_BYTES / sizeof(cell));
  sparse_list(f, KIB);
  make_garbage(f, m, 16 * MIB);
  void *before = art_get(list);
  begin_plan(f, routine_plan);
  cr_assert(current_phase(f) >= PHASE_BURY && stats_of(f).used_bytes > 20 * MIB);
  new_cell(f, m, 0);
  finish_cycle(f);
  cr_assert(!f->last_cycle.copied_bytes && art_get(list) == before);
  cr_assert(stats_of(f).pauses.count == 1 && stats_of(f).used_bytes < 8 * MIB);
}

DART(sliding, closes_every_gap_in_order_and_takes_no_memory, STAGED_HEAP) {
  art_root list = sparse_list(f, KIB);
  size_t used_bytes = pool_used_bytes(&f->heap->parts.pool);
  cr_assert(slid(f, routine_plan));
  cr_assert_eq(pool_take_peak_bytes(&f->heap->parts.pool), used_bytes);
  cr_assert_eq(stats_of(f).used_bytes, REGION_BYTES);
  cr_assert_eq(f->last_cycle.copied_bytes, (KEPT - 1) * sizeof(cell));
  expect_list(m, art_get(list), KEPT);
  for (cell *c = art_get(list); next_of(m, c); c--)
    if (next_of(m, c) != c - 1) cr_assert_fail("a gap below cell %lu", c->value);
  cr_assert_not(slid(f, routine_plan));
}

DART(sliding, objects_of_any_size_cross_the_ends_of_regions_whole, STAGED_HEAP) {
  enum { ARRAYS = 2000, MOST_SLOTS = MAX_SHARING_BYTES / sizeof(art_slot) - 2 };
  art_slots *all = art_new_non_moving(m, f->slots, ARRAYS);
  art_keep(m, all);
  uint64_t random = 1;
  for (size_t i = 0; i < ARRAYS; i++) {
    size_t length = 1 + (next_random(&random) % MOST_SLOTS >> next_random(&random) % 8);
    art_slots *array = art_new_array(m, f->slots, length);
    art_store(m, array, &array->at[length - 1], array);
    if (next_random(&random) % 3) art_store(m, all, &all->at[i], array);
  }
  cr_assert(slid(f, MOVING_PLAN));
  cr_assert_lt(stats_of(f).used_bytes, f->last_cycle.live_bytes * 9 / 8 + REGION_BYTES);
  for (size_t i = 0; i < ARRAYS; i++) {
    art_slots *array = art_load(m, &all->at[i]);
    if (array && art_load(m, &array->at[((art_array *)array)->length - 1]) != array)
      cr_assert_fail("array %zu", i);
  }
}

DART(sliding, passes_a_region_with_a_pin, STAGED_HEAP) {
  art_root list = sparse_list(f, KIB);
  cell *middle = art_get(list);
  while (middle->value > KEPT / 2) middle = next_of(m, middle);
  art_pin *pin = art_pin_object(m, middle);
  cr_assert(slid(f, routine_plan));
  cr_assert(middle->value == KEPT / 2 && stats_of(f).used_bytes == 2 * REGION_BYTES);
  expect_list(m, art_get(list), KEPT);
  art_unpin(m, pin);
}

typedef struct {
  cell *cells[KEPT];
  size_t misread;
} cell_table;

static void visit_twice_and_read(art_visitor *visitor, void *context) {
  cell_table *table = context;
  for (size_t i = 0; i < (size_t)2 * KEPT; i++) {
    art_visit(visitor, &table->cells[i % KEPT]);
    table->misread += table->cells[i % KEPT]->value != i % KEPT;
  }
}

DART(sliding, root_that_is_passed_twice_moves_once, STAGED_HEAP) {
  static cell_table table;
  cell *c = art_get(sparse_list(f, KIB));
  for (; c; c = next_of(m, c)) table.cells[c->value] = c;
  art_roots *roots = art_add_roots(m, visit_twice_and_read, &table, NULL);
  cr_assert(slid(f, routine_plan));
  cr_assert_eq(table.misread, 0);
  expect_list(m, table.cells[KEPT - 1], KEPT);
  art_remove_roots(m, roots);
}

// A table by address, as a VM has for identity maps. An entry changes its bucket as soon as it has
// moved, and so may be passed again, or not.
enum { BUCKETS = 61 };

typedef struct entry {
  struct entry *next;
  cell *key;
} entry;

static entry **bucket_for(entry **buckets, const cell *key) {
  return &buckets[(uintptr_t)key / sizeof(cell) % BUCKETS];
}

static void add_entry(entry **buckets, entry *e) {
  e->next = *bucket_for(buckets, e->key);
  *bucket_for(buckets, e->key) = e;
}

static void visit_and_rehash(art_visitor *visitor, void *context) {
  entry **buckets = context;
  for (size_t i = 0; i < BUCKETS; i++) {
    for (entry **link = &buckets[i], *e; (e = *link);) {
      art_visit(visitor, &e->key);
      if (bucket_for(buckets, e->key) == &buckets[i]) {
        link = &e->next;
      } else {
        *link = e->next;
        add_entry(buckets, e);
      }
    }
  }
}

DART(sliding, callback_may_pass_its_roots_in_another_order_each_time, STAGED_HEAP) {
  static entry entries[KEPT], *buckets[BUCKETS];
  art_root list = sparse_list(f, KIB);
  for (cell *c = art_get(list); c; c = next_of(m, c)) {
    entries[c->value].key = c;
    add_entry(buckets, &entries[c->value]);
  }
  art_roots *roots = art_add_roots(m, visit_and_rehash, buckets, NULL);
  cr_assert(slid(f, routine_plan));
  for (cell *c = art_get(list); c; c = next_of(m, c))
    if (entries[c->value].key != c) cr_assert_fail("entry %lu", c->value);
  art_remove_roots(m, roots);
}

static void visit_and_count(art_visitor *visitor, void *context) {
  art_value *values = context;
  art_visit_values(visitor, values, KEPT);
  for (size_t i = 0; i < KEPT; i++) ((cell *)art_unbox(values[i]))->value += KEPT;
}

DART(sliding, place_may_be_in_two_stacks_and_a_callback_that_writes_through_it, STAGED_HEAP) {
  static art_value values[KEPT], *base = values, *top = values + KEPT;
  art_root list = sparse_list(f, KIB);
  for (cell *c = art_get(list); c; c = next_of(m, c)) values[c->value] = art_box(m, c);
  art_roots *sets[] = {art_add_stack(m, &base, &top, NULL), art_add_stack(m, &base, &top, NULL),
                       art_add_roots(m, visit_and_count, values, NULL)};
  cr_assert(slid(f, routine_plan));
  for (cell *c = art_get(list); c; c = next_of(m, c)) {
    if (art_unbox(values[c->value % KEPT]) != c || c->value / KEPT != 3)
      cr_assert_fail("cell %lu", c->value);
  }
  for (size_t i = 0; i < COUNT_OF(sets); i++) art_remove_roots(m, sets[i]);
}

DART(sliding, mends_what_the_program_did_since_the_trace, STAGED_HEAP) {
  art_root list = sparse_list(f, KIB);
  begin_plan(f, routine_plan);
  cell *head = art_get(list);
  uint64_t finalized = 0;
  art_handle *handle = art_handle_new(m, head, NULL);
  art_store(m, head, &head->other, new_cell(f, m, 1));
  cr_assert(art_intern_add(m, head, 0, is_any) &&
            !art_add_finalizer(m, head, count_call, &finalized));
  art_root weak = art_keep(m, art_reference_new(m, ART_WEAK, head, NULL, 0));
  const size_t lengths[] = {1, REGION_BYTES / sizeof(art_slot) - 2, REGION_BYTES / 6};
  art_root arrays[COUNT_OF(lengths)];
  for (size_t i = 0; i < COUNT_OF(lengths); i++) {
    art_slots *array = tested()->allocate(mutator_of(m)->worker, type_info_of(f->slots),
                                          instance_bytes(type_info_of(f->slots), lengths[i]));
    *(art_array *)array = (art_array){f->slots->header, lengths[i]};
    art_store(m, array, &array->at[lengths[i] - 1], head);
    arrays[i] = art_keep(m, array);
  }
  cr_assert_eq(art_get(list), head, "it slid too soon for this test");
  finish_cycle(f);
  cr_assert_neq(art_get(list), head);

  scavenge(f);
  head = art_get(list);
  cr_assert(art_handle_get(m, handle) == head && art_reference_get(m, art_get(weak)) == head);
  cr_assert_eq(art_intern_find(m, f->cell, 0, is_any, NULL), head);
  cr_assert_eq(art_unbox(f->heap->parts.finalizers.registered.old.first->object.bits), head);
  cr_assert_eq(((cell *)art_load(m, &head->other))->value, 1);
  for (size_t i = 0; i < COUNT_OF(lengths); i++)
    cr_assert_eq(art_load(m, &((art_slots *)art_get(arrays[i]))->at[lengths[i] - 1]), head);
}

// ---- Idle time. The seeded clock gives each call 2 ms, and these tests say what a cycle costs.

#define SEEDED_HEAP "-Xms32m -Xmx32m -XX:GcSeed=1"

static void forecast(fixture *f, art_cycle_kind kind, uint64_t cost_ns) {
  f->heap->idle.last_cycles[kind].cost_ns = cost_ns;
  f->heap->idle.last_cycles[kind].condemned_bytes = SIZE_MAX;
}

static const char *idle(fixture *f) {
  finish_cycle(f);
  uint64_t cycles = cycles_of(f);
  art_idle(f->m, 0);
  finish_cycle(f);
  if (cycles_of(f) == cycles) return "nothing";
  cr_assert_eq(f->last_cycle.cause, ART_CAUSE_IDLE);
  return f->last_cycle.collector;
}

// With the policy still on young cycles.
static void fill_old_generation(fixture *f, size_t live_bytes, size_t gap_bytes) {
  f->heap->cycles.start_bytes = SIZE_MAX;
  while (stats_of(f).used_bytes < 25 * MIB) {
    art_keep(f->m, art_new_array(f->m, f->bytes, live_bytes));
    make_garbage(f, f->m, gap_bytes);
  }
  begin_plan(f, (cycle_plan){.kind = ART_YOUNG, .untraced = true});
  finish_cycle(f);
  cr_assert(f->heap->cycles.next_is_young && !stats_of(f).full_cycles);
}

DART(idle_choice, old_generation_is_collected_early_only_if_that_fits, SEEDED_HEAP) {
  fill_old_generation(f, 8, 32 * KIB);
  forecast(f, ART_FULL, 2 * MILLISECOND);
  cr_assert_str_eq(idle(f), "nothing");
  forecast(f, ART_FULL, MILLISECOND);
  cr_assert_str_eq(idle(f), "mark compact");
  cr_assert_str_eq(idle(f), "nothing");
}

DART(idle_choice, sliding_is_left_out_if_only_the_marking_fits, SEEDED_HEAP) {
  fill_old_generation(f, 8 * KIB, 8 * KIB);
  forecast(f, ART_FULL, MILLISECOND);
  cr_assert_str_eq(idle(f), "mark sweep");
  uint64_t marking_ns = f->heap->idle.last_cycles[ART_FULL].cost_ns;
  cr_assert(slid(f, routine_plan));
  cr_assert_lt(f->heap->idle.last_cycles[ART_FULL].cost_ns, 2 * marking_ns,
               "the forecast for marking includes the sliding");
}

DART(idle_choice, scavenge_stands_in_for_a_full_cycle_that_does_not_fit, SEEDED_HEAP) {
  f->heap->cycles.start_bytes = 9 * MIB;
  f->heap->cycles.next_is_young = false;
  make_garbage(f, m, 8 * MIB);
  forecast(f, ART_FULL, SECOND);
  forecast(f, ART_YOUNG, SECOND);
  cr_assert_str_eq(idle(f), "nothing");
  forecast(f, ART_YOUNG, MILLISECOND);
  cr_assert_str_eq(idle(f), "scavenge");
}

// ---- Several workers

static pthread_t pauser;
static _Atomic bool helped;

// A tracer asks this of each ephemeron's key. With no finalizers, the trace ends in the pause.
// The pauser dawdles, so that a helper gets a turn even on the same core.
static void *note_helper(const collector *c, void *object) {
  static unsigned calls;
  if (!helped && ((const engine *)c)->phase == PHASE_TRACE) {
    if (!pthread_equal(pthread_self(), pauser)) {
      helped = true;
    } else if (++calls % 64 == 0) {
      usleep(100);
    }
  }
  return engine_survivor(c, object);
}

static void expect_help(fixture *f, art_cycle_kind kind) {
  enum { EPHEMERONS = 20000, MOST_ROUNDS = 1000 };
  art_mutator *m = f->m;
  pauser = pthread_self();
  own_operations(f)->survivor = note_helper;
  art_root array = art_keep(m, art_new_array(m, f->slots, EPHEMERONS));
  for (int round = 0; round < MOST_ROUNDS && !helped; round++) {
    f->heap->cycles.start_bytes = SIZE_MAX;
    for (size_t i = 0; i < EPHEMERONS; i++) {
      art_ephemeron *e = art_ephemeron_new(m, art_get(array), 0);
      art_store(m, art_get(array), &((art_slots *)art_get(array))->at[i], e);
    }
    begin_cycle(f, kind);
    finish_cycle(f);
  }
  cr_assert(helped);
}

DART(workers, collector_thread_helps_to_scavenge, "-Xmx64m -XX:GcThreads=1") {
  expect_help(f, ART_YOUNG);
}

DART(workers, collector_thread_helps_to_mark, "-Xmx64m -XX:GcThreads=1") {
  expect_help(f, ART_FULL);
}
