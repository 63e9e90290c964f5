// The allocation slow path, and the steps between a full heap and out of memory.
#include "art_heap/collect.h"
#include "art_heap/heap.h"
#include "art_heap/pacer.h"
#include "base/error.h"
#include "inspect/log_line.h"
#include "mutators/roots.h"

typedef struct {
  mutator *mutator;
  const type_info *type;
  size_t bytes;
} request;

static void *take(const request *r) {
  worker *w = r->mutator->worker;
  return w->collector->ops->allocate(w, r->type, r->bytes);
}

// With less free than this after a collection, the program would do little but collect.
static bool is_nearly_full(const art_heap *heap) {
  size_t free = excess(pool_usable_bytes(&heap->parts.pool), heap_measure(heap).used_bytes);
  return free < heap->options.limit_bytes / 100;
}

static void *retake(const request *r) {
  return is_nearly_full(r->mutator->heap) ? NULL : take(r);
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

static void *rescue(const request *r) {
  mutator *m = r->mutator;
  art_heap *heap = m->heap;
  while (atomic_exchange(&heap->rescuing, true)) give_way_to_rescue(m);
  compaction progress = {.cause = ART_CAUSE_ALLOC};
  void *object = retake(r);
  while (!object && compact_further(m, &progress)) object = retake(r);
  if (!object) {  // a cycle that another thread asked for may be holding room for its copies
    cycles_claim(m);
    object = retake(r);
    cycles_release(heap);
  }
  atomic_store(&heap->rescuing, false);
  bell_ring(&heap->parts.waiter_bell);
  return object;
}

// ---- The steps before it

// Another thread's cycle will do instead.
static void *collect_and_retake(const request *r, art_cycle_kind kind) {
  mutator *m = r->mutator;
  if (cycles_try_claim(m->heap)) {
    cycle_plan plan = m->heap->cycles.decision.plan;
    plan.kind = kind;
    plan.cause = ART_CAUSE_ALLOC;
    plan.untraced = false;
    plan.takes_all_room = true;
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

// In ART's words.
static void *out_of_memory(mutator *m, size_t bytes, const char *why) {
  const art_heap *heap = m->heap;
  size_t used = heap_measure(heap).used_bytes, limit = heap->options.limit_bytes;
  size_t target = relaxed_load(&heap->cycles.target_bytes);
  fail(&m->error, ART_OUT_OF_MEMORY,
       "Failed to allocate a %zu byte allocation with %zu free bytes and %s until OOM, target "
       "footprint %zu, growth limit %zu%s",
       bytes, excess(target, used), pretty_size(excess(limit, used)).text, target, limit, why);
  return NULL;
}

static const char *why_no_room(const art_heap *heap, size_t bytes) {
  if (!heap_collects(heap)) return "; this collector never frees anything.";
  if (is_nearly_full(heap)) return "; giving up on allocation because <1% of heap free after GC.";
  bool would_fit = bytes + CHUNK_BYTES <= pool_available_bytes(&heap->parts.pool);
  return would_fit ? "; failed due to fragmentation." : "";
}

// ---- The slow path

static bool may_allocate(mutator *m, const char *call) {
  return ensure_running(m, call) &&
         (!roots_overflowed(m) ||
          fail(&m->error, ART_LIMIT_REACHED, "this thread has more than %d roots; close a scope",
               ART_MAX_ROOTS));
}

static void *allocate(mutator *m, const type_info *type, size_t bytes) {
  art_heap *heap = m->heap;
  if (bytes > pool_usable_bytes(&heap->parts.pool)) return out_of_memory(m, bytes, "");
  heap_safepoint(m);
  pace_allocation(m, bytes);
  give_way_to_rescue(m);
  request r = {m, type, bytes};
  art_header *object = take(&r);
  if (!object && heap_collects(heap)) object = take_after_collecting(&r);
  stall_end(m);
  if (!object) return out_of_memory(m, bytes, why_no_room(heap, bytes));
  daemons_keep_ahead(heap);
  *object = type->fast.header;
  return object;
}

void *art_new_slow(art_mutator *self, const art_type *type) {
  mutator *m = mutator_of(self);
  return may_allocate(m, "art_new") ? allocate(m, type_info_of(type), type->rounded_size) : NULL;
}

void *art_new_array_slow(art_mutator *self, const art_type *array_type, size_t length) {
  mutator *m = mutator_of(self);
  const type_info *type = type_info_of(array_type);
  if (!may_allocate(m, "art_new_array")) return NULL;
  if (!array_type->element_size) {
    fail(&m->error, ART_BAD_ARGUMENT, "art_new_array: type '%s' has no elements", type->name);
    return NULL;
  }
  if (length > type->max_length) {
    fail(&m->error, ART_OUT_OF_MEMORY,
         "Failed to allocate an array of %zu elements: one of type '%s' has at most %zu", length,
         type->name, type->max_length);
    return NULL;
  }
  art_array *array = allocate(m, type, instance_bytes(type, length));
  if (array) array->length = length;
  return array;
}
