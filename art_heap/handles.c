// The API of global handles. A handle is the address of its slot.
#include "art_heap/heap.h"
#include "base/error.h"

art_handle *art_handle_new(art_mutator *self, void *object) {
  mutator *m = mutator_of(self);
  if (!ensure_running(m, "art_handle_new")) return NULL;
  art_handle *handle = (art_handle *)handles_take(&m->heap->parts.handles, &m->stall);
  stall_end(m);
  if (handle) {
    art_handle_set(self, handle, object);
  } else {
    fail(&m->error, ART_LIMIT_REACHED, "all %d handles are in use", ART_MAX_HANDLES);
  }
  return handle;
}

void *art_handle_get(art_mutator *m, const art_handle *handle) {
  return art_load(m, (const art_slot *)handle);
}

// Having no holder, it counts as old.
void art_handle_set(art_mutator *m, art_handle *handle, void *object) {
  art_store_slow(m, NULL, (art_slot *)handle, (uintptr_t)object);
}

void art_handle_free(art_mutator *self, art_handle *handle) {
  mutator *m = mutator_of(self);
  if (handle) handles_give(&m->heap->parts.handles, (art_slot *)handle, &m->stall);
  stall_end(m);
}
