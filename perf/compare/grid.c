#include "perf/compare/grid.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "perf/compare/story.h"
#include "perf/compare/trial.h"
#include "perf/harness/quantity.h"

// The combinations of the plan's axes for one workload, while they are tried.
typedef struct {
  const plan *plan;
  const subject *subject;
  row *accepted;
  size_t accepted_count;
  words warnings;
  const char *first_refusal;
  const char **refusals[PLAN_MAX_AXES];  // for each value, why it was first refused
} survey;

static const char *value_label(const plan *p, const axis *a, const char *value) {
  if (p->tells_story) return story_label(value);
  const char *option = axis_option(p->memory, a, value);
  if (option == a->key) return option;
  return arena_format(p->memory, "%s%s%s", a->shown,
                      option || !*a->shown || strrchr(a->shown, '=') ? "" : "=", value);
}

// Sets the options and the label from the values.
static void describe(const plan *p, row *r) {
  words names = {0};
  r->options = p->options;
  for (size_t i = 0; i < p->axis_count; i++) {
    if (!r->values[i]) continue;
    const char *option = axis_option(p->memory, &p->axes[i], r->values[i]);
    if (option) r->options = words_with(p->memory, r->options, option);
    names = words_with(p->memory, names, value_label(p, &p->axes[i], r->values[i]));
  }
  r->label = arena_printable(p->memory, words_join(p->memory, names, " "));
}

static bool is_parameter(const axis *a) {
  return has_prefix(a->prefix, PARAMETER_PREFIX);
}

// Returns why not, or NULL.
static const char *refusal_of(const plan *p, row *r) {
  describe(p, r);
  return trial_refusal(p, r, &r->limit_bytes);
}

static void add_warning(survey *s, const char *what, const char *why) {
  arena *memory = s->plan->memory;
  s->warnings = words_with(memory, s->warnings, arena_format(memory, "%s: %s", what, why));
}

// Policies have parameters of their own, so a row keeps those that its policy takes. Returns false
// if it is refused whatever they are.
static bool shed_parameters(survey *s, row *r) {
  const plan *p = s->plan;
  row whole = *r;
  bool has_any = false;
  for (size_t i = 0; i < p->axis_count; i++) {
    if (!is_parameter(&p->axes[i])) continue;
    r->values[i] = NULL;
    has_any = true;
  }
  if (!has_any || refusal_of(p, r)) return false;
  for (size_t i = 0; i < p->axis_count; i++) {
    if (r->values[i]) continue;
    r->values[i] = whole.values[i];
    const char *why = refusal_of(p, r);
    if (!why) continue;
    r->values[i] = NULL;
    describe(p, r);
    add_warning(s, "some rows run without a parameter", why);
  }
  return true;
}

static void accept(survey *s, const row *r) {
  for (size_t i = 0; i < s->accepted_count; i++) {
    if (memcmp(s->accepted[i].values, r->values, sizeof r->values) == 0) return;
  }
  s->accepted[s->accepted_count++] = *r;
}

// The last axis changes fastest.
static void try_combination(survey *s, size_t number) {
  const plan *p = s->plan;
  row r = {.subject = s->subject};
  size_t chosen[PLAN_MAX_AXES] = {0};
  for (size_t i = p->axis_count; i-- > 0; number /= p->axes[i].values.count) {
    chosen[i] = number % p->axes[i].values.count;
    r.values[i] = p->axes[i].values.at[chosen[i]];
  }
  const char *why = refusal_of(p, &r), *label = r.label;
  if (!s->first_refusal) s->first_refusal = why;
  for (size_t i = 0; i < p->axis_count; i++) {
    if (!s->refusals[i][chosen[i]]) s->refusals[i][chosen[i]] = why;
  }
  if (!why || shed_parameters(s, &r)) {
    accept(s, &r);
  } else {
    add_warning(s, arena_format(p->memory, "left out %s", label), why);
  }
}

static void refuse_unused_values(const survey *s) {
  if (s->accepted_count == 0) command_reject("%s", s->first_refusal);
  for (size_t i = 0; i < s->plan->axis_count; i++) {
    words values = s->plan->axes[i].values;
    for (size_t v = 0; v < values.count; v++) {
      bool used = false;
      for (size_t r = 0; r < s->accepted_count; r++) {
        used |= s->accepted[r].values[i] == values.at[v];
      }
      if (!used) command_reject("%s", s->refusals[i][v]);
    }
  }
}

static size_t count_combinations(const plan *p) {
  size_t count = 1, most = PLAN_MAX_ROWS / p->subject_count;
  if (p->heap_multiples.count) most /= p->heap_multiples.count;
  for (size_t i = 0; i < p->axis_count && count <= most; i++) count *= p->axes[i].values.count;
  if (count > most) command_reject("that makes more than %d combinations", PLAN_MAX_ROWS);
  return count;
}

