#include "perf/compare/table.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "perf/compare/overhead.h"
#include "perf/compare/sheet.h"
#include "perf/harness/quantity.h"
#include "perf/results/difference.h"
#include "perf/results/statistics.h"

// A row's medians and differences, their intervals, and a line for each of five kinds of failure.
enum { MOST_FAILURE_LINES = 5, LINES_PER_ROW = 4 + MOST_FAILURE_LINES, HEADING_LINES = 2 };
enum { WANTED_ROUNDS = 6 };

typedef struct {
  const plan *plan;
  const grid *grid;
  figure columns[FIGURE_COUNT];
  size_t column_count;
  size_t comparisons;  // how many cells are held against a baseline's
  sheet sheet;
} table;

static estimate estimate_of(const table *t, const row *r, figure f) {
  double samples[STATISTICS_MAX_SAMPLES];
  return statistics_estimate(samples, row_samples(t->plan, r, f, samples));
}

static size_t count_status(const table *t, const row *r, const char *status) {
  size_t count = 0;
  for (unsigned round = 0; round < t->plan->rounds; round++) {
    count += status ? outcome_is(&r->rounds[round], status) : r->rounds[round].status != NULL;
  }
  return count;
}

// ---- Columns

static void choose_columns(table *t) {
  static const figure usual[] = {FIGURE_WALL_NS,         FIGURE_CPU_NS,       FIGURE_GC_CPU_NS,
                                 FIGURE_MEAN_HEAP_BYTES, FIGURE_PAUSE_MAX_NS, FIGURE_STALL_MAX_NS,
                                 FIGURE_LONGEST_WAIT_NS};
  static const figure scheduled[] = {
      FIGURE_CPU_NS,       FIGURE_GC_CPU_NS,      FIGURE_MEAN_HEAP_BYTES, FIGURE_PAUSE_MAX_NS,
      FIGURE_STALL_MAX_NS, FIGURE_LATENCY_P99_NS, FIGURE_LONGEST_WAIT_NS};
  // Twins know only what their own clock and the system tell them.
  static const figure with_twins[] = {FIGURE_WALL_NS,         FIGURE_CPU_NS,
                                      FIGURE_PEAK_RSS_BYTES,  FIGURE_LATENCY_P99_NS,
                                      FIGURE_LATENCY_P999_NS, FIGURE_LONGEST_WAIT_NS};
  _Static_assert(sizeof usual == sizeof scheduled, "one count serves both");
  const plan *p = t->plan;
  bool is_scheduled = subject_is_scheduled(t->grid->subject, p->request.load);
  const figure *wanted = is_scheduled ? scheduled : usual;
  size_t count = sizeof usual / sizeof *usual;
  if (p->peers.count && t->grid->subject->builtin) {
    wanted = with_twins + is_scheduled;  // a schedule sets the wall time
    count = sizeof with_twins / sizeof *with_twins - is_scheduled;
  }
  if (p->figure_count) {
    wanted = p->figures;
    count = p->figure_count;
  }
  for (size_t i = 0; i < count; i++) {
    size_t samples = 0;
    for (size_t r = 0; r < t->grid->row_count; r++) {
      samples += estimate_of(t, &t->grid->rows[r], wanted[i]).count;
    }
    if (samples) t->columns[t->column_count++] = wanted[i];
  }
  if (!p->figure_count && t->column_count &&
      t->grid->subject->builtin == &catalogue[WORKLOAD_FRAMES]) {
    t->columns[t->column_count++] = FIGURE_LATE_FRAMES;
  }
}

// Three significant digits, or all of a whole number's.
static const char *number(const table *t, figure f, double value) {
  value /= figure_kinds[f].unit_size;
  int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : value >= 0.9995 ? 2 : 3;
  if (value == 0 || !*figure_kinds[f].unit) decimals = value != floor(value);
  return arena_format(t->plan->memory, "%.*f", decimals, value);
}

// ---- Differences

