// A heap as a whole. Private to this folder, and to tests.
#pragma once

#include "art_heap/builtin_types.h"
#include "art_heap/cycles.h"
#include "art_heap/daemons.h"
#include "art_heap/idle.h"
#include "art_heap/life_cycle.h"
#include "art_heap/options.h"
#include "art_heap/recording.h"
#include "art_heap/reports.h"
#include "art_heap/tasks.h"
#include "art_heap/trim.h"
#include "collectors/collector.h"
#include "mutators/ledger.h"

struct art_heap {
  heap_parts parts;
  heap_options options;
  collector *collector;
  cycle_control cycles;
  cpu_set_t cores;  // for its own threads, as at its creation
  daemon_pool daemons;
  task_queue tasks;
  life_cycle life;
  trim_watch trim;
  idle_figures idle;
  stall_ledger ledger;
  heap_reports reports;
  recorder *recorder;  // NULL unless it records
  builtin_types builtin;

  _Atomic unsigned straddlers;  // see attachments.h
  _Atomic unsigned freezers;    // threads that are flagging a graph, or were when a fork lost them
  _Atomic size_t external_bytes;
  _Atomic size_t settled_external_bytes;  // after the last full cycle, or the least since
  _Atomic bool has_soft_references;       // or has had
  _Atomic int dumped_by;  // the process that has written its out-of-memory dump, or 0
  _Atomic bool rescuing;  // one thread is on the last step before out of memory
};

static inline bool heap_collects(const art_heap *heap) {
  return heap->collector->ops->begin;
}

// Whether any is there to do a cycle's work. Not the option: the system may have
// refused them, and the program may have taken every core.
static inline bool heap_has_daemons(const art_heap *heap) {
  return relaxed_load(&heap->daemons.count) && !relaxed_load(&heap->daemons.standing_aside);
}

// NULL unless its collector counts references.
static inline const counting_hooks *heap_counting(const art_heap *heap) {
  return heap->options.collector->counting;
}

// NULL unless an object is one thread's until it is frozen.
static inline const ownership_hooks *heap_ownership(const art_heap *heap) {
  return heap->options.collector->ownership;
}

// Sets the thread's error if the value is another thread's.
static inline bool ensure_usable(mutator *m, art_value value) {
  return !heap_ownership(m->heap) || heap_ownership(m->heap)->may_use(m->worker, value);
}

// The growth limit in force.
static inline size_t heap_limit_bytes(const art_heap *heap) {
  bool cleared = relaxed_load(&heap->life.limit) == LIMIT_CLEARED;
  return cleared ? heap->options.maximum_bytes : heap->options.limit_bytes;
}

static inline heap_size heap_measure(const art_heap *heap) {
  return heap->collector->ops->size(heap->collector);
}

// Sets the thread's error if it is blocked. `call` names the API function.
bool ensure_unblocked(mutator *m, const char *call);

// For a call that may collect: the same, or if to wait in this heap could deadlock with another.
bool ensure_running(mutator *m, const char *call);

// What every poll and every slow allocation begins with. Does not end the thread's stall.
void heap_safepoint(mutator *m);
