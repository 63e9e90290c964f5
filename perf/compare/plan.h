// What the user asked `artgc compare` for. Wrong usage ends the process, as in command_line.h.
#pragma once

#include "perf/compare/peers.h"
#include "perf/harness/pinning.h"
#include "perf/harness/request.h"
#include "perf/results/figures.h"

enum { PLAN_MAX_SUBJECTS = 64, PLAN_MAX_AXES = 16, PLAN_MAX_ROWS = 4096 };

#define POLICY_PREFIX "-XX:GcPolicy="
#define PARAMETER_PREFIX "-XX:GcPolicyArg="

// Something that is varied.
typedef struct {
  const char *key;     // in a result's "axes"
  const char *prefix;  // a value after this makes the heap option
  const char *shown;   // a value after this names it in a row's label
  words values;
} axis;

typedef struct {
  arena *memory;
  subject subjects[PLAN_MAX_SUBJECTS];
  size_t subject_count;
  axis axes[PLAN_MAX_AXES];
  size_t axis_count;
  words options;         // for every run: those of ARTHEAP_OPTIONS, and then the arguments
  words heap_multiples;  // of each workload's minimum heap
  bool finds_minimums;   // of each row, and measures nothing else
  peer_list peers;

  request request;  // for the built-in workloads; it names none
  pinning pins;
  bool grows, idles;
  unsigned rounds, timeout_s;

  bool tells_story;
  unsigned budget_s;  // no round is begun that would end after this; 0 for no such limit

  const char *results_path, *csv_path;  // or NULL
  bool starts_afresh, echoes_errors;
  figure figures[FIGURE_COUNT];  // the table's columns, if the user chose them
  size_t figure_count;
} plan;

void plan_print_help(void);
plan *plan_parse(arena *memory, command_line *line);

// Whether any were asked for, even if all are missing.
static inline bool plan_has_peers(const plan *p) {
  return p->peers.count || p->peers.missing.count;
}

// The heap option for one of an axis's values; NULL for a value that gives none.
const char *axis_option(arena *memory, const axis *a, const char *value);
