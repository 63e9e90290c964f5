// Freezing. Each strongly connected component gets one count, in its leader, of the references from
// outside it. Components form no cycle, so counts alone free them, and no trial ever has to stop
// the threads that share them. The search is Gabow's, which finishes a component after all that it
// reaches.
#include <stdlib.h>

#include "base/error.h"
#include "base/race_points.h"
#include "collectors/kn/kn.h"

// An object whose slots the search is going through.
typedef struct {
  void *object;
  size_t next_run;
  slot_run slots;
} frame;

// An object that it has met is grey, and its tally is its place in `open`.
typedef struct {
  estate *estate;
  stall *stall;
  frame *path;
  void **open;     // met, and in no component yet
  size_t *starts;  // the places in `open` at which a component may start
  size_t depth, open_count, start_count;
} search;

// NULL at the end.
static art_slot *next_slot(const kn *k, frame *f) {
  const type_info *type = kn_type_of(k, f->object);
  while (!f->slots.count) {
    if (f->next_run == type_run_count(type)) return NULL;
    f->slots = object_run(type, f->object, f->next_run++);
  }
  return slot_run_split(&f->slots, 1).first;
}

// ---- One component

// Whatever it reaches that is still local is in the component.
static size_t inner_references(const kn *k, void *member) {
  size_t count = 0;
  frame f = {.object = member};
  for (art_slot *slot; (slot = next_slot(k, &f));) {
    void *target = kn_target(k, slot->bits);
    count += target && is_local(target);
  }
  return count;
}

// All that waits for a member's death waits for the leader's.
static void pass_on_dependents(dependent_table *table, const void *member) {
  for (awaiting what = AWAITS_WEAKLY; what <= AWAITS_INTERNED; what++) {
    for (dependent *d; (d = dependents_find(table, member, what));) {
      dependents_remove(table, d);
      dependents_add(table, d, member, what);
    }
  }
}

// From now on it is a release point that slackens them.
static void pass_on_soft_references(dependent_table *table, const void *leader) {
  dependent *first = dependents_find(table, leader, AWAITS_WEAKLY), *d = first;
  for (; d; d = dependents_next(d, first)) {
    weak_dependent *weak = (weak_dependent *)d;
    if (weak->is_counted) ring_move(&weak->among_soft, &table->soft.firm);
  }
}

// To other threads a member is local for as long as its leader is.
static void give_up(search *s, void *object, void *leader, uint64_t frozen_state) {
  kn *k = s->estate->kn;
  lock(gate_of(k), s->stall);
  uint64_t state = count_state(object);
  if (object == leader) {
    set_local_state(object, frozen_state | (state & COUNT_AWAITED));
    if (state & COUNT_AWAITED) pass_on_soft_references(&k->counting.dependents, leader);
  } else {
    *link_of(object) = *link_of(leader);
    *link_of(leader) = count_record_of(object);
    count_record_of(object)->next = count_record_of(leader);
    set_local_state(object, COUNT_MEMBER);
    if (state & COUNT_AWAITED) pass_on_dependents(&k->counting.dependents, object);
  }
  header_freeze(object);
  estate_lose(s->estate, state, object_bytes(kn_type_of(k, object), object));
  unlock(gate_of(k));
  RACE_POINT(RACE_FLAGGED);
}

// It has the present stamp because the thread holds it.
static void freeze_component(search *s, void **members, size_t count) {
  kn *k = s->estate->kn;
  uint64_t all = 0, inner = 0;
  for (size_t i = 0; i < count; i++) {
    all += count_state(members[i]) / COUNT_ONE;
    inner += inner_references(k, members[i]);
  }
  uint64_t state =
      (all - inner) * COUNT_ONE | relaxed_load(&k->counting.stamp) | (inner ? COUNT_CYCLIC : 0);
  for (size_t i = count; i-- > 0;) give_up(s, members[i], members[0], state);
}

// ---- The search

static void meet(search *s, void *object) {
  uint64_t state = count_state(object);
  if (state & COUNT_GREY) {
    while (s->starts[s->start_count - 1] > count_record_of(object)->tally) s->start_count--;
    return;
  }
  leave_ring(object);
  set_local_state(object, state | COUNT_GREY);
  count_record_of(object)->tally = s->starts[s->start_count++] = s->open_count;
  s->open[s->open_count++] = object;
  s->path[s->depth++] = (frame){.object = object};
}

static void leave(search *s, const void *object) {
  size_t place = count_record_of(object)->tally;
  s->depth--;
  if (s->starts[s->start_count - 1] != place) return;
  s->start_count--;
  freeze_component(s, s->open + place, s->open_count - place);
  s->open_count = place;
}

static void search_from(search *s, void *root) {
  const kn *k = s->estate->kn;
  for (meet(s, root); s->depth;) {
    frame *f = &s->path[s->depth - 1];
    art_slot *slot = next_slot(k, f);
    void *target = slot ? kn_target(k, slot->bits) : NULL;
    if (target && is_local(target)) meet(s, target);
    if (!slot) leave(s, f->object);
  }
}

bool components_freeze(worker *w, void *root, size_t object_count) {
  mutator *m = w->mutator;
  frame *memory = calloc(object_count, sizeof(frame) + sizeof(void *) + sizeof(size_t));
  if (!memory) return fail(&m->error, ART_SYSTEM_REFUSED, "art_freeze: the system refused memory");
  search s = {.estate = estate_of(w), .stall = &m->stall, .path = memory};
  s.open = (void **)(s.path + object_count);
  s.starts = (size_t *)(s.open + object_count);
  estate_shelve(s.estate);  // a listed object has no room for a tally
  search_from(&s, root);
  free(memory);
  return true;
}

// ---- Its death

static void cut_inner_references(const kn *k, void *member, const void *leader) {
  frame f = {.object = member};
  for (art_slot *slot; (slot = next_slot(k, &f));) {
    void *target = kn_target(k, slot->bits);
    if (target && count_leader(target) == leader) slot->bits = 0;
  }
}

void components_dissolve(releaser *r, void *leader, stall *s) {
  (void)s;
  if (!(count_state(leader) & COUNT_CYCLIC)) return;
  const kn *k = kn_of_releaser(r);
  for (void *member = leader; member; member = linked_from(member)) {
    cut_inner_references(k, member, leader);
  }
  for (void *member = leader; (member = linked_from(member));) {
    set_local_state(member, COUNT_LISTED | (r->stamp ^ STAMP_ONE));
    count_list_push(&r->candidates, member);
  }
}
