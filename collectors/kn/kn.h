// Kotlin/Native's first memory model. An object that is not frozen is local: it belongs to an
// estate, whose thread alone may use it, counts it without atomics, and frees it. A frozen one is
// counted and released as ARC's are. A local object may refer to frozen ones, and to those of its
// own estate.
//
// kn.c has the store, estates.c who owns what, local_release.c a thread's own collection,
// trial_deletion.c its cycles, and components.c freezing. docs/counting.md says why it is correct.
#pragma once

#include "collectors/counting/counting.h"

// What precedes each object. One that is a suspect or shelved is never listed, so its count's
// `next` makes a ring with `link`.
typedef struct {
  // In a ring, the one before; in a trial, the next that has been grey; in a frozen component,
  // the next member. Otherwise NULL.
  count_record *link;
  count_record count;
} kn_record;

// In a count's state. A local object has its deed's number in place of a stamp.
enum {
  COUNT_GREY = 64,     // local: the running trial has not shown it to be alive
  COUNT_ROOTED = 128,  // local: the running release has counted a root for it
};

// One thread's local objects. It outlives the thread as an orphan, until it is empty or another
// thread adopts it. It is for its thread, or for the worker that tends it for a release point.
typedef struct estate {
  releaser releaser;  // first, so that either pointer converts to the other
  struct kn *kn;
  uint64_t birthmark;  // the state bits of a new object, or 0 without a deed for them
  kn_record suspects;  // a garbage cycle would have one of these, or be reached from one
  kn_record shelved;   // candidates that a freeze has taken off their list, until the next release
  count_list frozen_zeroes;
  size_t bytes;  // of its objects
  size_t trial_base_bytes, trial_interval_bytes;
  size_t root_bytes;
  uint64_t tended_stamp;
  bool is_alone;  // its release is no part of a release point

  // Guarded by the gate.
  enum { ESTATE_HELD, ESTATE_ORPHANED, ESTATE_TENDED } tenure;
  ring among_orphans;
  ring deeds;
  size_t deed_count;
  soft_rings soft;     // its references to local objects
  ring mail;           // its weak objects whose frozen referents have died
  struct debt *debts;  // references to its objects that other threads have let go of
} estate;

// What objects name their estate by, so that adopting one need not visit them.
typedef struct {
  ring link;  // first; among its estate's, or the free ones
  _Atomic(estate *)
      owner;  // changes under the gate. Relaxed: a thread finds itself only if it is so
  size_t objects;
} deed;

typedef struct kn {
  counting counting;

  // Guarded by the gate.
  deed *deeds;
  size_t deed_capacity, deeds_touched;
  ring free_deeds;
  ring orphans;  // those that this release point has tended come first
} kn;

typedef struct {
  counting_worker counting;
  estate *estate;    // NULL for a daemon
  size_t new_bytes;  // allocated since it last released
  size_t dropped;    // how many local objects its stores have let go of since
} kn_worker;

static inline kn *kn_of(const worker *w) {
  return (kn *)w->collector;
}

// For the release point's own.
static inline kn *kn_of_releaser(releaser *r) {
  return (kn *)((char *)r - offsetof(counting, releaser));
}

static inline estate *estate_of(const worker *w) {
  return ((const kn_worker *)w)->estate;
}

// The lock for all that passes between threads, handles included. Whoever holds it may read the
// state of any object that something keeps alive, and sees one that is being frozen as local or as
// frozen.
static inline pthread_mutex_t *gate_of(kn *k) {
  return &k->counting.dependents.lock;
}

// ---- Objects

static inline count_record **link_in(const count_record *record) {
  return &((kn_record *)(record + 1) - 1)->link;
}

static inline count_record **link_of(const void *object) {
  return link_in(count_record_of(object));
}

// NULL at the end.
static inline void *linked_from(const void *object) {
  return *link_of(object) ? *link_of(object) + 1 : NULL;
}

static inline const type_info *kn_type_of(const kn *k, const void *object) {
  return type_in_header(k->counting.collector.parts->types.types, header_load(object));
}

// The object that a slot refers to, or NULL.
static inline void *kn_target(const kn *k, art_value value) {
  return is_reference(k->counting.collector.barriers.addresses, value) ? art_unbox(value) : NULL;
}

static inline bool is_local(const void *object) {
  return count_state(object) & COUNT_LOCAL;
}

static inline deed *deed_in(const kn *k, uint64_t state) {
  return &k->deeds[(state & STAMP_BITS) / STAMP_ONE];
}

