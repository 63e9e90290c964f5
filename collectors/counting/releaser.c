#include "collectors/counting/releaser.h"

#include "base/race_points.h"

enum { SLOTS_PER_STEP = 32 };

void releaser_init(releaser *r, heap_parts *parts, counted_space *space,
                   dependent_table *dependents) {
  *r = (releaser){.parts = parts, .space = space, .dependents = dependents};
  ring_init(&r->cleared);
  ring_init(&r->finalizers);
}

static const type_info *type_of(const releaser *r, const void *object) {
  return type_in_header(r->parts->types.types, header_load(object));
}

static void drop_value(releaser *r, art_value value) {
  if (is_reference(&r->parts->addresses, value)) releaser_drop(r, art_unbox(value));
}

// ---- The verdict

bool releaser_has_finalizers(const releaser *r, const void *object, stall *s) {
  if (!(count_state(object) & COUNT_AWAITED)) return false;
  lock(&r->dependents->lock, s);
  bool any = dependents_find(r->dependents, object, AWAITS_FINALIZER);
  unlock(&r->dependents->lock);
  return any;
}

// As count_replace. Its finalizers are taken before any thread can revive it, since one that is
// added after that is for its next death.
static bool disown(releaser *r, void *object, uint64_t *state, uint64_t next, stall *s) {
  lock(&r->dependents->lock, s);
  bool done = count_replace(object, state, next);
  if (done) dependents_take_all(r->dependents, object, AWAITS_FINALIZER, &r->finalizers);
  unlock(&r->dependents->lock);
  return done;
}

// A thread that got hold of the object meanwhile, and so could have given it a finalizer, has
// stamped it. A disowned object has a count until its finalizers have theirs.
static void judge(releaser *r, void *object, stall *s) {
  uint64_t state = count_state(object), next;
  do {
    if (state >= COUNT_ONE) {
      next = state - COUNT_LISTED;
    } else if (counted_space_spares(r->space, object, state, r->stamp)) {
      count_list_append(&r->spared, object);
      return;
    } else if ((state & COUNT_AWAITED) && releaser_has_finalizers(r, object, s)) {
      next = state - COUNT_LISTED + COUNT_DISOWNED + COUNT_ONE;
    } else {
      next = state + COUNT_DYING;
    }
    RACE_POINT(RACE_VERDICT);
  } while (!(next & COUNT_DISOWNED ? disown(r, object, &state, next, s)
                                   : count_replace(object, &state, next)));
  if (state >= COUNT_ONE) return;
  r->dying = object;
  r->stage = state & COUNT_AWAITED ? DEATH_CLEARS_WEAK : DEATH_DROPS_SLOTS;
  r->next_run = 0;
}

// ---- Its dependents. Each of these returns false when none was left.

static bool drop_if_ephemeron(releaser *r, weak_object *cleared) {
  if (type_of(r, cleared)->weakness != WEAKNESS_EPHEMERON) return false;
  drop_value(r, __atomic_exchange_n(&((art_ephemeron *)cleared)->value.bits, 0, __ATOMIC_SEQ_CST));
  return true;
}

// A reference waits to be queued until all else is done, since it may turn out to be dead itself.
static bool clear_one(releaser *r, awaiting what, stall *s) {
  lock(&r->dependents->lock, s);
  dependent *d = dependents_find(r->dependents, r->dying, what);
  if (d) {
    weak_object *object = weak_object_of(d);
    void *counted = dependents_sever(r->dependents, object);
    if (counted) releaser_drop(r, counted);
    if (r->hooks.mailbox) {
      ring_move(&d->peers, r->hooks.mailbox(r, object));
    } else if (!drop_if_ephemeron(r, object)) {
      ring_move(&d->peers, &r->cleared);
    }
  } else if (count_state(r->dying) & COUNT_DISOWNED) {
    count_set_flag(r->dying, COUNT_DISOWNED, false);
  }
  unlock(&r->dependents->lock);
  return d;
}

static bool finalize_one(releaser *r, stall *s) {
  if (ring_is_empty(&r->finalizers)) return false;
  dependent *d = (dependent *)r->finalizers.next;
  ring_remove(&d->peers);
  count_up(r->dying);
  watch_list due = {0};
  watch_list_append(&due, watch_of(d));
  finalizers_make_due(&r->parts->finalizers, &due, s);
  return true;
}

