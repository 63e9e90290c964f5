#include "collectors/engine/engine.h"

bool unmoved_spaces_init(unmoved_spaces *s, heap_parts *parts) {
  s->parts = parts;
  unmoved_init(&s->set, &parts->addresses);
  return los_init(&s->large, parts->addresses.pages, &parts->pool, parts->stressed);
}

void unmoved_spaces_destroy(unmoved_spaces *s) {
  los_destroy(&s->large);
}

static unmoved_spaces *spaces_of(collector *c) {
  return &((engine *)c)->unmoved;
}

static void *take_record(worker *w, size_t object_bytes) {
  unmoved_spaces *s = spaces_of(w->collector);
  stall *st = &w->mutator->stall;
  bool is_large = object_bytes >= s->parts->large_object_bytes;
  size_t bytes = sizeof(unmoved_record) + object_bytes;
  if (is_large) bytes = round_up(bytes, LOS_UNIT_BYTES);
  unmoved_record *record =
      is_large ? los_take(&s->large, bytes, st) : arena_take(s->parts->arena, bytes, st);
  if (record) record->bytes = bytes;
  return record;
}

void *allocate_unmoved(worker *w, const type_info *type, size_t bytes) {
  (void)type;
  unmoved_record *record = take_patiently(w, bytes, take_record);
  if (!record) return NULL;
  unmoved_adopt(&spaces_of(w->collector)->set, record, &w->mutator->stall);
  return record + 1;
}

void unmoved_spaces_each_lock(collector *c, void (*act)(pthread_mutex_t *mutex)) {
  act(&spaces_of(c)->large.lock);
}

bool unmoved_spaces_hold(unmoved_spaces *s, const void *object, size_t bytes) {
  const unmoved_record *record = record_of(object);
  bool is_large = span_holds(s->large.addresses, (uintptr_t)object);
  return (!is_large || los_holds(&s->large, record)) && sizeof *record + bytes <= record->bytes;
}

bool unmoved_spaces_sweep(unmoved_spaces *s, sweep_rule rule, art_cycle *cycle, stall *st) {
  if (s->dead_large.bytes) {
    cycle->freed_large_bytes += los_free_some(&s->large, &s->dead_large, st);
    return true;
  }
  unmoved_record *dead = NULL;
  if (!unmoved_sweep(&s->set, rule, &dead, st)) return false;
  if (!dead) return true;
  if (span_holds(s->large.addresses, (uintptr_t)dead)) {
    s->dead_large = (span){(char *)dead, dead->bytes};
    cycle->freed_large_objects++;
  } else {
    cycle->freed_bytes += dead->bytes;
    if (s->parts->stressed) poison(dead + 1, dead->bytes - sizeof *dead);
    dead->bytes = 0;  // for the verifier
    arena_give(s->parts->arena, dead, st);
  }
  return true;
}
