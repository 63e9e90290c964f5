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
  unmoved_init(&s->unmoved, &parts->addresses);
  return region_space_init(&s->regions, &parts->addresses, &parts->pool) &&
         los_init(&s->large, parts->addresses.pages, &parts->pool, parts->stressed);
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

static void *adopt_unmoved(spaces *s, unmoved_record *record, size_t bytes, stall *st) {
  record->bytes = bytes;
  unmoved_adopt(&s->unmoved, record, st);
  return record + 1;
}

static void *allocate_alone(spaces *s, worker *w, size_t bytes, bool in_run) {
  stall *st = &w->mutator->stall;
  size_t large_bytes = round_up(sizeof(unmoved_record) + bytes, LOS_UNIT_BYTES);
  if (bytes > pool_available_bytes(&s->collector.parts->pool)) return NULL;
  if (bytes >= BLOCKING_BYTES) worker_block(w);
  if (in_run) stall_end(w->mutator);  // zeroing is the program's own work
  void *memory =
      in_run ? region_space_take_run(&s->regions, bytes, st) : los_take(&s->large, large_bytes, st);
  if (bytes >= BLOCKING_BYTES) worker_unblock(w);
  if (!memory) return NULL;
  relaxed_add(&s->collector.parts->allocated_bytes, bytes);
  if (!in_run) return adopt_unmoved(s, memory, large_bytes, st);
  region_space_adopt_run(&s->regions, memory, bytes, st);
  return memory;
}

void *spaces_allocate(worker *w, const type_info *type, size_t bytes) {
  spaces *s = (spaces *)w->collector;
  bool has_slots = type_has_slots(type);
  if (bytes < LARGE_OBJECT_BYTES || (has_slots && bytes <= MAX_SHARING_BYTES)) {
    return allocate_shared(s, (spaces_worker *)w, bytes);
  }
  return allocate_alone(s, w, bytes, has_slots && suits_a_run(bytes));
}

void *spaces_allocate_non_moving(worker *w, const type_info *type, size_t bytes) {
  (void)type;
  spaces *s = (spaces *)w->collector;
  if (bytes >= LARGE_OBJECT_BYTES) return allocate_alone(s, w, bytes, false);
  size_t block_bytes = sizeof(unmoved_record) + bytes;
  void *block = arena_take(s->collector.parts->arena, block_bytes, &w->mutator->stall);
  if (!block) return NULL;
  relaxed_add(&s->collector.parts->allocated_bytes, bytes);
  return adopt_unmoved(s, block, block_bytes, &w->mutator->stall);
}

void spaces_pin(worker *w, const void *object, bool pinned) {
  spaces *s = (spaces *)w->collector;
  if (!span_holds(s->collector.parts->addresses.chunks, (uintptr_t)object)) return;
  if (pinned) {
    region_space_pin(&s->regions, object, &w->mutator->stall);
  } else {
    region_space_unpin(&s->regions, object);
  }
}

heap_size spaces_size(const collector *c) {
  const spaces *s = (const spaces *)c;
  size_t unused = relaxed_load(&s->regions.unused_bytes);
  size_t young = relaxed_load(&s->regions.nursery_bytes) + relaxed_load(&s->unmoved.young_bytes);
  return (heap_size){excess(pool_used_bytes(&c->parts->pool), unused), excess(young, unused)};
}

bool spaces_hold(collector *c, const void *object, size_t bytes) {
  spaces *s = (spaces *)c;
  if (span_holds(c->parts->addresses.chunks, (uintptr_t)object)) {
    return region_space_holds(&s->regions, object, bytes);
  }
  const unmoved_record *record = record_of(object);
  bool is_large = span_holds(s->large.addresses, (uintptr_t)object);
  return (!is_large || los_holds(&s->large, record)) && sizeof *record + bytes <= record->bytes;
}

bool spaces_sweep_unmoved(spaces *s, art_cycle *cycle, stall *st) {
  if (s->dead_large.bytes) {
    cycle->freed_large_bytes += los_free_some(&s->large, &s->dead_large, st);
    return true;
  }
  unmoved_record *dead = NULL;
  if (!unmoved_sweep(&s->unmoved, !cycle->untraced, &dead, st)) return false;
  if (!dead) return true;
  if (span_holds(s->large.addresses, (uintptr_t)dead)) {
    s->dead_large = (span){(char *)dead, dead->bytes};
    cycle->freed_large_objects++;
  } else {
    cycle->freed_bytes += dead->bytes;
    if (s->collector.parts->stressed) poison(dead + 1, dead->bytes - sizeof *dead);
    dead->bytes = 0;  // for the verifier
    arena_give(s->collector.parts->arena, dead, st);
  }
  return true;
}
