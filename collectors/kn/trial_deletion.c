// Finding garbage cycles by trial deletion, after Bacon and Rajan. All that the suspects reach
// turns grey, and each grey object tallies its references from the others. One whose count is
// higher is held from outside, so it is alive, with all that it reaches. What stays grey is
// garbage.
//
// The true counts are left alone, and the objects' own links are the work lists, so a trial needs
// no memory and does not recurse. It stops at frozen objects, and at those in roots.
#include "collectors/kn/kn.h"

typedef struct {
  estate *estate;
  stall *stall;
  void *first, *last;  // of those that have been grey
  count_list alive;    // and yet to be scanned
} trial;

static bool is_grey(const void *object) {
  return (count_state(object) & (COUNT_LOCAL | COUNT_GREY)) == (COUNT_LOCAL | COUNT_GREY);
}

static void end_grey(void *object) {
  set_local_state(object, count_state(object) & ~(uint64_t)COUNT_GREY);
}

static void append(trial *t, void *object) {
  if (t->first) {
    *link_of(t->last) = count_record_of(object);
  } else {
    t->first = object;
  }
  t->last = object;
}

// NULL if there is none.
static void *take_first(trial *t) {
  void *object = t->first;
  if (!object) return NULL;
  t->first = linked_from(object);
  *link_of(object) = NULL;
  return object;
}

// ---- Edges

typedef void edge_visitor(trial *t, art_slot *slot, void *target);

static void visit_slot(trial *t, art_slot *slot, edge_visitor *visit) {
  void *target = kn_target(t->estate->kn, slot->bits);
  if (target && is_local(target)) visit(t, slot, target);
}

// Every slot that refers to a local object, but for a referent.
ALWAYS_INLINE void each_edge(trial *t, const type_info *type, void *object, edge_visitor *visit) {
  const art_slot *referent = type->weakness ? &((weak_object *)object)->referent : NULL;
  for (size_t i = 0; i < type_run_count(type); i++) {
    slot_run run = object_run(type, object, i);
    for (size_t k = 0; k < run.count; k++) {
      if (slot_run_at(run, k) != referent) visit_slot(t, slot_run_at(run, k), visit);
    }
  }
}

// NULL unless it is local. A frozen one can die at any time.
static void *referent_of(const trial *t, weak_object *object, bool must_be_counted) {
  pthread_mutex_t *gate = gate_of(t->estate->kn);
  lock(gate, t->stall);
  void *referent = art_unbox(__atomic_load_n(&object->referent.bits, __ATOMIC_RELAXED));
  bool is_wanted =
      referent && is_local(referent) && (!must_be_counted || dependent_of_weak(object)->is_counted);
  unlock(gate);
  return is_wanted ? referent : NULL;
}

// Only this estate changes what depends on a local object.
static void each_ephemeron(trial *t, const void *key, void (*visit)(trial *t, art_ephemeron *e)) {
  if (!(header_load(key) & HEADER_KEY)) return;
  kn *k = t->estate->kn;
  lock(gate_of(k), t->stall);
  dependent *first = dependents_find(&k->counting.dependents, key, AWAITS_BURIAL);
  unlock(gate_of(k));
  for (dependent *d = first; d; d = dependents_next(d, first)) {
    weak_object *object = weak_object_of(d);
    if (kn_type_of(k, object)->weakness == WEAKNESS_EPHEMERON) visit(t, (art_ephemeron *)object);
  }
}

// ---- Turning grey

static void turn_grey(trial *t, void *object) {
  if (is_grey(object)) return;
  set_local_state(object, count_state(object) | COUNT_GREY);
  count_record_of(object)->tally = 0;
  append(t, object);
}

static void tally(trial *t, art_slot *slot, void *target) {
  (void)slot;
  if (count_state(target) & COUNT_ROOTED) return;
  turn_grey(t, target);
  count_record_of(target)->tally++;
}

