// The reference workloads on artheap, written against its public API as any embedder would.
#pragma once

#include <stdbool.h>

#include "artheap.h"
#include "perf/harness/copies.h"

typedef struct {
  const art_type *bytes;
  const art_type *slots;
  const art_type *record;  // defined from the workload's own spec
} workload_types;

typedef struct {
  const art_type_spec *record;  // NULL if it needs only arrays

  // Runs one copy on an attached thread, leaving its roots for the caller to drop. Returns false
  // as soon as an allocation fails; any other failure goes into the tally.
  bool (*run)(art_mutator *m, const workload_types *types, tally *t);
} heap_workload;

extern const heap_workload trees_workload, buffer_workload, cache_workload, frames_workload;
