// A comparison's rows: every combination of its axes that a heap accepts, for each workload.
#pragma once

#include "perf/compare/plan.h"

// What the table keeps of one run.
typedef struct {
  const char *status;   // NULL until it has run
  const char *message;  // why it failed
  figures figures;
} outcome;

typedef struct row {
  const subject *subject;
  const char *label;
  const char *values[PLAN_MAX_AXES];  // NULL for a parameter that its policy lacks
  words options;                      // the plan's, and then those of the values
  const char *heap_multiple;          // or NULL
  size_t minimum_bytes;               // 0 until it has been found
  outcome *rounds;
  size_t limit_bytes;  // that the options give; 0 if no heap could be made

  // Of a peer's row; otherwise NULL.
  const peer *peer;
  const struct row *rival;  // artheap's first with the same limit
  const char *version;      // as its runs give it

  // The journal's: what tells this row's runs from others, and from those of another build.
  const char *setup, *fingerprint;
} row;

// One workload's rows.
typedef struct {
  const subject *subject;
  row *rows;
  size_t row_count;
  outcome failure;  // if the search for its minimum heap failed, so that no row could run
} grid;

// Returns a grid for each of the plan's subjects. Before anything runs, it ends the process with
// STATUS_USAGE if a value fits in no combination; a combination that is left out gets a warning.
grid *grids_make(const plan *p);

// Its multiple of the minimum heap, in whole KiB; or else a peer's limit; or else 0.
size_t row_limit_bytes(const row *r);

bool outcome_is(const outcome *o, const char *status);

// Of the runs that succeeded and have the figure. `samples` has room for the plan's rounds.
size_t row_samples(const plan *p, const row *r, figure f, double *samples);

// A peer's figure over its rival's, for each round in which both have it.
size_t row_ratios(const plan *p, const row *r, figure f, double *ratios);
