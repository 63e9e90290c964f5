// The shapes of `artgc shapes`, small. Each checks its own data, and ends the process if it is
// wrong.
#include <criterion/criterion.h>
#include <string.h>

#include "perf/check/check.h"
#include "perf/shapes/shape.h"
#include "tests/support/scale.h"

enum { KIB = 1024, MIB = KIB * KIB };

// At the size that calls for a limit of `limit_bytes`.
static shape_figures run(const shape *s, size_t limit_bytes, const char *collector,
                         const char *option) {
  shape_job job = {s,   limit_bytes / s->limit_bytes_each, checked_collectors, &option, !!option,
                   true};
  while (strcmp(job.collector->name, collector) != 0) job.collector++;
  return shape_measure(&job);
}

static void run_all(const char *collector) {
  for (const shape *s = shapes; s->name; s++) {
    size_t limit_bytes = s->body == threads_shape ? 4 * MIB : is_brief() ? MIB : 4 * MIB;
    cr_assert_gt(run(s, limit_bytes, collector, NULL).stats.allocated_bytes, 0, "%s", s->name);
  }
}

// These have one thread and count its work, so a sanitizer or an emulator would only repeat them.
static void skip_if_brief(void) {
  if (is_brief()) cr_skip_test("it takes too long here");
}

// The seed makes a run with one thread repeat exactly. A heap that doubles between full cycles
// traces a slot a few times for each that is allocated, at any size; work that grew with the square
// of the size would be far past that here.
static void expect_work_in_step_with_allocation(const char *collector) {
  enum { BYTES_PER_UNIT = 4 };
  for (const shape *s = shapes; s->name; s++) {
    if (s->body == threads_shape || s->body == blocked_shape || s->body == huge_shape ||
        s->body == crowded_shape) {
      continue;
    }
    size_t limit_bytes = s->body == recursion_shape ? 250 * MIB : 16 * MIB;
    shape_figures f = run(s, limit_bytes, collector, "-XX:GcSeed=1");
    cr_expect(f.work_units > 0 && f.work_units <= f.stats.allocated_bytes / BYTES_PER_UNIT,
              "%s: %lu units for %lu bytes", s->name, f.work_units, f.stats.allocated_bytes);
  }
}

// A collector that copies gains only the gaps of the regions that it has room to copy.
static void expect_to_run_nearly_full(const char *collector, uint64_t most_cycles) {
  art_stats stats = run(shape_named("crowded"), 32 * MIB, collector, "-XX:GcSeed=1").stats;
  cr_assert_eq(stats.limit_bytes, 32 * MIB);
  cr_assert_leq(stats.full_cycles, most_cycles);
}

Test(shapes, heap_that_is_95_percent_live_keeps_running_under_CC, .init = skip_if_brief) {
  expect_to_run_nearly_full("CC", 110);
}

Test(shapes, heap_that_is_95_percent_live_keeps_running_under_CMS, .init = skip_if_brief) {
  expect_to_run_nearly_full("CMS", 15);
}

Test(shapes, heap_that_is_95_percent_live_keeps_running_under_Dart, .init = skip_if_brief) {
  expect_to_run_nearly_full("Dart", 15);
}

#define UNDER(collector)                                                                      \
  Test(shapes, keep_their_data_under_##collector) {                                           \
    run_all(#collector);                                                                      \
  }                                                                                           \
  Test(shapes, work_keeps_in_step_with_allocation_under_##collector, .init = skip_if_brief) { \
    expect_work_in_step_with_allocation(#collector);                                          \
  }

UNDER(CC)
UNDER(CMS)
UNDER(MS)
UNDER(SS)
UNDER(Dalvik)
UNDER(Dart)
UNDER(ARC)
UNDER(KN)

Test(shapes, keep_their_data_under_NoGC) {
  run_all("NoGC");
}
