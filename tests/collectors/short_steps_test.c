// No step of a cycle grows with one root set or with the ephemerons of one key, and no pause waits
// for a huge object. The tests take the steps themselves, and count the work in each.
#include <sched.h>
#include <stdlib.h>

#include "art_heap/heap.h"
#include "collectors/engine/engine.h"
#include "tests/support/fixture.h"

#define MANUAL "-Xms32m -Xmx32m -XX:GcThreads=0"

enum { MANY = 20000, MAX_UNITS_PER_STEP = 1000 };

static uint64_t units_of(const fixture *f) {
  return relaxed_load(&f->heap->collector->work_units);
}

static void step_through_a_full_cycle(fixture *f) {
  begin_cycle(f, ART_FULL);
  while (atomic_load(&f->heap->collector->active)) {
    uint64_t before = units_of(f);
    step_cycle(f);
    if (units_of(f) - before > MAX_UNITS_PER_STEP)
      cr_assert_fail("a step did %lu units of work", units_of(f) - before);
  }
  cr_assert_geq(units_of(f), MANY);
}

// ---- Root sets

typedef struct {
  art_value values[MANY];
  art_value *bases[MANY], *tops[MANY];
  art_roots *roots;  // the last
} stacks;

// MANY cells, shared among `count` stacks.
static stacks *new_stacks(fixture *f, art_mutator *m, size_t count) {
  stacks *s = calloc(1, sizeof *s);
  for (size_t i = 0; i < MANY; i++) {
    size_t stack = i / (MANY / count);
    if (!s->bases[stack]) {
      s->bases[stack] = s->tops[stack] = &s->values[i];
      s->roots = art_add_stack(m, &s->bases[stack], &s->tops[stack], NULL);
    }
    s->values[i] = art_box(m, new_cell(f, m, i));
    s->tops[stack]++;
  }
  return s;
}

static void expect_cells(const stacks *s) {
  for (size_t i = 0; i < MANY; i++) {
    if (((cell *)art_unbox(s->values[i]))->value != i) cr_assert_fail("root %zu is wrong", i);
  }
}

Test(short_steps, parked_stack_is_visited_in_pieces) {
  fixture *f = fixture_open(MANUAL);
  stacks *s = new_stacks(f, f->m, 1);
  art_park_roots(f->m, s->roots);
  for (int cycle = 0; cycle < 2; cycle++) step_through_a_full_cycle(f);
  art_resume_roots(f->m, s->roots);
  expect_cells(s);
  fixture_close(f);
  free(s);
}

Test(short_steps, resumer_finishes_a_stack_that_the_tracer_has_begun) {
  fixture *f = fixture_open(MANUAL);
  stacks *s = new_stacks(f, f->m, 1);
  art_value first = s->values[0], last = s->values[MANY - 1];
  art_park_roots(f->m, s->roots);
  begin_cycle(f, ART_YOUNG);
  step_cycle(f);
  cr_assert(s->values[0] != first && s->values[MANY - 1] == last);
  art_resume_roots(f->m, s->roots);
  cr_assert_neq(s->values[MANY - 1], last);
  finish_cycle(f);
  art_collect(f->m, ART_FULL);  // which must start from the stack's bottom again
  expect_cells(s);
  fixture_close(f);
  free(s);
}

typedef enum { BUILDING, ASLEEP, WOKEN } sleeper_state;

typedef struct {
  fixture *fixture;
  size_t stack_count;
  _Atomic sleeper_state state;
  pthread_t thread;
} sleeper;

static void *sleep_on_stacks(void *context) {
  sleeper *self = context;
  art_mutator *m = art_attach(self->fixture->heap, NULL);
  stacks *s = new_stacks(self->fixture, m, self->stack_count);
  art_block(m);
  atomic_store(&self->state, ASLEEP);
  while (atomic_load(&self->state) != WOKEN) sched_yield();
  art_unblock(m);
  art_collect(m, ART_FULL);
  expect_cells(s);
  expect_sound(m);
  art_detach(m);
  free(s);
  return NULL;
}

static void beside_a_sleeper(size_t stack_count, void (*act)(fixture *f)) {
  fixture *f = fixture_open(MANUAL);
  sleeper s = {f, stack_count, .state = BUILDING};
  art_block(f->m);
  cr_assert_eq(pthread_create(&s.thread, NULL, sleep_on_stacks, &s), 0);
  while (atomic_load(&s.state) != ASLEEP) sched_yield();
  art_unblock(f->m);
  act(f);
  art_block(f->m);
  atomic_store(&s.state, WOKEN);
  pthread_join(s.thread, NULL);
  art_unblock(f->m);
  fixture_close(f);
}

Test(short_steps, blocked_threads_stack_is_visited_in_pieces) {
  beside_a_sleeper(1, step_through_a_full_cycle);
}

Test(short_steps, blocked_threads_sets_are_visited_a_few_at_a_time) {
  beside_a_sleeper(MANY, step_through_a_full_cycle);
}

static void take_one_step(fixture *f) {
  begin_cycle(f, ART_YOUNG);
  step_cycle(f);
  cr_assert(units_of(f) > 0 && units_of(f) < MANY);
}

