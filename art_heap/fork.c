// The zygote, and forking a process whose heap is in use.
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "art_heap/attach.h"
#include "art_heap/attachments.h"
#include "art_heap/collect.h"
#include "art_heap/heap.h"
#include "base/cancellation.h"
#include "base/error.h"
#include "malloc_space/jemalloc.h"

art_status art_make_zygote(art_mutator *self) {
  mutator *m = mutator_of(self);
  if (!ensure_running(m, __func__)) return m->error.status;
  if (!heap_collects(m->heap)) return ART_OK;
  compaction progress = {.cause = ART_CAUSE_ZYGOTE};
  while (compact_further(m, &progress)) continue;
  collect_into_zygote(m);
  heap_trim(m);
  stall_forget(m);
  return ART_OK;
}

// ---- Bringing the heap to rest

static bool no_fork(art_heap *heap, uint64_t unused) {
  (void)unused;
  return !atomic_load(&heap->parts.forking);
}

static void while_blocked(mutator *m, void (*act)(art_heap *heap)) {
  worker_block(m->worker);
  act(m->heap);
  worker_unblock(m->worker);
}

// A thread that is taking a big object while blocked would leave the child paying for it.
static void stop_threads(mutator *m) {
  heap_parts *parts = &m->heap->parts;
  for (threads_stop(&parts->threads, m); atomic_load(&parts->blocked_takers);
       threads_stop(&parts->threads, m)) {
    threads_resume(&parts->threads);
    sched_yield();
  }
}

// Those that a thread can hold while it is blocked, or is not attached. Outermost first.
static void each_lock(art_heap *heap, void (*act)(pthread_mutex_t *mutex)) {
  heap_parts *parts = &heap->parts;
  recording_each_lock(heap, act);
  act(&parts->events.lock);
  act(&heap->reports.statistics.lock);
  act(&parts->types.lock);
  act(&parts->finalizers.lock);
  if (heap->collector->ops->each_lock) heap->collector->ops->each_lock(heap->collector, act);
  act(arena_lock(parts->arena));
  act(&parts->pool.lock);
}

static void take_lock(pthread_mutex_t *mutex) {
  lock(mutex, NULL);
}

// ---- In the child

static void forget_other_threads(mutator *m) {
  art_heap *heap = m->heap;
  heap_parts *parts = &heap->parts;
  for (mutator *other = threads_keep_only(&parts->threads, m), *next; other; other = next) {
    next = other->next;
    root_sets_orphan(&parts->root_sets, other);
    worker_give_up_all(other->worker);
    attachments_forget(other);
    free_mutator(other);
  }
  // They may have been waiting for this fork to end.
  atomic_store(&heap->rescuing, false);
  relaxed_store(&heap->cycles.queued, 0);
  bell_forget_sleepers(&parts->threads.released);
  bell_forget_sleepers(&parts->waiter_bell);
  bell_forget_sleepers(&parts->finalizers.became_due);
}

int art_fork(art_mutator *self) {
  mutator *m = mutator_of(self);
  if (!ensure_running(m, __func__)) return -1;
  art_heap *heap = m->heap;
  if (!jemalloc_start()) {  // or another heap's thread might be in the middle of that
    fail(&m->error, ART_SYSTEM_REFUSED,
         "art_fork: the system refused what jemalloc needs to start");
    return -1;
  }
  int held = cancellation_hold();
  while (atomic_exchange(&heap->parts.forking, true)) cycles_help_until(m, no_fork, 0);
  while_blocked(m, recording_await_thread);
  while_blocked(m, tasks_stop);
  cycles_claim(m);
  while_blocked(m, daemons_stop);
  stop_threads(m);

  each_lock(heap, take_lock);
  pid_t child = fork();
  int reason = errno;
  each_lock(heap, unlock);

  if (child == 0) {
    forget_other_threads(m);
    recording_restart_in_child(m);
  }
  threads_resume(&heap->parts.threads);
  while_blocked(m, tasks_resume);
  atomic_store(&heap->parts.forking, false);
  cycles_release(heap);
  stall_forget(m);
  cancellation_resume(held);
  if (child < 0) fail(&m->error, ART_SYSTEM_REFUSED, "art_fork: %s", strerror(reason));
  return child;
}
