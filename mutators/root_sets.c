#include "mutators/root_sets.h"

#include <stdlib.h>
#include <string.h>

#include "base/cancellation.h"
#include "base/race_points.h"

void root_sets_init(root_sets *sets) {
  *sets = (root_sets){.lock = LOCK_INITIALIZER};
  ring_init(&sets->fresh);
  ring_init(&sets->settled);
  ring_init(&sets->pending);
  ring_init(&sets->orphans);
}

void root_sets_destroy(root_sets *sets) {
  ring *lists[] = {&sets->fresh, &sets->settled, &sets->pending, &sets->orphans};
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    for (ring *set = lists[i]->next, *next; set && set != lists[i]; set = next) {
      next = set->next;
      free(set);
    }
  }
}

// ---- Visiting

void art_visit_values(art_visitor *visitor, art_value *values, size_t count) {
  visitor->visit(visitor, (art_slot *)values, count);
}

void art_visit(art_visitor *visitor, void *pointer) {
  void *object;
  memcpy(&object, pointer, sizeof object);
  if (!object) return;
  art_slot cell = {(uintptr_t)object | visitor->tag};
  uint64_t before = cell.bits;
  visitor->visit(visitor, &cell, 1);
  object = art_unbox(cell.bits);
  if (cell.bits != before) memcpy(pointer, &object, sizeof object);
}

// Some of a stack's values, or all that a callback has.
typedef struct {
  size_t first, count;
  bool is_last;
} piece;

static size_t depth(const art_roots *set) {
  return !set->callback && *set->top > *set->base ? (size_t)(*set->top - *set->base) : 0;
}

static piece take_piece(art_roots *set, size_t most) {
  size_t left = excess(depth(set), set->taken);
  piece p = {set->taken, MIN(left, most), left <= most};
  set->taken = p.is_last ? 0 : p.first + p.count;
  return p;
}

static void visit_piece(const art_roots *set, piece p, art_visitor *visitor) {
  if (set->callback) {
    int held = cancellation_hold();
    set->callback(visitor, set->context);
    cancellation_resume(held);
  } else if (p.count) {
    art_visit_values(visitor, *set->base + p.first, p.count);
  }
}

void root_set_visit(const art_roots *set, art_visitor *visitor) {
  visit_piece(set, (piece){0, depth(set), true}, visitor);
}

bool root_sets_visit_owned(mutator *owner, art_visitor *visitor, size_t most) {
  while (most && owner->next_set != &owner->root_sets) {
    art_roots *set = (art_roots *)owner->next_set;
    piece p = take_piece(set, most);
    visit_piece(set, p, visitor);
    if (p.is_last) owner->next_set = set->link.next;
    most -= MAX(p.count, 1);
  }
  return owner->next_set == &owner->root_sets;
}

// ---- Changing hands

static void own(mutator *m, art_roots *set) {
  set->state = SET_OWNED;
  set->owner = m;
  set->taken = 0;
  ring_move(&set->link, &m->root_sets);
}

void root_sets_add(mutator *m, art_roots *set) {
  ring_init(&set->link);
  own(m, set);
}

// Takes the lock, once no tracer is visiting the set. A tracer needs nothing of this thread's.
static void lock_unclaimed(root_sets *sets, mutator *m, const art_roots *set) {
  lock(&sets->lock, &m->stall);
  while (set->claims) {
    uint32_t ticket = bell_ticket(&sets->released);
    unlock(&sets->lock);
    unsigned outer = stall_enter(&m->stall, ART_STALL_ROOTS);
    bell_wait(&sets->released, ticket, BELL_SPIN_NS, BELL_FOREVER);
    stall_leave(&m->stall, outer);
    lock(&sets->lock, &m->stall);
  }
}

static bool is_own(const mutator *m, const art_roots *set) {
  return set->state == SET_OWNED && set->owner == m;
}

bool root_sets_owns(root_sets *sets, mutator *m, const art_roots *set) {
  lock(&sets->lock, &m->stall);
  bool owns = is_own(m, set);
  unlock(&sets->lock);
  return owns;
}

bool root_sets_remove(root_sets *sets, mutator *m, art_roots *set) {
  lock_unclaimed(sets, m, set);
  bool allowed = set->state != SET_OWNED || set->owner == m;
  if (allowed) ring_remove(&set->link);
  unlock(&sets->lock);
  if (allowed) free(set);
  return allowed;
}

bool root_sets_park(root_sets *sets, mutator *m, art_roots *set, uint64_t epoch) {
  lock(&sets->lock, &m->stall);
  bool allowed = is_own(m, set);
  if (allowed) {
    set->state = SET_PARKED;
    set->epoch = epoch;
    set->is_aged = false;
    ring_move(&set->link, &sets->fresh);
  }
  unlock(&sets->lock);
  return allowed;
}

bool root_sets_resume(root_sets *sets, mutator *m, art_roots *set) {
  lock_unclaimed(sets, m, set);
  bool allowed = set->state == SET_PARKED;
  if (allowed) own(m, set);
  unlock(&sets->lock);
  return allowed;
}

void root_sets_orphan(root_sets *sets, mutator *m) {
  lock(&sets->lock, &m->stall);
  for (ring *set = m->root_sets.next; set != &m->root_sets; set = set->next) {
    ((art_roots *)set)->state = SET_ORPHANED;
  }
  ring_splice(&sets->orphans, &m->root_sets);
  unlock(&sets->lock);
}

// ---- Collecting

bool root_sets_flip(root_sets *sets, bool full, bool traced) {
  lock(&sets->lock, NULL);  // a collector thread may be tracing already
  ring_splice(traced ? &sets->pending : &sets->settled, &sets->fresh);
  if (full) ring_splice(&sets->pending, &sets->settled);
  bool any = !ring_is_empty(&sets->pending);
  relaxed_store(&sets->is_source, any);
  unlock(&sets->lock);
  return any;
}

bool root_sets_visit_pending(root_sets *sets, art_visitor *visitor, size_t most, uint64_t epoch,
                             bool *was_last, stall *s) {
  if (!relaxed_load(&sets->is_source)) return false;
  lock(&sets->lock, s);
  art_roots *set = ring_is_empty(&sets->pending) ? NULL : (art_roots *)sets->pending.next;
  piece p = set ? take_piece(set, most) : (piece){0};
  if (set) set->claims++;
  if (p.is_last) {
    ring_move(&set->link, sets->settle_late && !set->is_aged ? &sets->fresh : &sets->settled);
    set->is_aged = true;
  }
  *was_last = ring_is_empty(&sets->pending) &&
              atomic_exchange_explicit(&sets->is_source, false, memory_order_relaxed);
  unlock(&sets->lock);
  if (!set) return false;

  RACE_POINT(RACE_CLAIMED);
  visit_piece(set, p, visitor);
  lock(&sets->lock, s);
  set->claims--;
  if (p.is_last) set->epoch = epoch;  // nobody reads it before the other pieces' claims have ended
  unlock(&sets->lock);
  bell_ring(&sets->released);
  return true;
}
