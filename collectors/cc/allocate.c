// Which of the spaces an object goes in, beside regions.
#include <string.h>

#include "base/race_points.h"
#include "collectors/cc/cc.h"
#include "mutators/ledger.h"

static region_space *regions_of(const worker *w) {
  return &((cc *)w->collector)->regions;
}

static void *allocate_shared(worker *w, const type_info *type, size_t bytes) {
  mutator *m = w->mutator;
  cc_worker *own = (cc_worker *)w;
  region_buffer *buffer = type->unzeroed ? &own->unzeroed_buffer : &own->buffer;
  if (art_cursor_fits(buffer->cursor, bytes)) return art_cursor_bump(buffer->cursor, bytes);
  buffer->piece_bytes = MIN(buffer->piece_bytes, MAX_PIECE_BYTES >> m->throttle);
  art_cursor before = *buffer->cursor;
  span fresh;
  void *object = region_space_refill(regions_of(w), buffer, bytes, &m->stall, &fresh);
  if (!object) return NULL;
  // What the cursor had and has not got now is the object's, or is lost.
  size_t gained = bytes + cursor_room(buffer->cursor) - cursor_room(&before);
  relaxed_add(&w->collector->parts->allocated_bytes, gained);
  stall_end(m);
  RACE_POINT(RACE_REFILL);
  if (!type->unzeroed || ((cc *)w->collector)->walks_nursery) {
    memset(fresh.start, 0, fresh.bytes);
  } else if (w->collector->parts->stressed) {
    poison(fresh.start, fresh.bytes);
  }
  return object;
}

// A run is whole regions, so an object that would leave over an eighth of its run empty is better
// off among the large objects, slots or no slots.
static bool suits_a_run(size_t bytes) {
  return round_up(bytes, REGION_BYTES) - bytes <= bytes / 8;
}

static void *take_run(worker *w, size_t bytes) {
  stall_end(w->mutator);  // zeroing is the program's own work
  return region_space_take_run(regions_of(w), bytes, &w->mutator->stall);
}

void *cc_allocate(worker *w, const type_info *type, size_t bytes) {
  bool is_large = bytes >= w->collector->parts->large_object_bytes,
       shares = bytes <= MAX_SHARING_BYTES;
  if (is_large && !(type_has_slots(type) && (shares || suits_a_run(bytes)))) {
    return allocate_unmoved(w, type, bytes);
  }
  if (shares) return allocate_shared(w, type, bytes);
  void *run = take_patiently(w, bytes, take_run);
  if (run) region_space_adopt_run(regions_of(w), run, bytes, &w->mutator->stall);
  return run;
}

static size_t retire(const region_buffer *buffer) {
  size_t unused = cursor_room(buffer->cursor);
  *buffer->cursor = (art_cursor){0};
  return unused;
}

size_t cc_retire_buffers(worker *w) {
  return retire(&((cc_worker *)w)->buffer) + retire(&((cc_worker *)w)->unzeroed_buffer);
}

void cc_pin(worker *w, const void *object, bool pinned) {
  if (!span_holds(w->collector->parts->addresses.chunks, (uintptr_t)object)) return;
  if (pinned) {
    region_space_pin(regions_of(w), object, &w->mutator->stall);
  } else {
    region_space_unpin(regions_of(w), object);
  }
}

heap_size cc_size(const collector *base) {
  const cc *c = (const cc *)base;
  size_t unused = relaxed_load(&c->regions.unused_bytes);
  size_t young =
      relaxed_load(&c->regions.nursery_bytes) + relaxed_load(&c->engine.unmoved.set.young_bytes);
  return (heap_size){excess(pool_used_bytes(&base->parts->pool), unused), excess(young, unused), 0};
}

bool cc_holds(collector *base, const void *object, size_t bytes) {
  cc *c = (cc *)base;
  return span_holds(base->parts->addresses.chunks, (uintptr_t)object)
             ? region_space_holds(&c->regions, object, bytes)
             : unmoved_spaces_hold(&c->engine.unmoved, object, bytes);
}