static void add_row(const plan *p, grid *g, row r, const char *heap_multiple) {
  r.heap_multiple = heap_multiple;
  if (heap_multiple) {
    r.label = arena_format(p->memory, "%s%s%sx", r.label, *r.label ? " " : "", heap_multiple);
  }
  if (!*r.label) r.label = p->options.count ? "as given" : "defaults";
  r.rounds = arena_alloc(p->memory, p->rounds, sizeof *r.rounds);
  g->rows[g->row_count++] = r;
}

// Every peer runs once at each limit that artheap's rows have, from `first` on.
static void add_peers(const plan *p, grid *g, const row *first) {
  const row *end = g->rows + g->row_count;
  bool one_limit = true;
  for (const row *r = first; r < end; r++) one_limit &= r->limit_bytes == first->limit_bytes;
  for (const row *rival = first; rival < end; rival++) {
    const row *same = first;
    while (same->limit_bytes != rival->limit_bytes) same++;
    if (same != rival) continue;
    for (const peer *who = p->peers.at; who < p->peers.at + p->peers.count; who++) {
      if (!peer_runs(who, g->subject)) continue;
      row r = {.subject = g->subject, .label = who->name, .peer = who, .rival = rival};
      r.limit_bytes = rival->limit_bytes;
      if (g->subject->script) r.options = rival->options;
      if (!one_limit) {
        r.label =
            arena_format(p->memory, "%s %s", who->name, quantity_bytes((double)r.limit_bytes).text);
      }
      add_row(p, g, r, rival->heap_multiple);
    }
  }
}

static grid make_grid(const plan *p, const subject *of, words *warnings) {
  size_t combinations = count_combinations(p);
  survey s = {.plan = p, .subject = of};
  s.accepted = arena_alloc(p->memory, combinations, sizeof *s.accepted);
  for (size_t i = 0; i < p->axis_count; i++) {
    s.refusals[i] = arena_alloc(p->memory, p->axes[i].values.count, sizeof *s.refusals[i]);
  }
  for (size_t number = 0; number < combinations; number++) try_combination(&s, number);
  refuse_unused_values(&s);
  *warnings = words_with_all(p->memory, *warnings, s.warnings);

  size_t sizes = p->heap_multiples.count ? p->heap_multiples.count : 1;
  size_t most_rows = sizes * s.accepted_count * (1 + p->peers.count);
  grid g = {.subject = of, .rows = arena_alloc(p->memory, most_rows, sizeof(row))};
  if (plan_has_peers(p) && !p->axis_count) s.accepted->label = "artheap";
  for (size_t size = 0; size < sizes; size++) {
    const char *multiple = p->heap_multiples.count ? p->heap_multiples.at[size] : NULL;
    for (size_t i = 0; i < s.accepted_count; i++) add_row(p, &g, s.accepted[i], multiple);
    add_peers(p, &g, g.rows + g.row_count - s.accepted_count);
  }
  return g;
}

grid *grids_make(const plan *p) {
  grid *grids = arena_alloc(p->memory, p->subject_count, sizeof *grids);
  words warnings = {0};
  for (size_t i = 0; i < p->subject_count; i++) grids[i] = make_grid(p, &p->subjects[i], &warnings);
  for (size_t i = 0; i < warnings.count; i++) {
    if (!words_contain((words){warnings.at, i}, warnings.at[i])) warnx("%s", warnings.at[i]);
  }
  return grids;
}

size_t row_limit_bytes(const row *r) {
  if (!r->heap_multiple) return r->peer && r->subject->builtin ? r->limit_bytes : 0;
  double limit_kib = strtod(r->heap_multiple, NULL) * (double)r->minimum_bytes / 1024;
  return (size_t)round(limit_kib) * 1024;
}

bool outcome_is(const outcome *o, const char *status) {
  return o->status && strcmp(o->status, status) == 0;
}

size_t row_samples(const plan *p, const row *r, figure f, double *samples) {
  size_t count = 0;
  for (const outcome *o = r->rounds; o < r->rounds + p->rounds; o++) {
    if (outcome_is(o, "ok") && !isnan(o->figures.of[f])) samples[count++] = o->figures.of[f];
  }
  return count;
}

size_t row_ratios(const plan *p, const row *r, figure f, double *ratios) {
  size_t count = 0;
  for (unsigned round = 0; round < p->rounds; round++) {
    const outcome *theirs = &r->rounds[round], *ours = &r->rival->rounds[round];
    if (!outcome_is(theirs, "ok") || !outcome_is(ours, "ok")) continue;
    double ratio = theirs->figures.of[f] / ours->figures.of[f];
    if (isfinite(ratio)) ratios[count++] = ratio;
  }
  return count;
}
