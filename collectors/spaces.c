#include "collectors/spaces.h"

#include <string.h>

#include "mutators/ledger.h"

// From this size, zeroing an object or making room for it would keep a pause waiting.
#define BLOCKING_BYTES REGION_BYTES

bool spaces_init(spaces *s, const collector_class *ops, heap_parts *parts) {
  static const occupancy nothing_measured;
  s->collector = (collector){
      .ops = ops,
      .parts = parts,
      .barriers = {.addresses = &parts->addresses},
      .occupancy = &nothing_measured,
  };
  return region_space_init(&s->regions, &parts->addresses, &parts->pool) &&
         los_init(&s->large, &parts->addresses, &parts->pool, parts->stressed);
}

void spaces_destroy(spaces *s) {
  region_space_destroy(&s->regions);
  los_destroy(&s->large);
}

void spaces_init_worker(spaces_worker *w, collector *c, mutator *m) {
  w->worker = (worker){c, m};
  if (!m) return;
  size_t piece_bytes = c->parts->stressed ? 0 : FIRST_PIECE_BYTES;
  w->buffer = (region_buffer){&m->fast.cursors[MAIN_CURSOR], YOUNG_REGIONS, piece_bytes};
}

static void *allocate_shared(spaces *s, spaces_worker *w, size_t bytes) {
  mutator *m = w->worker.mutator;
  if (art_cursor_fits(w->buffer.cursor, bytes)) return art_cursor_bump(w->buffer.cursor, bytes);
  w->buffer.piece_bytes = MIN(w->buffer.piece_bytes, MAX_PIECE_BYTES >> m->throttle);
  art_cursor before = *w->buffer.cursor;
  span fresh;
  void *object = region_space_refill(&s->regions, &w->buffer, bytes, &m->stall, &fresh);
  if (!object) return NULL;
  // What the cursor had and has not got now is the object's, or is lost.
  size_t gained = bytes + cursor_room(w->buffer.cursor) - cursor_room(&before);
  relaxed_add(&s->collector.parts->allocated_bytes, gained);
  stall_end(m);
  memset(fresh.start, 0, fresh.bytes);
  return object;
}

// A run is whole regions, so an object that would leave over an eighth of its run empty is better
// off among the large objects, slots or no slots.
static bool suits_a_run(size_t bytes) {
  return round_up(bytes, REGION_BYTES) - bytes <= bytes / 8;
}

static void *allocate_alone(spaces *s, worker *w, size_t bytes, bool in_run) {
  stall *st = &w->mutator->stall;
  if (bytes > pool_available_bytes(&s->collector.parts->pool)) return NULL;
  if (bytes >= BLOCKING_BYTES) worker_block(w);
  if (in_run) stall_end(w->mutator);  // zeroing is the program's own work
  void *object =
      in_run ? region_space_take_run(&s->regions, bytes, st) : los_take(&s->large, bytes, st);
  if (bytes >= BLOCKING_BYTES) worker_unblock(w);
  if (!object) return NULL;
  if (in_run) {
    region_space_adopt_run(&s->regions, object, bytes, st);
  } else {
    los_adopt(&s->large, object, st);
  }
  relaxed_add(&s->collector.parts->allocated_bytes, bytes);
  return object;
}

void *spaces_allocate(worker *w, const type_info *type, size_t bytes) {
  spaces *s = (spaces *)w->collector;
  bool has_slots = type_has_slots(type);
  if (bytes < LARGE_OBJECT_BYTES || (has_slots && bytes <= MAX_SHARING_BYTES)) {
    return allocate_shared(s, (spaces_worker *)w, bytes);
  }
  return allocate_alone(s, w, bytes, has_slots && suits_a_run(bytes));
}

heap_size spaces_size(const collector *c) {
  const spaces *s = (const spaces *)c;
  size_t unused = relaxed_load(&s->regions.unused_bytes);
  size_t young = relaxed_load(&s->regions.nursery_bytes) + relaxed_load(&s->large.young_bytes);
  return (heap_size){excess(pool_used_bytes(&c->parts->pool), unused), excess(young, unused)};
}

bool spaces_hold(collector *c, const void *object, size_t bytes) {
  spaces *s = (spaces *)c;
  if (span_holds(c->parts->addresses.chunks, (uintptr_t)object)) {
    return region_space_holds(&s->regions, object, bytes);
  }
  return los_holds(&s->large, object, bytes);
}
