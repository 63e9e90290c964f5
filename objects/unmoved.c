#include "objects/unmoved.h"

enum { OBJECTS_PER_STEP = 32 };

void unmoved_init(unmoved_set *set, address_space *addresses) {
  *set = (unmoved_set){.addresses = addresses, .lock = LOCK_INITIALIZER};
}

// A label stays for good, and serves every object that starts in the chunk.
static void relabel(const unmoved_set *set, const unmoved_record *record, unsigned traced) {
  unsigned always = LABEL_UNMOVED | ART_TABLE_WANTED | set->addresses->old_label;
  set_label(set->addresses, record + 1, always | traced);
}

static void push(unmoved_record **list, unmoved_record *record) {
  record->next = *list;
  *list = record;
}

static unmoved_record *pop(unmoved_record **list) {
  unmoved_record *record = *list;
  if (record) *list = record->next;
  return record;
}

void unmoved_adopt(unmoved_set *set, unmoved_record *record, stall *s) {
  record->birth_epoch = set->addresses->epoch;
  lock(&set->lock, s);
  relabel(set, record, label_of(set->addresses, record + 1) & LABEL_MARK);
  push(&set->young, record);
  relaxed_add(&set->young_bytes, record->bytes);
  unlock(&set->lock);
}

static bool label_next(unmoved_set *set, bool old_objects) {
  unmoved_record *record = pop(old_objects && set->old ? &set->old : &set->young);
  if (!record) return false;
  relabel(set, record, LABEL_MARK);
  push(&set->condemned, record);
  return true;
}

bool unmoved_label(unmoved_set *set, bool old_objects, stall *s) {
  bool more = true;
  lock(&set->lock, s);
  for (size_t i = 0; more && i < OBJECTS_PER_STEP; i++) more = label_next(set, old_objects);
  unlock(&set->lock);
  return more;
}

size_t unmoved_flip(unmoved_set *set, bool old_objects) {
  while (label_next(set, old_objects)) continue;
  set->oldest_condemned_epoch = old_objects ? 0 : set->addresses->epoch;
  return atomic_exchange_explicit(&set->young_bytes, 0, memory_order_relaxed);
}

bool unmoved_sweep(unmoved_set *set, bool traced, unmoved_record **dead, stall *s) {
  unmoved_record *record = pop(&set->condemned);
  if (!record) return false;
  lock(&set->lock, s);
  relabel(set, record, 0);
  unlock(&set->lock);
  if (!traced || relaxed_load(&record->marked_epoch) == set->addresses->epoch) {
    push(&set->old, record);
  } else {
    *dead = record;
  }
  return true;
}
