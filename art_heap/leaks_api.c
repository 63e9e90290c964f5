// Paths and watches, as artheap/leaks.h offers them.
#include <stdlib.h>

#include "art_heap/allocate.h"
#include "art_heap/collect.h"
#include "art_heap/heap.h"
#include "base/error.h"
#include "inspect/paths.h"

static art_status outcome(mutator *m, bool had_memory) {
  if (!had_memory) fail(&m->error, ART_SYSTEM_REFUSED, "no memory to search the heap");
  return had_memory ? ART_OK : ART_SYSTEM_REFUSED;
}

art_status art_why_alive(art_mutator *self, void *object, art_path *path) {
  mutator *m = mutator_of(self);
  if (!object || !path)
    return misuse(m, ART_BAD_ARGUMENT, __func__, "it needs an object and a path");
  *path = (art_path){.hold = ART_NOT_HELD};
  if (!may_keep(m, 1, __func__)) return m->error.status;
  check_object(m, object, __func__, "the object");
  path->type = art_type_name(art_type_of(self, object));
  // A root follows the object to the end of a running cycle, and is gone before the search.
  art_scope scope = art_scope_open(self);
  art_root kept = art_keep(self, object);
  heap_halt(m);
  path_query query = {.object = art_get(kept), .path = path};
  art_scope_close(self, scope);
  bool searched = find_paths(&m->heap->parts, &query, 1);
  heap_resume(m);
  return outcome(m, searched);
}

// ---- Watches. A phantom reference, unlike a weak one, still knows an object that a finalizer has
// revived.

art_status art_watch_start(art_mutator *self, art_watch *w, void *object) {
  mutator *m = mutator_of(self);
  if (w) *w = (art_watch){.path.hold = ART_NOT_HELD};
  if (!w || !object) return misuse(m, ART_BAD_ARGUMENT, __func__, "it needs a watch and an object");
  if (!ensure_running(m, __func__)) return m->error.status;
  art_reference *phantom = art_reference_new(self, ART_PHANTOM, object, NULL, 0);
  if (phantom) w->handle = art_handle_new(self, phantom, "watch");
  return w->handle ? ART_OK : m->error.status;
}

// With the world stopped.
static const void *watched_object(const art_watch *w) {
  if (!w->handle) return NULL;
  const weak_object *phantom = art_unbox(((const art_slot *)w->handle)->bits);
  return art_unbox(phantom->referent.bits);
}

static void judge(art_watch *w, art_hold hold) {
  if (hold == ART_HELD_STRONGLY) {
    w->state = ART_WATCH_LEAKING;
    w->leaking_checks++;
  } else if (hold == ART_NOT_HELD) {
    w->state = w->leaking_checks ? ART_WATCH_DIED_LATE : ART_WATCH_DIED;
  } else {
    w->state = ART_WATCH_LINGERING;
  }
}

art_status art_watch_check(art_mutator *self, art_watch *watches, size_t count) {
  mutator *m = mutator_of(self);
  if (!ensure_running(m, __func__)) return m->error.status;
  if (!count) return ART_OK;
  if (!watches) return misuse(m, ART_BAD_ARGUMENT, __func__, "it has a count but no watches");
  path_query *queries = calloc(count, sizeof *queries);
  if (!queries) return outcome(m, false);
  heap_halt(m);
  for (size_t i = 0; i < count; i++)
    queries[i] = (path_query){.object = watched_object(&watches[i]), .path = &watches[i].path};
  bool searched = find_paths(&m->heap->parts, queries, count);
  heap_resume(m);
  for (size_t i = 0; searched && i < count; i++) {
    if (watches[i].handle) judge(&watches[i], queries[i].hold);
  }
  free(queries);
  return outcome(m, searched);
}

void art_watch_end(art_mutator *m, art_watch *w) {
  if (!w || !w->handle) return;
  art_handle_free(m, w->handle);
  w->handle = NULL;
}
