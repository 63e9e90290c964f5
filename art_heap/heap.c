// Creating and destroying a heap, and asking about it.
#include "art_heap/heap.h"

#include <stdlib.h>

#include "art_heap/attach.h"
#include "art_heap/attachments.h"
#include "art_heap/parts.h"
#include "base/cancellation.h"

static size_t weak_object_room(const art_heap *heap) {
  return heap_counting(heap) ? heap_counting(heap)->weak_object_room : 0;
}

static bool assemble(art_heap *heap, const art_config *config, art_error *error) {
  heap->cores = own_thread_cores();
  tasks_init(&heap->tasks);
  if (!options_parse(config, &heap->options, error) || !recording_init(heap, config, error) ||
      !parts_init(&heap->parts, &heap->options, config->encoding, error) ||
      !builtin_types_define(&heap->builtin, &heap->parts.types, weak_object_room(heap), error)) {
    return false;
  }
  if (!reports_init(heap, config, error)) return false;
  if (!attachments_start()) return refused(error, "a thread-specific key");
  heap->collector = heap->options.collector->create(&heap->parts);
  if (!heap->collector) return refused(error, "memory for its collector");
  heap->parts.collector = heap->collector;
  if (!cycles_init(heap, config, error)) return false;
  if (!recording_start(heap, error)) return false;
  tasks_resume(heap);
  return true;
}

// Copes with a heap that is only partly assembled, since the rest is zero.
static void dismantle(art_heap *heap) {
  daemons_stop(heap);
  recording_destroy(heap);
  reports_destroy(heap);
  cycles_destroy(heap);
  if (heap->collector) heap->collector->ops->destroy(heap->collector);
  parts_destroy(&heap->parts);
  free(heap);
}

art_heap *art_heap_create(const art_config *config, art_error *error) {
  art_heap *heap = allocate_aligned(sizeof *heap);
  if (!heap) {
    refused(error, "memory");
    return NULL;
  }
  int held = cancellation_hold();
  bool is_whole = assemble(heap, config ? config : &(art_config){0}, error);
  if (!is_whole) dismantle(heap);
  cancellation_resume(held);
  return is_whole ? heap : NULL;
}

art_status art_heap_destroy(art_heap *heap) {
  if (!heap) return ART_OK;
  mutator *own = attachment_to(heap);
  if (threads_count(&heap->parts.threads) > (own ? 1 : 0)) return ART_BAD_STATE;
  int held = cancellation_hold();
  if (own) detach_check_scopes(own);
  if (own) detach(own);
  atomic_store(&heap->parts.foreground, true);  // which cuts a compaction short
  tasks_stop(heap);
  reports_shut_down(heap);
  dismantle(heap);
  cancellation_resume(held);
  return ART_OK;
}

void art_heap_stats(art_heap *heap, art_stats *stats) {
  pool *p = &heap->parts.pool;
  *stats = (art_stats){
      .collector = heap->options.collector->name,
      .policy = cycles_policy_name(heap),
      .limit_bytes = heap_limit_bytes(heap),
      .target_bytes = relaxed_load(&heap->cycles.target_bytes),
      .used_bytes = heap_measure(heap).used_bytes,
      .mean_used_bytes = pool_mean_used_bytes(p),
      .committed_bytes = pool_committed_bytes(p),
      .zygote_bytes = relaxed_load(&heap->parts.zygote_bytes),
      .allocated_bytes = relaxed_load(&heap->parts.allocated_bytes),
      .external_bytes = relaxed_load(&heap->external_bytes),
      .gc_cpu_ns = daemons_cpu_ns(heap) + own_thread_cpu_ns(&heap->tasks.thread) +
                   relaxed_load(&heap->ledger.work_ns),
  };
  statistics_read(&heap->reports.statistics, stats);
  stats->stall_causes = ledger_read(&heap->ledger);
  stats->stalls.total_ns = stall_times_total_ns(&stats->stall_causes);
}

// ---- Types

const art_type *art_define_type(art_heap *heap, const art_type_spec *spec, art_error *error) {
  return type_table_define(&heap->parts.types, spec, error);
}

const art_type *art_bytes_type(const art_heap *heap) {
  return heap->builtin.bytes;
}

const art_type *art_slots_type(const art_heap *heap) {
  return heap->builtin.slots;
}

const art_type *art_type_of(const art_mutator *m, const void *object) {
  const art_heap *heap = ((const mutator *)m)->heap;
  return &type_in_header(heap->parts.types.types, header_load(object))->fast;
}
