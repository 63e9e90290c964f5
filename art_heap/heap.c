// Creating and destroying a heap, and asking about it.
#include "art_heap/heap.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "inspect/check_mode.h"
#include "inspect/log_line.h"

static void detach_at_exit(void *m) {
  art_detach(m);
}

static bool refused(art_error *error, const char *what) {
  return fail(error, ART_SYSTEM_REFUSED, "cannot create a heap: the system refused %s", what);
}

static bool init_parts(heap_parts *parts, const heap_options *options, art_encoding encoding,
                       art_error *error) {
  parts->generational = options->generational;
  parts->stressed = options->stress_interval || options->check;
  parts->clock.counts_work = options->seeded;
  threads_init(&parts->threads);
  events_init(&parts->events);
  root_sets_init(&parts->root_sets);
  parts->destructible.lock = LOCK_INITIALIZER;
  parts->finalizers =
      (finalizer_set){.registered.lock = LOCK_INITIALIZER, .lock = LOCK_INITIALIZER};
  if (!address_space_init(&parts->addresses, options->maximum_bytes)) {
    return fail(error, ART_SYSTEM_REFUSED,
                "cannot create a heap: the system refused the %s of address space that a limit of "
                "%s needs; try a smaller -Xmx",
                pretty_size(address_space_bytes(options->maximum_bytes)).text,
                pretty_size(options->maximum_bytes).text);
  }
  if (!address_space_set_encoding(&parts->addresses, encoding)) {
    return fail(
        error, ART_BAD_ARGUMENT,
        "cannot create a heap: the encoding's mask may have only the top 16 bits and the low "
        "3, and must cover its tag");
  }
  handles_init(&parts->handles, parts->addresses.handles);
  parts->arena = arena_create(parts->addresses.arena, &parts->pool);
  return (parts->arena &&
          pool_init(&parts->pool, parts->addresses.chunks, options->limit_bytes, parts->stressed) &&
          type_table_init(&parts->types) &&
          references_init(&parts->references, options->limit_bytes) &&
          intern_table_init(&parts->interned, &parts->pool) &&
          (!options->check || check_mode_start(parts, options->patience_ns))) ||
         refused(error, "memory for its tables");
}

static void destroy_parts(heap_parts *parts) {
  destructors_run_all(parts);
  check_mode_stop(parts);
  intern_table_destroy(&parts->interned);
  references_destroy(&parts->references);
  root_sets_destroy(&parts->root_sets);
  arena_destroy(parts->arena);
  type_table_destroy(&parts->types);
  pool_destroy(&parts->pool);
  address_space_destroy(&parts->addresses);
}

static void subscribe(art_heap *heap, const art_config *config) {
  event_stream *events = &heap->parts.events;
  heap->ledger.events = events;
  statistics_subscribe(&heap->statistics, events);
  if (heap->options.verbose)
    events_subscribe(events, EVENT_BIT(ART_EVENT_CYCLE), log_cycle, stderr);
  if (config->listener) {
    events_subscribe(events, ALL_EVENTS, config->listener, config->listener_context);
  }
}

static bool assemble(art_heap *heap, const art_config *config, art_error *error) {
  if (!options_parse(config, &heap->options, error) ||
      !init_parts(&heap->parts, &heap->options, config->encoding, error) ||
      !builtin_types_define(&heap->builtin, &heap->parts.types, error)) {
    return false;
  }
  subscribe(heap, config);
  heap->has_key = pthread_key_create(&heap->attached, detach_at_exit) == 0;
  if (!heap->has_key) return refused(error, "a thread-specific key; a process has about 1,000");
  heap->collector = heap->options.collector->create(&heap->parts);
  if (!heap->collector || !cycles_init(heap)) return refused(error, "memory for its collector");
  return daemons_start(heap) || refused(error, "a thread; -XX:GcThreads=0 needs none");
}

// Copes with a heap that is only partly assembled, since the rest is zero.
static void dismantle(art_heap *heap) {
  daemons_stop(heap);
  cycles_destroy(heap);
  if (heap->collector) heap->collector->ops->destroy(heap->collector);
  if (heap->has_key) pthread_key_delete(heap->attached);
  destroy_parts(&heap->parts);
  free(heap);
}

art_heap *art_heap_create(const art_config *config, art_error *error) {
  art_heap *heap = allocate_aligned(sizeof *heap);
  if (!heap) {
    refused(error, "memory");
    return NULL;
  }
  if (assemble(heap, config ? config : &(art_config){0}, error)) return heap;
  dismantle(heap);
  return NULL;
}

art_status art_heap_destroy(art_heap *heap) {
  if (!heap) return ART_OK;
  art_mutator *own = pthread_getspecific(heap->attached);
  if (threads_count(&heap->parts.threads) > (own ? 1 : 0)) return ART_BAD_STATE;
  art_detach(own);
  dismantle(heap);
  return ART_OK;
}

void art_heap_stats(art_heap *heap, art_stats *stats) {
  pool *p = &heap->parts.pool;
  *stats = (art_stats){
      .collector = heap->options.collector->name,
      .policy = heap->options.policy->name,
      .limit_bytes = heap->options.limit_bytes,
      .target_bytes = relaxed_load(&heap->cycles.target_bytes),
      .used_bytes = heap_measure(heap).used_bytes,
      .mean_used_bytes = pool_mean_used_bytes(p),
      .committed_bytes = pool_committed_bytes(p),
      .allocated_bytes = relaxed_load(&heap->parts.allocated_bytes),
      .external_bytes = relaxed_load(&heap->external_bytes),
      .gc_cpu_ns = daemons_cpu_ns(heap) + relaxed_load(&heap->ledger.work_ns),
  };
  statistics_read(&heap->statistics, stats);
  stats->stalls.total_ns += relaxed_load(&heap->ledger.short_stalls_ns);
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
