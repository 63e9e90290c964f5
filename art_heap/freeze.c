// Freezing a graph. All of it is found before any is flagged, so a failure leaves no trace.
#include "art_heap/allocate.h"
#include "art_heap/graph.h"
#include "art_heap/heap.h"

// What a frozen object reaches is frozen already.
static bool find_unfrozen(graph *g, piece p, void *unused) {
  (void)unused;
  mutator *m = g->mutator;
  for (size_t offset = p.from; offset < p.to; offset += sizeof(art_slot)) {
    if (!piece_has_slot(p, offset)) continue;
    art_value value = art_load_value(&m->fast, (art_slot *)(p.object + offset));
    if (is_reference(&m->heap->parts.addresses, value) && !art_is_frozen(art_unbox(value))) {
      graph_number(g, art_unbox(value));
    }
  }
  return true;
}

static bool flag_all(graph *g) {
  mutator *m = g->mutator;
  const ownership_hooks *ownership = heap_ownership(m->heap);
  if (ownership) return ownership->freeze(m->worker, graph_at(g, 0), g->count);
  for (size_t i = g->count; i-- > 0; art_poll(&m->fast))
    header_set_flag(graph_at(g, i), HEADER_FROZEN);
  return true;
}

art_status art_freeze(art_mutator *self, void *object) {
  mutator *m = mutator_of(self);
  check_object(m, object, __func__, "the object");
  if (!may_keep(m, 1, __func__)) return m->error.status;
  if (!object || art_is_frozen(object)) return ART_OK;
  graph g;
  graph_open(&g, m, __func__);
  bool is_whole = graph_explore(&g, object, find_unfrozen, NULL) && flag_all(&g);
  graph_close(&g);
  return is_whole ? ART_OK : m->error.status;
}
