// The life cycle, under every collector that collects. With -XX:GcSeed the heap's clock moves only
// as the test says, so those tests can say what must not happen yet.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "art_heap/heap.h"
#include "tests/support/fixture.h"

#define PATIENCE_NS (120 * SECOND)
#define LIST_BYTES (16 * MIB)
#define CELL_BYTES 256  // these promises are about bytes, and a test's time goes by its objects
#define LIST_CELLS (LIST_BYTES / CELL_BYTES)
#define NOTHING_UNASKED "-XX:HeapTrimDelayMs=0"
#define BY_HAND "-XX:GcThreads=0 " NOTHING_UNASKED
#define AN_HOUR_MS "3600000"

static const art_type *small_cell;

static void with_heap(const char *options, void (*body)(fixture *f)) {
#ifdef ART_UNDER_TSAN
  if (strstr(options, "GcSeed")) cr_skip_test("one thread has no races");
#endif
  art_type_spec big_cell = {
      .name = "big cell", .size = CELL_BYTES, ART_SLOTS(ART_FIELD(cell, next))};
  char all[256];
  snprintf(all, sizeof all, "-Xmx128m %s", options);
  fixture *f = fixture_open(all);
  small_cell = f->cell;
  f->cell = art_define_type(f->heap, &big_cell, NULL);
  body(f);
  fixture_close(f);
}

#define PROMISE(name, options)      \
  static void name(fixture *f);     \
  EachCollector(life_cycle, name) { \
    with_heap(options, name);       \
  }                                 \
  static void name(fixture *f)

// ---- Waiting and looking

static void sleep_blocked(fixture *f) {
  art_block(f->m);
  usleep(f->heap->options.seeded ? 0 : 1000);
  art_unblock(f->m);
}

static void sleep_and_poll(fixture *f) {
  usleep(1000);
  art_poll(f->m);
}

#define AWAIT(condition, wait)                                            \
  for (uint64_t until_ns = clock_now() + PATIENCE_NS; !(condition); wait) \
    if (clock_now() > until_ns) cr_assert(condition)

static void await_pending_work(fixture *f) {
  AWAIT(!art_has_pending_work(f->heap), sleep_blocked(f));
}

// A seeded heap counts a millisecond for each.
static void pass_ms(fixture *f, unsigned count) {
  while (count--) sleep_blocked(f);
}

static size_t cycles_caused_by(fixture *f, art_cycle_cause cause) {
  size_t count = 0;
  lock(&f->heap->parts.events.lock, NULL);
  for (size_t i = 0; i < f->event_count; i++) {
    count += f->events[i].kind == ART_EVENT_CYCLE && f->events[i].cycle.cause == cause;
  }
  bool complete = f->event_count < MAX_RECORDED;
  unlock(&f->heap->parts.events.lock);
  if (!complete) cr_assert_fail("too many events");
  return count;
}

static size_t transitions_of(fixture *f) {
  return cycles_caused_by(f, ART_CAUSE_TRANSITION) + cycles_caused_by(f, ART_CAUSE_COMPACTION);
}

static size_t committed(const fixture *f) {
  return pool_committed_bytes(&f->heap->parts.pool);
}

static size_t cached(const fixture *f) {
  return relaxed_load(&f->heap->parts.pool.cached_bytes);
}

static bool has_task_thread(fixture *f) {
  return atomic_load(&f->heap->tasks.state) == TASKS_THREADED;
}

static bool is_asleep(fixture *f) {
  for (task_kind kind = 0; kind < TASK_KINDS; kind++) {
    if (atomic_load(&f->heap->tasks.due_ns[kind]) != NEVER) return false;
  }
  return !atomic_load(&f->heap->tasks.busy);
}

// ---- Things to do to a heap

// A list that is dropped when the test says so. It is old, as far as the collector has ages.
static art_root old_list(fixture *f) {
  art_root list = new_list(f, f->m, LIST_CELLS);
  art_collect(f->m, ART_YOUNG);
  return list;
}

// Keeps one cell in sixteen, numbered as expect_list wants.
static art_root sparse_list(fixture *f) {
  art_root list = old_list(f);
  size_t value = LIST_CELLS / 16;
  for (cell *kept = art_get(list), *next; kept; kept = next) {
    next = kept;
    for (int i = 0; i < 16; i++) next = art_load(f->m, &next->next);
    art_store(f->m, kept, &kept->next, next);
    kept->value = --value;
  }
  return list;
}

