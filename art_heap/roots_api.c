// Handles, pins and root sets, as artheap/roots.h offers them.
#include <stdlib.h>

#include "art_heap/heap.h"
#include "base/error.h"
#include "base/race_points.h"

// ---- Handles. A handle is the address of its slot.

static const char free_name[] = "free";

static bool is_in_use(mutator *m, const void *handle, const char *call) {
  if (*handle_name(&m->heap->parts.handles, handle) != free_name) return true;
  misuse(m, ART_BAD_STATE, call, "it has been freed already");
  return false;
}

static art_slot *new_handle(mutator *m, void *object, const char *name, const char *call) {
  if (!ensure_unblocked(m, call)) return NULL;
  check_object(m, object, call, "the object");
  if (!ensure_usable(m, art_box(&m->fast, object))) return NULL;
  handle_table *handles = &m->heap->parts.handles;
  art_slot *slot = handles_take(handles, &m->stall);
  if (slot) {
    *handle_name(handles, slot) = name;
    barrier_store(m, NULL, slot, art_box(&m->fast, object));
  } else {
    fail(&m->error, ART_LIMIT_REACHED, "all %d handles are in use", ART_MAX_HANDLES);
  }
  stall_end(m);
  return slot;
}

art_handle *art_handle_new(art_mutator *m, void *object, const char *name) {
  return (art_handle *)new_handle(mutator_of(m), object, name, "art_handle_new");
}

void art_handle_free(art_mutator *self, art_handle *handle) {
  mutator *m = mutator_of(self);
  check_thread(m, "art_handle_free");
  if (!handle || !is_in_use(m, handle, "art_handle_free")) return;
  *handle_name(&m->heap->parts.handles, (art_slot *)handle) = free_name;
  barrier_store(m, NULL, (art_slot *)handle, 0);
  handles_give(&m->heap->parts.handles, (art_slot *)handle, &m->stall);
  stall_end(m);
}

art_value art_handle_get_value(art_mutator *self, const art_handle *handle) {
  mutator *m = mutator_of(self);
  check_thread(m, "art_handle_get");
  const ownership_hooks *ownership = heap_ownership(m->heap);
  const art_slot *slot = (const art_slot *)handle;
  art_value value = ownership ? ownership->read_handle(m->worker, slot) : barrier_load(m, slot);
  stall_end(m);
  return value;
}

void *art_handle_get(art_mutator *m, const art_handle *handle) {
  return art_unbox(art_handle_get_value(m, handle));
}

void art_handle_set_value(art_mutator *self, art_handle *handle, art_value value) {
  mutator *m = mutator_of(self);
  check_value(m, value, "art_handle_set_value", "the value");
  barrier_store(m, NULL, (art_slot *)handle, value);
  stall_end(m);
}

void art_handle_set(art_mutator *m, art_handle *handle, void *object) {
  check_object(mutator_of(m), object, "art_handle_set", "the object");
  art_handle_set_value(m, handle, art_box(m, object));
}

// ---- Pins. A pin is a handle, and a count on the object's region.

static void set_pinned(mutator *m, const void *object, bool pinned) {
  const collector_class *ops = m->heap->collector->ops;
  if (ops->pin) ops->pin(m->worker, object, pinned);
}

art_pin *art_pin_object(art_mutator *self, void *object) {
  mutator *m = mutator_of(self);
  art_slot *slot = new_handle(m, object, pin_name, "art_pin_object");
  RACE_POINT(RACE_PIN);
  if (slot) set_pinned(m, object, true);
  stall_end(m);
  return (art_pin *)slot;
}

void art_unpin(art_mutator *self, art_pin *pin) {
  mutator *m = mutator_of(self);
  if (!pin || !is_in_use(m, pin, __func__)) return;
  if (m->heap->collector->ops->pin) set_pinned(m, art_handle_get(self, (art_handle *)pin), false);
  art_handle_free(self, (art_handle *)pin);
}

// ---- Root sets

