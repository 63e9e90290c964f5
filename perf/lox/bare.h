// Included ahead of each file of lox/, this makes artlox-bare: the same VM with no barrier, root or
// poll. It exists to measure what those cost, and is sound only because its heap never collects.
#pragma once

#include <string.h>

#include "artheap.h"

static inline art_heap *bare_heap_create(const art_config *config, art_error *error) {
  art_config own = *config;
  own.options = "-Xgc:NoGC";
  art_heap *heap = art_heap_create(&own, error);
  if (!heap) return NULL;
  art_stats stats;
  art_heap_stats(heap, &stats);
  if (strcmp(stats.collector, "NoGC") == 0) return heap;
  art_heap_destroy(heap);
  *error = (art_error){ART_BAD_OPTION, "a build without barriers runs only under -Xgc:NoGC"};
  return NULL;
}

#define art_heap_create bare_heap_create

#define art_load_value(m, slot) ((void)(m), (slot)->bits)
#define art_load(m, slot) art_unbox(art_load_value(m, slot))
#define art_store_value(m, holder, slot, value) ((void)(m), (void)(holder), (slot)->bits = (value))
#define art_store(m, holder, slot, object) art_store_value(m, holder, slot, art_box(m, object))
#define art_poll(m) ((void)(m))

// A root is a plain variable.
#define art_root art_value
#define art_keep_value(m, value) ((void)(m), (value))
#define art_keep(m, object) art_keep_value(m, (uintptr_t)(object))
#define art_get_value(root) (root)
#define art_get(root) ((void *)(uintptr_t)(root))
#define art_set(root, object) ((root) = (uintptr_t)(object))
#define art_scope_open(m) ((void)(m), (art_scope){0})
#define art_scope_close(m, scope) ((void)(m), (void)(scope))