// The first row that has figures, among those with the same multiple of the minimum heap.
static const row *baseline_of(const table *t, const row *r) {
  if (r->peer) return NULL;
  for (const row *first = t->grid->rows; first < r; first++) {
    bool only_multiples = t->grid->row_count == t->plan->heap_multiples.count;
    bool alike = only_multiples || first->heap_multiple == r->heap_multiple;
    if (alike && !first->peer && count_status(t, first, "ok")) return first;
  }
  return NULL;
}

static spread spread_of_row(const table *t, const row *r, figure f) {
  double samples[STATISTICS_MAX_SAMPLES];
  size_t count = row_samples(t->plan, r, f, samples);
  return spread_of(samples, count, figure_kinds[f].resolution, !*figure_kinds[f].unit);
}

static void count_comparisons(table *t) {
  for (const row *r = t->grid->rows; r < t->grid->rows + t->grid->row_count; r++) {
    const row *baseline = baseline_of(t, r);
    for (size_t i = 0; baseline && i < t->column_count; i++) {
      t->comparisons += spread_of_row(t, r, t->columns[i]).count > 1 &&
                        spread_of_row(t, baseline, t->columns[i]).count > 1;
    }
  }
}

static noise noise_of_column(const table *t, figure f) {
  noise pooled = {0};
  for (size_t r = 0; r < t->grid->row_count; r++) {
    if (t->grid->rows[r].peer) continue;
    noise_add(&pooled, spread_of_row(t, &t->grid->rows[r], f));
  }
  return pooled;
}

static const char *ratio_text(const table *t, double ratio) {
  int decimals = ratio >= 10 || ratio == 0 ? 0 : ratio >= 0.1 ? 2 : 1 - (int)floor(log10(ratio));
  return arena_format(t->plan->memory, "%.*f", decimals, ratio);
}

static const char *verdict(const table *t, const row *r, const row *baseline, figure f,
                           noise pooled) {
  spread ours = spread_of_row(t, r, f), theirs = spread_of_row(t, baseline, f);
  if (ours.count < 2 || theirs.count < 2) return "";
  double median = estimate_of(t, r, f).median, base = estimate_of(t, baseline, f).median;
  bool agrees = ours.mean > theirs.mean ? median > base : median < base;
  if (!agrees || !difference_is_real(ours, theirs, pooled, t->comparisons)) return "~";
  if (median == 0 || base == 0) return median > base ? "more" : "less";
  return arena_format(t->plan->memory, "%sx", ratio_text(t, median / base));
}

// A ratio of small counts says nothing.
static estimate paired_ratio(const table *t, const row *r, figure f) {
  double ratios[STATISTICS_MAX_SAMPLES];
  return statistics_estimate(ratios, *figure_kinds[f].unit ? row_ratios(t->plan, r, f, ratios) : 0);
}

// ---- Lines

static const char *describe_failure(const table *t, const outcome *o, size_t count, size_t of) {
  char *status = arena_format(t->plan->memory, "%s", o->status);
  for (char *c = status; (c = strchr(c, '_'));) *c = ' ';
  const char *share = of > 1 ? arena_format(t->plan->memory, " in %zu of %zu runs", count, of) : "";
  return arena_format(t->plan->memory, "%s%s%s%s", status, share, *o->message ? ": " : "",
                      o->message);
}

static void add_failures(table *t, const row *r, const char *label) {
  words seen = {0};
  for (const outcome *o = r->rounds; o < r->rounds + t->plan->rounds; o++) {
    if (!o->status || outcome_is(o, "ok") || words_contain(seen, o->status)) continue;
    if (seen.count == MOST_FAILURE_LINES) return;
    const char *text =
        describe_failure(t, o, count_status(t, r, o->status), count_status(t, r, NULL));
    sheet_remark(&t->sheet, seen.count ? "" : label, text);
    seen = words_with(t->plan->memory, seen, o->status);
  }
  if (!seen.count && *label) sheet_remark(&t->sheet, label, "not run yet");
}

static void begin_intervals(table *t, const char *indent, estimate e) {
  sheet_begin_line(&t->sheet, arena_format(t->plan->memory, "%s%.0f%% of %zu", indent,
                                           100 * e.confidence, e.count));
}