// Without a large object space everything is in the arena, which keeps no free pages.
static bool caches_pages(void) {
  return tested()->traits.has_large_space;
}

// As the policy would, so that the pages stay cached.
static void run_full_cycle(fixture *f) {
  begin_cycle(f, ART_FULL);
  finish_cycle(f);
}

static void fill_the_cache(fixture *f) {
  art_set(old_list(f), NULL);
  run_full_cycle(f);
  cr_assert(!caches_pages() || cached(f) >= LIST_BYTES / 2);
}

// ---- Foreground and background

static void compacts_in_the_background(fixture *f) {
  art_root list = sparse_list(f);
  art_set_process_state(f->heap, ART_BACKGROUND);
  await_pending_work(f);
  AWAIT(cached(f) == 0, sleep_blocked(f));  // a daemon may be in the middle of a prefault
  if (can_move()) cr_assert(transitions_of(f) > 0 && committed(f) < LIST_BYTES / 4);
  expect_list(f->m, art_get(list), LIST_CELLS / 16);
}

EachCollector(life_cycle, background_compacts_and_gives_pages_back) {
  with_heap("-XX:BackgroundDelayMs=10 " NOTHING_UNASKED, compacts_in_the_background);
}

EachCollector(life_cycle, background_needs_no_collector_thread) {
  with_heap("-XX:BackgroundDelayMs=10 " BY_HAND, compacts_in_the_background);
}

static void compacts_without_a_thread(fixture *f) {
  pthread_attr_t usual, impossible;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, SIZE_MAX / 4);
  pthread_setattr_default_np(&impossible);
  compacts_in_the_background(f);
  pthread_setattr_default_np(&usual);
  cr_assert(!has_task_thread(f));
}

EachCollector(life_cycle, program_does_the_work_if_the_system_refuses_a_thread) {
  if (UNDER_SANITIZER) return;  // which starts threads in its own way
  with_heap("-XX:BackgroundDelayMs=10 " BY_HAND, compacts_without_a_thread);
}

PROMISE(repeated_request_restarts_the_delay, "-XX:GcSeed=1 -XX:BackgroundDelayMs=100") {
  for (int i = 0; i < 3; i++) {
    art_set_process_state(f->heap, ART_BACKGROUND);
    pass_ms(f, 90);
    cr_assert(art_has_pending_work(f->heap) && cycles_of(f) == 0);
  }
  pass_ms(f, 11);
  cr_assert(!art_has_pending_work(f->heap) && !has_task_thread(f));
  cr_assert(cycles_of(f) > 0 || !f->heap->options.compacts_in_background);
}

PROMISE(return_to_the_foreground_cancels_the_transition, "-XX:GcSeed=1 -XX:BackgroundDelayMs=100") {
  art_set_process_state(f->heap, ART_BACKGROUND);
  pass_ms(f, 90);
  art_set_process_state(f->heap, ART_FOREGROUND);
  cr_assert(!art_has_pending_work(f->heap));
  pass_ms(f, 1000);
  cr_assert(cycles_of(f) == 0);
}

PROMISE(policy_hears_of_the_process_state, "-XX:GcSeed=1") {
  old_list(f);
  run_full_cycle(f);
  art_set_process_state(f->heap, ART_BACKGROUND);
  run_full_cycle(f);
  size_t in_background = stats_of(f).target_bytes;
  art_set_process_state(f->heap, ART_FOREGROUND);
  cr_assert(stats_of(f).target_bytes > in_background);
}

PROMISE(heaps_own_thread_has_cpu_time_and_no_stalls, "-XX:BackgroundDelayMs=1 -XX:GcThreads=0") {
  old_list(f);
  art_block(f->m);
  art_stats before = stats_of(f);
  art_set_process_state(f->heap, ART_BACKGROUND);
  art_memory_pressure(f->heap, ART_PRESSURE_MODERATE);
  AWAIT(!art_has_pending_work(f->heap), usleep(1000));
  art_stats after = stats_of(f);
  art_unblock(f->m);
  cr_assert(after.full_cycles > before.full_cycles && after.gc_cpu_ns > before.gc_cpu_ns);
  cr_assert(after.stalls.total_ns == before.stalls.total_ns);
}

// ---- Trimming and pressure

PROMISE(trim_gives_pages_back_without_collecting, BY_HAND) {
  fill_the_cache(f);
  uint64_t cycles = cycles_of(f);
  size_t resident_kib = process_status("VmRSS");
  cr_assert(art_trim(f->m) == ART_OK);
  cr_assert(cached(f) == 0 && cycles_of(f) == cycles);
  cr_assert(!shows_own_memory() || !caches_pages() ||
            process_status("VmRSS") < resident_kib - LIST_BYTES / KIB / 4);
}

