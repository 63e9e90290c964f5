// The reference workloads on artheap, written against its public API as any embedder would.
#pragma once

#include <stdbool.h>

#include "artheap.h"
#include "perf/harness/catalogue.h"
#include "perf/harness/copies.h"
#include "perf/harness/load.h"

typedef struct {
  art_heap *heap;
  workload_load load;
  const art_type *bytes;
  const art_type *slots;
  const art_type *record;          // defined from the workload's own spec
  _Atomic(art_handle *) *results;  // if it has a `finish`: an empty place for each copy
  unsigned copies;
} workload_types;

typedef struct {
  const art_type_spec *record;  // NULL if it needs only arrays

  // Runs one copy on an attached thread, leaving its roots for the caller to drop. Returns false
  // as soon as an allocation fails; any other failure goes into the tally.
  bool (*run)(art_mutator *m, const workload_types *types, tally *t);

  // Optional. Runs once on an attached thread, after every copy has succeeded.
  void (*finish)(art_mutator *m, const workload_types *types, tally *t);
} heap_workload;

extern const heap_workload trees_workload, buffer_workload, cache_workload, frames_workload,
    server_workload, fragment_workload;

// frames, which lends the heap its time between frames.
extern const heap_workload idling_frames_workload;

// `idles` matters to frames only.
const heap_workload *heap_workload_of(workload_id id, bool idles);

// The exit status that an error from the heap calls for, and the same recorded in a tally.
exit_status workload_status(const art_error *error);
void workload_fail(tally *t, const art_error *error);

// Returns false if a call to the heap failed.
typedef bool mutator_body(art_mutator *m, void *context, tally *t);

// As copies_run, with each thread attached meanwhile. The caller must not be attached, or with
// several threads may be blocked instead.
void workload_run_threads(art_heap *heap, unsigned count, mutator_body *body, void *context,
                          tally *total);

// Sleeps blocked, unless the time has come. May collect.
void workload_sleep_until(art_mutator *m, uint64_t deadline_ns);
