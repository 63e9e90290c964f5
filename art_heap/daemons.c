#include "art_heap/daemons.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include "art_heap/heap.h"

// It shares what it holds this often, which bounds what is stuck with it if it is preempted.
#define DAEMON_SLICE_NS (2 * SLICE_NS)

static size_t prefault_ceiling(const art_heap *heap) {
  return relaxed_load(&heap->cycles.target_bytes);
}

static bool tend_pages(art_heap *heap) {
  pool *p = &heap->parts.pool;
  if (!relaxed_load(&heap->daemons.tending_pages)) return false;
  if (pool_wants_trim(p) ? pool_trim(p) : pool_prefault(p, prefault_ceiling(heap))) return true;
  relaxed_store(&heap->daemons.tending_pages, false);
  return false;
}

static bool collect(art_heap *heap, worker *w) {
  return heap_collects(heap) &&
         heap->collector->ops->work(w, steering_now(&heap->parts.clock) + DAEMON_SLICE_NS);
}

static void *run(void *context) {
  const daemon_thread *self = context;
  art_heap *heap = self->heap;
  pthread_setname_np(pthread_self(), "HeapTaskDaemon");
  // A batch thread has its usual share of the processor, but does not preempt whoever woke it.
  pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
  for (;;) {
    uint32_t ticket = bell_ticket(&heap->parts.daemon_bell);
    if (atomic_load(&heap->daemons.stopping)) return NULL;
    if (!collect(heap, self->worker) && !tend_pages(heap)) {
      bell_wait(&heap->parts.daemon_bell, ticket, 0, BELL_FOREVER);
    }
  }
}

static bool start_one(art_heap *heap) {
  const collector_class *ops = heap->collector->ops;
  daemon_thread *d = &heap->daemons.threads[heap->daemons.count];
  *d = (daemon_thread){.heap = heap, .worker = ops->create_worker(heap->collector, NULL)};
  if (!d->worker) return false;
  if (pthread_create(&d->thread, NULL, run, d) != 0) {
    free(d->worker);
    return false;
  }
  heap->daemons.count++;
  return true;
}

bool daemons_start(art_heap *heap) {
  // They inherit this mask, so the program's signals go to the program's threads.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  while (heap->daemons.count < heap->options.gc_threads && start_one(heap)) continue;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return heap->daemons.count == heap->options.gc_threads;
}

void daemons_stop(art_heap *heap) {
  daemon_pool *daemons = &heap->daemons;
  unsigned count = atomic_exchange(&daemons->count, 0);
  atomic_store(&daemons->stopping, true);
  bell_ring(&heap->parts.daemon_bell);
  for (unsigned i = 0; i < count; i++) {
    pthread_join(daemons->threads[i].thread, NULL);
    free(daemons->threads[i].worker);
  }
}

void daemons_keep_ahead(art_heap *heap) {
  const pool *p = &heap->parts.pool;
  if (relaxed_load(&heap->daemons.tending_pages) ||
      !(pool_wants_trim(p) || pool_wants_prefault(p, prefault_ceiling(heap)))) {
    return;
  }
  relaxed_store(&heap->daemons.tending_pages, true);  // the bell carries it
  bell_ring(&heap->parts.daemon_bell);
}

uint64_t daemons_cpu_ns(const art_heap *heap) {
  uint64_t total = 0;
  for (unsigned i = 0; i < heap->daemons.count; i++) {
    clockid_t clock;
    if (pthread_getcpuclockid(heap->daemons.threads[i].thread, &clock) == 0) {
      total += clock_read(clock);
    }
  }
  return total;
}
