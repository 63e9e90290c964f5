// Who owns what: estates, their deeds, and what passes between threads.
#include <sched.h>
#include <stdlib.h>

#include "base/error.h"
#include "collectors/kn/kn.h"

// A deed that is not a thread's present one has an object, which is hardly ever smaller than this.
enum { HEAP_BYTES_PER_DEED = 64 };

typedef struct debt {
  struct debt *next;
  const void *object;
} debt;

bool estates_init(kn *k) {
  ring_init(&k->free_deeds);
  ring_init(&k->orphans);
  k->deed_capacity =
      MIN(k->counting.collector.parts->maximum_bytes / HEAP_BYTES_PER_DEED, STAMP_BITS / STAMP_ONE);
  k->deeds = pages_map(k->deed_capacity * sizeof *k->deeds);
  return k->deeds;
}

static estate *orphan_at(ring *link) {
  return (estate *)((char *)link - offsetof(estate, among_orphans));
}

// Every thread has left by now.
void estates_destroy(kn *k) {
  for (ring *link = k->orphans.next; k->deeds && link != &k->orphans;) {
    estate *e = orphan_at(link);
    link = link->next;
    for (debt *d; (d = e->debts); free(d)) e->debts = d->next;
    free(e);
  }
  pages_unmap(k->deeds, k->deed_capacity * sizeof *k->deeds);
}

// ---- With the gate held

static void grant_deed(kn *k, estate *e) {
  deed *d = (deed *)k->free_deeds.next;
  if (ring_is_empty(&k->free_deeds)) {
    if (k->deeds_touched == k->deed_capacity) return;
    d = &k->deeds[k->deeds_touched++];
    ring_init(&d->link);
  }
  ring_move(&d->link, &e->deeds);
  relaxed_store(&d->owner, e);
  e->deed_count++;
  e->birthmark = COUNT_LOCAL | (uint64_t)(d - k->deeds) * STAMP_ONE;
}

static bool is_spent(const estate *e, uint64_t state) {
  return !deed_in(e->kn, state)->objects && (state & (COUNT_LOCAL | STAMP_BITS)) != e->birthmark;
}

static void free_deed(estate *e, uint64_t state) {
  deed *d = deed_in(e->kn, state);
  relaxed_store(&d->owner, NULL);
  ring_move(&d->link, &e->kn->free_deeds);
  e->deed_count--;
}

static bool count_out(estate *e, uint64_t state, size_t bytes) {
  e->bytes -= sizeof(kn_record) + bytes;
  deed_in(e->kn, state)->objects--;
  return is_spent(e, state);
}

void estate_lose(estate *e, uint64_t state, size_t bytes) {
  if (count_out(e, state, bytes)) free_deed(e, state);
}

// NULL if the object is frozen.
static estate *owner_of(const kn *k, const void *object) {
  uint64_t state = count_state(count_leader(object));
  return state & COUNT_LOCAL ? relaxed_load(&deed_in(k, state)->owner) : NULL;
}

ring *estates_mailbox(releaser *r, const weak_object *object) {
  return &owner_of(kn_of_releaser(r), object)->mail;
}

static void splice_records(kn_record *into, kn_record *from) {
  if (from->link == &from->count) return;
  join_records(from->link, into->count.next);
  join_records(&into->count, from->count.next);
}

static void merge(estate *into, estate *from) {
  for (ring *link = from->deeds.next; link != &from->deeds; link = link->next) {
    relaxed_store(&((deed *)link)->owner, into);
  }
  ring_splice(&into->deeds, &from->deeds);
  splice_records(&into->suspects, &from->suspects);
  splice_records(&into->shelved, &from->shelved);
  ring_splice(&into->soft.firm, &from->soft.firm);
  ring_splice(&into->mail, &from->mail);
  count_list_splice(&into->releaser.candidates, &from->releaser.candidates);
  for (debt *d; (d = from->debts);) {
    from->debts = d->next;
    d->next = into->debts;
    into->debts = d;
  }
  into->deed_count += from->deed_count;
  into->birthmark |= from->birthmark;  // the orphan has none
  into->bytes += from->bytes;
  into->trial_base_bytes += from->trial_base_bytes;
}

// The one with fewer deeds joins the other, so that no deed moves often. Returns what is left over.
static estate *adopt(kn_worker *w, estate *orphan) {
  estate *own = w->estate;
  ring_remove(&orphan->among_orphans);
  orphan->tenure = ESTATE_HELD;
  bool keeps_own = own->deed_count >= orphan->deed_count;
  w->estate = keeps_own ? own : orphan;
  w->counting.worker.mutator->owns_objects = true;
  estate *other = keeps_own ? orphan : own;
  merge(w->estate, other);
  return other;
}

// ---- Coming and going

estate *estate_create(kn *k) {
  heap_parts *parts = k->counting.collector.parts;
  estate *e = calloc(1, sizeof *e);
  if (!e) return NULL;
  releaser_init(&e->releaser, parts, &k->counting.space, &k->counting.dependents);
  e->releaser.hooks = local_releaser_hooks;
  e->tended_stamp = NO_STAMP;
  e->kn = k;
  join_records(&e->suspects.count, &e->suspects.count);
  join_records(&e->shelved.count, &e->shelved.count);
  ring *rings[] = {&e->among_orphans, &e->deeds, &e->soft.firm, &e->soft.slack, &e->mail};
  for (size_t i = 0; i < COUNT_OF(rings); i++) ring_init(rings[i]);
  return e;
}

