// The pause in which old objects slide. The dead are buried by now, and the program has run since
// the trace, so whatever holds an address holds a live object's, and must be mended exactly once.
#include <stdlib.h>

#include "collectors/dart/dart.h"
#include "mutators/roots.h"

// The speed of the seeded clock, which is about that of marking.
#define SEEDED_BYTES_PER_NS 4

// ---- Root sets. The program may pass one place twice, and a second mending would be wrong. So
// they are visited before anything moves, to note what they hold.

typedef struct {
  art_visitor visitor;
  const slider *slider;
  art_value *values;  // that may move, in the order in which they are passed
  size_t count, capacity, next;
  bool refused;
} root_notes;

static bool make_room(root_notes *notes) {
  if (notes->count < notes->capacity) return true;
  size_t capacity = MAX(2 * notes->capacity, KIB);
  art_value *values = notes->refused ? NULL : realloc(notes->values, capacity * sizeof *values);
  notes->refused = !values;
  if (values) notes->values = values, notes->capacity = capacity;
  return values;
}

static void note_cells(art_visitor *visitor, art_slot *cells, size_t count) {
  root_notes *notes = (root_notes *)visitor;
  for (size_t i = 0; i < count; i++) {
    if (is_reference(notes->slider->space->addresses, cells[i].bits) && make_room(notes))
      notes->values[notes->count++] = cells[i].bits;
  }
}

// A place that already has what its note would give it has been mended.
static void mend_cells(art_visitor *visitor, art_slot *cells, size_t count) {
  root_notes *notes = (root_notes *)visitor;
  for (size_t i = 0; i < count; i++) {
    if (!is_reference(notes->slider->space->addresses, cells[i].bits)) continue;
    bool is_mended = notes->next < notes->count &&
                     cells[i].bits == slider_mended(notes->slider, notes->values[notes->next++]);
    if (!is_mended) slider_mend_slots(notes->slider, adjacent_slots(&cells[i], 1));
  }
}

static void visit_sets(const ring *sets, art_visitor *visitor) {
  for (const ring *set = sets->next; set != sets; set = set->next)
    root_set_visit((const art_roots *)set, visitor);
}

static void visit_all_sets(const heap_parts *parts, art_visitor *visitor) {
  for (const mutator *m = parts->threads.all; m; m = m->next) visit_sets(&m->root_sets, visitor);
  visit_sets(&parts->root_sets.fresh, visitor);
  visit_sets(&parts->root_sets.settled, visitor);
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

// A callback may read through a reference that it has passed, so its first visit comes before the
// objects move and its second after.
void dart_compact(engine_worker *w) {
  dart_state *d = (dart_state *)w->engine;
  heap_parts *parts = parts_of(w->engine);
  root_notes notes = {.visitor = {note_cells, parts->addresses.encoding.tag}, .slider = &d->slider};
  visit_all_sets(parts, &notes.visitor);
  if (!notes.refused) {
    slider_plan(&d->slider);
    d->slid_bytes = slider_move(&d->slider);
    mend_records(w->engine, &d->slider);
    notes.visitor.visit = mend_cells;
    visit_all_sets(parts, &notes.visitor);
    slider_finish(&d->slider);
    w->engine->cycle.collector = "mark compact";
    steering_count(&parts->clock, d->slider.moved_bytes / SEEDED_BYTES_PER_NS);
  }
  free(notes.values);
}