static bool bury_one(releaser *r, stall *s) {
  if (clear_one(r, AWAITS_BURIAL, s)) return true;
  lock(&r->dependents->lock, s);
  dependent *entry = dependents_find(r->dependents, r->dying, AWAITS_INTERNED);
  if (entry) dependents_remove(r->dependents, entry);
  unlock(&r->dependents->lock);
  if (entry) intern_table_remove(r->parts, watch_of(entry), s);
  return entry;
}

static bool queue_one(releaser *r, worker *w) {
  lock(&r->dependents->lock, stall_of(w->mutator));
  ring *first = ring_is_empty(&r->cleared) ? NULL : r->cleared.next;
  if (first) ring_remove(first);
  unlock(&r->dependents->lock);
  if (!first) return false;
  art_reference *reference = (art_reference *)weak_object_of((dependent *)first);
  if (drop_if_ephemeron(r, &reference->weak)) return true;
  count_up(reference);
  art_queue *queue = references_enqueue(w, reference);
  releaser_drop(r, queue ? (void *)queue : reference);
  return true;
}

// ---- The object itself

static void take_leave(releaser *r, const type_info *type, stall *s) {
  if (type->destructor) destructor_run(type, r->dying);
  if (!type->weakness) return;
  lock(&r->dependents->lock, s);
  void *counted = dependents_sever(r->dependents, r->dying);
  unlock(&r->dependents->lock);
  if (counted) releaser_drop(r, counted);
}

static void free_object(releaser *r, const type_info *type, stall *s) {
  checker *c = r->parts->checker;
  if (c) c->died(c, r->dying);
  size_t bytes = object_bytes(type, r->dying);
  if (r->parts->stressed) poison(r->dying, bytes);
  RACE_POINT(RACE_SWEEP);
  r->freed_bytes += counted_space_free(r->space, r->dying, bytes, &r->dead, s);
  r->dying = NULL;
}

static void drop_some_slots(releaser *r, stall *s) {
  const type_info *type = type_of(r, r->dying);
  if (!r->next_run) take_leave(r, type, s);
  if (!r->next_run && r->hooks.take_leave) r->hooks.take_leave(r, r->dying, s);
  size_t runs = type_run_count(type);
  if (!r->slots.count && r->next_run < runs) r->slots = object_run(type, r->dying, r->next_run++);
  slot_run some = slot_run_split(&r->slots, MIN(r->slots.count, SLOTS_PER_STEP));
  for (size_t i = 0; i < some.count; i++) drop_value(r, slot_run_at(some, i)->bits);
  r->work_units += some.count;
  if (!r->slots.count && r->next_run == runs) free_object(r, type, s);
}

static void die_further(releaser *r, stall *s) {
  switch (r->stage) {
    case DEATH_CLEARS_WEAK:
      if (clear_one(r, AWAITS_WEAKLY, s)) return;
      r->stage = count_state(r->dying) & COUNT_DYING ? DEATH_BURIES : DEATH_FINALIZES;
      return;
    case DEATH_FINALIZES:
      if (finalize_one(r, s)) return;
      releaser_drop(r, r->dying);
      r->dying = NULL;
      return;
    case DEATH_BURIES:
      if (!bury_one(r, s)) r->stage = DEATH_DROPS_SLOTS;
      return;
    case DEATH_DROPS_SLOTS:
      drop_some_slots(r, s);
      return;
  }
}

void releaser_disown(releaser *r, void *object, stall *s) {
  uint64_t state = count_state(object);
  if (state & COUNT_AWAITED) {
    disown(r, object, &state, state + COUNT_ONE, s);
  } else {
    count_up(object);
  }
  r->dying = object;
  r->stage = state & COUNT_AWAITED ? DEATH_CLEARS_WEAK : DEATH_FINALIZES;
  while (r->dying) die_further(r, s);
}

bool releaser_turn_soft(releaser *r, soft_rings *soft, bool is_counted, stall *s) {
  lock(&r->dependents->lock, s);
  void *referent = dependents_turn_soft(soft, is_counted);
  if (referent && is_counted) count_up(referent);
  if (referent && !is_counted) releaser_drop(r, referent);
  unlock(&r->dependents->lock);
  return referent;
}

bool releaser_step(releaser *r, worker *w) {
  stall *s = stall_of(w->mutator);
  r->work_units++;
  if (!r->dying && r->candidates.first) {
    judge(r, count_list_pop(&r->candidates), s);
  } else if (!r->dying && !queue_one(r, w)) {
    r->freed_bytes += counted_space_flush(r->space, &r->dead, s);
    return false;
  }
  if (r->dying) die_further(r, s);
  return true;
}