PROMISE(blocked_thread_is_refused, "") {
  art_block(f->m);
  cr_assert(art_trim(f->m) == ART_BAD_STATE && art_idle(f->m, UINT64_MAX) == ART_BAD_STATE);
  art_unblock(f->m);
}

static void report_pressure(fixture *f, art_pressure level) {
  art_memory_pressure(f->heap, level);
  await_pending_work(f);
}

PROMISE(each_level_of_pressure_gives_more_back, BY_HAND) {
  art_root soft = art_keep(f->m, art_reference_new(f->m, ART_SOFT, new_cell(f, f->m, 1), NULL, 0));
  art_root list = old_list(f);
  fill_the_cache(f);
  art_set(list, NULL);

  report_pressure(f, ART_PRESSURE_LOW);
  cr_assert(cached(f) == 0 && committed(f) >= LIST_BYTES);
  report_pressure(f, ART_PRESSURE_MODERATE);
  cr_assert(cycles_caused_by(f, ART_CAUSE_PRESSURE) > 0 && committed(f) < LIST_BYTES / 4);
  cr_assert(art_reference_get(f->m, art_get(soft)));
  report_pressure(f, ART_PRESSURE_CRITICAL);
  cr_assert(!art_reference_get(f->m, art_get(soft)));
}

PROMISE(gravest_report_of_pressure_counts, "-XX:GcSeed=1") {
  art_memory_pressure(f->heap, ART_PRESSURE_MODERATE);
  report_pressure(f, ART_PRESSURE_LOW);
  cr_assert(cycles_caused_by(f, ART_CAUSE_PRESSURE) > 0);
}

// ---- Unasked

PROMISE(small_heap_starts_no_thread, "-XX:GcThreads=0") {
  make_garbage(f, f->m, MIB);
  cr_assert(!has_task_thread(f) && is_asleep(f));
}

// The last allocation is the only sign of life that the heap gets.
static void drop_and_go_quiet(fixture *f) {
  art_set(old_list(f), NULL);
  new_cell(f, f->m, 0);
}

static void shrinks_while_blocked(fixture *f) {
  drop_and_go_quiet(f);
  art_block(f->m);
  AWAIT(committed(f) < LIST_BYTES / 4 && is_asleep(f), usleep(1000));
  art_unblock(f->m);
}

EachCollector(life_cycle, blocked_program_gives_back_what_it_dropped_and_the_heap_sleeps) {
  with_heap("-XX:HeapTrimDelayMs=20", shrinks_while_blocked);
  with_heap("-XX:HeapTrimDelayMs=20 -XX:GcThreads=0", shrinks_while_blocked);
}

PROMISE(polling_program_gives_back_what_it_dropped, "-XX:HeapTrimDelayMs=20 -XX:GcThreads=0") {
  drop_and_go_quiet(f);
  AWAIT(committed(f) < LIST_BYTES / 4, sleep_and_poll(f));
}

PROMISE(thread_that_drops_its_data_and_blocks_wakes_a_sleeping_heap, "-XX:HeapTrimDelayMs=20") {
  art_root list = old_list(f);
  art_block(f->m);
  AWAIT(is_asleep(f), usleep(1000));
  art_unblock(f->m);
  art_set(list, NULL);
  art_block(f->m);
  AWAIT(committed(f) < LIST_BYTES / 4, usleep(1000));
  art_unblock(f->m);
}

static void build_and_leave(fixture *f, art_mutator *m, unsigned index, void *context) {
  (void)index, (void)context;
  new_list(f, m, LIST_CELLS);
  art_block(m);
  AWAIT(is_asleep(f), usleep(1000));
}

PROMISE(thread_that_leaves_wakes_a_sleeping_heap, "-XX:HeapTrimDelayMs=20") {
  run_threads(f, 1, build_and_leave, NULL);
  AWAIT(committed(f) < LIST_BYTES / 4, sleep_blocked(f));
}

PROMISE(quiet_heap_collects_after_the_delay, "-XX:GcSeed=1 -XX:HeapTrimDelayMs=1000") {
  old_list(f);
  pass_ms(f, 900);
  cr_assert(cycles_caused_by(f, ART_CAUSE_IDLE) == 0);
  pass_ms(f, 400);
  cr_assert(cycles_caused_by(f, ART_CAUSE_IDLE) == 1);
}