bool estate_open(worker *self) {
  kn_worker *w = (kn_worker *)self;
  kn *k = kn_of(self);
  stall *s = &self->mutator->stall;
  self->mutator->owns_objects = true;
  if (w->estate->birthmark) return true;
  lock(gate_of(k), s);
  grant_deed(k, w->estate);
  unlock(gate_of(k));
  return w->estate->birthmark;
}

// Unlocks the gate. Debts for objects that have been frozen since can outlast the last deed.
static void make_orphan(kn *k, estate *e, ring *after) {
  bool is_empty = !e->deed_count && !e->debts;
  e->tenure = ESTATE_ORPHANED;
  if (!is_empty) ring_move(&e->among_orphans, after);
  unlock(gate_of(k));
  if (is_empty) free(e);
}

void estate_abandon(worker *w) {
  estate *e = estate_of(w);
  kn *k = kn_of(w);
  stall *s = &w->mutator->stall;
  ((kn_worker *)w)->estate = NULL;
  w->mutator->owns_objects = false;
  lock(gate_of(k), s);
  uint64_t birthmark = e->birthmark;
  e->birthmark = 0;
  if (birthmark && is_spent(e, birthmark)) free_deed(e, birthmark);
  e->tended_stamp = NO_STAMP;
  make_orphan(k, e, k->orphans.previous);
  bell_ring(&k->counting.collector.parts->finalizers.became_due);  // now anyone may run its own
}

estate *estates_take_orphan(kn *k, stall *s) {
  lock(gate_of(k), s);
  estate *e = ring_is_empty(&k->orphans) ? NULL : orphan_at(k->orphans.previous);
  if (e && e->tended_stamp == relaxed_load(&k->counting.stamp)) e = NULL;
  if (e) {
    ring_remove(&e->among_orphans);
    e->tenure = ESTATE_TENDED;
  }
  unlock(gate_of(k));
  return e;
}

void estates_return_orphan(kn *k, estate *e, stall *s) {
  lock(gate_of(k), s);
  make_orphan(k, e, &k->orphans);
}

void estate_bury(estate *e, const void *object, stall *s) {
  uint64_t state = count_state(object);
  if (!count_out(e, state, object_bytes(kn_type_of(e->kn, object), object))) return;
  lock(gate_of(e->kn), s);
  free_deed(e, state);
  unlock(gate_of(e->kn));
}

// ---- Other threads' objects

// If the system refuses the note, the object keeps its count until the heap goes.
bool estate_owe(worker *w, const void *object) {
  kn *k = kn_of(w);
  lock(gate_of(k), &w->mutator->stall);
  estate *e = owner_of(k, object);
  debt *d = e ? malloc(sizeof *d) : NULL;
  if (d) {
    *d = (debt){e->debts, object};
    e->debts = d;
  }
  unlock(gate_of(k));
  return e;
}

void estate_settle(estate *e, stall *s) {
  lock(gate_of(e->kn), s);
  debt *debts = e->debts;
  e->debts = NULL;
  ring_splice(&e->releaser.cleared, &e->mail);
  unlock(gate_of(e->kn));
  for (debt *d; (d = debts); free(d)) {
    debts = d->next;
    releaser_drop(&e->releaser, d->object);
  }
}

// Returns what the slot holds if the thread may use that, or else 0. An orphan that a release point
// is tending will soon be given back.
static art_value pass_gate(worker *w, const art_slot *slot) {
  kn *k = kn_of(w);
  mutator *m = w->mutator;
  for (;; sched_yield()) {
    lock(gate_of(k), &m->stall);
    art_value value = __atomic_load_n(&slot->bits, __ATOMIC_RELAXED);  // the gate orders it
    void *object = kn_target(k, value);
    estate *owner = object ? owner_of(k, object) : NULL;
    bool is_foreign = owner && owner != estate_of(w);
    bool adopts = is_foreign && owner->tenure == ESTATE_ORPHANED;
    bool waits = is_foreign && owner->tenure == ESTATE_TENDED;
    const type_info *type = is_foreign ? kn_type_of(k, object) : NULL;
    estate *left_over = adopts ? adopt((kn_worker *)w, owner) : NULL;
    unlock(gate_of(k));
    free(left_over);
    if (!is_foreign || adopts) return value;
    if (waits) {
      stall_note(&m->stall, ART_STALL_LOCK);
      continue;
    }
    fail(&m->error, ART_NOT_SHARED,
         "a '%s' belongs to another thread; only what art_freeze has frozen may be shared",
         type->name);
    return 0;
  }
}

art_value estate_read_handle(worker *w, const art_slot *handle) {
  return pass_gate(w, handle);
}

static bool is_plainly_usable(const worker *w, const void *object) {
  return estate_owns(estate_of(w), object) || is_surely_frozen(object);
}

bool estate_may_use(worker *w, art_value value) {
  void *object = kn_target(kn_of(w), value);
  return !object || is_plainly_usable(w, object) || pass_gate(w, &(art_slot){value});
}

static bool is_usable(worker *w, const void *object, bool counts_orphans) {
  if (is_plainly_usable(w, object)) return true;
  kn *k = kn_of(w);
  lock(gate_of(k), NULL);  // the thread may be blocked
  const estate *owner = owner_of(k, object);
  bool usable = !owner || (counts_orphans && owner->tenure != ESTATE_HELD);
  unlock(gate_of(k));
  return usable;
}

bool estate_could_use(worker *w, const void *object) {
  return is_usable(w, object, true);
}

bool estate_owns_or_frozen(worker *w, const void *object) {
  return is_usable(w, object, false);
}
