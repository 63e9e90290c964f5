#include "collectors/references.h"

#include "base/race_points.h"
#include "collectors/tracer.h"

// An ephemeron and its key take 56 bytes or more, so a heap of nothing else has 9 keys in each.
#define BYTES_PER_BUCKET 512

bool references_init(reference_processor *refs, size_t limit_bytes) {
  *refs = (reference_processor){
      .waiters_lock = LOCK_INITIALIZER,
      .bucket_count = limit_bytes / BYTES_PER_BUCKET,
      .queue_lock = LOCK_INITIALIZER,
  };
  refs->waiters = pages_map(refs->bucket_count * sizeof *refs->waiters);
  return refs->waiters;
}

void references_make_proxies(reference_processor *refs, size_t zygote_bytes) {
  size_t count = zygote_bytes / sizeof *refs->proxies;
  pages_unmap(refs->proxies, refs->proxy_capacity * sizeof *refs->proxies);
  refs->proxies = count ? pages_map(count * sizeof *refs->proxies) : NULL;
  refs->proxy_capacity = refs->proxies ? count : 0;
}

void references_destroy(reference_processor *refs) {
  references_make_proxies(refs, 0);
  pages_unmap(refs->waiters, refs->bucket_count * sizeof *refs->waiters);
}

static reference_processor *processor_of(const worker *w) {
  return &w->collector->parts->references;
}

static uint64_t peek(const art_slot *slot) {
  return __atomic_load_n(&slot->bits, ART_SLOT_LOAD_ORDER);
}

// Whatever the slot holds by now, since the coordinator may have healed it. Healing is a
// compare-and-swap, so a slot that has been cleared stays so.
static void clear(art_slot *slot) {
  __atomic_store_n(&slot->bits, 0, __ATOMIC_RELAXED);
}

void *read_weakly(mutator *m, art_slot *slot, weak_read how) {
  collector *c = m->worker->collector;
  if (c->ops->counting) return c->ops->counting->read_weakly(m->worker, slot, how);
  bool judging = atomic_load(&c->parts->references.judging);
  uint64_t bits = peek(slot);
  void *object = art_unbox(bits);
  if (!judging || !object) return object;
  RACE_POINT(RACE_WEAK_READ);
  void *survivor = c->ops->survivor(c, object);
  if (how == READ_PEEK) return survivor ? survivor : object;
  if (!survivor) survivor = c->ops->keep_alive(m->worker, object, how == READ_REVIVING);
  // Once this thread has seen it gone, a revival must not bring it back.
  if (!survivor && how == READ_WEAK) clear(slot);
  return survivor;
}

// ---- Discovery

// What stands for the object on the lists: itself, unless that would write to the zygote.
static weak_object *link_for(const tracer *t, weak_object *object) {
  reference_processor *refs = processor_of(t->worker);
  if (!(label_of(&t->worker->collector->parts->addresses, object) & LABEL_ZYGOTE)) return object;
  size_t index = relaxed_add(&refs->proxy_count, 1);
  if (index >= refs->proxy_capacity) return object;
  refs->proxies[index].weak.header.bits = header_forwarding_to(object);
  return &refs->proxies[index].weak;
}

static void *object_of(void *link) {
  return settled_address(link, header_load(link));
}

static void add_found(_Atomic(weak_object *) *list, weak_object *link) {
  link->next_found = relaxed_load(list);
  while (!atomic_compare_exchange_weak_explicit(list, &link->next_found, link, memory_order_release,
                                                memory_order_relaxed)) {
  }
}

static art_ephemeron **bucket_of(const reference_processor *refs, const void *key) {
  return &refs->waiters[hash_of_address((uintptr_t)key) % refs->bucket_count];
}

// With the lock held: takes those that wait for the key out of its bucket, and returns the first.
static art_ephemeron *take_waiters(const reference_processor *refs, const void *key) {
  art_ephemeron **place = bucket_of(refs, key);
  while (*place && art_unbox(peek(&((weak_object *)object_of(*place))->referent)) != key)
    place = &(*place)->next_key;
  art_ephemeron *first = *place;
  if (first) *place = first->next_key;
  return first;
}

static void push_value(tracer *t, art_ephemeron *link) {
  tracer_push(t, adjacent_slots(&((art_ephemeron *)object_of(link))->value, 1));
}

// Returns false if the key has been reached. Whoever wins the key marks it before taking the lock,
// so one of the two sees the other.
static bool wait_for_key(tracer *t, art_ephemeron *link, void *key) {
  collector *c = t->worker->collector;
  reference_processor *refs = processor_of(t->worker);
  if (c->ops->survivor(c, key)) return false;
  RACE_POINT(RACE_KEY);
  lock(&refs->waiters_lock, stall_of(t->worker->mutator));
  bool waits = !c->ops->survivor(c, key);
  if (waits) {
    link->next_with_key = take_waiters(refs, key);
    link->next_key = *bucket_of(refs, key);
    *bucket_of(refs, key) = link;
  }
  unlock(&refs->waiters_lock);
  return waits;
}

// With the lock held. Leaves the others of its key for later.
static void release_the_rest(tracer *t, const art_ephemeron *first) {
  reference_processor *refs = processor_of(t->worker);
  art_ephemeron *rest = first->next_with_key;
  if (!rest) return;
  rest->next_key = relaxed_load(&refs->released);
  if (!rest->next_key) termination_add_sources(&t->trace->termination, 1);
  relaxed_store(&refs->released, rest);
}

