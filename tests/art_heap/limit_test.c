// The limit: what it bounds, how full a heap can be, and what happens at the end.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/machine.h"
#include "tests/support/fixture.h"

// The test runner is several times the size of a plain program, which takes under 2 MiB.
static size_t runner_bytes;

static void measure_runner(void) {
  runner_bytes = excess(process_status("VmHWM") * KIB, 2 * MIB);
}

TestSuite(four_fifths_live, .init = measure_runner);
TestSuite(limit, .init = measure_runner);

static size_t scaled(size_t amount) {
  return is_brief() ? amount / 4 : amount;
}

static fixture *open_with_limit(size_t limit_bytes, const char *options) {
  char all[128];
  snprintf(all, sizeof all, "-Xmx%zu %s", limit_bytes, options);
  fixture *f = fixture_open(all);
  f->event_count = MAX_RECORDED;  // the record would count as resident memory
  return f;
}

// Counting fills the barrier table, which is otherwise mostly untouched.
static size_t table_bytes(void) {
  return counts() ? ART_TABLE_BYTES : 0;
}

static void expect_peak_within(size_t limit_bytes) {
  if (!shows_own_memory()) return;
  size_t peak = process_status("VmHWM") * KIB - runner_bytes,
         bound = limit_bytes / 100 * 106 + 8 * MIB + table_bytes();
  cr_assert_leq(peak, bound, "%zu KiB were resident, over %zu KiB", peak / KIB, bound / KIB);
}

typedef struct {
  size_t limit_bytes, object_bytes;
  bool has_slots;
  unsigned threads;
} churn;

// Keeps 80% of the limit alive, and replaces it at random, which leaves every region part empty.
static void replace_at_random(fixture *f, art_mutator *m, unsigned index, void *context) {
  const churn *c = context;
  size_t count =
      c->limit_bytes / 100 * 80 / c->threads / (footprint(c->object_bytes) + sizeof(art_slot));
  if (!count) abort();
  size_t payload = c->object_bytes - sizeof(art_array);
  art_root table = art_keep(m, art_new_array(m, f->slots, count));
  uint64_t random = index;
  size_t replacements = is_brief() ? count / 2 : 2 * count;
  for (size_t i = 0; i < count + replacements; i++) {
    art_bytes *o = c->has_slots ? art_new_array(m, f->slots, payload / sizeof(art_slot))
                                : art_new_array(m, f->bytes, payload);
    if (!o) cr_assert_fail("after %zu of %zu: %s", i, count, art_last_error(m)->message);
    memset(o->at, 1, payload);
    art_slots *holder = art_get(table);
    art_store(m, holder, &holder->at[i < count ? i : next_random(&random) % count], o);
  }
}

static void keep_running(const char *options, churn c) {
  c.limit_bytes = MAX(scaled(c.limit_bytes), 2 * MIB);
  fixture *f = open_with_limit(c.limit_bytes, options);
  run_threads(f, c.threads, replace_at_random, &c);
  expect_peak_within(c.limit_bytes);
  fixture_close(f);
}

#define FOUR_FIFTHS_LIVE(name, options, ...)     \
  EachCollector(four_fifths_live, name) {        \
    keep_running(options, (churn){__VA_ARGS__}); \
  }

FOUR_FIFTHS_LIVE(in_small_objects, "", 64 * MIB, 64, false, 1)
FOUR_FIFTHS_LIVE(with_the_least_reserve_for_its_size, "", 160 * MIB, 2000, false, 1)
FOUR_FIFTHS_LIVE(in_a_tiny_heap, "", 2 * MIB, 64, false, 1)
FOUR_FIFTHS_LIVE(on_eight_threads, "", 32 * MIB, 200, false, 8)
FOUR_FIFTHS_LIVE(under_arts_policy, "-XX:GcPolicy=art", 32 * MIB, 200, false, 1)
FOUR_FIFTHS_LIVE(without_a_daemon, "-XX:GcThreads=0", 32 * MIB, 200, true, 1)
FOUR_FIFTHS_LIVE(without_generations, "-Xgc:nogenerational_cc", 32 * MIB, 200, false, 2)
FOUR_FIFTHS_LIVE(just_under_large, "", 64 * MIB, 12 * KIB - 8, false, 2)
FOUR_FIFTHS_LIVE(just_large, "", 64 * MIB, 12 * KIB, false, 2)
FOUR_FIFTHS_LIVE(in_arrays_that_fit_regions_badly, "", 64 * MIB, 29136, true, 1)
FOUR_FIFTHS_LIVE(in_arrays_of_half_a_region, "", 64 * MIB, 130 * KIB, true, 1)
FOUR_FIFTHS_LIVE(in_runs_of_regions, "", 64 * MIB, 460 * KIB, true, 2)

EachCollector(limit, holds_when_memory_moves_between_the_spaces) {
  const size_t limit_bytes = scaled(96 * MIB), big_bytes = scaled(90 * MIB);
  fixture *f = open_with_limit(limit_bytes, is_brief() ? "-Xms24m" : "-Xms96m");
  for (size_t round = 0; round < (is_brief() ? 3 : 6); round++) {
    art_scope scope = art_scope_open(f->m);
    if (round % 3 == 0) {
      new_list(f, f->m, scaled(80 * MIB) / footprint(sizeof(cell)));
    } else {
      art_bytes *big = round % 3 == 1 ? art_new_array(f->m, f->bytes, big_bytes)
                                      : art_new_array(f->m, f->slots, big_bytes / 8);
      cr_assert(big, "%s", art_last_error(f->m)->message);
      memset(big->at, 1, big_bytes);
    }
    art_scope_close(f->m, scope);
  }
  expect_peak_within(limit_bytes);
  fixture_close(f);
}

