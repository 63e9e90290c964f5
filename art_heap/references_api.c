// References, queues, ephemerons and finalizers, as artheap/references.h offers them.
#include "art_heap/allocate.h"
#include "art_heap/attachments.h"
#include "art_heap/heap.h"
#include "base/error.h"

// A new object whose first slots, from the referent on, have `values`. None of them can be younger.
static void *new_weak_object(mutator *m, const art_type *type, const art_value *values,
                             size_t count, const char *call) {
  art_mutator *self = &m->fast;
  if (!may_keep(m, count, call)) return NULL;
  for (size_t i = 0; i < count; i++) {
    if (!ensure_usable(m, values[i])) return NULL;
  }
  art_scope scope = art_scope_open(self);
  art_root kept[4];
  for (size_t i = 0; i < count; i++) kept[i] = art_keep_value(self, values[i]);
  weak_object *object = art_new(self, type);
  for (size_t i = 0; object && i < count; i++) {
    art_slot *slot = (art_slot *)((char *)object + type_info_of(type)->fields[i].offset);
    barrier_store(m, object, slot, art_get_value(kept[i]));
  }
  const counting_hooks *counting = heap_counting(m->heap);
  if (object && counting) counting->weaken(m->worker, object, type_info_of(type)->weakness);
  art_scope_close(self, scope);
  stall_end(m);
  return object;
}

// A null referent or queue is always zero, whatever the encoding.
static art_value box_or_zero(const mutator *m, const void *object) {
  return object ? art_box(&m->fast, object) : 0;
}

static void *ending_stall(mutator *m, void *result) {
  stall_end(m);
  return result;
}

// The pointer types are opaque, so a mix-up after an art_load would otherwise compile and run.
static weakness weakness_of(mutator *m, const void *object, bool wants_ephemeron,
                            const char *call) {
  check_object(m, object, call, "the reference");
  weakness kind = object ? type_info_of(art_type_of(&m->fast, object))->weakness : WEAKNESS_NONE;
  if (kind && (kind == WEAKNESS_EPHEMERON) == wants_ephemeron) return kind;
  misuse(m, ART_BAD_ARGUMENT, call,
         wants_ephemeron ? "that is not an ephemeron" : "that is not a reference");
  return WEAKNESS_NONE;
}

// ---- References

art_reference *art_reference_new(art_mutator *self, art_strength strength, void *referent,
                                 art_queue *queue, art_value note) {
  mutator *m = mutator_of(self);
  check_object(m, referent, __func__, "the referent");
  check_object(m, queue, __func__, "the queue");
  check_value(m, note, __func__, "the note");
  if ((unsigned)strength > ART_PHANTOM) {
    fail(&m->error, ART_BAD_ARGUMENT, "%s: there is no strength %d", __func__, strength);
    return NULL;
  }
  if (strength == ART_SOFT && !relaxed_load(&m->heap->has_soft_references)) {
    relaxed_store(&m->heap->has_soft_references, true);
  }
  art_value values[] = {box_or_zero(m, referent), referent ? box_or_zero(m, queue) : 0, 0, note};
  return new_weak_object(m, m->heap->builtin.references[strength], values, COUNT_OF(values),
                         __func__);
}

void *art_reference_get(art_mutator *self, art_reference *reference) {
  mutator *m = mutator_of(self);
  weakness kind = weakness_of(m, reference, false, __func__);
  if (!kind || kind == WEAKNESS_PHANTOM) return NULL;
  art_slot *slot = &reference->weak.referent;
  bool strong = kind == WEAKNESS_SOFT && !heap_counting(m->heap) &&
                !relaxed_load(&m->heap->parts.references.clears_soft);
  return ending_stall(m,
                      strong ? art_unbox(barrier_load(m, slot)) : read_weakly(m, slot, READ_WEAK));
}

bool art_reference_refers_to(art_mutator *self, art_reference *reference, const void *object) {
  mutator *m = mutator_of(self);
  check_object(m, object, __func__, "the object");
  return weakness_of(m, reference, false, __func__) &&
         read_weakly(m, &reference->weak.referent, READ_PEEK) == object;
}

// The collector heals either slot only by compare-and-swap, so it cannot undo this.
void art_reference_clear(art_mutator *self, art_reference *reference) {
  mutator *m = mutator_of(self);
  if (!weakness_of(m, reference, false, __func__)) return;
  if (heap_counting(m->heap)) {
    heap_counting(m->heap)->clear(m->worker, reference);
    stall_end(m);
    return;
  }
  __atomic_store_n(&reference->queue.bits, 0, __ATOMIC_SEQ_CST);
  __atomic_store_n(&reference->weak.referent.bits, 0, __ATOMIC_SEQ_CST);
}

