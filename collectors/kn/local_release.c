// An estate's own collection. It runs from start to finish, with its thread's roots counted for
// that long, and waits for no other thread.
#include "collectors/kn/kn.h"
#include "mutators/roots.h"

// A trial is due when the estate has grown by this much, or by as much as the last one found alive.
// So one that makes no cycles pays for trials only while it grows.
#define LEAST_TRIAL_INTERVAL_BYTES MIB

// ---- For its releaser

// A frozen object that the thread holds needs a stamp, unless a release point is about to give it
// one.
static void drop(releaser *r, const void *object) {
  estate *e = (estate *)r;
  if (is_local(object)) {
    estate_drop(e, object);
  } else {
    count_down(object, e->is_alone ? relaxed_load(&e->kn->counting.stamp) : NO_STAMP,
               &e->frozen_zeroes);
  }
}

static void take_leave(releaser *r, void *object, stall *s) {
  estate_bury((estate *)r, object, s);
}

const releaser_hooks local_releaser_hooks = {.drop = drop, .take_leave = take_leave};

// ---- Roots

typedef struct {
  art_visitor visitor;
  estate *estate;
} root_counter;

static void count_cells(art_visitor *visitor, art_slot *cells, size_t count) {
  estate *e = ((root_counter *)visitor)->estate;
  e->root_bytes += count * sizeof *cells;
  for (size_t i = 0; i < count; i++) {
    void *object = kn_target(e->kn, cells[i].bits);
    if (object && estate_owns(e, object) && !(count_state(object) & COUNT_ROOTED)) {
      set_local_state(object, count_state(object) + COUNT_ROOTED + COUNT_ONE);
    }
  }
}

// Each is then a candidate or a suspect, since nothing will tell when its root goes.
static void uncount_cells(art_visitor *visitor, art_slot *cells, size_t count) {
  estate *e = ((root_counter *)visitor)->estate;
  for (size_t i = 0; i < count; i++) {
    void *object = kn_target(e->kn, cells[i].bits);
    if (!object || !estate_owns(e, object) || !(count_state(object) & COUNT_ROOTED)) continue;
    set_local_state(object, count_state(object) - COUNT_ROOTED);
    estate_drop(e, object);
  }
}

static void visit_roots(estate *e, const mutator *owner,
                        void (*visit)(art_visitor *visitor, art_slot *cells, size_t count)) {
  if (!owner) return;
  root_counter counter = {{visit, owner->fast.tag}, e};
  visit(&counter.visitor, owner->root_stack, roots_count(owner));
  for (const ring *set = owner->root_sets.next; set != &owner->root_sets; set = set->next) {
    root_set_visit((const art_roots *)set, &counter.visitor);
  }
}

// ---- The steps

void estate_shelve(estate *e) {
  for (void *object; (object = count_list_pop(&e->releaser.candidates));) {
    set_local_state(object, count_state(object) - COUNT_LISTED);
    enter_ring(&e->shelved, object);
  }
}

static void unshelve(estate *e) {
  for (const count_record *head = &e->shelved.count; head->next != head;) {
    void *object = head->next + 1;
    leave_ring(object);
    set_local_state(object, count_state(object) + COUNT_LISTED);
    count_list_push(&e->releaser.candidates, object);
  }
}

// Leaves only those candidates listed that have no count. A new object that has been stored may be
// in a cycle, though it never lost a reference.
static void sift(estate *e) {
  count_list all = e->releaser.candidates;
  e->releaser.candidates = (count_list){0};
  for (void *object; (object = count_list_pop(&all));) {
    uint64_t state = count_state(object);
    if (state < COUNT_ONE) {
      count_list_push(&e->releaser.candidates, object);
    } else {
      set_local_state(object, state - COUNT_LISTED);
      estate_suspect(e, object);
    }
  }
}

static void drain(estate *e, worker *w) {
  while (releaser_step(&e->releaser, w)) continue;
}

static void turn_soft(estate *e, bool is_counted, stall *s) {
  while (releaser_turn_soft(&e->releaser, &e->soft, is_counted, s)) continue;
}

static bool trial_is_due(estate *e) {
  e->trial_base_bytes = MIN(e->trial_base_bytes, e->bytes);
  return e->bytes - e->trial_base_bytes >= MAX(e->trial_interval_bytes, LEAST_TRIAL_INTERVAL_BYTES);
}

static void collect_cycles(estate *e, worker *w) {
  for (bool again = true; again; drain(e, w)) again = estate_try_deletion(e, stall_of(w->mutator));
  e->trial_base_bytes = e->bytes;
}

size_t estate_release(estate *e, worker *w, const mutator *owner, trial_rule rule) {
  counting *c = &e->kn->counting;
  stall *s = stall_of(w->mutator);
  e->releaser.freed_bytes = e->root_bytes = 0;
  visit_roots(e, owner, count_cells);
  estate_settle(e, s);
  if (rule == TRIAL_CLEARING_SOFT) turn_soft(e, false, s);
  unshelve(e);
  sift(e);
  drain(e, w);
  if (rule >= TRIAL_NOW || (rule == TRIAL_IF_DUE && trial_is_due(e))) collect_cycles(e, w);
  if (rule == TRIAL_CLEARING_SOFT) turn_soft(e, true, s);
  visit_roots(e, owner, uncount_cells);
  counting_take_over(c, &e->frozen_zeroes, s);
  return e->releaser.freed_bytes;
}
