#include "perf/artgc/heap_run.h"

#include <stdlib.h>

#include "perf/workloads/workloads.h"

typedef struct {
  const heap_workload *workload;
  workload_types types;
} job;

// No workload reads a byte that it has not written.
static const art_type_spec bytes_spec = {
    .name = "payload", .size = sizeof(art_bytes), .element_size = 1, .unzeroed = true};

exit_status heap_run_status(const art_error *error) {
  return workload_status(error);
}

static bool run_copy(art_mutator *m, void *context, tally *t) {
  const job *j = context;
  return j->workload->run(m, &j->types, t);
}

static bool finish(art_mutator *m, void *context, tally *t) {
  const job *j = context;
  j->workload->finish(m, &j->types, t);
  return true;
}

void heap_run(art_heap *heap, const request *wanted, bool idles, tally *total) {
  job j = {
      .workload = heap_workload_of(wanted->workload->id, idles),
      .types = {.heap = heap,
                .load = wanted->load,
                .slots = art_slots_type(heap),
                .copies = wanted->threads},
  };
  art_error error;
  if (!(j.types.bytes = art_define_type(heap, &bytes_spec, &error)) ||
      (j.workload->record &&
       !(j.types.record = art_define_type(heap, j.workload->record, &error)))) {
    workload_fail(total, &error);
    return;
  }
  j.types.results = calloc(wanted->threads, sizeof *j.types.results);
  if (!j.types.results) tally_fail(total, STATUS_FAILED, "the system refused memory");
  if (total->status == STATUS_OK) workload_run_threads(heap, wanted->threads, run_copy, &j, total);
  if (total->status == STATUS_OK && j.workload->finish) {
    workload_run_threads(heap, 1, finish, &j, total);
  }
  free(j.types.results);
}