art_value art_reference_note(art_mutator *m, art_reference *reference) {
  return art_load_value(m, &reference->note);
}

art_queue *art_queue_new(art_mutator *m) {
  return art_new(m, mutator_of(m)->heap->builtin.queue);
}

art_reference *art_queue_poll(art_mutator *self, art_queue *queue) {
  mutator *m = mutator_of(self);
  check_object(m, queue, __func__, "the queue");
  if (!ensure_usable(m, art_box(self, queue))) return ending_stall(m, NULL);
  pthread_mutex_t *queue_lock = &m->heap->parts.references.queue_lock;
  lock(queue_lock, &m->stall);
  art_reference *first = art_unbox(barrier_load(m, &queue->first));
  if (first) {
    barrier_store(m, queue, &queue->first, barrier_load(m, &first->next_queued));
    barrier_store(m, first, &first->next_queued, 0);
  }
  unlock(queue_lock);
  return ending_stall(m, first);
}

// ---- Ephemerons

art_ephemeron *art_ephemeron_new(art_mutator *self, void *key, art_value value) {
  mutator *m = mutator_of(self);
  check_object(m, key, __func__, "the key");
  check_value(m, value, __func__, "the value");
  if (!ensure_running(m, __func__)) return NULL;
  if (key) header_set_flag(key, HEADER_KEY);
  art_value values[] = {box_or_zero(m, key), key ? value : 0};
  return new_weak_object(m, m->heap->builtin.ephemeron, values, COUNT_OF(values), __func__);
}

void *art_ephemeron_key(art_mutator *self, art_ephemeron *ephemeron) {
  mutator *m = mutator_of(self);
  if (!weakness_of(m, ephemeron, true, __func__)) return NULL;
  return ending_stall(m, read_weakly(m, &ephemeron->weak.referent, READ_REVIVING));
}

// Reading the key keeps it, and so the value, for the rest of the cycle.
art_value art_ephemeron_value(art_mutator *m, art_ephemeron *ephemeron) {
  return art_ephemeron_key(m, ephemeron) ? art_load_value(m, &ephemeron->value) : 0;
}

void art_ephemeron_set(art_mutator *m, art_ephemeron *ephemeron, art_value value) {
  if (art_ephemeron_key(m, ephemeron)) art_store_value(m, ephemeron, &ephemeron->value, value);
}

// ---- Finalizers

art_status art_add_finalizer(art_mutator *self, void *object, art_finalizer *finalizer,
                             void *context) {
  mutator *m = mutator_of(self);
  if (!object || !finalizer)
    return misuse(m, ART_BAD_ARGUMENT, __func__, "it needs an object and a function");
  watch *record = allocate_watch_for(m, &object, __func__);
  if (!record) return m->error.status;
  record->finalizer = finalizer;
  record->context = context;
  watch_set_add(&m->heap->parts.finalizers.registered, record, m->worker);
  stall_end(m);
  return ART_OK;
}

size_t art_run_finalizers(art_mutator *self, size_t most) {
  mutator *m = mutator_of(self);
  heap_parts *parts = &m->heap->parts;
  size_t count = 0;
  for (watch *record; count < most && ensure_running(m, __func__) &&
                      (record = finalizers_take(&parts->finalizers, m));
       count++) {
    watch due = *record;  // freed first, in case the finalizer leaves by longjmp
    barrier_store(m, NULL, &record->object, 0);
    arena_give(parts->arena, record, &m->stall);
    stall_end(m);
    due.finalizer(self, art_unbox(due.object.bits), due.context);
    art_poll(self);
  }
  stall_end(m);
  return count;
}

bool art_wait_for_finalizers(art_mutator *self, uint64_t timeout_ns) {
  mutator *m = mutator_of(self);
  finalizer_set *set = &m->heap->parts.finalizers;
  uint64_t start_ns = clock_now();
  // Without a daemon, a cycle would stand still while this thread slept. One that stands aside
  // comes back as the thread blocks.
  if (timeout_ns && !relaxed_load(&m->heap->daemons.count) && !m->block_depth &&
      !finalizers_any_due(set, m) && attachments_may_wait(m)) {
    cycles_finish(m);
    stall_forget(m);
  }
  bool due;
  art_block(self);
  for (;;) {
    uint32_t ticket = bell_ticket(&set->became_due);
    uint64_t left_ns = excess(timeout_ns, clock_now() - start_ns);
    due = finalizers_any_due(set, m);
    if (due || !left_ns) break;
    bell_wait(&set->became_due, ticket, 0, left_ns);
  }
  art_unblock(self);
  return due;
}
