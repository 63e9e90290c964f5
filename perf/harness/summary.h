// A result as text on standard output, for people.
#pragma once

#include <jansson.h>

#include <stddef.h>

#include "artheap.h"
#include "perf/harness/result.h"

// The title, and the lines that every implementation has.
void summary_print_run(const result *r);

// One more line, aligned with those.
__attribute__((format(printf, 2, 3))) void summary_print_line(const char *label, const char *format,
                                                              ...);

typedef struct {
  const char *label;
  art_durations durations;
} summary_waits;

// A table of the collector's own waits, if it knows any, and of the workload's latency.
void summary_print_waits(const result *r, const summary_waits *rows, size_t row_count);

// The lines on the heap's size and its cycles.
void summary_print_heap(const art_stats *stats);

// Of a run as a result file has it, which may be NULL.
void summary_print_warnings(const json_t *run);