Test(short_steps, thread_that_wakes_finishes_the_stacks_that_the_tracer_has_begun) {
  beside_a_sleeper(2, take_one_step);
}

// ---- Ephemerons

static size_t longest_bucket(const reference_processor *refs) {
  size_t longest = 0;
  for (size_t i = 0; i < refs->bucket_count; i++) {
    size_t length = 0;
    for (const art_ephemeron *e = refs->waiters[i]; e; e = e->next_key) length++;
    longest = MAX(longest, length);
  }
  return longest;
}

Test(short_steps, ephemerons_of_one_key_wait_as_one_and_are_released_a_few_at_a_time) {
  enum { KEYS = 2 };
  fixture *f = fixture_open(MANUAL);
  art_root entries = art_keep(f->m, art_new_array(f->m, f->slots, MANY));
  art_root keys[KEYS];
  for (size_t i = 0; i < KEYS; i++) keys[i] = art_keep(f->m, new_cell(f, f->m, i));
  for (size_t i = 0; i < MANY; i++) {
    art_value value = art_box(f->m, new_cell(f, f->m, i));
    art_ephemeron *e = art_ephemeron_new(f->m, art_get(keys[i % KEYS]), value);
    art_slots *array = art_get(entries);
    art_store(f->m, array, &array->at[i], e);
  }
  for (size_t i = 0; i < KEYS; i++) art_set(keys[i], NULL);

  // The array is nearly all traced when this thread's reads reach the keys.
  begin_cycle(f, ART_FULL);
  while (units_of(f) < MANY) step_cycle(f);
  cr_assert(longest_bucket(&f->heap->parts.references) - 1 < KEYS);
  const engine_worker *w = (engine_worker *)mutator_of(f->m)->worker;
  size_t blocks = w->engine->blocks.touched;
  art_slots *array = art_get(entries);
  for (size_t i = 0; i < KEYS; i++)
    art_set(keys[i], art_ephemeron_key(f->m, art_load(f->m, &array->at[i])));
  cr_assert_leq(w->tracer.top - w->tracer.stack, 4 * KEYS);
  cr_assert_eq(w->engine->blocks.touched, blocks);
  finish_cycle(f);

  expect_sound(f->m);
  for (size_t i = 0; i < MANY; i++) {
    const cell *value = art_unbox(art_ephemeron_value(f->m, art_load(f->m, &array->at[i])));
    if (!value || value->value != i) cr_assert_fail("ephemeron %zu has lost its value", i);
  }
  fixture_close(f);
}

// ---- Huge objects

// Under stress each poll is a cycle, so the cycles count the chances that other threads have had.
EachCollector(short_steps, bulk_calls_poll_between_pieces) {
  enum { BYTES = 256 * KIB, MOST_BYTES_UNPOLLED = 16 * KIB };
  fixture *f = fixture_open("-Xmx16m -Xgc:gcstress");
  art_root bytes = art_keep(f->m, art_new_array(f->m, f->bytes, BYTES + 1));
  size_t count = BYTES / sizeof(art_slot);
  art_root slots = art_keep(f->m, art_new_array(f->m, f->slots, count + 1));
  uint64_t cycles[4] = {stats_of(f).full_cycles};
  art_array_copy(f->m, art_get(bytes), 1, art_get(bytes), 0, BYTES);
  cycles[1] = stats_of(f).full_cycles;
  art_array_copy(f->m, art_get(slots), 1, art_get(slots), 0, count);
  cycles[2] = stats_of(f).full_cycles;
  art_array_fill(f->m, art_get(slots), 0, count, 0);
  cycles[3] = stats_of(f).full_cycles;
  for (size_t i = 1; i < COUNT_OF(cycles); i++)
    cr_assert_geq(cycles[i] - cycles[i - 1], BYTES / MOST_BYTES_UNPOLLED, "call %zu", i);
  fixture_close(f);
}

// The first thread holds the second up inside the call that takes and zeroes the memory, and makes
// a pause meanwhile. If the second were running there, that would never end.
static void pause_during_a_huge_allocation(fixture *f, art_mutator *m, unsigned index,
                                           void *context) {
  heap_parts *parts = &f->heap->parts;
  _Atomic bool *holding = context;
  if (index == 1) {
    while (!atomic_load(holding)) sched_yield();
    cr_assert(art_new_array(m, f->slots, MIB));
    return;
  }
  lock(&parts->pool.lock, NULL);
  atomic_store(holding, true);
  while (!atomic_load(&parts->blocked_takers)) sched_yield();
  threads_stop(&parts->threads, mutator_of(m));
  threads_resume(&parts->threads);
  unlock(&parts->pool.lock);
  stall_forget(mutator_of(m));
}

EachCollector(short_steps, pause_does_not_wait_for_a_thread_that_takes_a_huge_object) {
  fixture *f = fixture_open("-Xms128m -Xmx128m -XX:GcThreads=0 -XX:GcPolicy=art");
  _Atomic bool holding = false;
  run_threads(f, 2, pause_during_a_huge_allocation, (void *)&holding);
  fixture_close(f);
}
