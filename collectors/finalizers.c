#include "collectors/finalizers.h"

#include "base/race_points.h"
#include "collectors/tracer.h"

bool finalizers_flip(finalizer_set *set, bool full, bool traced) {
  watch_set_flip(&set->registered, full, traced);
  lock(&set->lock, NULL);
  if (full) watch_list_splice(&set->due_condemned, &set->due);
  bool any = set->registered.condemned.first || set->due_condemned.first;
  unlock(&set->lock);
  return any;
}

static bool revive_first(worker *w, watch_list *from, watch_list *to) {
  watch *record = watch_list_pop(from);
  if (!record) return false;
  uint64_t bits = record->object.bits;
  heal(&record->object, bits, w->collector->ops->keep_alive(w, art_unbox(bits), true), false);
  watch_list_append(to, record);
  return true;
}

bool finalizers_revive_one(worker *w) {
  finalizer_set *set = &w->collector->parts->finalizers;
  watch *dead = NULL;
  if (watch_set_judge(&set->registered, w, &dead)) {
    if (dead) watch_list_append(&set->dying, dead);
    return true;
  }
  if (revive_first(w, &set->dying, &set->revived)) return true;
  lock(&set->lock, stall_of(w->mutator));
  bool more = revive_first(w, &set->due_condemned, &set->due);
  unlock(&set->lock);
  return more;
}

void finalizers_make_due(finalizer_set *set, watch_list *records, stall *s) {
  lock(&set->lock, s);
  watch_list_splice(&set->due, records);
  unlock(&set->lock);
  bell_ring(&set->became_due);
}

void finalizers_release(worker *w) {
  finalizer_set *set = &w->collector->parts->finalizers;
  if (set->revived.first) finalizers_make_due(set, &set->revived, stall_of(w->mutator));
}

// With the lock held: the first of those that are due whose object the thread could use, or NULL.
static const watch *first_usable(const finalizer_set *set, mutator *m) {
  const ownership_hooks *ownership = m->worker->collector->ops->ownership;
  const watch *due = set->due.first;
  while (due && ownership && !ownership->could_use(m->worker, art_unbox(due->object.bits)))
    due = due->next;
  return due;
}

// Those that it passes go to the end, so that taking many passes each only once.
static watch *pop_due(finalizer_set *set, mutator *m) {
  lock(&set->lock, &m->stall);
  watch *record = watch_list_pop(&set->due_condemned);
  const watch *usable = record ? NULL : first_usable(set, m);
  while (usable && (record = watch_list_pop(&set->due)) != usable)
    watch_list_append(&set->due, record);
  unlock(&set->lock);
  return record;
}

watch *finalizers_take(finalizer_set *set, mutator *m) {
  const ownership_hooks *ownership = m->worker->collector->ops->ownership;
  watch *record;
  // Another thread may be the first to adopt its object.
  while ((record = pop_due(set, m)) && ownership &&
         !ownership->may_use(m->worker, record->object.bits)) {
    watch_list lost = {0};
    watch_list_append(&lost, record);
    finalizers_make_due(set, &lost, &m->stall);
  }
  RACE_POINT(RACE_FINALIZER);
  if (record) record->object.bits = barrier_load(m, &record->object);
  return record;
}

bool finalizers_any_due(finalizer_set *set, mutator *m) {
  lock(&set->lock, NULL);
  bool any = set->due_condemned.first || first_usable(set, m);
  unlock(&set->lock);
  return any;
}