// So that its value is on trial along with its key.
static void turn_ephemeron_grey(trial *t, art_ephemeron *ephemeron) {
  turn_grey(t, ephemeron);
}

static void spread_grey(trial *t) {
  for (const count_record *suspects = &t->estate->suspects.count; suspects->next != suspects;) {
    void *suspect = suspects->next + 1;
    leave_ring(suspect);
    if (!(count_state(suspect) & COUNT_ROOTED)) turn_grey(t, suspect);
  }
  for (void *object = t->first; object; object = linked_from(object)) {
    const type_info *type = kn_type_of(t->estate->kn, object);
    each_edge(t, type, object, tally);
    void *softly_held = type->weakness == WEAKNESS_SOFT ? referent_of(t, object, true) : NULL;
    if (softly_held) tally(t, NULL, softly_held);
    each_ephemeron(t, object, turn_ephemeron_grey);
  }
}

// ---- Finding the living

static void acquit(trial *t, art_slot *slot, void *object) {
  (void)slot;
  if (!is_grey(object)) return;
  end_grey(object);
  count_list_push(&t->alive, object);
}

// For one whose key is alive.
static void acquit_value(trial *t, art_ephemeron *ephemeron) {
  if (!is_grey(ephemeron)) visit_slot(t, &ephemeron->value, acquit);
}

static size_t scan_alive(trial *t, void *object) {
  const type_info *type = kn_type_of(t->estate->kn, object);
  bool is_ephemeron = type->weakness == WEAKNESS_EPHEMERON;
  void *referent = type->weakness ? referent_of(t, object, !is_ephemeron) : NULL;
  if (!is_ephemeron || !referent || !is_grey(referent)) each_edge(t, type, object, acquit);
  if (!is_ephemeron && referent) acquit(t, NULL, referent);
  each_ephemeron(t, object, acquit_value);
  return sizeof(kn_record) + object_bytes(type, object);
}

// Returns their size, and leaves only the garbage linked.
static size_t find_alive(trial *t) {
  size_t bytes = 0;
  for (void *object = t->first; object; object = linked_from(object)) {
    if (!is_grey(object) || count_state(object) / COUNT_ONE == count_record_of(object)->tally)
      continue;
    acquit(t, NULL, object);
    for (void *alive; (alive = count_list_pop(&t->alive));) bytes += scan_alive(t, alive);
  }
  trial all = *t;
  t->first = NULL;
  for (void *object; (object = take_first(&all));) {
    if (is_grey(object)) append(t, object);
  }
  return bytes;
}

// ---- The garbage

static bool has_finalizers(const trial *t) {
  for (const void *object = t->first; object; object = linked_from(object)) {
    if (releaser_has_finalizers(&t->estate->releaser, object, t->stall)) return true;
  }
  return false;
}

// The next trial tells what the finalizers keep from what they do not.
static void disown_all(trial *t) {
  for (void *object; (object = take_first(t));) {
    end_grey(object);
    releaser_disown(&t->estate->releaser, object, t->stall);
  }
}

static void cut(trial *t, art_slot *slot, void *target) {
  slot->bits = 0;
  estate_drop(t->estate, target);
}

static void cut_value(trial *t, art_ephemeron *ephemeron) {
  visit_slot(t, &ephemeron->value, cut);
}

// Each then dies as any object does. No cycle is made of referents alone.
static void cut_all(trial *t) {
  for (void *object; (object = take_first(t));) {
    end_grey(object);
    each_edge(t, kn_type_of(t->estate->kn, object), object, cut);
    each_ephemeron(t, object, cut_value);
  }
}

bool estate_try_deletion(estate *e, stall *s) {
  trial t = {.estate = e, .stall = s};
  spread_grey(&t);
  e->trial_interval_bytes = find_alive(&t);
  bool finalizes = has_finalizers(&t);
  (finalizes ? disown_all : cut_all)(&t);
  return finalizes;
}