static inline bool estate_owns(const estate *e, const void *object) {
  uint64_t state = count_state(object);
  return (state & COUNT_LOCAL) && ((state & (COUNT_LOCAL | STAMP_BITS)) == e->birthmark ||
                                   relaxed_load(&deed_in(e->kn, state)->owner) == e);
}

// True for any object that was frozen before the thread came by it. A member's flag follows its
// link, and the leader's follows the whole component and all that it reaches.
static inline bool is_surely_frozen(const void *object) {
  return header_is_frozen(object) && header_is_frozen(count_leader(object));
}

// For a local object's owner.
static inline void set_local_state(const void *object, uint64_t state) {
  relaxed_store(&count_record_of(object)->state, state);
}

// ---- estates.c

// Returns false if the system refuses. Destroying is safe after that.
bool estates_init(kn *k);
void estates_destroy(kn *k);

// Returns NULL if the system refuses.
estate *estate_create(kn *k);

// For a running thread. Sees that its estate has a birthmark, unless the deeds have run out.
bool estate_open(worker *w);
void estate_abandon(worker *w);

// With the gate held: an object with that state has died or been frozen.
void estate_lose(estate *e, uint64_t state, size_t bytes);
// The same without it.
void estate_bury(estate *e, const void *object, stall *s);

// For a release point: an orphan that it has not had yet, or NULL; and giving that back.
estate *estates_take_orphan(kn *k, stall *s);
void estates_return_orphan(kn *k, estate *e, stall *s);

// Takes a counted reference away from another estate's object, which is done at its next release.
// Returns false, and does nothing, if the object is frozen.
bool estate_owe(worker *w, const void *object);
// Does those, and takes in its mail.
void estate_settle(estate *e, stall *s);

// For the release point's releaser.
ring *estates_mailbox(releaser *r, const weak_object *object);

// As ownership_hooks.
bool estate_may_use(worker *w, art_value value);
bool estate_could_use(worker *w, const void *object);
art_value estate_read_handle(worker *w, const art_slot *handle);

bool estate_owns_or_frozen(worker *w, const void *object);

// ---- local_release.c

extern const releaser_hooks local_releaser_hooks;

static inline void join_records(count_record *first, count_record *second) {
  first->next = second;
  *link_in(second) = first;
}

static inline void enter_ring(kn_record *head, const void *object) {
  join_records(count_record_of(object), head->count.next);
  join_records(&head->count, count_record_of(object));
}

// Whichever it is in, if any.
static inline void leave_ring(const void *object) {
  if (!*link_of(object) || (count_state(object) & COUNT_GREY)) return;
  join_records(*link_of(object), count_record_of(object)->next);
  *link_of(object) = NULL;
}

// An object that has lost a reference and still has one may be in a cycle that nothing else holds.
// One that is listed or shelved is left to the next release.
static inline void estate_suspect(estate *e, const void *object) {
  if (*link_of(object) || (count_state(object) & (COUNT_LISTED | COUNT_GREY)) ||
      !(type_has_slots(kn_type_of(e->kn, object)) || (header_load(object) & HEADER_KEY))) {
    return;
  }
  enter_ring(&e->suspects, object);
}

// Returns whether that made the local object a candidate.
static inline bool estate_drop(estate *e, const void *object) {
  if (count_state(object) < 2 * COUNT_ONE) {
    leave_ring(object);
  } else {
    estate_suspect(e, object);
  }
  return count_down(object, NO_STAMP, &e->releaser.candidates);
}

// Moves its candidates from their list to a ring, which any of them can leave at once.
void estate_shelve(estate *e);

typedef enum { TRIAL_NEVER, TRIAL_IF_DUE, TRIAL_NOW, TRIAL_CLEARING_SOFT } trial_rule;

// Frees what neither a count nor a root of `owner` keeps. That is the worker's own thread, a
// blocked one that it has claimed, or NULL for an orphan. Returns how much went back to the arena.
size_t estate_release(estate *e, worker *w, const mutator *owner, trial_rule rule);

// ---- trial_deletion.c

// With the roots counted and no candidates left. Breaks up the garbage cycles, so that their
// objects become candidates; or returns true, having made finalizers due, and must then be tried
// again.
bool estate_try_deletion(estate *e, stall *s);

// ---- components.c

// As ownership_hooks.freeze.
bool components_freeze(worker *w, void *root, size_t object_count);

// For the release point's releaser, when a frozen object has died: so do those that it leads.
void components_dissolve(releaser *r, void *leader, stall *s);