static art_roots *add_set(mutator *m, art_roots description, const char *call) {
  if (!ensure_unblocked(m, call)) return NULL;
  art_roots *set = malloc(sizeof *set);
  if (!set) {
    fail(&m->error, ART_SYSTEM_REFUSED, "%s: the system refused memory", call);
    return NULL;
  }
  *set = description;
  root_sets_add(m, set);
  return set;
}

art_roots *art_add_roots(art_mutator *m, art_root_callback *callback, void *context,
                         const char *name) {
  art_roots set = {.name = name, .callback = callback, .context = context};
  return add_set(mutator_of(m), set, "art_add_roots");
}

art_roots *art_add_stack(art_mutator *m, art_value *const *base, art_value *const *top,
                         const char *name) {
  return add_set(mutator_of(m), (art_roots){.name = name, .base = base, .top = top},
                 "art_add_stack");
}

static art_status outcome(mutator *m, bool allowed, const char *call, const char *problem) {
  stall_end(m);
  return allowed ? ART_OK : misuse(m, ART_BAD_STATE, call, problem);
}

typedef struct {
  art_visitor visitor;
  mutator *mutator;
  bool is_usable;
} usability;

static void try_cells(art_visitor *visitor, art_slot *cells, size_t count) {
  usability *u = (usability *)visitor;
  for (size_t i = 0; u->is_usable && i < count; i++)
    u->is_usable = ensure_usable(u->mutator, cells[i].bits);
}

// For a set that the thread has. Sets its error if a root is another thread's object.
static bool ensure_set_usable(mutator *m, const art_roots *roots) {
  usability u = {{try_cells, m->fast.tag}, m, true};
  if (heap_ownership(m->heap)) root_set_visit(roots, &u.visitor);
  stall_end(m);
  return u.is_usable;
}

static void count_parked(mutator *m, const art_roots *roots, bool is_parked) {
  if (heap_counting(m->heap)) heap_counting(m->heap)->count_parked(m->worker, roots, is_parked);
}

void art_remove_roots(art_mutator *self, art_roots *roots) {
  mutator *m = mutator_of(self);
  if (!roots || !ensure_unblocked(m, __func__)) return;
  if (root_sets_resume(&m->heap->parts.root_sets, m, roots)) count_parked(m, roots, false);
  outcome(m, root_sets_remove(&m->heap->parts.root_sets, m, roots), __func__,
          "the set is another thread's");
}

art_status art_park_roots(art_mutator *self, art_roots *roots) {
  mutator *m = mutator_of(self);
  heap_parts *parts = &m->heap->parts;
  if (!ensure_unblocked(m, __func__)) return m->error.status;
  if (heap_counting(m->heap) && root_sets_owns(&parts->root_sets, m, roots)) {
    if (!ensure_set_usable(m, roots)) return m->error.status;
    count_parked(m, roots, true);
  }
  return outcome(m, root_sets_park(&parts->root_sets, m, roots, parts->addresses.epoch), __func__,
                 "the set is not this thread's");
}

typedef struct {
  art_visitor visitor;
  mutator *mutator;
} resumer;

static void load_cells(art_visitor *visitor, art_slot *cells, size_t count) {
  for (size_t i = 0; i < count; i++) barrier_load(((resumer *)visitor)->mutator, &cells[i]);
}

art_status art_resume_roots(art_mutator *self, art_roots *roots) {
  mutator *m = mutator_of(self);
  heap_parts *parts = &m->heap->parts;
  if (!ensure_unblocked(m, __func__)) return m->error.status;
  bool resumed = root_sets_resume(&parts->root_sets, m, roots);
  if (resumed && !ensure_set_usable(m, roots)) {
    root_sets_park(&parts->root_sets, m, roots, roots->epoch);
    return m->error.status;
  }
  if (resumed) count_parked(m, roots, false);
  RACE_POINT(RACE_RESUMED);
  if (resumed && roots->epoch != parts->addresses.epoch &&
      atomic_load(&m->heap->collector->active)) {
    stall_note(&m->stall, ART_STALL_ROOTS);
    root_set_visit(roots, &(resumer){{load_cells, self->tag}, m}.visitor);
  }
  return outcome(m, resumed, __func__, "the set is not parked");
}
