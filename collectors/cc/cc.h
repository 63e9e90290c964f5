// Concurrent Copying, private to this folder. cycle.c takes a cycle through its phases, trace.c
// runs the trace, and forward.h says what happens to each object. docs/cycle.md says why it is
// correct.
#pragma once

#include "collectors/spaces.h"
#include "collectors/tracer.h"
#include "region_space/condemn.h"

typedef enum {
  PHASE_IDLE,
  PHASE_LABEL,
  PHASE_TRACE,
  PHASE_CLEAR_WEAK,  // this and the next only if there are finalizers, and then PHASE_TRACE again
  PHASE_REVIVE,
  PHASE_BURY,
  PHASE_SWEEP,
} cc_phase;

// What tracing has found. Each worker keeps its own, and adds it to the cycle's before it leaves.
typedef struct {
  uint64_t live_bytes, young_live_bytes, copied_bytes;
} trace_tally;

typedef struct {
  spaces spaces;
  block_pool blocks;
  remembered_set remembered;
  trace trace;

  // Any worker may trace. Every other step is taken by one at a time, the coordinator. Nobody waits
  // to become it, since it may be waiting for them to stop.
  _Alignas(CACHE_LINE_BYTES) _Atomic bool coordinating;
  _Atomic bool coordinator_wanted;  // by a worker that was turned away
  _Atomic cc_phase phase;
  region_reaper reaper;
  cycle_plan plan;
  art_cycle cycle;
  uint64_t began_ns, phase_began_ns;  // on the real clock
  uint64_t steering_began_ns;
  bool may_revive;
  bool awaits_answers;  // the next phase cannot start before a handshake ends

  // Relaxed: the termination and `coordinating` carry them to the end of the cycle.
  _Atomic uint64_t live_bytes, young_live_bytes, copied_bytes, work_ns;
} cc;

typedef struct {
  spaces_worker base;
  cc *cc;
  // Copies, to spare the hot loop a pointer to follow.
  const uint8_t *table;
  const type_info *types;
  mark_bitmap marks;
  uint64_t rare_flags;  // a header with any of these needs more than its slots pushed

  art_cursor copy_cursor;
  region_buffer copy_buffer;
  uint64_t epoch;  // in which it last joined
  trace_tally tally;
  tracer tracer;
} cc_worker;

static inline heap_parts *parts_of(const cc *c) {
  return c->spaces.collector.parts;
}

static inline stall *worker_stall(const cc_worker *w) {
  return stall_of(w->base.worker.mutator);
}

// ---- cycle.c

void cc_begin(worker *w, const cycle_plan *plan, uint64_t deadline_ns);
bool cc_work(worker *w, uint64_t deadline_ns);

// ---- trace.c

// Traces until the deadline, or until nothing is left to take. Returns whether it did anything.
bool cc_trace(cc_worker *w, uint64_t deadline_ns);
bool cc_hand_over(worker *w);
void cc_forward_own_roots(worker *w);
uint64_t cc_resolve(mutator *m, art_slot *slot, uint64_t bits);
void *cc_survivor(const collector *c, void *object);
void *cc_keep_alive(worker *w, void *object, bool revives);

// Joins in order to mark. Fails if no trace is open.
bool cc_join(cc_worker *w);
