// The barriers and the remembered set, over chunks that the tests label themselves.
#include "barriers/barriers.h"

#include <criterion/criterion.h>

#include "mutators/ledger.h"
#include "objects/unmoved.h"
#include "perf/harness/rand.h"

enum { MAX_BLOCKS = 8, SLOTS = 4096 };

static address_space addresses;
static block_pool blocks;
static remembered_set set;
static thread_list threads;
static event_stream events;
static stall_ledger ledger = {.events = &events};
static mutator mutators[2];
static art_mutator *const m = &mutators[0].fast;
static art_slot *old, *young, *from_space;  // each starts a chunk
static int resolved;

static uint64_t resolve_to_old(mutator *self, art_slot *slot, uint64_t bits) {
  (void)self, (void)bits;
  resolved++;
  return slot->bits = (uintptr_t)old;
}

static void *shaded;

static void note_shade(mutator *self, void *object) {
  (void)self;
  shaded = object;
}

static const barriers hooks = {&addresses, resolve_to_old, note_shade, .remembered = &set};

static art_slot *labelled(char *chunk, unsigned label) {
  set_label(&addresses, chunk, label);
  return (art_slot *)chunk;
}

static void set_up(void) {
  cr_assert(address_space_init(&addresses, MIB) && block_pool_init(&blocks, 2 * MAX_BLOCKS));
  remembered_set_init(&set, &blocks, MAX_BLOCKS);
  threads_init(&threads);
  events_init(&events);
  for (size_t i = 0; i < COUNT_OF(mutators); i++) {
    mutators[i] = (mutator){.fast.table = addresses.table, .barriers = &hooks, .ledger = &ledger};
    threads.tracing = true;
    threads_add(&threads, &mutators[i]);
  }
  addresses.epoch = 1;
  char *start = addresses.chunks.start;
  old = labelled(start, LABEL_WATCHED);
  young = labelled(start + CHUNK_BYTES, LABEL_YOUNG_ODD);
  from_space = labelled(start + 2 * CHUNK_BYTES, LABEL_YOUNG_EVEN | LABEL_WATCHED | LABEL_EVACUATE);
}

TestSuite(barriers, .init = set_up);
TestSuite(remembered_set, .init = set_up);

// An address outside the heap that has the same byte in the table.
static void *stray(const void *address) {
  return (void *)((uintptr_t)address ^ (uint64_t)ART_TABLE_BYTES << ART_TABLE_SHIFT);
}

static art_slot *large_object(size_t index, uint64_t birth_epoch) {
  char *chunk = addresses.pages.start;
  set_label(&addresses, chunk, LABEL_UNMOVED | LABEL_WATCHED | ART_TABLE_WANTED);
  unmoved_record *record = (unmoved_record *)(chunk + index * 16 * KIB);
  record->birth_epoch = birth_epoch;
  return (art_slot *)(record + 1);
}

// Empties the set, and returns how many slots it had. Flags those after `first` in `seen`.
static size_t take_slots(const art_slot *first, bool seen[SLOTS]) {
  size_t count = 0;
  block_list logs = remembered_set_take(&set, &threads);
  for (const run_block *block = logs.head; block; block = block->next) {
    for (const slot_run *run = block->runs; run < block->runs + block->count; run++) {
      for (size_t i = 0; i < run->count; i++, count++) seen[slot_run_at(*run, i) - first] = true;
    }
  }
  block_pool_give(&blocks, &logs, NULL);
  return count;
}

Test(barriers, load_resolves_only_references_into_condemned_chunks) {
  void *untouched[] = {NULL, old, young, &resolved, stray(from_space)};
  for (size_t i = 0; i < COUNT_OF(untouched); i++) {
    cr_assert_eq(art_load(m, &(art_slot){(uintptr_t)untouched[i]}), untouched[i]);
  }
  cr_assert_eq(resolved, 0);
  art_slot *unevacuated = labelled((char *)young, LABEL_MARK);
  for (int i = 1; i <= 2 * BARRIER_SAMPLE_INTERVAL; i++) {  // timed calls too
    art_slot slot = {(uintptr_t)(i % 2 ? from_space : unevacuated)};
    cr_assert(art_load(m, &slot) == old && resolved == i);
  }
}

