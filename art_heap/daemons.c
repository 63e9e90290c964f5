#include "art_heap/daemons.h"

#include <sched.h>
#include <stdlib.h>

#include "art_heap/heap.h"

// It shares what it holds this often, which bounds what is stuck with it if it is preempted.
#define DAEMON_SLICE_NS (2 * SLICE_NS)
#define STAND_ASIDE_NS (2 * MILLISECOND)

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

static bool every_core_is_taken(art_heap *heap) {
  unsigned cores = heap->options.shared_cores;
  return cores && relaxed_load(&heap->parts.threads.running) >= cores;
}

// To work now it would take a thread's core, for a turn of the scheduler's that is far longer than
// an assist. Returns false if it should work all the same, since the program has done none.
static bool stand_aside(art_heap *heap) {
  bell *eased = &heap->parts.threads.eased;
  uint32_t ticket = bell_ticket(eased);
  bool aside = every_core_is_taken(heap) && atomic_load(&heap->collector->active);
  if (aside != relaxed_load(&heap->daemons.standing_aside))
    relaxed_store(&heap->daemons.standing_aside, aside);
  if (!aside) return false;
  uint64_t units = relaxed_load(&heap->collector->work_units);
  bell_wait(eased, ticket, 0, STAND_ASIDE_NS);
  return relaxed_load(&heap->collector->work_units) != units;
}

static void run(void *context) {
  const daemon_thread *self = context;
  art_heap *heap = self->heap;
  for (;;) {
    uint32_t ticket = bell_ticket(&heap->parts.daemon_bell);
    if (atomic_load(&heap->daemons.stopping)) return;
    // Pages first: what a thread faults in itself stalls it, and is never a huge page.
    if (!tend_pages(heap) && !stand_aside(heap) && !collect(heap, self->worker)) {
      bell_wait(&heap->parts.daemon_bell, ticket, 0, BELL_FOREVER);
    } else if (relaxed_load(&heap->parts.threads.running)) {
      // If the kernel has put it on a thread's core, it would keep that for milliseconds.
      sched_yield();
    }
  }
}

static bool start_one(art_heap *heap) {
  daemon_thread *d = &heap->daemons.threads[heap->daemons.count];
  d->heap = heap;
  d->worker = heap->collector->ops->create_worker(heap->collector, NULL);
  if (!d->worker) return false;
  if (!own_thread_start(&d->thread, "HeapTaskDaemon", &heap->cores, run, d)) {
    free(d->worker);
    return false;
  }
  heap->daemons.count++;
  return true;
}

void daemons_start(art_heap *heap) {
  if (relaxed_load(&heap->daemons.started)) return;
  relaxed_store(&heap->daemons.started, true);
  atomic_store(&heap->daemons.stopping, false);
  while (heap->daemons.count < heap->options.gc_threads && start_one(heap)) continue;
}

void daemons_stop(art_heap *heap) {
  daemon_pool *daemons = &heap->daemons;
  atomic_store(&daemons->stopping, true);
  bell_ring(&heap->parts.daemon_bell);
  for (unsigned i = 0; i < daemons->count; i++) {
    own_thread_join(&daemons->threads[i].thread);
    free(daemons->threads[i].worker);
  }
  daemons->count = 0;
  relaxed_store(&daemons->started, false);
  bell_ring(&heap->parts.waiter_bell);  // for the steps that they have left
}

void daemons_keep_ahead(art_heap *heap) {
  const pool *p = &heap->parts.pool;
  trim_note_activity(heap);
  if (relaxed_load(&heap->daemons.tending_pages) ||
      !(pool_wants_trim(p) || pool_wants_prefault(p, prefault_ceiling(heap)))) {
    return;
  }
  if (!relaxed_load(&heap->daemons.started)) {
    if (!cycles_try_claim(heap)) return;
    daemons_start(heap);
    cycles_release(heap);
  }
  relaxed_store(&heap->daemons.tending_pages, true);  // the bell carries it
  bell_ring(&heap->parts.daemon_bell);
}

uint64_t daemons_cpu_ns(art_heap *heap) {
  uint64_t total = 0;
  for (unsigned i = 0; i < heap->options.gc_threads; i++) {
    total += own_thread_cpu_ns(&heap->daemons.threads[i].thread);
  }
  return total;
}