void references_release_waiters(tracer *t, const void *key) {
  reference_processor *refs = processor_of(t->worker);
  RACE_POINT(RACE_KEY);
  lock(&refs->waiters_lock, stall_of(t->worker->mutator));
  art_ephemeron *first = take_waiters(refs, key);
  if (first) release_the_rest(t, first);
  unlock(&refs->waiters_lock);
  if (first) push_value(t, first);
}

bool references_push_released(tracer *t) {
  enum { WAITERS_PER_STEP = 64 };
  reference_processor *refs = processor_of(t->worker);
  if (!relaxed_load(&refs->released)) return false;
  size_t count = 0;
  lock(&refs->waiters_lock, stall_of(t->worker->mutator));
  for (art_ephemeron *first; count < WAITERS_PER_STEP && (first = relaxed_load(&refs->released));
       count++) {
    art_ephemeron *rest = first->next_with_key;
    if (rest) rest->next_key = first->next_key;
    relaxed_store(&refs->released, rest ? rest : first->next_key);
    push_value(t, first);
  }
  if (count && !relaxed_load(&refs->released)) termination_drop_source(&t->trace->termination);
  unlock(&refs->waiters_lock);
  return count;
}

// A reference's slots are adjacent, and end the object.
static slot_run slots_from(weak_object *reference, art_slot *first) {
  return adjacent_slots(first, (size_t)((art_slot *)((art_reference *)reference + 1) - first));
}

void references_discover(tracer *t, const type_info *type, weak_object *object) {
  reference_processor *refs = processor_of(t->worker);
  if (type->weakness == WEAKNESS_EPHEMERON) {
    void *key = art_unbox(peek(&object->referent));
    if (!key) return;
    weak_object *link = link_for(t, object);
    if (!wait_for_key(t, (art_ephemeron *)link, key)) push_value(t, (art_ephemeron *)link);
    add_found(&refs->found_late, link);
  } else if (type->weakness == WEAKNESS_SOFT && !relaxed_load(&refs->clears_soft)) {
    tracer_push(t, slots_from(object, &object->referent));
  } else {
    tracer_push(t, slots_from(object, &((art_reference *)object)->queue));
    add_found(type->weakness == WEAKNESS_PHANTOM ? &refs->found_late : &refs->found_weak,
              link_for(t, object));
  }
}

// ---- Verdicts

static weak_object *take_found(reference_processor *refs, _Atomic(weak_object *) *list) {
  if (!refs->in_hand) refs->in_hand = atomic_exchange_explicit(list, NULL, memory_order_acquire);
  weak_object *object = refs->in_hand;
  if (object) refs->in_hand = object->next_found;
  return object;
}

static void note_store(worker *w, const void *holder, art_slot *slot, uint64_t bits) {
  barrier_note(&w->collector->barriers, holder, slot, bits, stall_of(w->mutator));
}

// Returns whether it still has a referent.
static bool heal_or_clear(worker *w, weak_object *object) {
  art_slot *slot = &object->referent;
  uint64_t bits = peek(slot);
  if (!bits) return false;
  void *survivor = w->collector->ops->survivor(w->collector, art_unbox(bits));
  RACE_POINT(RACE_VERDICT);
  if (survivor) {
    note_store(w, object, slot, heal(slot, bits, survivor, false));
  } else {
    clear(slot);
  }
  return survivor && peek(slot);
}

bool references_clear_weak(worker *w) {
  reference_processor *refs = processor_of(w);
  weak_object *link = take_found(refs, &refs->found_weak);
  if (!link) return false;
  // A reader may yet clear one whose referent has only just been revived.
  heal_or_clear(w, object_of(link));
  add_found(&refs->found_late, link);
  return true;
}

art_queue *references_enqueue(worker *w, art_reference *reference) {
  if (!peek(&reference->queue)) return NULL;
  // Pairs with the release that stored or healed the slot, as a load of it would.
  art_queue *queue = art_unbox(__atomic_exchange_n(&reference->queue.bits, 0, __ATOMIC_ACQUIRE));
  if (!queue) return NULL;
  reference_processor *refs = processor_of(w);
  uint64_t bits = (uintptr_t)reference | w->collector->parts->addresses.encoding.tag;
  note_if_zygote(&w->collector->barriers, queue);
  note_if_zygote(&w->collector->barriers, reference);
  lock(&refs->queue_lock, stall_of(w->mutator));  // which orders them
  uint64_t first = peek(&queue->first);
  note_store(w, reference, &reference->next_queued, first);
  note_store(w, queue, &queue->first, bits);
  __atomic_store_n(&reference->next_queued.bits, first, __ATOMIC_RELAXED);
  __atomic_store_n(&queue->first.bits, bits, __ATOMIC_RELAXED);
  unlock(&refs->queue_lock);
  return queue;
}

bool references_finish(worker *w) {
  reference_processor *refs = processor_of(w);
  weak_object *link = take_found(refs, &refs->found_weak);
  if (!link) link = take_found(refs, &refs->found_late);
  if (!link) {
    relaxed_store(&refs->proxy_count, 0);
    return false;
  }
  weak_object *object = object_of(link);
  const void *referent = art_unbox(peek(&object->referent));
  if (heal_or_clear(w, object)) return true;
  const type_info *type = type_in_header(w->collector->parts->types.types, header_load(object));
  if (type->weakness == WEAKNESS_EPHEMERON) {
    __atomic_store_n(&((art_ephemeron *)object)->value.bits, 0, __ATOMIC_RELAXED);
    *bucket_of(refs, referent) = NULL;  // all that still wait have dead keys
  } else {
    references_enqueue(w, (art_reference *)object);
  }
  return true;
}
