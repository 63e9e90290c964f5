#include "art_heap/ladder.h"

#include <stdio.h>

#include "art_heap/collect.h"
#include "art_heap/dump.h"
#include "art_heap/heap.h"
#include "base/error.h"
#include "inspect/census.h"
#include "inspect/log_line.h"

// With less free than this after a collection, the gaps in regions included, the program would do
// little but collect.
static bool is_nearly_full(const art_heap *heap) {
  size_t free = excess(pool_usable_bytes(&heap->parts.pool), heap_measure(heap).used_bytes);
  return free + relaxed_load(&heap->collector->gap_bytes) < heap_limit_bytes(heap) / 100;
}

static void *retake(const request *r) {
  arena_trim(r->mutator->heap->parts.arena, &r->mutator->stall);
  return is_nearly_full(r->mutator->heap) ? NULL : r->take(r);
}

static void set_error(mutator *m, size_t bytes, const char *why) {
  const art_heap *heap = m->heap;
  size_t used = heap_measure(heap).used_bytes, limit = heap_limit_bytes(heap);
  size_t target = relaxed_load(&heap->cycles.target_bytes);
  fail(&m->error, ART_OUT_OF_MEMORY,
       "Failed to allocate a %zu byte allocation with %zu free bytes and %s until OOM, target "
       "footprint %zu, growth limit %zu%s",
       bytes, excess(target, used), pretty_size(excess(limit, used)).text, target, limit, why);
}

void *out_of_memory(mutator *m, size_t bytes, const char *why) {
  set_error(m, bytes, why);
  dump_at_out_of_memory(m);
  return NULL;
}

// Returns the length of what it wrote.
static int give_reason(const art_heap *heap, size_t bytes, char *text, size_t text_bytes) {
  size_t regions = pool_available_bytes(&heap->parts.pool) / CHUNK_BYTES;
  if (is_nearly_full(heap)) {
    return snprintf(text, text_bytes,
                    "; giving up on allocation because <1%% of heap free after GC.");
  }
  if (bytes > excess(heap_limit_bytes(heap), heap_measure(heap).used_bytes) +
                  relaxed_load(&heap->collector->gap_bytes)) {
    return snprintf(text, text_bytes, ".");
  }
  if (regions * CHUNK_BYTES >= bytes)
    return snprintf(text, text_bytes, "; failed due to fragmentation.");
  return snprintf(
      text, text_bytes,
      "; failed due to fragmentation (largest possible contiguous allocation %zu bytes). "
      "Number of 256KB sized free regions are: %zu.",
      regions * CHUNK_BYTES, regions);
}

// If the arena's count has risen over a try that failed, the heap's limit is not to blame.
static bool blame_system(const request *r, uint64_t earlier_refusals) {
  if (arena_refusals(r->mutator->heap->parts.arena) == earlier_refusals) return false;
  fail(&r->mutator->error, ART_SYSTEM_REFUSED,
       "Failed to allocate a %zu byte allocation: the system refused memory for jemalloc's tables",
       r->bytes);
  return true;
}

// After a census, and before any other thread has changed the picture.
static void explain(const request *r) {
  art_heap *heap = r->mutator->heap;
  heap_parts *parts = &heap->parts;
  char why[384];
  size_t length = (size_t)give_reason(heap, r->bytes, why, sizeof why);
  if (heap_counting(heap)) {
    threads_stop(&parts->threads, r->mutator);
    take_census(parts);
    length += describe_leaked_cycles(parts, why + length, sizeof why - length);
    threads_resume(&parts->threads);
  }
  describe_census(&parts->types, why + length, sizeof why - length);
  set_error(r->mutator, r->bytes, why);
}

// ---- The last step. One thread compacts while the others take no memory, so that if it still
// finds none, there is none: it has not merely lost a race for it.

static bool no_rescue(art_heap *heap, uint64_t unused) {
  (void)unused;
  return !atomic_load(&heap->rescuing);
}

static void give_way_to_rescue(mutator *m) {
  if (!relaxed_load(&m->heap->rescuing)) return;
  stall_note(&m->stall, ART_STALL_MEMORY);
  cycles_help_until(m, no_rescue, 0);
}

// For the thread that is rescuing.
static bool may_use_compactor(art_heap *heap) {
  uint64_t now_ns = steering_now(&heap->parts.clock), *last_ns = &heap->parts.rescued_ns;
  if (!heap->options.compacts_for_oom ||
      (*last_ns && now_ns - *last_ns < heap->options.oom_compaction_interval_ns)) {
    return false;
  }
  *last_ns = now_ns;
  return true;
}

static void *compact_and_retake(const request *r, bool clears_soft, bool may_compact) {
  compaction progress = {
      .cause = ART_CAUSE_ALLOC, .clears_soft = clears_soft, .spares_compactor = !may_compact};
  void *memory = NULL;
  while (!memory && compact_further(r->mutator, &progress)) memory = retake(r);
  return memory;
}

static void *rescue(const request *r) {
  mutator *m = r->mutator;
  art_heap *heap = m->heap;
  while (atomic_exchange(&heap->rescuing, true)) give_way_to_rescue(m);
  void *object = retake(r);
  bool may_compact = !object && may_use_compactor(heap);
  // Soft references go last. Without any, one compaction is enough.
  if (!object && relaxed_load(&heap->has_soft_references))
    object = compact_and_retake(r, false, may_compact);
  if (!object) object = compact_and_retake(r, true, may_compact);
  if (!object) {  // a cycle that another thread asked for may be holding room for its copies
    cycles_claim(m);
    uint64_t refusals = arena_refusals(heap->parts.arena);
    object = retake(r);
    if (!object && !blame_system(r, refusals)) explain(r);
    cycles_release(heap);
  }
  if (!object && m->error.status == ART_OUT_OF_MEMORY) dump_at_out_of_memory(m);
  atomic_store(&heap->rescuing, false);
  bell_ring(&heap->parts.waiter_bell);
  return object;
}

// ---- The steps before it

// Another thread's cycle will do instead.
static void *collect_and_retake(const request *r, art_cycle_kind kind) {
  mutator *m = r->mutator;
  if (cycles_try_claim(m->heap)) {
    cycle_plan plan = cycles_plan(m->heap, kind, ART_CAUSE_ALLOC);
    plan.program_share = 0;
    cycles_run(m, &plan);
  } else {
    cycles_finish(m);
  }
  give_way_to_rescue(m);
  return retake(r);
}

static void *take_after_collecting(const request *r) {
  mutator *m = r->mutator;
  stall_note(&m->stall, ART_STALL_MEMORY);
  cycles_finish(m);
  give_way_to_rescue(m);
  void *object = retake(r);
  if (!object && m->heap->options.generational) object = collect_and_retake(r, ART_YOUNG);
  if (!object) object = collect_and_retake(r, ART_FULL);
  return object ? object : rescue(r);
}

void *take_or_fail(const request *r) {
  mutator *m = r->mutator;
  give_way_to_rescue(m);
  uint64_t refusals = arena_refusals(m->heap->parts.arena);
  void *memory = r->take(r);
  if (memory) return memory;
  if (heap_collects(m->heap)) return take_after_collecting(r);
  if (blame_system(r, refusals)) return NULL;
  return out_of_memory(m, r->bytes, "; this collector never frees anything.");
}
