// Freezing a graph. All of it is found before any is flagged, so a failure leaves no trace.
#include "art_heap/allocate.h"
#include "art_heap/graph.h"
#include "art_heap/heap.h"
#include "base/race_points.h"

// Whether all that it reaches is frozen too. While any thread is flagging that may not be so yet,
// and this one goes through the object's graph itself rather than wait.
static bool is_wholly_frozen(art_heap *heap, const void *object) {
  return header_is_frozen(object) && !atomic_load(&heap->freezers);
}

static bool find_unfrozen(graph *g, piece p, void *unused) {
  (void)unused;
  mutator *m = g->mutator;
  for (size_t offset = p.from; offset < p.to; offset += sizeof(art_slot)) {
    if (!piece_has_slot(p, offset)) continue;
    art_value value = art_load_value(&m->fast, (art_slot *)(p.object + offset));
    if (!is_reference(&m->heap->parts.addresses, value)) continue;
    if (!is_wholly_frozen(m->heap, art_unbox(value))) graph_number(g, art_unbox(value));
  }
  return true;
}

static bool flag_all(graph *g) {
  mutator *m = g->mutator;
  const ownership_hooks *ownership = heap_ownership(m->heap);
  if (ownership) return ownership->freeze(m->worker, graph_at(g, 0), g->count);
  atomic_fetch_add(&m->heap->freezers, 1);
  for (size_t i = g->count; i-- > 0; art_poll(&m->fast)) {
    header_freeze(graph_at(g, i));
    RACE_POINT(RACE_FLAGGED);
  }
  atomic_fetch_sub(&m->heap->freezers, 1);
  return true;
}

art_status art_freeze(art_mutator *self, void *object) {
  mutator *m = mutator_of(self);
  check_object(m, object, __func__, "the object");
  if (!may_keep(m, 1, __func__)) return m->error.status;
  if (!object) return ART_OK;
  if (!ensure_usable(m, art_box(self, object))) return m->error.status;
  if (is_wholly_frozen(m->heap, object)) return ART_OK;
  graph g;
  graph_open(&g, m, __func__);
  bool is_whole = graph_explore(&g, object, find_unfrozen, NULL) && flag_all(&g);
  graph_close(&g);
  return is_whole ? ART_OK : m->error.status;
}