static size_t fill(fixture *f, art_mutator *m, art_root list) {
  size_t count = 0;
  for (cell *c; (c = art_new(m, f->cell)); count++) {
    c->value = count;
    art_store(m, c, &c->next, art_get(list));
    art_set(list, c);
  }
  return count;
}

EachCollector(limit, a_full_heap_says_why_and_works_again_once_something_is_dropped) {
  const size_t limit_bytes = scaled(32 * MIB);
  const char *limit = is_brief() ? "growth limit 8388608" : "growth limit 33554432";
  const char *most = is_brief()   ? "Most is held by cell ("
                     : confines() ? "Most is held by cell (1"
                     : counts()   ? "Most is held by cell (2"
                                  : "Most is held by cell (3";
  fixture *f = open_with_limit(limit_bytes, "");
  art_root list = art_keep(f->m, NULL);
  art_keep(f->m, art_new_array(f->m, f->bytes, 100 * KIB));
  for (size_t round = 0; round < 2; round++) {
    size_t count = fill(f, f->m, list);
    cr_assert_geq(count * footprint(sizeof(cell)), limit_bytes - MIB - MIB / 4);
    cr_assert_eq(art_last_error(f->m)->status, ART_OUT_OF_MEMORY);
    const char *message = art_last_error(f->m)->message;
    cr_assert(strstr(message, "Failed to allocate a 32 byte allocation with "), "%s", message);
    cr_assert(strstr(message, limit), "%s", message);
    cr_assert(strstr(message, most) && strstr(message, "B), bytes (100KB)."), "%s", message);
    expect_list(f->m, art_get(list), count);
    art_set(list, NULL);
  }
  fixture_close(f);
}

static void fill_and_recover(fixture *f, art_mutator *m, unsigned index, void *context) {
  (void)index, (void)context;
  art_root list = art_keep(m, NULL);
  for (size_t round = 0; round < (is_brief() ? 2 : 3); round++) {
    size_t count = fill(f, m, list);
    expect_list(m, art_get(list), count);
    art_set(list, NULL);
  }
}

EachCollector(limit, threads_that_run_out_together_lose_nothing) {
  fixture *f = open_with_limit(scaled(8 * MIB), "");
  run_threads(f, 6, fill_and_recover, NULL);
  fixture_close(f);
}

static void compete_for_room(fixture *f, art_mutator *m, unsigned index, void *context) {
  _Atomic bool *done = context;
  while (index > 0 && !*done) make_garbage(f, m, MIB);
  for (size_t i = 0; index == 0 && i < (is_brief() ? 5 : 30); i++) {
    if (!art_new_array(m, f->bytes, 12 * MIB)) cr_assert_fail("%s", art_last_error(m)->message);
  }
  *done = true;
}

EachCollector(limit, a_big_request_is_not_starved_by_threads_that_make_garbage) {
  fixture *f = fixture_open("-Xms16m -Xmx16m");
  _Atomic bool done = false;
  run_threads(f, 5, compete_for_room, (void *)&done);
  fixture_close(f);
}

EachCollector(limit, defaults_to_a_quarter_of_memory_and_a_small_program_stays_small) {
  size_t before = process_status("VmRSS");
  fixture *f = fixture_open("");
  f->event_count = MAX_RECORDED;
  cr_assert_eq(stats_of(f).limit_bytes, round_down(machine_memory_bytes() / 4, MIB));
  new_list(f, f->m, 10000);
  make_garbage(f, f->m, scaled(500 * MIB));
  // Garbage that is born marked outlives its cycle, and the target is twice what is left.
  bool marks_ahead =
      tested()->traits.is_concurrent && !tested()->traits.has_read_barrier && !counts();
  cr_assert_leq(stats_of(f).mean_used_bytes, (marks_ahead ? 6 : 3) * MIB);
  if (shows_own_memory())
    cr_assert_leq(process_status("VmHWM"), before + 6 * KIB + table_bytes() / KIB);
  fixture_close(f);
}

EachCollector(limit, the_target_follows_the_live_data_up_and_down) {
  fixture *f = fixture_open("-Xmx1g");
  art_root list = new_list(f, f->m, scaled(40 * MIB) / footprint(sizeof(cell)));
  art_collect(f->m, ART_FULL);
  cr_assert_float_eq((double)stats_of(f).target_bytes / MIB, (double)scaled(80), 2);
  art_set(list, NULL);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(stats_of(f).target_bytes, 2 * MIB);
  fixture_close(f);
}

EachCollector(limit, fits_under_ulimit_by_default_and_otherwise_says_what_it_needs) {
  if (!shows_own_memory()) cr_skip_test("addresses cannot be limited here");
  cr_assert_eq(setrlimit(RLIMIT_AS, &(struct rlimit){2 * GIB, 2 * GIB}), 0);
  fixture_close(fixture_open(""));
  art_error error;
  cr_assert_null(art_heap_create(&(art_config){.options = "-Xmx1g"}, &error));
  cr_assert_eq(error.status, ART_SYSTEM_REFUSED);
  cr_assert(strstr(error.message, "address space"), "%s", error.message);
}
