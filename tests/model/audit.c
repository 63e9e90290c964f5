#include "tests/model/audit.h"

#include <stdio.h>
#include <stdlib.h>

#include "art_heap/collect.h"
#include "art_heap/heap.h"
#include "mutators/ledger.h"
#include "objects/unmoved.h"
#include "tests/model/counts.h"

// Nothing here collects, so plain pointers will do.
typedef struct {
  world *world;
  art_mutator *m;
  object **reached;
  size_t count, capacity, scanned;
  size_t bytes, mortals;
} census;

// ---- What is alive

static void weigh(census *c, const void *any) {
  if (!any) return;
  bool has_record = label_of(&c->world->model.heap->parts.addresses, any) & LABEL_UNMOVED;
  c->bytes +=
      has_record ? record_of(any)->bytes : object_bytes(type_info_of(art_type_of(c->m, any)), any);
}

static void reach(census *c, object *o) {
  if (!o || o->shadow->is_reached) return;
  o->shadow->is_reached = true;
  if (c->count == c->capacity) {
    c->capacity = 2 * c->capacity + 64;
    c->reached = reallocarray(c->reached, c->capacity, sizeof *c->reached);
  }
  c->reached[c->count++] = o;
}

static void scan(census *c, object *o) {
  const shadow *s = o->shadow;
  object_check(c->m, o);
  object_check_bytes(o);
  expect(!s->is_doomed, "a live object was finalized");
  expect(!s->hash || s->hash == art_identity_hash(c->m, o), "a hash has changed");
  c->mortals += s->shape == MORTAL;
  weigh(c, o);
  reach(c, art_load(c->m, &o->contested));
  for (size_t i = 0; i < edge_count(s); i++) reach(c, object_follow(c->m, o, i));

  void *weak = art_load(c->m, &o->weak);
  weigh(c, weak);
  if (s->weak.kind != REFERENCE) return;
  reach(c, art_unbox(art_reference_note(c->m, weak)));
  if (s->weak.strength == ART_SOFT) reach(c, art_reference_get(c->m, weak));
}

static void reach_roots(census *c) {
  world *w = c->world;
  for (shared_handle *h = w->handles; h < w->handles + HANDLES; h++) {
    reach(c, edge_check(c->m, &h->expected, art_handle_get_value(c->m, h->handle)));
  }
  for (const shared_pin *p = w->pins; p < w->pins + PINS; p++) {
    expect(shadow_of(p->pinned) == p->expected, "a pinned object has gone");
    reach(c, p->pin ? art_handle_get(c->m, (art_handle *)p->pin) : NULL);
  }
  for (coroutine *k = w->coroutines; k < w->coroutines + COROUTINES; k++) {
    expect_ok(c->m, art_resume_roots(c->m, k->roots));
    for (size_t i = 0; i < COROUTINE_DEPTH; i++) {
      reach(c, edge_check(c->m, &k->expected[i], k->values[i]));
    }
    expect_ok(c->m, art_park_roots(c->m, k->roots));
  }
  art_slots *scrum = art_handle_get(c->m, w->scrum);
  for (size_t i = 0; scrum && i < scrum->array.length; i++) reach(c, art_load(c->m, &scrum->at[i]));
  cell *tally = art_handle_get(c->m, w->tally), *last = art_load(c->m, &tally->next);
  expect((last ? last->value : 0) == w->tally_count, "a swap was lost");
  const void *others[] = {scrum, tally, last, art_handle_get(c->m, w->queue)};
  for (size_t i = 0; i < COUNT_OF(others); i++) weigh(c, others[i]);
}

static void reach_all(census *c) {
  reach_roots(c);
  while (c->scanned < c->count) {
    while (c->scanned < c->count) scan(c, c->reached[c->scanned++]);
    for (size_t i = 0; i < c->scanned; i++) {
      const weak_edge *e = &c->reached[i]->shadow->weak;
      if (e->kind != EPHEMERON || !e->referent || !e->referent->is_reached) continue;
      object *value = art_unbox(art_ephemeron_value(c->m, art_load(c->m, &c->reached[i]->weak)));
      expect(shadow_of(value) == e->value, "an ephemeron with a live key has lost its value");
      reach(c, value);
    }
  }
}

// ---- What is not

static void judge_weak(const census *c, const object *owner) {
  weak_edge *e = &owner->shadow->weak;
  if (e->kind == NOTHING_WEAK) return;
  bool cleared = is_cleared(c->m, owner), is_dead = !e->referent || !e->referent->is_reached;
  bool is_final = e->kind == EPHEMERON || e->strength == ART_PHANTOM;
  bool may_have_revived = !is_final && (c->world->features & FINALIZERS);
  expect(cleared || !is_dead, "a reference to garbage outlived two full cycles");
  expect(!cleared || is_dead || may_have_revived || e->cleared_by_hand,
         "a live referent was cleared");
  expect(!cleared || is_final || e->strength != ART_SOFT || e->cleared_by_hand ||
             (c->world->features & (FINALIZERS | TIGHT | LIFE_CYCLE)),
         "a soft reference was cleared with memory to spare");
  expect(e->kind == EPHEMERON || e->cleared_by_hand ||
             e->value->was_polled == (cleared && e->has_queue),
         "a reference is queued when it should not be, or is not when it should");
  e->seen_cleared = cleared;
  if (is_dead) e->referent = NULL;
}

