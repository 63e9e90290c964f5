#include "perf/harness/summary.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "perf/harness/frame_schedule.h"
#include "perf/harness/quantity.h"
#include "perf/harness/service.h"

#define LABEL "  %-12s"
#define CELL "%10s"

void summary_print_line(const char *label, const char *format, ...) {
  printf(LABEL, label);
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
  putchar('\n');
}

static void print_rate(const result *r) {
  unsigned rate_per_s = service_rate_per_s(r->request.load);
  if (rate_per_s == RATE_UNPACED) {
    summary_print_line("rate", "%s requests a second sustained, with all due at once",
                       quantity_count((uint64_t)service_sustained_rate(&r->tally.latency)).text);
  } else {
    summary_print_line("rate", "%s requests due a second", quantity_count(rate_per_s).text);
  }
}

void summary_print_run(const result *r) {
  const workload *w = r->request.workload;
  printf("%s on %s", w->name, r->collector);
  if (r->request.threads > 1) printf(", %u threads", r->request.threads);
  if (r->request.load.scale != 1) printf(", at scale %g", r->request.load.scale);
  printf(": %s\n\n", w->description);

  summary_print_line("checksum", "%" PRIu64 ", as expected", r->tally.checksum);
  if (w->id == WORKLOAD_SERVER) print_rate(r);
  summary_print_line("time", "%s, using %s of CPU", quantity_duration((double)r->used.wall_ns).text,
                     quantity_duration((double)r->used.cpu_ns).text);
  quantity peak = quantity_bytes((double)r->used.peak_rss_bytes);
  if (r->limit_bytes) {
    summary_print_line("memory", "%s resident at the peak, with a heap limit of %s", peak.text,
                       quantity_bytes((double)r->limit_bytes).text);
  } else {
    summary_print_line("memory", "%s resident at the peak", peak.text);
  }
}

static void print_row(const char *label, art_durations d) {
  printf(LABEL CELL, label, quantity_count(d.count).text);
  const uint64_t ranked_ns[] = {d.p50_ns, d.p99_ns, d.p999_ns, d.max_ns};
  for (size_t i = 0; i < sizeof ranked_ns / sizeof *ranked_ns; i++) {
    printf(CELL, d.count ? quantity_duration((double)ranked_ns[i]).text : "-");
  }
  printf(CELL "\n", quantity_duration((double)d.total_ns).text);
}

static void print_latency(const workload *w, const latency *l) {
  print_row(w->latency_unit, art_histogram_summary(&l->histogram));
  bool scheduled = w->id == WORKLOAD_FRAMES;
  printf("\n  %s of %s %s took over %s.\n", quantity_count(scheduled ? l->late : l->over_1ms).text,
         quantity_count(l->histogram.count).text, w->latency_unit,
         scheduled ? quantity_duration(FRAME_BUDGET_NS).text : "1 ms");
}

void summary_print_waits(const result *r, const summary_waits *rows, size_t row_count) {
  const workload *w = r->request.workload;
  if (row_count == 0 && !w->latency_unit) return;
  printf("\n" LABEL CELL CELL CELL CELL CELL CELL "\n", "", "count", "p50", "p99", "p99.9", "max",
         "total");
  for (size_t i = 0; i < row_count; i++) print_row(rows[i].label, rows[i].durations);
  if (w->latency_unit) print_latency(w, &r->tally.latency);
}

void summary_print_heap(const art_stats *stats) {
  summary_print_line("heap", "%s on average; %s allocated, %s copied",
                     quantity_bytes((double)stats->mean_used_bytes).text,
                     quantity_bytes((double)stats->allocated_bytes).text,
                     quantity_bytes((double)stats->copied_bytes).text);
  summary_print_line("cycles", "%s young and %s full by the %s policy, using %s of CPU",
                     quantity_count(stats->young_cycles).text,
                     quantity_count(stats->full_cycles).text, stats->policy,
                     quantity_duration((double)stats->gc_cpu_ns).text);
}

void summary_print_warnings(const json_t *run) {
  const json_t *warnings = json_object_get(run, "warnings");
  for (size_t i = 0; i < json_array_size(warnings); i++) {
    printf("%sWarning: %s\n", i ? "" : "\n", json_string_value(json_array_get(warnings, i)));
  }
}
