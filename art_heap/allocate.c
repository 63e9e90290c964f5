#include "art_heap/allocate.h"

#include <stdio.h>

#include "art_heap/heap.h"
#include "art_heap/ladder.h"
#include "art_heap/pacer.h"
#include "base/error.h"
#include "mutators/roots.h"
#include "run_space/size_classes.h"

static void *take_object(const request *r) {
  worker *w = r->mutator->worker;
  return w->collector->ops->allocate(w, r->type, r->bytes);
}

static void *take_non_moving(const request *r) {
  worker *w = r->mutator->worker;
  return w->collector->ops->allocate_non_moving(w, r->type, r->bytes);
}

static void *take_record(const request *r) {
  return arena_take(r->mutator->heap->parts.arena, r->bytes, &r->mutator->stall);
}

static void *allocate(const request *r) {
  mutator *m = r->mutator;
  art_heap *heap = m->heap;
  if (r->bytes > pool_usable_bytes(&heap->parts.pool)) return out_of_memory(m, r->bytes, "");
  heap_safepoint(m);
  bool refills = r->take == take_object && !heap->parts.stressed &&
                 !art_cursor_fits(&m->fast.cursors[bump_cursor_of(r->type)], r->bytes);
  pace_allocation(m, r->bytes, refills);
  void *memory = take_or_fail(r);
  stall_end(m);
  if (memory) daemons_keep_ahead(heap);
  return memory;
}

bool may_keep(mutator *m, size_t roots, const char *call) {
  size_t scope_marks = m->checker && roots ? 2 : 0;
  return ensure_running(m, call) &&
         (roots_count(m) + roots + scope_marks <= ART_MAX_ROOTS ||
          fail(&m->error, ART_LIMIT_REACHED, "this thread has more than %d roots; close a scope",
               ART_MAX_ROOTS));
}

static watch *allocate_watch(mutator *m) {
  const counting_hooks *counting = heap_counting(m->heap);
  size_t bytes = sizeof(watch) + (counting ? counting->watch_room : 0);
  return allocate(&(request){m, NULL, bytes, take_record});
}

watch *allocate_watch_for(mutator *m, void **object, const char *call) {
  check_object(m, *object, call, "the object");
  if (!may_keep(m, 1, call) || !ensure_usable(m, art_box(&m->fast, *object))) return NULL;
  art_scope scope = art_scope_open(&m->fast);
  art_root kept = art_keep(&m->fast, *object);
  m->last_call = call;
  watch *record = allocate_watch(m);
  *object = art_get(kept);
  if (record) record->object.bits = art_get_value(kept);
  art_scope_close(&m->fast, scope);
  return record;
}

static bool is_possible(mutator *m, const type_info *type, size_t length, const char *call) {
  if (!may_keep(m, 0, call)) return false;
  if (length && !type->fast.element_size) {
    return fail(&m->error, ART_BAD_ARGUMENT, "%s: type '%s' has no elements", call, type->name);
  }
  return length <= type->max_length ||
         fail(&m->error, ART_OUT_OF_MEMORY,
              "Failed to allocate an array of %zu elements: one of type '%s' has at most %zu",
              length, type->name, type->max_length);
}

static void *allocate_quickly(mutator *m, const type_info *type, size_t bytes) {
  const collector *c = m->worker->collector;
  bool may = c->ops->allocate_quickly && !type->destructor && !c->parts->stressed;
  return may ? c->ops->allocate_quickly(m->worker, bytes) : NULL;
}

// The record comes first, so that no safepoint lies between an object's birth and its return.
static void *new_object(mutator *m, const type_info *type, size_t length,
                        void *(*take)(const request *r)) {
  heap_parts *parts = &m->heap->parts;
  if (type != type_in_header(parts->types.types, type->fast.header.bits)) {
    char problem[128];
    snprintf(problem, sizeof problem, "type '%.64s' belongs to another heap", type->name);
    misuse(m, ART_BAD_ARGUMENT, m->checker ? m->last_call : "art_new", problem);
    return NULL;
  }
  size_t bytes = instance_bytes(type, length);
  art_header *object = take == take_object ? allocate_quickly(m, type, bytes) : NULL;
  watch *record = NULL;
  if (type->destructor && !heap_counting(m->heap) && bytes <= pool_usable_bytes(&parts->pool)) {
    record = allocate_watch(m);
    if (!record) return NULL;
  }
  if (!object) object = allocate(&(request){m, type, bytes, take});
  if (object) {
    *object = type->fast.header;
    if (type->fast.element_size) ((art_array *)object)->length = length;
    if (m->checker) m->checker->born(m->checker, object);
  }
  if (record && object) {
    record->object.bits = art_box(&m->fast, object);
    watch_set_add(&parts->destructible, record, m->worker);
  } else if (record) {
    arena_give(parts->arena, record, &m->stall);
  }
  stall_end(m);
  return object;
}

void *art_new_slow(art_mutator *self, const art_type *type) {
  mutator *m = mutator_of(self);
  return may_keep(m, 0, "art_new") ? new_object(m, type_info_of(type), 0, take_object) : NULL;
}

__attribute__((noinline)) static void *new_array(mutator *m, const type_info *type, size_t length) {
  return is_possible(m, type, length, "art_new_array") ? new_object(m, type, length, take_object)
                                                       : NULL;
}

// An array's size class depends on its length, so its cursor is bumped here rather than inline.
// Those cursors are empty where there are no size classes.
void *art_new_array_slow(art_mutator *self, const art_type *type, size_t length) {
  size_t bytes =
      length < type->inline_lengths ? instance_bytes(type_info_of(type), length) : SIZE_MAX;
  art_array *array = bytes > MAX_SLOT_BYTES ? NULL : class_cursor_bump(self, size_class_for(bytes));
  if (!array) return new_array(mutator_of(self), type_info_of(type), length);
  *array = (art_array){type->header, length};
  return array;
}

void *art_new_non_moving(art_mutator *self, const art_type *type, size_t length) {
  mutator *m = mutator_of(self);
  if (!is_possible(m, type_info_of(type), length, "art_new_non_moving")) return NULL;
  return new_object(m, type_info_of(type), length, take_non_moving);
}
