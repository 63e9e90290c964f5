// Policies on a real heap. Seeded runs count work in place of time, so these do not depend on
// speed.
#include <stdio.h>
#include <string.h>

#include "art_heap/heap.h"
#include "tests/support/staging.h"

// Every object lives long enough to be promoted, and then dies.
static void slide_a_window(fixture *f, size_t window_bytes, size_t total_bytes) {
  art_scope scope = art_scope_open(f->m);
  size_t count = window_bytes / 256;
  art_root window = art_keep(f->m, art_new_array(f->m, f->slots, count));
  for (size_t i = 0; i < total_bytes / 256; i++) {
    void *message = art_new_array(f->m, f->bytes, 256 - sizeof(art_bytes));
    art_slots *holder = art_get(window);
    if (!message) cr_assert_fail("%s", art_last_error(f->m)->message);
    art_store(f->m, holder, &holder->at[i % count], message);
  }
  art_scope_close(f->m, scope);
}

typedef struct {
  size_t to_full, stays_young, full_cycles;
} choices;

// Those since the event `from`. A choice by throughput must agree with the rates that it carries.
static choices choices_since(const fixture *f, size_t from, double handicap) {
  choices seen = {0};
  cr_assert_lt(f->event_count, MAX_RECORDED);
  art_cycle_kind chosen = ART_YOUNG;
  for (size_t i = 0; i < f->event_count; i++) {
    const art_event *e = &f->events[i];
    if (e->kind == ART_EVENT_CYCLE && e->cycle.cause == ART_CAUSE_BACKGROUND && i >= from) {
      if (e->cycle.kind != chosen) cr_assert_fail("a cycle was not of the kind chosen");
      seen.full_cycles += chosen == ART_FULL;
    }
    if (e->kind != ART_EVENT_DECISION) continue;
    const art_plan *plan = &e->decision.plan;
    chosen = plan->next == ART_NEXT_YOUNG ? ART_YOUNG : ART_FULL;
    if (i < from || !strstr(e->decision.reason, "throughput")) continue;
    bool too_slow = plan->young_rate * handicap < plan->full_rate;
    if (too_slow != (chosen == ART_FULL)) cr_assert_fail("'%s' is not so", e->decision.reason);
    ++*(too_slow ? &seen.to_full : &seen.stays_young);
  }
  return seen;
}

static void switch_both_ways(const char *options, double handicap, size_t most_full_cycles) {
  fixture *f = fixture_open(options);
  new_list(f, f->m, 200000);
  for (size_t round = 0; round < 2; round++) {
    size_t from = f->event_count;
    slide_a_window(f, 16 * MIB, 200 * MIB);
    choices promoting = choices_since(f, from, handicap);
    cr_assert_geq(promoting.to_full, 2);

    make_garbage(f, f->m, 64 * MIB);
    from = f->event_count;
    make_garbage(f, f->m, 300 * MIB);
    choices dying_young = choices_since(f, from, handicap);
    cr_assert_geq(dying_young.stays_young, 10);
    cr_assert_leq(dying_young.full_cycles, most_full_cycles);
  }
  fixture_close(f);
}

Test(steering, paced_heap_switches_both_ways_by_throughput) {
  switch_both_ways("-Xms64m -Xmx64m -XX:GcSeed=1", 1, 0);
}

// ART times in whole milliseconds, so a quick young cycle can still look slow to it.
Test(steering, arts_heap_switches_both_ways_by_throughput) {
  switch_both_ways("-Xmx64m -XX:GcSeed=1 -XX:GcPolicy=art", 0.5, 15);
}

static size_t waits_for_memory(const char *options) {
  fixture *f = fixture_open(options);
  new_list(f, f->m, 24 * MIB / sizeof(cell));
  slide_a_window(f, 12 * MIB, 500 * MIB);
  size_t waits = 0;
  cr_assert_lt(f->event_count, MAX_RECORDED);
  for (const art_event *e = f->events; e < f->events + f->event_count; e++) {
    waits += e->kind == ART_EVENT_STALL && (e->stall.causes & ART_STALL_MEMORY);
  }
  fixture_close(f);
  return waits;
}