PROMISE(quiet_heap_closes_its_gaps, "-XX:GcSeed=1 -XX:HeapTrimDelayMs=1000") {
  art_root list = sparse_list(f);
  pass_ms(f, 1300);
  cr_assert(!can_move() || committed(f) < LIST_BYTES / 4);
  expect_list(f->m, art_get(list), LIST_CELLS / 16);
}

PROMISE(trickle_gets_ever_fewer_cycles, "-XX:GcSeed=1 -XX:HeapTrimDelayMs=100") {
  old_list(f);
  for (int delays = 0; delays < 64; delays++) {
    new_cell(f, f->m, 0);
    pass_ms(f, 100);
  }
  size_t cycles = cycles_caused_by(f, ART_CAUSE_IDLE);
  cr_assert(cycles >= 2 && cycles <= 7);
}

static void stay_busy(fixture *f, unsigned ms) {
  for (; ms; ms -= 50) {
    make_garbage(f, f->m, 2 * MIB);
    pass_ms(f, 50);
  }
}

PROMISE(busy_heap_keeps_its_pages_and_gets_no_extra_cycle,
        "-XX:GcSeed=1 -XX:HeapTrimDelayMs=400 -Xms64m") {
  fill_the_cache(f);
  size_t before = committed(f);
  stay_busy(f, 2000);
  cr_assert(!caches_pages() || committed(f) >= before - MIB);
  cr_assert(cycles_caused_by(f, ART_CAUSE_IDLE) == 0);
}

PROMISE(busy_heap_gives_back_what_it_has_stopped_using, "-XX:GcSeed=1 -XX:HeapTrimDelayMs=400") {
  fill_the_cache(f);
  stay_busy(f, 2000);
  cr_assert(committed(f) < LIST_BYTES / 2 && cycles_caused_by(f, ART_CAUSE_IDLE) == 0);
}

// ---- A thread that neither blocks nor polls

static void *visit(void *context) {
  fixture *f = context;
  art_mutator *m = art_attach(f->heap, NULL);
  new_cell(f, m, 0);
  art_detach(m);
  return NULL;
}

// Check mode would abort if the heap waited for this thread.
PROMISE(deaf_thread_holds_up_nobody_and_only_delays_the_cycle,
        "-XX:BackgroundDelayMs=1 -Xgc:check -XX:ThreadSuspendTimeout=20") {
  art_memory_pressure(f->heap, ART_PRESSURE_MODERATE);
  art_set_process_state(f->heap, ART_BACKGROUND);
  AWAIT(mutator_requests(mutator_of(f->m)), usleep(1000));
  usleep(100000);
  pthread_t visitor;
  cr_assert(pthread_create(&visitor, NULL, visit, f) == 0);
  pthread_join(visitor, NULL);
  cr_assert(cycles_of(f) == 0);
  art_block(f->m);
  AWAIT(!art_has_pending_work(f->heap), usleep(1000));
  tasks_stop(f->heap);
  art_unblock(f->m);
  cr_assert(cycles_of(f) > 0);
}

// The thread polls once, and so lets the cycle begin. That must not keep the visitor out.
PROMISE(thread_that_goes_deaf_holds_up_nobody, "-XX:GcThreads=0") {
  art_memory_pressure(f->heap, ART_PRESSURE_MODERATE);
  AWAIT(mutator_requests(mutator_of(f->m)), usleep(1000));
  art_poll(f->m);
  AWAIT(mutator_requests(mutator_of(f->m)) || !art_has_pending_work(f->heap), usleep(1000));
  pthread_t visitor;
  cr_assert(pthread_create(&visitor, NULL, visit, f) == 0);
  pthread_join(visitor, NULL);
  await_pending_work(f);
}

EachCollector(life_cycle, heap_can_be_destroyed_at_any_point_of_a_task) {
  for (unsigned round = 0; round < 8; round++) {
    char options[128];
    snprintf(options, sizeof options, "-Xgc:%s -Xmx64m -XX:BackgroundDelayMs=1 -XX:GcThreads=%u",
             tested()->name, round % 2);
    art_heap *heap = art_heap_create(&(art_config){.options = options}, NULL);
    art_mutator *m = art_attach(heap, NULL);
    for (int n = 0; n < (is_brief() ? 20000 : 100000); n++)
      art_keep(m, art_new_array(m, art_slots_type(heap), 4));
    art_set_process_state(heap, ART_BACKGROUND);
    art_memory_pressure(heap, round % 3);
    for (unsigned polls = 0; polls < round; polls++) usleep(1000), art_poll(m);
    usleep(1000);
    cr_assert(art_heap_destroy(heap) == ART_OK);
  }
}

