// Who hears a heap's events: its statistics, its log, its performance dump and the embedder's
// listener.
#pragma once

#include "inspect/log.h"
#include "inspect/statistics.h"
#include "inspect/timings.h"

typedef struct {
  statistics statistics;
  art_listener *listener;  // the program's
  void *listener_context;

  // Guarded by the event stream's lock.
  gc_log log;
  recent_cycles recent;
  timings timings;

  uint64_t named_request_ns;  // the latest that was reported overdue; under the thread list's lock
} heap_reports;

// Before the collector is created. Destroying comes after the last cycle, and is safe on a zeroed
// struct.
bool reports_init(art_heap *heap, const art_config *config, art_error *error);
void reports_destroy(art_heap *heap);

// When a heap that was created whole is about to be destroyed, and no thread is attached.
void reports_shut_down(art_heap *heap);