Test(steering, pacing_keeps_a_fast_allocator_from_waiting_out_a_cycle) {
  cr_assert_gt(waits_for_memory("-Xms64m -Xmx64m -XX:GcSeed=1 -XX:GcPolicy=art"), 0);
  cr_assert_eq(waits_for_memory("-Xms64m -Xmx64m -XX:GcSeed=1"), 0);
}

Test(steering, what_is_allocated_before_the_flip_takes_none_of_the_runway) {
  fixture *f = fixture_open(STAGED_HEAP);
  collector *c = f->heap->collector;
  for (size_t i = 0; i < 200; i++) art_new_array(f->m, f->bytes, 12 * KIB);  // more steps to label
  cycles_claim(mutator_of(f->m));
  c->ops->begin(mutator_of(f->m)->worker, &(cycle_plan){.nursery_survival = 1}, 0);
  cr_assert_eq(stats_of(f).pauses.count, 0);
  relaxed_add(&f->heap->parts.allocated_bytes, 8 * MIB);  // as another thread would
  finish_cycle(f);
  cr_assert_geq(relaxed_load(&c->runway_start_bytes), 10 * MIB);
  fixture_close(f);
}

static void idle_while_one_collects(fixture *f, art_mutator *m, unsigned index, void *barrier) {
  (void)f;
  for (int round = 0; round < 2; round++) {
    art_block(m);
    pthread_barrier_wait(barrier);
    art_unblock(m);
    if (index == 0 && round == 0) art_collect(m, ART_YOUNG);
  }
}

// Or the default policy would take such cycles for free, and keep the nursery at its smallest.
Test(steering, threads_count_as_work_even_without_roots) {
  enum { THREADS = 16 };
  fixture *f = fixture_open(STAGED_HEAP);
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, NULL, THREADS);
  run_threads(f, THREADS, idle_while_one_collects, &barrier);
  pthread_barrier_destroy(&barrier);
  cr_assert_geq(last_event(f, ART_EVENT_DECISION)->decision.input.cost.work_units, THREADS);
  fixture_close(f);
}

static size_t (*retire_buffers)(worker *w);

static size_t retire_slowly(worker *w) {
  nanosleep(&(struct timespec){.tv_nsec = 20 * MILLISECOND}, NULL);
  return retire_buffers(w);
}

Test(steering, flip_counts_as_the_cycles_work) {
  fixture *f = fixture_open(STAGED_HEAP);
  collector_class *ops = own_operations(f);
  retire_buffers = ops->retire_buffers;
  ops->retire_buffers = retire_slowly;
  art_collect(f->m, ART_YOUNG);
  cr_assert_geq(last_event(f, ART_EVENT_DECISION)->decision.input.cost.work_ns, 20 * MILLISECOND);
  fixture_close(f);
}

static uint64_t history_under(unsigned seed) {
  char options[64];
  snprintf(options, sizeof options, "-Xmx64m -XX:GcSeed=%u", seed);
  fixture *f = fixture_open(options);
  slide_a_window(f, 8 * MIB, 100 * MIB);
  uint64_t digest = 0;
  for (const art_event *e = f->events; e < f->events + f->event_count; e++) {
    if (e->kind != ART_EVENT_CYCLE) continue;
    digest = ((digest * 31 + e->cycle.before_bytes) * 31 + e->cycle.after_bytes) * 31 +
             e->cycle.copied_bytes;
  }
  fixture_close(f);
  return digest;
}

Test(steering, a_seeded_run_repeats_exactly_and_another_seed_differs) {
  cr_assert_eq(history_under(5), history_under(5));
  cr_assert_neq(history_under(5), history_under(6));
}
