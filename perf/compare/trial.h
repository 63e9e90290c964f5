// One run of one row, in a process of its own.
#pragma once

#include <jansson.h>

#include "perf/compare/grid.h"
#include "perf/compare/progress.h"

// Why a heap refuses the row's options, or NULL. It makes one in a child, since a policy's plug-in
// may do anything, and sets `limit_bytes` to that heap's limit, or to 0.
const char *trial_refusal(const plan *p, const row *r, size_t *limit_bytes);

typedef struct {
  const row *row;
  unsigned round;      // from 0
  size_t limit_bytes;  // 0 leaves the limit to the row's options and the workload
  unsigned timeout_s;
} trial;

// Returns the run for a result file, with a status however it ended; NULL if it was interrupted.
json_t *trial_run(const plan *p, trial t, progress *shown);
