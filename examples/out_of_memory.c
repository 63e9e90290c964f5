// Fills a heap, recovers, and counts its cycles in two ways.
#include <stdatomic.h>
#include <stdio.h>

#include "artheap.h"

static void count_cycles(const art_event *event, void *context) {
  if (event->kind == ART_EVENT_CYCLE) atomic_fetch_add((atomic_ulong *)context, 1);
}

static art_status fill(art_mutator *m, const art_type *type) {
  art_scope scope = art_scope_open(m);
  for (void *block; (block = art_new_array(m, type, 1000));) art_keep(m, block);
  const art_error *error = art_last_error(m);
  fprintf(stderr, "%s\n", error->message);
  art_scope_close(m, scope);  // drops the blocks, so the next allocation succeeds
  return error->status;
}

int main(void) {
  atomic_ulong cycles = 0;
  art_config config = {.options = "-Xmx8m", .listener = count_cycles, .listener_context = &cycles};
  art_heap *heap = art_heap_create(&config, NULL);
  art_mutator *m = heap ? art_attach(heap, NULL) : NULL;
  if (!m) return 1;

  if (fill(m, art_bytes_type(heap)) != ART_OUT_OF_MEMORY) return 1;
  puts("out of memory");
  if (!art_new_array(m, art_bytes_type(heap), 1000)) return 1;
  puts("recovered");

  art_stats stats;
  art_heap_stats(heap, &stats);
  art_heap_destroy(heap);
  return !(stats.full_cycles > 0 && cycles >= stats.full_cycles);
}
