#include "art_heap/reports.h"

#include <stdio.h>

#include "art_heap/diagnostics.h"
#include "art_heap/heap.h"
#include "art_heap/parts.h"
#include "base/cancellation.h"
#include "inspect/performance_dump.h"

static void hear_wait(const cycle_wait *wait, void *context) {
  heap_reports *reports = context;
  timings_add_wait(&reports->timings, wait);
  log_wait(&reports->log, wait);
}

static void hear(const art_event *event, void *context) {
  art_heap *heap = context;
  heap_reports *reports = &heap->reports;
  if (event->kind == ART_EVENT_PHASE) {
    timings_add_phase(&reports->timings, event);
  } else if (event->kind == ART_EVENT_STALL) {
    waits_in_stall(&reports->recent, event, hear_wait, reports);
  } else {
    waits_note_cycle(&reports->recent, event);
    timings_add_cycle(&reports->timings, event, relaxed_load(&heap->ledger.slow_paths));
    log_cycle(&reports->log, event, relaxed_load(&heap->parts.foreground));
  }
}

static void tell_program(const art_event *event, void *context) {
  const heap_reports *reports = context;
  int held = cancellation_hold();
  reports->listener(event, reports->listener_context);
  cancellation_resume(held);
}

static gc_log log_for(const heap_options *options) {
  bool like_dalvik = options->collector->traits.logs_like_dalvik;
  return (gc_log){
      .format = like_dalvik ? &dalviks_log_format : &arts_log_format,
      .logs_everything = options->verbose,
      .logs_notable = options->logs_notable,
      .logs_explicit = options->logs_explicit,
      .long_pause_ns = options->long_pause_ns,
      .long_cycle_ns = options->long_cycle_ns,
      // Dalvik told of every wait that its clock could see.
      .long_wait_ns =
          MIN(options->long_pause_ns, like_dalvik && options->verbose ? MILLISECOND : UINT64_MAX),
  };
}

bool reports_init(art_heap *heap, const art_config *config, art_error *error) {
  heap_reports *reports = &heap->reports;
  event_stream *events = &heap->parts.events;
  if (!timings_init(&reports->timings, clock_now())) return refused(error, "memory for its tables");
  reports->log = log_for(&heap->options);
  heap->ledger.events = events;
  statistics_subscribe(&reports->statistics, events);
  unsigned kinds =
      EVENT_BIT(ART_EVENT_PHASE) | EVENT_BIT(ART_EVENT_CYCLE) | EVENT_BIT(ART_EVENT_STALL);
  events_subscribe(events, kinds, hear, heap);
  recording_subscribe(heap);
  reports->listener = config->listener;
  reports->listener_context = config->listener_context;
  if (config->listener) events_subscribe(events, ALL_EVENTS, tell_program, reports);
  diagnostics_install(heap);
  return true;
}

void reports_destroy(art_heap *heap) {
  timings_destroy(&heap->reports.timings);
}

void reports_shut_down(art_heap *heap) {
  if (heap->options.dumps_on_shutdown) art_dump_performance(heap, stderr);
}

void art_set_logger(art_heap *heap, art_logger *logger, void *context) {
  lock(&heap->parts.events.lock, NULL);
  heap->reports.log.logger = logger;
  heap->reports.log.logger_context = context;
  unlock(&heap->parts.events.lock);
}

// It prints from a copy, so that a slow file holds up no cycle.
void art_dump_performance(art_heap *heap, FILE *out) {
  performance_figures figures = {
      .settled_external_bytes = relaxed_load(&heap->settled_external_bytes),
      .capacity_bytes = relaxed_load(&heap->parts.pool.limit_bytes),
      .copies = heap->options.collector->traits.copies,
      .shows_slow_paths = heap->options.counts_slow_paths,
  };
  lock(&heap->parts.events.lock, NULL);
  timings_summarize(&heap->reports.timings, clock_now(), &figures.timings);
  unlock(&heap->parts.events.lock);
  art_heap_stats(heap, &figures.stats);
  int held = cancellation_hold();
  flockfile(out);
  performance_dump(&figures, out);
  funlockfile(out);
  cancellation_resume(held);
}
