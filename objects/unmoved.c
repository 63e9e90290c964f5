#include "objects/unmoved.h"

#include "base/race_points.h"

enum { OBJECTS_PER_STEP = 32 };

void unmoved_init(unmoved_set *set, address_space *addresses) {
  *set = (unmoved_set){.addresses = addresses, .lock = LOCK_INITIALIZER};
}

// A label stays for good, and serves every object that starts in the chunk.
static void relabel(const unmoved_set *set, const unmoved_record *record, unsigned traced) {
  unsigned always = LABEL_UNMOVED | ART_TABLE_WANTED | set->addresses->old_label;
  unsigned zygote = label_of(set->addresses, record + 1) & LABEL_ZYGOTE;
  set_label(set->addresses, record + 1, always | zygote | traced);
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

// Returns NULL at the end of the list.
static unmoved_record *step_zygote(unmoved_set *set) {
  unmoved_record *record = set->next_of_zygote;
  if (record) set->next_of_zygote = record->next;
  return record;
}

void unmoved_choose(unmoved_set *set, cycle_scope scope) {
  uint64_t epoch = set->addresses->epoch;
  uint64_t oldest[] = {
      [SCOPE_YOUNG] = epoch, [SCOPE_PARTIAL] = relaxed_load(&set->zygote_epoch), [SCOPE_FULL] = 0};
  set->scope = scope;
  set->next_of_zygote = scope == SCOPE_FULL ? set->zygote : NULL;
  relaxed_store(&set->oldest_condemned_epoch, oldest[scope]);
  relaxed_store(&set->marking_epoch, epoch + 1);
}

static bool label_next(unmoved_set *set) {
  unmoved_record *record = step_zygote(set);
  if (record) {
    mark_stretch(set->addresses->marks, (span){(char *)(record + 1), BYTES_PER_MARK}, false);
  } else {
    record = pop(set->scope != SCOPE_YOUNG && set->old ? &set->old : &set->young);
    if (!record) return false;
    push(&set->condemned, record);
  }
  relabel(set, record, LABEL_MARK);
  return true;
}

bool unmoved_label(unmoved_set *set, stall *s) {
  bool more = true;
  lock(&set->lock, s);
  for (size_t i = 0; more && i < OBJECTS_PER_STEP; i++) more = label_next(set);
  unlock(&set->lock);
  return more;
}

size_t unmoved_flip(unmoved_set *set) {
  while (label_next(set)) continue;
  if (set->scope == SCOPE_FULL) set->next_of_zygote = set->zygote;
  return atomic_exchange_explicit(&set->young_bytes, 0, memory_order_relaxed);
}

static void unlabel(unmoved_set *set, const unmoved_record *record, stall *s) {
  lock(&set->lock, s);
  relabel(set, record, 0);
  unlock(&set->lock);
}

bool unmoved_sweep(unmoved_set *set, sweep_rule rule, unmoved_record **dead, stall *s) {
  uint64_t epoch = relaxed_load(&set->marking_epoch);
  unmoved_record *record = step_zygote(set);
  if (record) {
    unlabel(set, record, s);
    return true;
  }
  record = pop(&set->condemned);
  if (!record) {
    if (rule == KEEP_AS_ZYGOTE) relaxed_store(&set->zygote_epoch, epoch);
    return false;
  }
  unlabel(set, record, s);
  RACE_POINT(RACE_SWEEP);
  if (rule != KEEP_ALL && relaxed_load(&record->marked_epoch) != epoch) {
    *dead = record;
  } else if (rule == KEEP_AS_ZYGOTE) {
    mark_extent(set->addresses->marks, record + 1, BYTES_PER_MARK, false);
    push(&set->zygote, record);
  } else {
    push(&set->old, record);
  }
  return true;
}

void unmoved_each_survivor(const unmoved_set *set, void (*act)(void *object, void *context),
                           void *context) {
  unmoved_record *lists[] = {set->young, set->condemned, set->zygote};
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    for (unmoved_record *record = lists[i]; record; record = record->next) {
      if (!unmoved_is_unmarked(set, record + 1)) act(record + 1, context);
    }
  }
}
