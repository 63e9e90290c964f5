#include "perf/compare/overhead.h"

#include <math.h>

#include "perf/results/statistics.h"

static const struct {
  figure total, collector;
} costs[COST_COUNT] = {
    [COST_WALL] = {FIGURE_WALL_NS, FIGURE_PAUSE_TOTAL_NS},
    [COST_CPU] = {FIGURE_CPU_NS, FIGURE_GC_CPU_NS},
};

overhead_baseline overhead_baseline_of(const plan *p, const grid *g, cost c) {
  const overhead_baseline none = {.total = costs[c].total, .distilled_ns = NAN};
  overhead_baseline least = none;
  if (c == COST_WALL && subject_is_scheduled(g->subject, p->request.load)) return none;
  for (const row *r = g->rows; r < g->rows + g->row_count; r++) {
    if (r->peer) continue;  // another program, whose own work costs something else
    double samples[STATISTICS_MAX_SAMPLES];
    size_t count = 0;
    for (const outcome *o = r->rounds; o < r->rounds + p->rounds; o++) {
      double distilled_ns = o->figures.of[costs[c].total] - o->figures.of[costs[c].collector];
      if (!outcome_is(o, "ok") || isnan(distilled_ns)) continue;
      // The collector's share was counted too high, as on a busy machine, so nothing is bounded.
      if (distilled_ns <= 0) return none;
      samples[count++] = distilled_ns;
    }
    estimate e = statistics_estimate(samples, count);
    if (count == 0 || (least.source && e.median >= least.distilled_ns)) continue;
    least.distilled_ns = e.median;
    least.source = r;
  }
  return least;
}
