#include "inspect/timings.h"

#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

// Mapped, since most are never touched.
#define PAUSES_BYTES (MAX_COLLECTOR_NAMES * sizeof(art_histogram))

bool timings_init(timings *t, uint64_t now_ns) {
  t->totals.window_end_ns = now_ns + RATE_WINDOW_NS;
  t->pauses = pages_map(PAUSES_BYTES);
  return t->pauses;
}

void timings_destroy(timings *t) {
  pages_unmap(t->pauses, PAUSES_BYTES);
}

// ---- Names. A young cycle may take two microseconds, and a name is nearly always the same literal
// as last time, so addresses are compared before any text is.

static size_t place_by_address(const phase_times *phases, const char *name) {
  size_t i = 0;
  while (i < phases->count && phases->at[i].name != name) i++;
  return i;
}

static size_t place_by_text(const phase_times *phases, const char *name) {
  size_t i = place_by_address(phases, name);
  if (i < phases->count) return i;
  for (i = 0; i < phases->count && strcmp(phases->at[i].name, name) != 0; i++) continue;
  return i;
}

static void add_time(phase_times *phases, size_t place, struct phase_time time) {
  if (place < phases->count) {
    phases->at[place].sum_ns += time.sum_ns;
  } else if (place < MAX_PHASE_NAMES) {
    phases->at[phases->count++] = time;
  }
}

// Returns MAX_COLLECTOR_NAMES if there is no room.
static size_t index_of(timing_summary *totals, const char *name) {
  for (size_t i = 0; i < totals->collector_count; i++) {
    if (totals->collectors[i].name == name) return i;
  }
  for (size_t i = 0; i < totals->collector_count; i++) {
    if (strcmp(totals->collectors[i].name, name) == 0) return i;
  }
  if (totals->collector_count == MAX_COLLECTOR_NAMES) return MAX_COLLECTOR_NAMES;
  totals->collectors[totals->collector_count].name = name;
  return totals->collector_count++;
}

// ---- Windows

static void close_window(rate *r, uint64_t empty_windows) {
  bins_add(&r->windows, r->in_this_window, 1);
  bins_add(&r->windows, 0, empty_windows);
  r->in_this_window = 0;
}

static void advance_to(timing_summary *totals, uint64_t now_ns) {
  if (now_ns < totals->window_end_ns) return;
  uint64_t empty_windows = (now_ns - totals->window_end_ns) / RATE_WINDOW_NS;
  close_window(&totals->cycle_rate, empty_windows);
  close_window(&totals->blocking_rate, empty_windows);
  totals->window_end_ns += (empty_windows + 1) * RATE_WINDOW_NS;
}

// ---- Events

void timings_add_phase(timings *t, const art_event *phase) {
  add_time(&t->pending, place_by_address(&t->pending, phase->phase),
           (struct phase_time){phase->phase, phase->duration_ns});
}

static size_t freed_by(const art_cycle *cycle) {
  return cycle->freed_bytes + cycle->freed_large_bytes;
}

static void add_to_sums(cycle_sums *sums, const art_event *event) {
  sums->count++;
  sums->duration_ns += event->duration_ns;
  sums->work_ns += event->cycle.work_ns;
  sums->pause_ns += event->cycle.pause_ns;
  sums->freed_bytes += freed_by(&event->cycle);
}

static void add_to_collector(collector_timings *c, art_histogram *pauses, const art_event *event) {
  const art_cycle *cycle = &event->cycle;
  c->kind = cycle->kind;
  add_to_sums(&c->sums, event);
  if (cycle->root_pause_ns) art_histogram_add(pauses, cycle->root_pause_ns);
  art_histogram_add(pauses, cycle->pause_ns - cycle->root_pause_ns);
  if (cycle->peak_bytes) bins_add(&c->peak_bytes, cycle->peak_bytes, 1);
  bins_add(&c->freed_bytes, freed_by(cycle), 1);
  c->traced_bytes += cycle->live_bytes;
  c->copied_bytes += cycle->copied_bytes;
  c->peak_regions = MAX(c->peak_regions, cycle->peak_regions);
  c->freed_ratios += (double)freed_by(cycle) / (double)MAX(cycle->before_bytes, 1);
  if (!cycle->evacuated_bytes) return;
  c->copied_ratios += (double)cycle->copied_bytes / (double)cycle->evacuated_bytes;
  c->evacuations++;
}

static void add_blocking(timing_summary *totals, uint64_t duration_ns) {
  totals->blocking_count++;
  totals->blocking_ns += duration_ns;
  totals->blocking_rate.in_this_window++;
}

void timings_add_cycle(timings *t, const art_event *event, uint64_t slow_paths) {
  timing_summary *totals = &t->totals;
  const art_cycle *cycle = &event->cycle;
  advance_to(totals, event->start_ns + event->duration_ns);
  add_to_sums(&totals->sums, event);
  totals->cycle_rate.in_this_window++;
  totals->last_resort_count += cycle->clears_soft && !is_explicit(cycle->cause);
  if (blocks_its_starter(cycle->cause)) add_blocking(totals, event->duration_ns);

  size_t index = index_of(totals, cycle->collector);
  if (index < MAX_COLLECTOR_NAMES) {
    collector_timings *c = &totals->collectors[index];
    add_to_collector(c, &t->pauses[index], event);
    c->slow_paths += slow_paths - t->slow_paths;
    for (size_t i = 0; !cycle->thread && i < t->pending.count; i++) {
      add_time(&c->phases, place_by_text(&c->phases, t->pending.at[i].name), t->pending.at[i]);
    }
  }
  if (!cycle->thread) t->pending.count = 0;  // a thread's own cycle has no phases
  t->slow_paths = slow_paths;
}

void timings_add_wait(timings *t, const cycle_wait *wait) {
  t->totals.waited_ns += wait->duration_ns;
  if (wait->newly_blocking_ns) add_blocking(&t->totals, wait->newly_blocking_ns);
}

// ---- The summary

static int costlier_first(const void *a, const void *b) {
  uint64_t a_ns = ((const struct phase_time *)a)->sum_ns;
  uint64_t b_ns = ((const struct phase_time *)b)->sum_ns;
  return (a_ns < b_ns) - (a_ns > b_ns);
}

void timings_summarize(const timings *t, uint64_t now_ns, timing_summary *summary) {
  *summary = t->totals;
  advance_to(summary, now_ns);
  close_window(&summary->cycle_rate, 0);
  close_window(&summary->blocking_rate, 0);
  for (size_t i = 0; i < summary->collector_count; i++) {
    collector_timings *c = &summary->collectors[i];
    qsort(c->phases.at, c->phases.count, sizeof *c->phases.at, costlier_first);
    c->pauses.count = t->pauses[i].count;
    c->pauses.low_ns = art_histogram_percentile(&t->pauses[i], 5);
    c->pauses.high_ns = art_histogram_percentile(&t->pauses[i], 995);
    c->pauses.max_ns = t->pauses[i].max_ns;
  }
}
