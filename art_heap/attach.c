// A thread's life in a heap: attaching, blocking, polling and leaving.
#include "art_heap/attach.h"

#include <stdlib.h>

#include "art_heap/attachments.h"
#include "art_heap/collect.h"
#include "art_heap/heap.h"
#include "art_heap/pacer.h"
#include "base/error.h"
#include "inspect/check_mode.h"
#include "malloc_space/jemalloc.h"
#include "mutators/roots.h"

// A seeded run's clock counts work. A wait counts as this much, so that tasks still come due.
#define SEEDED_WAIT_NS MILLISECOND

void free_mutator(mutator *m) {
  if (!m) return;
  free(m->worker);
  roots_destroy(m);
  free(m);
}

// Returns whether the thread is running in another heap too.
static bool start_running(mutator *m) {
  bool runs_elsewhere = m->runs_elsewhere = attachments_note_running(m);
  worker_unblock(m->worker);
  m->runs_elsewhere = false;
  return runs_elsewhere;
}

static mutator *attach(art_heap *heap, stall_ledger *ledger, bool is_internal) {
  mutator *m = allocate_aligned(sizeof *m);
  if (!m) return NULL;
  m->heap = heap;
  m->is_internal = is_internal;
  m->checker = heap->parts.checker;
  m->worker = heap->collector->ops->create_worker(heap->collector, m);
  if (!m->worker || !roots_init(m) || !recording_prepare_thread(m) ||
      (!is_internal && !attachments_add(m))) {
    if (m->worker && heap_ownership(heap)) heap_ownership(heap)->leave(m->worker);
    free(m->stall.account);
    free_mutator(m);
    return NULL;
  }
  m->barriers = &heap->collector->barriers;
  m->ledger = ledger;
  m->thread = pthread_self();
  m->fast.table = m->checker ? check_mode_table(m->checker) : heap->parts.addresses.table;
  m->fast.tag = heap->parts.addresses.encoding.tag;
  m->fast.requests = heap->options.stress_interval ? REQUEST_STRESS : 0;
  threads_add(&heap->parts.threads, m);
  recording_add_thread(m);
  start_running(m);
  stall_end(m);
  return m;
}

mutator *attach_internal(art_heap *heap, stall_ledger *ledger) {
  return attach(heap, ledger, true);
}

art_mutator *art_attach(art_heap *heap, art_error *error) {
  if (attachment_to(heap)) {
    fail(error, ART_BAD_STATE, "this thread is already attached to the heap");
    return NULL;
  }
  mutator *m = attach(heap, &heap->ledger, false);
  if (m) return &m->fast;
  fail(error, ART_SYSTEM_REFUSED, "cannot attach a thread: the system refused memory");
  return NULL;
}

void detach(mutator *m) {
  art_heap *heap = m->heap;
  if (m->block_depth) start_running(m);
  // With nothing left for a pause to collect from it, the thread can leave while blocked.
  m->fast.root_top = m->root_stack;
  root_sets_orphan(&heap->parts.root_sets, m);
  attachments_note_blocked(m);
  worker_retire(m->worker);
  stall_end(m);
  recording_remove_thread(m);
  threads_remove(&heap->parts.threads, m);  // last, since the heap may be destroyed from here on
  attachments_remove(m);
  free_mutator(m);
  jemalloc_leave();
}

void detach_exiting(mutator *m) {
  trim_note_activity(m->heap);
  detach(m);
}

// The roots of a blocked thread are a tracer's to write.
void detach_check_scopes(mutator *m) {
  if (!m->checker) return;
  if (m->block_depth) start_running(m);
  m->block_depth = 0;
  roots_check_closed(m, "art_detach");
}

void art_detach(art_mutator *self) {
  if (!self) return;
  detach_check_scopes(mutator_of(self));
  detach_exiting(mutator_of(self));
}

void art_block(art_mutator *self) {
  mutator *m = mutator_of(self);
  if (m->block_depth++) return;
  trim_note_activity(m->heap);  // it may have let go of something first
  attachments_note_blocked(m);
  worker_block(m->worker);
  stall_end(m);
}

void art_unblock(art_mutator *self) {
  mutator *m = mutator_of(self);
  if (!m->block_depth) misuse(m, ART_BAD_STATE, "art_unblock", "the thread is not blocked");
  if (!m->block_depth || --m->block_depth) return;
  bool runs_elsewhere = start_running(m);
  steering_count(&m->heap->parts.clock, SEEDED_WAIT_NS);
  if (!runs_elsewhere) tasks_run_due(m);
  stall_end(m);
}

bool ensure_unblocked(mutator *m, const char *call) {
  check_thread(m, call);
  return !m->block_depth ||
         fail(&m->error, ART_BAD_STATE, "%s was called between art_block and art_unblock", call);
}

bool ensure_running(mutator *m, const char *call) {
  if (!ensure_unblocked(m, call)) return false;
  if (attachments_may_wait(m)) return true;
  misuse(m, ART_BAD_STATE, call,
         "two threads are running in several heaps at once, and could wait for each other "
         "for ever; call art_block for each heap that the thread is not using");
  return false;
}

void heap_safepoint(mutator *m) {
  worker_safepoint(m->worker);
  tasks_run_due(m);
  pace_request(m);
  uint64_t interval = m->heap->options.stress_interval;
  if (interval && ++m->stress_calls % interval == 0) collect_for_stress(m);
}

void art_poll_slow(art_mutator *self) {
  mutator *m = mutator_of(self);
  if (ensure_running(m, "art_poll")) {
    heap_safepoint(m);
    stall_end(m);
  } else if (!m->block_depth) {  // it may not wait, but must not keep the others waiting for ever
    art_block(self);
    art_unblock(self);
  }
}

const art_error *art_last_error(const art_mutator *m) {
  return &((const mutator *)m)->error;
}