static void bury(model *all) {
  shadow *living = NULL;
  for (shadow *s = all->newest, *next; s; s = next) {
    next = s->made_before;
    if (s->is_reached) {
      s->made_before = living;
      living = s;
      continue;
    }
    expect(!s->finalizers, "a finalizer outlived two full cycles");
    expect(s->shape != MORTAL || s->is_destroyed, "a destructor outlived two full cycles");
    free(s);
  }
  all->newest = living;
}

static void expect_no_garbage(const census *c) {
  world *w = c->world;
  while (poll_queue(w, c->m)) continue;
  for (size_t i = 0; i < c->count; i++) judge_weak(c, c->reached[i]);
  bury(&w->model);
  for (uint64_t value = 0; value < SYMBOLS; value++) {
    expect(!find_symbol(w, c->m, value), "an intern entry outlived two full cycles");
  }
  expect(stats_of(w->fixture).external_bytes == c->mortals * MORTAL_EXTERNAL_BYTES,
         "the external bytes are not those of the living");
  char difference[128];
  size_t live_bytes = counts() ? counted_bytes(c->m) : w->fixture->last_cycle.live_bytes;
  snprintf(difference, sizeof difference, "two full cycles left %zu bytes alive, and not %zu",
           live_bytes, c->bytes);
  expect(live_bytes == c->bytes, difference);
}

// ---- The two cycles

// The program lets go of what the heap is keeping for it, and then there is exactly one cycle.
static void tidy_and_collect(world *w, art_mutator *m) {
  art_run_finalizers(m, SIZE_MAX);
  while (poll_queue(w, m)) continue;
  w->stage = JUDGING;
  compact_further(mutator_of(m), &(compaction){ART_CAUSE_EXPLICIT, .spares_compactor = true});
  stall_forget(mutator_of(m));
}

// ---- Under counting, a finalizer or a queue holds what comes after it for one more cycle

static void settle(world *w, art_mutator *m) {
  for (bool more = true; more;) {
    size_t before_bytes = confines() ? counted_bytes(m) : 0;
    tidy_and_collect(w, m);
    art_queue *queue = art_handle_get(m, w->queue);
    more = finalizers_any_due(&w->model.heap->parts.finalizers, mutator_of(m)) ||
           art_load(m, &queue->first);
    // And the owner of a weak object hears of a frozen referent's death in the next.
    if (confines()) more |= counted_bytes(m) != before_bytes;
  }
}

static void forget_reached(census *c) {
  for (size_t i = 0; i < c->count; i++) c->reached[i]->shadow->is_reached = false;
  free(c->reached);
}

// Each is still whole, since a weak reference might have led to it.
static void empty_leaked(art_mutator *m, object *o) {
  object_check(m, o);
  for (size_t i = 0; i < edge_count(o->shadow); i++) {
    object_follow(m, o, i);
    object_link(m, o, i, 0, NULL);
  }
  art_store_value(m, o, &o->contested, 0);
  art_store_value(m, o, &o->weak, 0);
  o->shadow->weak = (weak_edge){0};
}

// A value that refers to its key keeps it, unless a trial deletion can see the key.
static void empty_ephemerons_of_garbage(const census *c) {
  for (size_t i = 0; i < c->count; i++) {
    weak_edge *e = &c->reached[i]->shadow->weak;
    if (e->kind != EPHEMERON || !e->referent || e->referent->is_reached) continue;
    art_ephemeron *ephemeron = art_load(c->m, &c->reached[i]->weak);
    const void *key = art_ephemeron_key(c->m, ephemeron);
    if (confines() && !(key && art_is_frozen(key))) continue;
    art_ephemeron_set(c->m, ephemeron, 0);
    e->value = NULL;
  }
}

// With exact counts, and none at zero, all the garbage that is left hangs from cycles. The program
// breaks them, and then the audit is that of any collector.
static void break_cycles(world *w, art_mutator *m) {
  expect_exact_counts(m);
  census c = {.world = w, .m = m};
  reach_all(&c);
  for (void *any = NULL; (any = next_counted(m, any));) {
    if (is_modelled(m, any) && !shadow_of(any)->is_reached) empty_leaked(m, any);
  }
  empty_ephemerons_of_garbage(&c);
  forget_reached(&c);
}

size_t audit(world *w, size_t other_bytes) {
  art_heap *heap = w->model.heap;
  census c = {.world = w, .m = w->fixture->m, .bytes = other_bytes};
  art_block(c.m);
  tasks_stop(heap);  // which might collect a third time
  art_unblock(c.m);
  expect_ok(c.m, art_verify(c.m));  // and no cycle is running after it

  w->stage = SETTLING;
  for (int i = 0; i < 2 && heap_collects(heap) && !counts(); i++) tidy_and_collect(w, c.m);
  if (tested()->traits.leaks_cycles) {
    settle(w, c.m);
    break_cycles(w, c.m);
  }
  if (confines()) {
    settle(w, c.m);
    census first = c;
    reach_all(&first);
    empty_ephemerons_of_garbage(&first);
    forget_reached(&first);
  }
  if (counts()) settle(w, c.m);
  reach_all(&c);
  if (heap_collects(heap)) expect_no_garbage(&c);
  forget_reached(&c);
  w->stage = PLAYING;

  art_block(c.m);
  tasks_resume(heap);
  art_unblock(c.m);
  return c.bytes - other_bytes;
}
