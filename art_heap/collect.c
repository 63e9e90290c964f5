#include "art_heap/collect.h"

#include "art_heap/heap.h"
#include "inspect/verify.h"

#define EVERY_REGION 2.0

// Assumes nothing about what will survive.
static void collect(mutator *m, art_cycle_kind kind, art_cycle_cause cause, double evacuate_below) {
  cycle_plan plan = {
      .kind = kind,
      .cause = cause,
      .nursery_survival = 1,
      .evacuate_below = evacuate_below,
      .takes_all_room = true,
  };
  cycles_claim(m);
  cycles_run(m, &plan);
}

// The first pass copies all that fits, and measures the rest for the next.
bool compact_further(mutator *m, compaction *progress) {
  size_t gaps = relaxed_load(&m->heap->cycles.gap_bytes);
  if (progress->passes > 0 && gaps < 2 * CHUNK_BYTES) return false;
  if (progress->passes > 1 && gaps + CHUNK_BYTES / 2 > progress->gap_bytes) return false;
  progress->gap_bytes = gaps;
  collect(m, ART_FULL, progress->cause, progress->passes++ ? COMPACTION_OCCUPANCY : EVERY_REGION);
  return true;
}

void collect_for_stress(mutator *m) {
  if (!heap_collects(m->heap)) return;
  if (m->heap->options.generational) collect(m, ART_YOUNG, ART_CAUSE_STRESS, 0);
  collect(m, ART_FULL, ART_CAUSE_STRESS, EVERY_REGION);
}

static void give_pages_back(mutator *m) {
  worker_block(m->worker);
  pool *p = &m->heap->parts.pool;
  // Bounded, since other threads may go on freeing.
  for (size_t left = pool_committed_bytes(p) / CHUNK_BYTES; left && pool_trim(p); left--) continue;
  worker_unblock(m->worker);
}

// The time that a thread asks to spend is no stall.
static void forget_stall(mutator *m) {
  m->stall.causes = 0;
}

art_status art_collect(art_mutator *self, art_cycle_kind kind) {
  mutator *m = mutator_of(self);
  if (!ensure_running(m, "art_collect")) return m->error.status;
  if (!heap_collects(m->heap)) return ART_OK;
  if (kind == ART_YOUNG) {
    collect(m, ART_YOUNG, ART_CAUSE_EXPLICIT, SPARSE_OCCUPANCY);
  } else {
    compaction progress = {.cause = ART_CAUSE_EXPLICIT};
    while (compact_further(m, &progress)) continue;
    if (!m->heap->parts.stressed) give_pages_back(m);
  }
  forget_stall(m);
  return ART_OK;
}

art_status art_verify(art_mutator *self) {
  mutator *m = mutator_of(self);
  art_heap *heap = m->heap;
  if (!ensure_running(m, "art_verify")) return m->error.status;
  cycles_claim(m);
  threads_stop(&heap->parts.threads, m);
  bool sound = verify_heap(heap->collector, &m->error);
  threads_resume(&heap->parts.threads);
  cycles_release(heap);
  forget_stall(m);
  return sound ? ART_OK : m->error.status;
}