static void add_paired_ratios(table *t, const row *r) {
  arena *memory = t->plan->memory;
  estimate pairs = paired_ratio(t, r, FIGURE_WALL_NS);
  if (pairs.count == 0) return;
  sheet_begin_line(&t->sheet, arena_format(memory, "  over %s", r->rival->label));
  for (const figure *f = t->columns; f < t->columns + t->column_count; f++) {
    estimate e = paired_ratio(t, r, *f);
    sheet_add(&t->sheet, e.count ? arena_format(memory, "%sx", ratio_text(t, e.median)) : "");
  }
  if (pairs.count == 1) return;
  begin_intervals(t, "    ", pairs);
  for (const figure *f = t->columns; f < t->columns + t->column_count; f++) {
    estimate e = paired_ratio(t, r, *f);
    const char *range = arena_format(memory, "%s-%s", ratio_text(t, e.low), ratio_text(t, e.high));
    sheet_add(&t->sheet, e.count > 1 ? range : "");
  }
}

static void add_row(table *t, const row *r, const noise *pooled) {
  arena *memory = t->plan->memory;
  size_t runs = count_status(t, r, "ok");
  if (runs == 0) {
    add_failures(t, r, r->label);
    return;
  }
  sheet_begin_line(&t->sheet, r->label);
  for (const figure *f = t->columns; f < t->columns + t->column_count; f++) {
    estimate e = estimate_of(t, r, *f);
    sheet_add(&t->sheet, e.count ? number(t, *f, e.median) : "-");
  }
  if (runs > 1) {
    begin_intervals(t, "  ", estimate_of(t, r, FIGURE_WALL_NS));
    for (const figure *f = t->columns; f < t->columns + t->column_count; f++) {
      estimate e = estimate_of(t, r, *f);
      const char *range =
          arena_format(memory, "%s-%s", number(t, *f, e.low), number(t, *f, e.high));
      sheet_add(&t->sheet, e.count > 1 ? range : "");
    }
  }
  if (r->peer) add_paired_ratios(t, r);
  const row *baseline = baseline_of(t, r);
  if (baseline && runs > 1 && count_status(t, baseline, "ok") > 1) {
    sheet_begin_line(&t->sheet, arena_format(memory, "  vs %s", baseline->label));
    for (size_t i = 0; i < t->column_count; i++) {
      sheet_add(&t->sheet, verdict(t, r, baseline, t->columns[i], pooled[i]));
    }
  }
  add_failures(t, r, "");
}

static void print_figures(table *t) {
  choose_columns(t);
  count_comparisons(t);
  noise pooled[FIGURE_COUNT] = {0};
  sheet_begin_line(&t->sheet, "");
  for (size_t i = 0; i < t->column_count; i++) {
    sheet_add(&t->sheet, figure_kinds[t->columns[i]].name);
    pooled[i] = noise_of_column(t, t->columns[i]);
  }
  sheet_begin_line(&t->sheet, "");
  for (size_t i = 0; i < t->column_count; i++)
    sheet_add(&t->sheet, figure_kinds[t->columns[i]].unit);
  size_t most_runs = 0;
  for (const row *r = t->grid->rows; r < t->grid->rows + t->grid->row_count; r++) {
    add_row(t, r, pooled);
    if (count_status(t, r, "ok") > most_runs) most_runs = count_status(t, r, "ok");
  }
  sheet_print(&t->sheet);

  if (most_runs == 0) return;
  puts(most_runs == 1
           ? "\nOne run each, which says nothing about noise, so no difference is called."
           : "\nMedians, each above its interval: \"N% of R\" is that interval's "
             "confidence, from R runs.");
  if (t->comparisons) {
    puts(
        "A ratio is shown only where noise does not explain it, with 95% confidence for the "
        "whole table;\n~ means that these runs cannot tell.");
  }
  if (t->grid->rows[t->grid->row_count - 1].peer) {
    puts("A peer's ratio is the median of those within each round: above 1, artheap is ahead.");
  }
  if (most_runs < WANTED_ROUNDS) printf("Intervals of 95%% take --rounds %d.\n", WANTED_ROUNDS);
}

