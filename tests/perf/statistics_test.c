// Medians and their intervals, and the figures that they are taken of.
#include <criterion/criterion.h>
#include <math.h>

#include "perf/results/figures.h"
#include "perf/results/statistics.h"

Test(statistics, median_is_the_middle_sample_or_the_mean_of_the_middle_two) {
  estimate odd = statistics_estimate((double[]){9, 1, 1000, 4, 5}, 5);
  cr_assert_eq(odd.median, 5);
  cr_assert_eq(statistics_estimate((double[]){9, 1, 1000, 4}, 4).median, 6.5);
  cr_assert_eq(statistics_estimate(NULL, 0).count, 0);
}

// The ranks and levels are those of the sign test, from exact sums of binomial coefficients.
Test(statistics, interval_has_the_ranks_and_level_of_the_sign_test) {
  static const struct {
    size_t count;
    double low, high, confidence;
  } known[] = {
      {1, 1, 1, 0},
      {2, 1, 2, 0.5},
      {5, 1, 5, 0.9375},
      {6, 1, 6, 0.96875},
      {8, 1, 8, 0.992188},
      {9, 2, 8, 0.960938},
      {15, 4, 12, 0.964844},
      {20, 6, 15, 0.958611},
      {100, 40, 61, 0.964800},
      {STATISTICS_MAX_SAMPLES, 469, 532, 0.953709},
  };
  for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
    size_t count = known[i].count;
    double ranks[STATISTICS_MAX_SAMPLES];
    for (size_t j = 0; j < count; j++) ranks[j] = count - j;
    estimate e = statistics_estimate(ranks, count);
    cr_expect(e.low == known[i].low && e.high == known[i].high, "of %zu: %g to %g", count, e.low,
              e.high);
    cr_expect_float_eq(e.confidence, known[i].confidence, 1e-6, "of %zu", count);
  }
}

static bool read_text(const char *text, figures *out) {
  json_t *json = json_loads(text, 0, NULL);
  bool ok = figures_read(json, out);
  json_decref(json);
  return ok;
}

Test(figures, are_read_in_nanoseconds_and_absent_ones_are_nan) {
  figures f;
  cr_assert(read_text("{\"wall_s\": 1.5, \"latency_us\": {\"count\": 1, \"max\": 2.5}}", &f));
  cr_assert_eq(f.of[FIGURE_WALL_NS], 1.5e9);
  cr_assert_eq(f.of[FIGURE_LONGEST_WAIT_NS], 2500);
  cr_assert(isnan(f.of[FIGURE_PAUSE_P99_NS]));
}

Test(figures, workload_that_times_nothing_has_no_longest_wait) {
  figures f;
  cr_assert(read_text("{\"wall_s\": 1, \"latency_us\": {\"count\": 0, \"max\": 0.0}}", &f));
  cr_assert(isnan(f.of[FIGURE_LONGEST_WAIT_NS]));
}

Test(figures, foreign_json_is_refused) {
  figures f;
  cr_assert_not(read_text("[1]", &f));
  cr_assert_not(read_text("{\"wall_s\": \"long\"}", &f));
  cr_assert_not(read_text("{\"wall_s\": 1", &f));
}
