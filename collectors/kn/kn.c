// -Xgc:KN: allocation, the store and its refusals, and when an estate is released.
#include "collectors/kn/kn.h"

#include <stdlib.h>

#include "base/error.h"
#include "collectors/allowance.h"

extern const collector_class kotlin_native;

static kn_worker *kn_worker_of(worker *w) {
  return (kn_worker *)w;
}

// ---- Allocation

// No slot refers to it yet, so it starts as a candidate.
static void *enter_new(worker *w, void *object, size_t bytes) {
  if (!object) return NULL;
  estate *e = estate_of(w);
  set_local_state(object, e->birthmark | COUNT_LISTED);
  count_list_push(&e->releaser.candidates, object);
  deed_in(e->kn, e->birthmark)->objects++;
  e->bytes += sizeof(kn_record) + bytes;
  if ((kn_worker_of(w)->new_bytes += bytes) >= counting_interval_bytes(e->root_bytes)) {
    mutator_request(w->mutator, REQUEST_RELEASE);
  }
  return object;
}

// A thread has no allowance until it has opened its estate.
static void *allocate_quickly(worker *w, size_t bytes) {
  size_t *allowance = &kn_worker_of(w)->counting.allowance_bytes;
  return enter_new(w, take_from_allowance(w, allowance, bytes, counting_take), bytes);
}

static void *allocate(worker *w, const type_info *type, size_t bytes) {
  (void)type;
  size_t *allowance = &kn_worker_of(w)->counting.allowance_bytes;
  if (!estate_open(w)) return NULL;
  return enter_new(w, take_and_renew_allowance(w, allowance, bytes, counting_take), bytes);
}

// ---- Stores

static void release_own(worker *w, const void *object) {
  if (estate_drop(estate_of(w), object) && ++kn_worker_of(w)->dropped == MOST_DROPPED) {
    mutator_request(w->mutator, REQUEST_RELEASE);
  }
}

static bool release_local(worker *w, const void *object) {
  if (!estate_owns(estate_of(w), object)) {
    return !is_surely_frozen(object) && estate_owe(w, object);
  }
  release_own(w, object);
  return true;
}

static bool may_change(worker *w, const void *holder) {
  mutator *m = w->mutator;
  if (!estate_may_use(w, art_box(&m->fast, holder))) return false;
  return is_local(count_leader(holder)) ||
         fail(&m->error, ART_FROZEN, "a store into a frozen '%s' was refused",
              kn_type_of(kn_of(w), holder)->name);
}

// Threads race on a handle, and the gate keeps its value alive for one that is reading it.
static store_outcome exchange(mutator *m, const void *holder, art_slot *slot,
                              const art_value *expected, art_value desired) {
  worker *w = m->worker;
  kn *k = kn_of(w);
  void *object = kn_target(k, desired);
  if ((holder && !estate_owns(estate_of(w), holder) && !may_change(w, holder)) ||
      (object && !estate_owns(estate_of(w), object) && !estate_may_use(w, desired))) {
    return STORE_REFUSED;
  }
  if (expected && slot->bits != *expected) return STORE_MISMATCH;  // never a handle's
  if (object) count_up(object);
  if (!holder) lock(gate_of(k), &m->stall);
  art_value previous = slot->bits;
  __atomic_store_n(&slot->bits, desired, __ATOMIC_RELEASE);  // pairs with ART_SLOT_LOAD_ORDER
  if (!holder) unlock(gate_of(k));
  counting_release(m, previous);
  return STORE_DONE;
}

// ---- Releasing

static void note_released(kn_worker *w) {
  w->new_bytes = w->dropped = 0;
  mutator_clear_request(w->counting.worker.mutator, REQUEST_RELEASE);
}

static void release_alone(worker *w, art_cycle *cycle) {
  estate *e = estate_of(w);
  e->is_alone = true;
  cycle->collector = "thread-local counting";
  cycle->young_bytes = kn_worker_of(w)->new_bytes;
  cycle->freed_bytes = estate_release(e, w, w->mutator, TRIAL_IF_DUE);
  cycle->young_survived_bytes = excess(cycle->young_bytes, cycle->freed_bytes);
  cycle->live_bytes = e->bytes;
  cycle->root_bytes = e->root_bytes;
  note_released(kn_worker_of(w));
}

