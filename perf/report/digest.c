#include "perf/report/digest.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>

#include "perf/harness/exit_status.h"
#include "perf/report/page.h"
#include "perf/report/thinning.h"
#include "perf/results/run_fields.h"
#include "perf/results/statistics.h"

// For the series of all rows together. A browser opens this much in about a second.
static const double SERIES_BUDGET_BYTES = 6e6;

static const char *const FIGURES[] = {
    "wall_s",       "cpu_s",        "gc_cpu_s",       "mean_heap_bytes", "peak_rss_bytes",
    "pause_us.max", "stall_us.max", "latency_us.p99", "latency_us.max",  "latency_us.late",
};

static estimate estimate_of(const json_t *runs, const char *figure) {
  double *samples = calloc(json_array_size(runs) + 1, sizeof *samples);
  if (!samples) errx(STATUS_OUT_OF_MEMORY, "no memory for the report");
  size_t count = 0;
  for (size_t i = 0; i < json_array_size(runs); i++) {
    double value = run_number(json_array_get(runs, i), figure);
    if (!isnan(value)) samples[count++] = value;
  }
  estimate e = statistics_estimate(samples, count);
  free(samples);
  return e;
}

static json_t *figures_of(const json_t *runs) {
  json_t *figures = json_object();
  for (size_t i = 0; i < sizeof FIGURES / sizeof *FIGURES; i++) {
    estimate e = estimate_of(runs, FIGURES[i]);
    if (e.count == 0) continue;
    json_object_set_new(figures, FIGURES[i],
                        json_pack("{sf sf sf sf}", "median", e.median, "low", e.low, "high", e.high,
                                  "confidence", e.confidence));
  }
  return figures;
}

// The series are mostly about the tail, so the typical run is the one whose longest stall is the
// median; of two in the middle, the worse. NULL if there is no run.
static const json_t *typical_run(const json_t *runs) {
  static const char BY[] = "stall_us.max";
  double median_us = estimate_of(runs, BY).median, nearest_us = INFINITY;
  const json_t *typical = json_array_get(runs, 0);
  for (size_t i = 0; i < json_array_size(runs); i++) {
    double stall_us = run_number(json_array_get(runs, i), BY);
    if (stall_us >= median_us && stall_us < nearest_us) {
      nearest_us = stall_us;
      typical = json_array_get(runs, i);
    }
  }
  return typical;
}

static json_t *failures_of(const json_t *runs) {
  json_t *failures = json_array();
  for (size_t i = 0; i < json_array_size(runs); i++) {
    const json_t *run = json_array_get(runs, i);
    json_array_append_new(failures, json_pack("{sO* sO*}", "status", json_object_get(run, "status"),
                                              "message", json_object_get(run, "message")));
  }
  return failures;
}

static double share_that_fits(const row_set *rows) {
  double bytes = 0;
  const char *key;
  json_t *row;
  json_object_foreach(rows->by_key, key, row) {
    json_t *whole = thinning_series(typical_run(json_object_get(row, "runs")), 1);
    bytes += (double)json_dumpb(whole, NULL, 0, PAGE_JSON_FLAGS);
    json_decref(whole);
  }
  return bytes > SERIES_BUDGET_BYTES ? SERIES_BUDGET_BYTES / bytes : 1;
}

json_t *digest_rows(const row_set *rows) {
  double share = share_that_fits(rows);
  json_t *digests = json_array();
  const char *key;
  json_t *row;
  json_object_foreach(rows->by_key, key, row) {
    const json_t *runs = json_object_get(row, "runs");
    json_t *digest = json_copy(row);
    // clang-format off
    json_object_update_new(digest, json_pack("{sI so so so}",
                           "runs", (json_int_t)json_array_size(runs),
                           "failures", failures_of(json_object_get(row, "failures")),
                           "figures", figures_of(runs),
                           "series", thinning_series(typical_run(runs), share)));
    // clang-format on
    json_array_append_new(digests, digest);
  }
  return digests;
}
