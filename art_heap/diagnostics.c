#include "art_heap/diagnostics.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "art_heap/heap.h"
#include "base/cancellation.h"
#include "inspect/verify.h"

static const char *const moment_names[CYCLE_MOMENTS] = {
    [BEFORE_CYCLE] = "before GC",
    [BEFORE_SWEEP] = "before sweeping",
    [AFTER_CYCLE] = "after GC",
};

// A cycle has no caller to return an error to, and going on would only spread the damage.
static void verify(art_heap *heap, cycle_moment moment) {
  art_error error;
  art_value culprit;
  if (verify_heap(heap->collector, &error, &culprit)) return;
  bool is_corrupt = error.status == ART_HEAP_CORRUPT;
  fprintf(stderr, "artheap: heap verification %s %s: %s\n", is_corrupt ? "failed" : "was skipped",
          moment_names[moment], error.message);
  if (is_corrupt) abort();
}

static void inspect(void *context, worker *w, cycle_moment moment) {
  art_heap *heap = context;
  const heap_options *options = &heap->options;
  if (!options->dumps_regions[moment] && !options->verifies[moment]) return;
  int held = cancellation_hold();
  threads_stop(&heap->parts.threads, w->mutator);
  if (options->dumps_regions[moment]) {
    fprintf(stderr, "Regions %s:\n", moment_names[moment]);
    heap->collector->ops->describe(heap->collector, stderr);
  }
  if (options->verifies[moment]) verify(heap, moment);
  threads_resume(&heap->parts.threads);
  cancellation_resume(held);
}

// Those who wait look again and again, but a request is named only once.
static void name_overdue(const mutator *late, uint64_t waited_ns) {
  heap_reports *reports = &late->heap->reports;
  if (late->asked_ns <= reports->named_request_ns) return;
  reports->named_request_ns = late->asked_ns;
  int held = cancellation_hold();
  char name[16] = "?";
  pthread_getname_np(late->thread, name, sizeof name);
  fprintf(stderr,
          "artheap: Thread suspension timed out: thread %u, '%s', has not polled or blocked for "
          "%" PRIu64 " ms\n",
          late->id, name, waited_ns / MILLISECOND);
  cancellation_resume(held);
}

void diagnostics_install(art_heap *heap) {
  const heap_options *options = &heap->options;
  for (size_t moment = 0; moment < CYCLE_MOMENTS; moment++) {
    if (options->verifies[moment] || options->dumps_regions[moment]) heap->parts.inspect = inspect;
  }
  if (options->check) return;  // which has its own report, and aborts
  heap->parts.threads.patience_ns = options->patience_ns;
  heap->parts.threads.overdue = name_overdue;
}
