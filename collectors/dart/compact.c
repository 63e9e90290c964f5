// The pause in which old objects slide. The dead are buried by now, and the program has run since
// the trace, so whatever holds an address holds a live object's, and must be mended exactly once.
#include <string.h>

#include "collectors/dart/dart.h"
#include "mutators/roots.h"

// The speed of the seeded clock, which is about that of marking.
#define SEEDED_BYTES_PER_NS 4

// ---- Root sets. One object's new address may be another's old one, and the program may pass a
// place twice, and in any order. So a root first becomes an address outside the heap, and only when
// the objects have moved its new one. Repeating either step does nothing.
//
// A callback may read through a root, so it gets a copy of the object. A stack's value gets an
// address that is never touched.

typedef struct {
  char *original;
  char object[];
} stand_in;

typedef struct {
  art_visitor visitor;
  const slider *slider;
  const address_space *addresses;
  span aliases;    // at an object's offset in the chunks; the one mapping begins with these
  span stand_ins;  // the rest of it
  char *next;      // of those
} detour;

// Returns false if the system refuses. A stand-in is at most twice the size of its object.
static bool detour_open(detour *d, const slider *s) {
  const address_space *addresses = s->space->addresses;
  size_t bytes = s->end * REGION_BYTES;
  char *start = pages_map(3 * bytes);
  if (!start) return false;
  *d = (detour){.visitor.tag = addresses->encoding.tag,
                .slider = s,
                .addresses = addresses,
                .aliases = {start, bytes},
                .stand_ins = {start + bytes, 2 * bytes},
                .next = start + bytes};
  return true;
}

static void detour_close(const detour *d) {
  pages_unmap(d->aliases.start, d->aliases.bytes + d->stand_ins.bytes);
}

// NULL unless the cell has an object that is to move.
static char *mover_in(const detour *d, art_slot cell) {
  char *object = art_unbox(cell.bits);
  return is_reference(d->addresses, cell.bits) && slider_destination(d->slider, object) != object
             ? object
             : NULL;
}

static void redirect(art_slot *cell, const void *address) {
  cell->bits = (cell->bits & ~ART_ADDRESS_BITS) | (uintptr_t)address;
}

static size_t bytes_of(const detour *d, const void *object) {
  return object_bytes(type_in_header(d->slider->types, header_load(object)), object);
}

static void lend_stand_ins(art_visitor *visitor, art_slot *cells, size_t count) {
  detour *d = (detour *)visitor;
  for (size_t i = 0; i < count; i++) {
    char *object = mover_in(d, cells[i]);
    if (!object) continue;
    if (!is_settled(header_load(object))) {
      stand_in *copy = (stand_in *)d->next;
      size_t bytes = bytes_of(d, object);
      copy->original = object;
      memcpy(copy->object, object, bytes);
      d->next = copy->object + bytes;
      ((art_header *)object)->bits = header_forwarding_to(copy->object);
    }
    redirect(&cells[i], header_forwardee(header_load(object)));
  }
}

// With their headers, and whatever a callback has written.
static void copy_back(const detour *d) {
  for (char *at = d->stand_ins.start; at < d->next;) {
    stand_in *copy = (stand_in *)at;
    size_t bytes = bytes_of(d, copy->object);
    memcpy(copy->original, copy->object, bytes);
    at = copy->object + bytes;
  }
}

static void lend_aliases(art_visitor *visitor, art_slot *cells, size_t count) {
  const detour *d = (detour *)visitor;
  for (size_t i = 0; i < count; i++) {
    const char *object = mover_in(d, cells[i]);
    if (object) redirect(&cells[i], d->aliases.start + (object - d->addresses->chunks.start));
  }
}

static void bring_back(art_visitor *visitor, art_slot *cells, size_t count) {
  const detour *d = (detour *)visitor;
  for (size_t i = 0; i < count; i++) {
    const char *lent = art_unbox(cells[i].bits), *original;
    if (refers_into(d->addresses->encoding, d->aliases, cells[i].bits)) {
      original = d->addresses->chunks.start + (lent - d->aliases.start);
    } else if (refers_into(d->addresses->encoding, d->stand_ins, cells[i].bits)) {
      original = ((const stand_in *)lent)[-1].original;
    } else {
      continue;
    }
    redirect(&cells[i], slider_destination(d->slider, original));
  }
}

typedef enum { CALLBACKS, STACKS } set_kind;

static void visit_ring(const ring *sets, set_kind kind, art_visitor *visitor) {
  for (const ring *link = sets->next; link != sets; link = link->next) {
    const art_roots *set = (const art_roots *)link;
    if ((set->callback ? CALLBACKS : STACKS) == kind) root_set_visit(set, visitor);
  }
}

static void visit_sets(const heap_parts *parts, set_kind kind, detour *d,
                       void (*visit)(art_visitor *visitor, art_slot *cells, size_t count)) {
  d->visitor.visit = visit;
  for (const mutator *m = parts->threads.all; m; m = m->next)
    visit_ring(&m->root_sets, kind, &d->visitor);
  visit_ring(&parts->root_sets.fresh, kind, &d->visitor);
  visit_ring(&parts->root_sets.settled, kind, &d->visitor);
}

// ---- The heap's own records

static void mend_list(const slider *s, const watch_list *list) {
  for (watch *record = list->first; record; record = record == list->last ? NULL : record->next)
    slider_mend_slots(s, adjacent_slots(&record->object, 1));
}

static void mend_watches(const slider *s, const heap_parts *parts) {
  const watch_set *sets[] = {&parts->finalizers.registered, &parts->destructible,
                             &parts->interned.entries};
  for (size_t i = 0; i < COUNT_OF(sets); i++) {
    mend_list(s, &sets[i]->young);
    mend_list(s, &sets[i]->old);
  }
  mend_list(s, &parts->finalizers.due);
}

// The slots of a run are in one object.
static void mend_log(const slider *s, run_block *log) {
  for (size_t i = 0; log && i < log->count; i++)
    log->runs[i].first = slider_destination(s, log->runs[i].first);
}

static void mend_unmoved(void *object, void *context) {
  slider_mend_object(context, object);
}

static void mend_records(engine *e, slider *s) {
  heap_parts *parts = parts_of(e);
  for (mutator *m = parts->threads.all; m; m = m->next) {
    slider_mend_slots(s, adjacent_slots(m->root_stack, roots_count(m)));
    mend_log(s, m->log);
  }
  for (run_block *log = e->remembered.full.head; log; log = log->next) mend_log(s, log);
  slider_mend_slots(s, handles_in_use(&parts->handles, NULL));
  mend_watches(s, parts);
  unmoved_each_survivor(&e->unmoved.set, mend_unmoved, s);
}

// A place may be in a stack and in a callback too, which must then find it readable.
void dart_compact(engine_worker *w) {
  dart_state *d = (dart_state *)w->engine;
  heap_parts *parts = parts_of(w->engine);
  detour roots;
  if (!detour_open(&roots, &d->slider)) return;
  slider_plan(&d->slider);
  visit_sets(parts, CALLBACKS, &roots, lend_stand_ins);
  copy_back(&roots);
  visit_sets(parts, STACKS, &roots, lend_aliases);
  d->slid_bytes = slider_move(&d->slider);
  mend_records(w->engine, &d->slider);
  visit_sets(parts, STACKS, &roots, bring_back);
  visit_sets(parts, CALLBACKS, &roots, bring_back);
  detour_close(&roots);
  slider_finish(&d->slider);
  w->engine->cycle.collector = "mark compact";
  steering_count(&parts->clock, d->slider.moved_bytes / SEEDED_BYTES_PER_NS);
}
