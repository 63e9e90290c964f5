// The rare cases of forwarding, kept out of the hot loop.
#include "collectors/engine/forward.h"

void scan_rare(engine_worker *w, void *original, void *object, uint64_t header, size_t bytes) {
  heap_parts *parts = parts_of(w->engine);
  const type_info *type = type_for(w, header);
  if (parts->checker) parts->checker->reached(parts->checker, object, object != original);
  if (w->engine->plan.takes_census)
    relaxed_add(&parts->types.census[header_type_index(header)], bytes);
  if (header & HEADER_KEY) references_release_waiters(&w->tracer, original);
  if (header & HEADER_WEAK) {
    references_discover(&w->tracer, type, object);
  } else {
    object_each_run(type, object, push_run, w);
  }
}

void mark_unmoved(engine_worker *w, void *object) {
  const unmoved_set *unmoved = &w->engine->unmoved.set;
  if (!unmoved_is_unmarked(unmoved, object) || !unmoved_mark(unmoved, object)) return;
  const unmoved_record *record = record_of(object);
  bool young = record->birth_epoch + 1 == w->epoch;
  turn_grey(w, object, object, header_load(object), record->bytes, young);
}

char *take_room_for_copy(engine_worker *w, const art_cursor *cursor, size_t bytes) {
  const engine_steps *steps = w->engine->steps;
  if (cursor == &w->survivor_cursor) {
    char *copy = steps->take_survivor(w, bytes);
    if (copy) return copy;
    if (art_cursor_fits(&w->copy_cursor, bytes)) return art_cursor_bump(&w->copy_cursor, bytes);
  }
  return steps->take_copy(w, bytes);
}

void *stay(engine_worker *w, void *object, uint64_t header, unsigned label) {
  if (!header_replace(object, &header, header | HEADER_STAYS)) {
    return settled_address(object, header);
  }
  if (w->engine->steps->retain) w->engine->steps->retain(w->engine, object);
  mark_in_place(w, object, header, label, false);
  return object;
}
