#include "perf/bench/table.h"

#include <stdio.h>

#include "perf/harness/quantity.h"

#define LABEL "  %-26s"
#define CELL "%11s"

typedef struct {
  const char *label;
  figure figure;
  quantity (*write)(double value);
  bool worst;  // of the runs, rather than their median
  bool frames_only;
  bool compared;  // the peers' ratios are shown too
} row;

// The median of an even number of counts may end in a half.
static quantity write_number(double value) {
  quantity q;
  snprintf(q.text, sizeof q.text, "%g", value);
  return q;
}

static const row rows[] = {
    {"wall time", FIGURE_WALL_NS, quantity_duration, .compared = true},
    {"CPU time", FIGURE_CPU_NS, quantity_duration, .compared = true},
    {"peak resident memory", FIGURE_PEAK_RSS_BYTES, quantity_bytes, .compared = false},
    {"longest wait", FIGURE_LONGEST_WAIT_NS, quantity_duration, .compared = true},
    {"frame p99", FIGURE_LATENCY_P99_NS, quantity_duration, .frames_only = true},
    {"frame p99, worst run", FIGURE_LATENCY_P99_NS, quantity_duration, .frames_only = true,
     .worst = true},
    {"late frames", FIGURE_LATE_FRAMES, write_number, .frames_only = true},
    {"late frames, worst run", FIGURE_LATE_FRAMES, write_number, .frames_only = true,
     .worst = true},
    {"pause p99", FIGURE_PAUSE_P99_NS, quantity_duration, .compared = false},
    {"stall p99", FIGURE_STALL_P99_NS, quantity_duration, .compared = false},
};

enum { ROW_COUNT = sizeof rows / sizeof *rows };

static void print_figures(const contest *c, const row *r) {
  if (r->frames_only && c->workload->id != WORKLOAD_FRAMES) return;
  estimate cells[CONTENDER_COUNT];
  size_t samples = 0;
  for (contender who = 0; who < CONTENDER_COUNT; who++) {
    cells[who] = contest_figure(c, who, r->figure);
    samples += cells[who].count;
  }
  if (samples == 0) return;

  printf(LABEL, r->label);
  for (const estimate *e = cells; e < cells + CONTENDER_COUNT; e++) {
    printf(CELL, e->count ? r->write(r->worst ? e->max : e->median).text : "-");
  }
  putchar('\n');
}

static void print_failures(const contest *c) {
  unsigned failures = 0;
  for (contender who = 0; who < CONTENDER_COUNT; who++) failures += c->failures[who];
  if (failures == 0) return;
  printf(LABEL, "FAILED RUNS");
  for (contender who = 0; who < CONTENDER_COUNT; who++) {
    printf(CELL, quantity_count(c->failures[who]).text);
  }
  putchar('\n');
}

static void print_ratios(const contest *c, contender peer) {
  if (contest_ratio(c, peer, FIGURE_WALL_NS).count == 0) return;
  printf("\n  %s over %s, round by round\n", contender_name(peer), contender_name(CONTENDER_OURS));
  for (const row *r = rows; r < rows + ROW_COUNT; r++) {
    if (!r->compared) continue;
    estimate e = contest_ratio(c, peer, r->figure);
    if (e.count == 0) continue;
    printf(LABEL "%11.2f", r->label, e.median);
    if (e.count > 1) {
      printf("   %.2f to %.2f with %.1f%% confidence", e.low, e.high, 100 * e.confidence);
    }
    putchar('\n');
  }
}

void table_print(const contest *c) {
  printf("\n%s: %s\n\n", c->workload->name, c->workload->description);
  char heading[32];
  snprintf(heading, sizeof heading, "median of %u", c->rounds);
  printf(LABEL, heading);
  for (contender who = 0; who < CONTENDER_COUNT; who++) printf(CELL, contender_name(who));
  putchar('\n');

  for (const row *r = rows; r < rows + ROW_COUNT; r++) print_figures(c, r);
  print_failures(c);
  for (contender peer = CONTENDER_OURS + 1; peer < CONTENDER_COUNT; peer++) print_ratios(c, peer);
  putchar('\n');
}
