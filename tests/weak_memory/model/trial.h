// A trial: many runs of one check, in a process of their own, perhaps with orderings weakened.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  const char *name;
  const char *promise;
  void (*program)(void);
} check;

typedef struct {
  const check *check;
  uint64_t first_seed, runs;
  const char *weakened;  // orderings' names, joined by '+'; or NULL
  bool traces;           // prints every atomic access
} trial_plan;

enum { MAX_ORDERINGS = 512, ORDERING_NAME_BYTES = 64 };

// The acquiring or the releasing half of all the accesses of one kind in one function, named as
// "header_replace:swap:release". The kinds are load, store, update, swap (which compares), lock and
// unlock.
typedef struct {
  char name[ORDERING_NAME_BYTES];
  bool is_chosen;  // the code names its order, instead of taking a mutex or sequential consistency
} ordering;

typedef struct {
  bool failed;
  char failure[1024];
  uint64_t seed;  // of the last run that began
  uint64_t atomic_accesses, stale_loads;
  ordering orderings[MAX_ORDERINGS];  // those that the runs came across
  size_t ordering_count;
} trial_outcome;

bool names_include(const char *joined, const char *name);

// The outcome lasts until the next trial.
const trial_outcome *trial_run(const trial_plan *plan);

// ---- For the trial's process

extern trial_plan planned;
extern trial_outcome *outcome;

// Whether accesses go through the model. A thread that is alone has nobody to race with.
extern bool watching;

__attribute__((noreturn, format(printf, 1, 2))) void trial_fail(const char *format, ...);
