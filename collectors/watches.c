#include "collectors/watches.h"

#include "base/cancellation.h"
#include "collectors/tracer.h"

void watch_list_append(watch_list *list, watch *record) {
  record->next = NULL;
  watch_list_splice(list, &(watch_list){record, record});
}

watch *watch_list_pop(watch_list *list) {
  watch *record = list->first;
  if (record) list->first = record == list->last ? NULL : record->next;
  return record;
}

void watch_list_splice(watch_list *list, watch_list *from) {
  if (!from->first) return;
  watch **link = list->first ? &list->last->next : &list->first;
  if (*link != from->first) *link = from->first;
  list->last = from->last;
  *from = (watch_list){0};
}

void watch_set_add(watch_set *set, watch *record, worker *w) {
  const collector *c = w->collector;
  if (c->ops->counting) {
    c->ops->counting->add_watch(w, record, set == &c->parts->finalizers.registered);
    return;
  }
  lock(&set->lock, stall_of(w->mutator));
  watch_list_append(&set->young, record);
  unlock(&set->lock);
}

void watch_set_flip(watch_set *set, bool full, bool traced) {
  if (full) watch_list_splice(&set->condemned, &set->old);
  watch_list_splice(traced ? &set->condemned : &set->old, &set->young);
}

bool watch_set_judge(watch_set *set, worker *w, watch **dead) {
  watch *record = watch_list_pop(&set->condemned);
  if (!record) return false;
  uint64_t bits = __atomic_load_n(&record->object.bits, ART_SLOT_LOAD_ORDER);
  void *survivor = w->collector->ops->survivor(w->collector, art_unbox(bits));
  if (!survivor) {
    *dead = record;
    return true;
  }
  heal(&record->object, bits, survivor, false);
  const heap_parts *parts = w->collector->parts;
  if (parts->generational && is_young(&parts->addresses, survivor)) {
    watch_set_add(set, record, w);
  } else {
    // Its link is left for the next to change, if need be, so that a zygote's records stay shared.
    watch_list_splice(&set->old, &(watch_list){record, record});
  }
  return true;
}

// ---- Destructors

void destructor_run(const type_info *type, void *object) {
  int held = cancellation_hold();
  type->destructor(object, type->destructor_context);
  cancellation_resume(held);
}

static void destruct(const heap_parts *parts, const watch *record) {
  void *object = art_unbox(record->object.bits);
  object = settled_address(object, header_load(object));  // a heap can be destroyed in mid-cycle
  destructor_run(type_in_header(parts->types.types, header_load(object)), object);
}

bool destructors_run_one(worker *w) {
  heap_parts *parts = w->collector->parts;
  watch *dead = NULL;
  if (!watch_set_judge(&parts->destructible, w, &dead)) return false;
  if (dead) {
    destruct(parts, dead);
    arena_give(parts->arena, dead, stall_of(w->mutator));
  }
  return true;
}

void destructors_run_all(heap_parts *parts) {
  watch_set *set = &parts->destructible;
  watch_set_flip(set, true, true);
  for (const watch *record; (record = watch_list_pop(&set->condemned));) destruct(parts, record);
}
