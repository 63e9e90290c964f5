// For a collector that takes each object from the arena. Its threads have no buffer, but each may
// take so much between two visits to the pacer. For a running thread, with its own allowance.
#pragma once

#include "collectors/collector.h"

#define ALLOWANCE_BYTES (16 * KIB)

// For `allocate_quickly`.
ALWAYS_INLINE void *take_from_allowance(worker *w, size_t *allowance, size_t bytes,
                                        void *(*take)(worker *w, size_t bytes)) {
  void *memory = bytes <= *allowance ? take(w, bytes) : NULL;
  if (memory) *allowance -= bytes;
  return memory;
}

// For `allocate`.
static inline void *take_and_renew_allowance(worker *w, size_t *allowance, size_t bytes,
                                             void *(*take)(worker *w, size_t bytes)) {
  heap_parts *parts = w->collector->parts;
  void *memory = take_patiently(w, bytes, take);
  size_t granted = memory && !parts->stressed ? ALLOWANCE_BYTES >> w->mutator->throttle : 0;
  relaxed_add(&parts->allocated_bytes, granted - *allowance);
  *allowance = granted;
  return memory;
}

// For `retire_buffers`.
static inline size_t end_allowance(size_t *allowance) {
  size_t unused = *allowance;
  *allowance = 0;
  return unused;
}

// For `size`. What has been allocated beyond `allocated_before` is young.
static inline heap_size arena_heap_size(const heap_parts *parts, uint64_t allocated_before) {
  size_t spare = arena_spare_bytes(parts->arena);
  size_t used = excess(pool_used_bytes(&parts->pool), spare);
  size_t young = excess(relaxed_load(&parts->allocated_bytes), allocated_before);
  return (heap_size){used, MIN(young, used), spare};
}