// ---- Stopping and starting the heap's threads

static void stop_and_start(fixture *f, art_mutator *m) {
  art_block(m);
  tasks_stop(f->heap);
  art_unblock(m);
  cycles_claim(mutator_of(m));
  art_block(m);
  daemons_stop(f->heap);
  daemons_start(f->heap);
  cycles_release(f->heap);
  tasks_resume(f->heap);
  art_unblock(m);
}

PROMISE(task_outlives_its_thread, "") {
  tasks_stop(f->heap);
  art_memory_pressure(f->heap, ART_PRESSURE_MODERATE);
  pass_ms(f, 5);
  cr_assert(!has_task_thread(f) && art_has_pending_work(f->heap));
  for (int i = 0; i < 3; i++) stop_and_start(f, f->m);
  await_pending_work(f);
  cr_assert(cycles_caused_by(f, ART_CAUSE_PRESSURE) > 0);
}

static void take_part(fixture *f, art_mutator *m, unsigned index, void *context) {
  (void)context;
  enum { ROUNDS = 60, CELLS = 2500 };
  art_root list = new_list(f, m, CELLS);
  uint64_t cpu_ns = 0;
  for (unsigned round = 0; round < ROUNDS; round++) {
    make_garbage(f, m, MIB / 2);
    if (index == 0) stop_and_start(f, m);
    if (index == 1) art_set_process_state(f->heap, round % 4 ? ART_BACKGROUND : ART_FOREGROUND);
    if (index == 1 && round == ROUNDS / 2) art_clear_growth_limit(f->heap);
    if (index == 2 && round % 4 == 0) art_memory_pressure(f->heap, round % 3);
    if (index == 2) art_trim(m);
    art_idle(m, clock_now() + MILLISECOND);
    uint64_t before_ns = cpu_ns;
    cpu_ns = stats_of(f).gc_cpu_ns;
    if (cpu_ns < before_ns) cr_assert_fail("the collector's CPU time fell");
  }
  expect_list(m, art_get(list), CELLS);
}

PROMISE(everything_at_once_is_safe,
        "-XX:HeapGrowthLimit=16m -XX:GcThreads=2 -XX:BackgroundDelayMs=1 -XX:HeapTrimDelayMs=1") {
  run_threads(f, 3, take_part, NULL);
}

// ---- Idle time

PROMISE(idle_time_finishes_a_cycle_and_is_no_stall, BY_HAND) {
  old_list(f);
  begin_cycle(f, ART_FULL);
  art_stats before = stats_of(f);
  art_idle(f->m, UINT64_MAX);
  art_poll(f->m);
  art_stats after = stats_of(f);
  cr_assert(!atomic_load(&f->heap->collector->active) && after.full_cycles > 0);
  cr_assert(after.stalls.total_ns == before.stalls.total_ns);
}

// Of one call's length in a seeded run.
PROMISE(idle_time_ends_before_a_long_cycle_does, "-XX:GcSeed=1") {
  if (!tested()->traits.is_concurrent) return;
  f->cell = small_cell;
  art_root list = new_list(f, f->m, LIST_BYTES / sizeof(cell));
  share(f->m, art_get(list));  // a thread's own release is not done in slices
  art_collect(f->m, ART_YOUNG);
  if (counts()) art_set(list, NULL);  // whose work is the dead, and not the living
  begin_cycle(f, ART_FULL);
  uint64_t start_ns = steering_now(&f->heap->parts.clock);
  art_idle(f->m, 0);
  cr_assert(atomic_load(&f->heap->collector->active));
  cr_assert(steering_now(&f->heap->parts.clock) - start_ns < 2 * MILLISECOND + 3 * SLICE_NS);
  finish_cycle(f);
}

static void draw_frames(fixture *f, uint64_t idle_ns) {
  for (int frame = 0; frame < 400; frame++) {
    make_garbage(f, f->m, 64 * KIB);
    art_idle(f->m, clock_now() + idle_ns);
  }
}

PROMISE(ample_idle_time_takes_over_the_cycles, BY_HAND) {
  draw_frames(f, PATIENCE_NS);
  size_t cycles = cycles_of(f);
  // A thread that releases its own objects leaves the heap no cycle to come due.
  cr_assert(cycles > 0 && cycles_caused_by(f, ART_CAUSE_IDLE) == (confines() ? 0 : cycles));
  for (int i = 0; i < 100; i++) art_idle(f->m, UINT64_MAX);
  cr_assert(cycles_of(f) == cycles);
}