Test(barriers, store_logs_only_an_old_slot_that_newly_holds_a_young_value) {
  art_slot *old_large = large_object(0, 0), *young_large = large_object(1, 1);
  art_slot *handle = labelled(addresses.handles.start, LABEL_WATCHED);
  const struct {
    art_slot *holder;
    void *previous, *value;
    bool logged;
  } cases[] = {
      {old, NULL, young, true},          {old, old, young, true},
      {old, from_space, young, true},    {old, stray(young), young, true},
      {old, old_large, young, true},     {old, NULL, young_large, true},
      {from_space, NULL, young, true},   {old_large, NULL, young, true},
      {handle, NULL, young, true},       {old, young + 1, young, false},
      {old, young_large, young, false},  {old, young, NULL, false},
      {old, NULL, old, false},           {old, NULL, from_space, false},
      {old, NULL, stray(young), false},  {old, NULL, stray(young_large), false},
      {old, NULL, old_large, false},     {young, NULL, young, false},
      {young_large, NULL, young, false},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    art_slot *holder = cases[i].holder;
    holder[1].bits = (uintptr_t)cases[i].previous;
    art_store(m, holder, &holder[1], cases[i].value);
    bool seen[SLOTS] = {0};
    cr_expect_eq(holder[1].bits, (uintptr_t)cases[i].value, "case %zu", i);
    cr_expect(take_slots(holder, seen) == cases[i].logged && seen[1] == cases[i].logged, "case %zu",
              i);
  }
}

Test(remembered_set, holds_exactly_the_slots_that_any_thread_gave_a_young_value) {
  bool expected[SLOTS] = {0}, seen[SLOTS] = {0};
  rand_state r = rand_start();
  for (size_t store = 0, at = 0; store < 3000; store++) {
    at = rand_below(&r, 3) ? (at + SLOTS - 1 + rand_below(&r, 4)) % SLOTS : rand_below(&r, SLOTS);
    bool is_wanted = rand_below(&r, 2);
    art_store(&mutators[store / 100 % 2].fast, old, &old[at], is_wanted ? young : old);
    expected[at] |= is_wanted;
    if (store == 1234) remembered_set_flush(&set, &mutators[0].log);
  }
  cr_assert(remembered_set_is_complete(&set));
  take_slots(old, seen);
  cr_assert_arr_eq(seen, expected, sizeof seen);
  cr_assert_eq(take_slots(old, seen), 0);
}

Test(remembered_set, array_filled_in_order_and_repeats_within_it_take_one_entry) {
  for (size_t i = 0; i < 2 * SLOTS; i++) remember(&set, &mutators[0].log, &old[i % SLOTS], NULL);
  const run_block *log = remembered_set_take(&set, &threads).head;
  cr_assert(log->count == 1 && !log->next);
  cr_assert(log->runs[0].first == old && log->runs[0].count == SLOTS);
}

Test(remembered_set, logs_that_are_flushed_early_share_a_block) {
  for (size_t i = 0; i < RUNS_PER_BLOCK; i++) {
    run_block *log = NULL;
    cr_assert(remember(&set, &log, &old[2 * i], NULL));
    remembered_set_flush(&set, &log);
  }
  const run_block *log = remembered_set_take(&set, &threads).head;
  cr_assert(log->count == RUNS_PER_BLOCK && !log->next);
}

Test(remembered_set, overflow_loses_no_store_and_lasts_until_the_next_flip) {
  const size_t capacity = MAX_BLOCKS * RUNS_PER_BLOCK;
  for (size_t count = 1; count <= capacity + 5; count++) {
    art_store(m, old, &old[2 * count], young);
    cr_assert_eq(old[2 * count].bits, (uintptr_t)young);
    cr_assert_eq(remembered_set_is_filling(&set), count > capacity / 2);
    cr_assert_eq(remembered_set_is_complete(&set), count <= capacity);
  }
  bool seen[SLOTS];
  cr_assert_eq(take_slots(old, seen), capacity);
  art_store(m, old, &old[1], young);
  cr_assert(remembered_set_is_complete(&set) && !remembered_set_is_filling(&set));
  cr_assert_eq(take_slots(old, seen), 1);
}

Test(remembered_set, overflows_when_a_trace_holds_all_the_blocks) {
  while (block_pool_take(&blocks, NULL)) continue;
  art_store(m, old, &old[1], young);
  cr_assert_not(remembered_set_is_complete(&set));
}
