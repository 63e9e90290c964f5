#include "art_heap/collect.h"

#include "art_heap/heap.h"
#include "base/cancellation.h"
#include "base/quotas.h"
#include "inspect/root_walk.h"
#include "inspect/verify.h"

enum { MAX_FRUITLESS_PASSES = 3 };

// Assumes nothing about what will survive.
static cycle_plan cautious_plan(art_cycle_kind kind, art_cycle_cause cause) {
  return (cycle_plan){
      .kind = kind,
      .cause = cause,
      .nursery_survival = 1,
      .evacuate_below = EVERY_REGION,
      .compacts = true,
  };
}

static void collect(mutator *m, cycle_plan plan) {
  cycles_claim(m);
  bool others_go_on =
      plan.cause != ART_CAUSE_ALLOC && threads_count(&m->heap->parts.threads) > !m->is_internal;
  plan.program_share = others_go_on ? 0.5 : 0;
  cycles_run(m, &plan);
}

// The first pass copies all that fits, and measures the rest for the next.
bool compact_further(mutator *m, compaction *progress) {
  size_t gaps = relaxed_load(&m->heap->collector->gap_bytes);
  bool compacts = !(progress->spares_compactor && m->heap->collector->ops->traits.has_compactor);
  // Before out of memory, any gap may be the one that makes a chunk.
  size_t least_gaps = progress->cause == ART_CAUSE_ALLOC ? 1 : 2 * CHUNK_BYTES;
  if (progress->passes > 0 && (!compacts || gaps < least_gaps)) return false;
  // A pass leaves a part-filled region that only the next one measures, so one may seem to gain
  // nothing.
  if (progress->passes <= 1 || gaps + CHUNK_BYTES / 2 <= progress->gap_bytes) {
    progress->gap_bytes = gaps;
    progress->fruitless_passes = 0;
  } else if (++progress->fruitless_passes == MAX_FRUITLESS_PASSES) {
    return false;
  }
  cycle_plan plan = cautious_plan(ART_FULL, progress->cause);
  if (progress->passes++) plan.evacuate_below = COMPACTED_OCCUPANCY;
  plan.compacts = compacts;
  plan.clears_soft = plan.takes_census = progress->clears_soft;
  collect(m, plan);
  return true;
}

void collect_into_zygote(mutator *m) {
  collect(m, (cycle_plan){.kind = ART_FULL, .cause = ART_CAUSE_ZYGOTE, .makes_zygote = true});
}

void collect_for_stress(mutator *m) {
  if (!heap_collects(m->heap)) return;
  cycle_plan full = cautious_plan(ART_FULL, ART_CAUSE_STRESS);
  collect(m, cautious_plan(ART_YOUNG, ART_CAUSE_STRESS));
  if (m->heap->options.generational) collect(m, full);
  if (!m->checker) return;
  full.compacts = false;
  cycles_claim(m);
  cycles_start(m, &full, (cycle_pace){0}, 0);
}

art_status art_collect(art_mutator *self, art_cycle_kind kind) {
  mutator *m = mutator_of(self);
  if (!ensure_running(m, "art_collect")) return m->error.status;
  if (!heap_collects(m->heap) || m->heap->options.ignores_explicit) return ART_OK;
  if (kind == ART_YOUNG) {
    collect(m, cautious_plan(ART_YOUNG, ART_CAUSE_EXPLICIT));
  } else {
    compaction progress = {.cause = ART_CAUSE_EXPLICIT, .spares_compactor = true};
    while (compact_further(m, &progress)) continue;
    heap_trim(m);
  }
  stall_forget(m);
  return ART_OK;
}

// ---- Looking at a heap that stands still

void heap_halt(mutator *m) {
  cycles_claim(m);
  threads_stop(&m->heap->parts.threads, m);
}

void heap_resume(mutator *m) {
  threads_resume(&m->heap->parts.threads);
  cycles_release(m->heap);
  stall_forget(m);
}

art_status art_verify(art_mutator *self) {
  mutator *m = mutator_of(self);
  if (!ensure_running(m, "art_verify")) return m->error.status;
  heap_halt(m);
  art_value culprit;
  bool sound = verify_heap(m->heap->collector, &m->error, &culprit);
  heap_resume(m);
  return sound ? ART_OK : m->error.status;
}

typedef struct {
  void (*report)(const art_root_info *root, void *context);
  void *context;
} root_reporter;

static void report_root(const found_root *root, void *context) {
  const root_reporter *reporter = context;
  reporter->report(&root->info, reporter->context);
}

art_status art_each_root(art_mutator *self,
                         void (*report)(const art_root_info *root, void *context), void *context) {
  mutator *m = mutator_of(self);
  if (!ensure_running(m, "art_each_root")) return m->error.status;
  heap_halt(m);
  int held = cancellation_hold();
  walk_roots(&m->heap->parts, report_root, &(root_reporter){report, context});
  cancellation_resume(held);
  heap_resume(m);
  return ART_OK;
}