static void tend(worker *w, estate *e, const mutator *owner, trial_rule rule) {
  counting *c = &kn_of(w)->counting;
  e->is_alone = false;
  e->tended_stamp = relaxed_load(&c->stamp);
  if (c->plan.clears_soft) rule = TRIAL_CLEARING_SOFT;
  relaxed_add(&c->locally_freed_bytes, estate_release(e, w, owner, rule));
}

// A release point that came due, or that fills a thread's idle time, leaves the other threads'
// estates alone. One that somebody asked for, or needs, is to free all that can be freed.
static void tend_thread(worker *w, mutator *owner) {
  const counting *c = &kn_of(w)->counting;
  estate *e = estate_of(owner->worker);
  bool is_routine =
      c->plan.cause == ART_CAUSE_BACKGROUND || (c->plan.cause == ART_CAUSE_IDLE && c->beginner);
  if (e->tended_stamp == relaxed_load(&c->stamp) || (is_routine && owner->id != c->beginner))
    return;
  tend(w, e, owner, is_routine ? TRIAL_IF_DUE : TRIAL_NOW);
  note_released(kn_worker_of(owner->worker));
}

static bool tend_orphan(worker *w) {
  estate *e = estates_take_orphan(kn_of(w), stall_of(w->mutator));
  if (!e) return false;
  tend(w, e, NULL, TRIAL_NOW);
  estates_return_orphan(kn_of(w), e, stall_of(w->mutator));
  return true;
}

static void leave(worker *w) {
  if (!estate_of(w)) return;  // it was detaching when the process forked
  estate_of(w)->is_alone = true;
  if (w->mutator->running) estate_release(estate_of(w), w, NULL, TRIAL_NEVER);
  estate_abandon(w);
}

// ---- Weak objects

static soft_rings *soft_rings_for(worker *w, const void *referent) {
  return is_local(referent) ? &estate_of(w)->soft : &kn_of(w)->counting.dependents.soft;
}

// ---- Putting it together

static worker *create_worker(collector *c, mutator *m) {
  kn_worker *w = allocate_aligned(sizeof *w);
  if (!w) return NULL;
  w->counting.worker = (worker){c, m};
  if (!m || (w->estate = estate_create((kn *)c))) return &w->counting.worker;
  free(w);
  return NULL;
}

static void destroy(collector *c) {
  estates_destroy((kn *)c);
  counting_destroy((counting *)c);
  free(c);
}

static collector *create(heap_parts *parts) {
  static const local_counting locals = {
      .prefix_bytes = sizeof(kn_record),
      .release = release_local,
      .may_read = estate_owns_or_frozen,
      .soft_rings_for = soft_rings_for,
      .tend_thread = tend_thread,
      .tend_orphan = tend_orphan,
      .releaser = {.take_leave = components_dissolve, .mailbox = estates_mailbox},
  };
  kn *k = allocate_aligned(sizeof *k);
  if (!k) return NULL;
  k->counting.locals = &locals;
  if (counting_init(&k->counting, &kotlin_native, parts, exchange) && estates_init(k)) {
    return &k->counting.collector;
  }
  destroy(&k->counting.collector);
  return NULL;
}

static const ownership_hooks ownership = {
    .may_use = estate_may_use,
    .could_use = estate_could_use,
    .read_handle = estate_read_handle,
    .freeze = components_freeze,
    .release_alone = release_alone,
    .leave = leave,
};

const collector_class kotlin_native = {
    .name = "KN",
    .traits = {.is_concurrent = true, .counts_references = true},
    .ownership = &ownership,
    .create = create,
    .create_worker = create_worker,
    .destroy = destroy,
    .allocate_quickly = allocate_quickly,
    .allocate = allocate,
    .allocate_non_moving = allocate,
    .retire_buffers = counting_retire_allowance,
    RELEASE_POINT_OPERATIONS,
};