PROMISE(no_idle_time_starts_no_cycle, BY_HAND) {
  draw_frames(f, 0);
  cr_assert(cycles_of(f) > 0 && cycles_caused_by(f, ART_CAUSE_IDLE) == 0);
}

PROMISE(only_a_concurrent_cycle_is_started_if_it_would_not_fit, BY_HAND) {
  for (int frame = 0; frame < 400; frame++) {
    make_garbage(f, f->m, 64 * KIB);
    for (art_cycle_kind kind = ART_YOUNG; kind <= ART_FULL; kind++) {
      idle_learn(f->heap, &(cycle_figures){.cycle.kind = kind, .work_ns = 2 * PATIENCE_NS});
    }
    if (!atomic_load(&f->heap->collector->active)) art_idle(f->m, clock_now() + PATIENCE_NS);
  }
  cr_assert(cycles_of(f) > 0);
  cr_assert((cycles_caused_by(f, ART_CAUSE_IDLE) > 0) ==
            (tested()->traits.is_concurrent && !confines()));
}

PROMISE(idle_time_prefaults_in_the_foreground_and_trims_in_the_background,
        BY_HAND " -Xms128m -XX:BackgroundDelayMs=" AN_HOUR_MS) {
  art_trim(f->m);
  old_list(f);
  while (pool_trim(&f->heap->parts.pool)) continue;
  art_idle(f->m, UINT64_MAX);
  cr_assert(cached(f) >= LIST_BYTES / 4);
  art_set_process_state(f->heap, ART_BACKGROUND);
  art_idle(f->m, UINT64_MAX);
  cr_assert(cached(f) == 0);
}

// ---- Limits

static size_t fill_bytes(fixture *f) {
  size_t bytes = 0;
  for (void *block; (block = art_new_array(f->m, f->bytes, KIB - sizeof(art_bytes)));
       bytes += KIB) {
    art_keep(f->m, block);
  }
  cr_assert(art_last_error(f->m)->status == ART_OUT_OF_MEMORY);
  return bytes;
}

PROMISE(clearing_the_growth_limit_gives_a_full_heap_room, "-XX:HeapGrowthLimit=8m -Xmx32m") {
  size_t before = fill_bytes(f);
  art_clear_growth_limit(f->heap);
  art_clamp_growth_limit(f->heap);
  size_t after = before + fill_bytes(f);
  cr_assert(before <= 8 * MIB && after > 3 * before && after <= 32 * MIB);
  cr_assert(stats_of(f).limit_bytes == 32 * MIB);
  cr_assert(art_memory_class(f->heap) == 8 && art_large_memory_class(f->heap) == 32);
}

PROMISE(clamped_limit_cannot_be_raised, "-XX:HeapGrowthLimit=8m") {
  cr_assert(art_large_memory_class(f->heap) == 128);
  art_clamp_growth_limit(f->heap);
  art_clear_growth_limit(f->heap);
  cr_assert(art_large_memory_class(f->heap) == 8 && stats_of(f).limit_bytes == 8 * MIB);
  cr_assert(fill_bytes(f) <= 8 * MIB);
}

PROMISE(limit_can_be_raised_during_a_cycle, "-XX:HeapGrowthLimit=48m -XX:GcThreads=0") {
  art_root list = old_list(f);
  begin_cycle(f, ART_FULL);
  art_clear_growth_limit(f->heap);
  art_keep(f->m, art_new_array(f->m, f->bytes, 64 * MIB));
  finish_cycle(f);
  cr_assert(stats_of(f).used_bytes > 64 * MIB);
  expect_list(f->m, art_get(list), LIST_CELLS);
}

Test(life_cycle, every_call_works_in_a_heap_that_never_collects) {
  fixture *f = fixture_open("-Xgc:NoGC -XX:HeapGrowthLimit=8m -Xmx32m -XX:BackgroundDelayMs=1");
  art_clear_growth_limit(f->heap);
  make_garbage(f, f->m, 16 * MIB);
  art_set_process_state(f->heap, ART_BACKGROUND);
  report_pressure(f, ART_PRESSURE_CRITICAL);
  cr_assert(art_trim(f->m) == ART_OK && art_idle(f->m, UINT64_MAX) == ART_OK && cycles_of(f) == 0);
  fixture_close(f);
}