static void print_overheads(const table *t) {
  static const char *const names[COST_COUNT] = {"wall time", "CPU time"};
  arena *memory = t->plan->memory;
  overhead_baseline baselines[COST_COUNT];
  sheet s = sheet_new(memory, t->grid->row_count + 1);
  sheet_begin_line(&s, "Lower-bound overhead");
  for (cost c = 0; c < COST_COUNT; c++) {
    baselines[c] = overhead_baseline_of(t->plan, t->grid, c);
    if (!baselines[c].source) continue;
    sheet_add(&s, names[c]);
    sheet_add(&s, "");
  }
  if (s.lines[0].cells.count == 0) return;
  for (const row *r = t->grid->rows; r < t->grid->rows + t->grid->row_count; r++) {
    if (!count_status(t, r, "ok")) continue;
    sheet_begin_line(&s, arena_format(memory, "  %s", r->label));
    for (const overhead_baseline *b = baselines; b < baselines + COST_COUNT; b++) {
      if (!b->source) continue;
      estimate e = estimate_of(t, r, b->total);
      const char *range = arena_format(memory, "(%.1f to %.1f)", 100 * overhead_of(*b, e.low),
                                       100 * overhead_of(*b, e.high));
      sheet_add(&s,
                e.count ? arena_format(memory, "%.1f%%", 100 * overhead_of(*b, e.median)) : "-");
      sheet_add(&s, e.count > 1 ? range : "");
    }
  }
  putchar('\n');
  sheet_print(&s);
  for (cost c = 0; c < COST_COUNT; c++) {
    if (!baselines[c].source) continue;
    printf("Over %s, the least %s without %s: that of %s.\n",
           quantity_duration(baselines[c].distilled_ns).text, names[c],
           c == COST_WALL ? "pauses" : "the collector's", baselines[c].source->label);
  }
}

static void print_minimums(table *t) {
  sheet_begin_line(&t->sheet, "");
  sheet_add(&t->sheet, "minimum heap");
  for (const row *r = t->grid->rows; r < t->grid->rows + t->grid->row_count; r++) {
    if (!count_status(t, r, "ok")) {
      add_failures(t, r, r->label);
      continue;
    }
    sheet_begin_line(&t->sheet, r->label);
    sheet_add(&t->sheet,
              arena_format(t->plan->memory, "%zu MiB", r->minimum_bytes / BYTES_PER_MIB));
  }
  sheet_print(&t->sheet);
}

static void print_title(const plan *p, const grid *g) {
  const workload *builtin = g->subject->builtin;
  printf("\n%s", g->subject->name);
  if (builtin && p->request.load.scale != 1) printf(" at scale %g", p->request.load.scale);
  if (builtin && p->request.threads > 1) printf(" on %u threads", p->request.threads);
  if (builtin) printf(": %s", builtin->description);
  words common = p->grows ? words_with(p->memory, p->options, "--grow") : p->options;
  if (common.count) printf("\nwith %s", words_join(p->memory, common, " "));
  size_t minimum_bytes = 0;
  for (size_t i = 0; !minimum_bytes && i < g->row_count; i++)
    minimum_bytes = g->rows[i].minimum_bytes;
  if (p->heap_multiples.count && minimum_bytes) {
    printf("\nin multiples of its minimum heap, %zu MiB", minimum_bytes / BYTES_PER_MIB);
  }
  puts("\n");
}

void table_print(const plan *p, const grid *g) {
  table t = {.plan = p, .grid = g};
  t.sheet = sheet_new(p->memory, HEADING_LINES + g->row_count * LINES_PER_ROW);
  print_title(p, g);
  if (g->failure.status) {
    printf("No minimum heap was found. The last try: %s\n",
           describe_failure(&t, &g->failure, 1, 1));
  } else if (p->finds_minimums) {
    print_minimums(&t);
  } else {
    print_figures(&t);
    if (!plan_has_peers(p)) print_overheads(&t);
  }
}
