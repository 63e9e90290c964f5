#include "collectors/collector.h"

#include "mutators/ledger.h"

#define BLOCKING_BYTES CHUNK_BYTES

// Whoever leaves steps untaken calls this, so a cycle ends even if every thread then blocks.
void collector_wake(collector *c) {
  if (!atomic_load(&c->active)) return;
  bell_ring(&c->parts->daemon_bell);
  bell_ring(&c->parts->waiter_bell);
}

void collector_end_phase(collector *c, const char *name, uint64_t *began_ns, uint64_t end_ns) {
  art_event event = {ART_EVENT_PHASE, *began_ns, end_ns - *began_ns, .phase = name};
  events_emit(&c->parts->events, &event);
  *began_ns = end_ns;
}

// A worker that is turned away may go to sleep, so a coordinator that got nowhere looks once more
// on its behalf. One that did get somewhere goes on working, or wakes the others.
bool try_to_coordinate(coordination *turn, bool (*step)(worker *w, uint64_t deadline_ns), worker *w,
                       uint64_t deadline_ns) {
  atomic_store(&turn->wanted, true);
  while (atomic_load(&turn->wanted) && !atomic_exchange(&turn->taken, true)) {
    atomic_store(&turn->wanted, false);
    bool moved = step(w, deadline_ns);
    atomic_store(&turn->taken, false);
    if (moved) return true;
  }
  return false;
}

bool worker_assist(worker *w, uint64_t deadline_ns) {
  mutator *m = w->mutator;
  stall_note(&m->stall, ART_STALL_ASSIST);
  uint64_t start_ns = clock_now();
  ledger_begin_work(m, start_ns);
  if (!w->collector->ops->work(w, deadline_ns)) return false;
  ledger_end_work(m, start_ns, clock_now());
  collector_wake(w->collector);
  return true;
}

static bool hand_over(worker *w) {
  bool requested = mutator_clear_request(w->mutator, REQUEST_SHARE);
  return (w->collector->ops->hand_over && w->collector->ops->hand_over(w)) || requested;
}

static void block(worker *w, bool briefly) {
  bool had_work = hand_over(w);
  bool answered = threads_block(&w->collector->parts->threads, w->mutator, briefly);
  if (had_work || answered) collector_wake(w->collector);
}

void worker_block(worker *w) {
  block(w, false);
}

void worker_give_up_buffers(worker *w) {
  mutator *m = w->mutator;
  relaxed_sub(&w->collector->parts->allocated_bytes, w->collector->ops->retire_buffers(w));
  remembered_set_flush(m->barriers->remembered, &m->log);
}

void worker_give_up_all(worker *w) {
  if (w->collector->ops->ownership) w->collector->ops->ownership->leave(w);
  worker_give_up_buffers(w);
}

void worker_retire(worker *w) {
  worker_give_up_all(w);
  worker_block(w);
}

void worker_unblock(worker *w) {
  mutator *m = w->mutator;
  threads_unblock(&w->collector->parts->threads, m);
  if (!m->roots_left) return;
  unsigned outer = stall_enter(&m->stall, ART_STALL_ROOTS);
  w->collector->ops->forward_own_roots(w);
  hand_over(w);
  collector_wake(w->collector);
  stall_leave(&m->stall, outer);
}

void worker_safepoint(worker *w) {
  mutator *m = w->mutator;
  heap_parts *parts = w->collector->parts;
  if (mutator_requests(m) & REQUEST_STOP) {
    unsigned outer = stall_enter(&m->stall, ART_STALL_PAUSE);
    block(w, true);
    worker_unblock(w);
    stall_leave(&m->stall, outer);
  } else if (mutator_requests(m) & (REQUEST_ANSWER | REQUEST_SHARE | REQUEST_ROOTS)) {
    if (mutator_clear_request(m, REQUEST_ROOTS)) {
      unsigned outer = stall_enter(&m->stall, ART_STALL_ROOTS);
      w->collector->ops->mark_own_roots(w);
      stall_leave(&m->stall, outer);
    }
    mutator_clear_request(m, REQUEST_SHARE);
    threads_answer(&parts->threads, m);
    if (!worker_assist(w, steering_now(&parts->clock) + BRIEF_SLICE_NS)) {
      collector_wake(w->collector);
    }
  }
}

void *take_patiently(worker *w, size_t bytes, void *(*take)(worker *w, size_t bytes)) {
  heap_parts *parts = w->collector->parts;
  bool is_big = bytes >= BLOCKING_BYTES, blocks = is_big && !atomic_load(&parts->forking);
  if (is_big && bytes > pool_available_bytes(&parts->pool)) return NULL;
  if (blocks) {
    atomic_fetch_add(&parts->blocked_takers, 1);
    worker_block(w);
  }
  void *memory = take(w, bytes);
  if (blocks) {
    worker_unblock(w);
    atomic_fetch_sub(&parts->blocked_takers, 1);
  }
  if (memory) relaxed_add(&parts->allocated_bytes, bytes);
  return memory;
}
