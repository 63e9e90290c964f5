#include "collectors/counting/dependents.h"

#include "base/race_points.h"
#include "objects/count.h"

// An object and its dependent take 128 bytes or more, so a bucket has four keys at most on average.
#define BYTES_PER_BUCKET 512

bool dependents_init(dependent_table *table, size_t maximum_bytes) {
  *table =
      (dependent_table){.lock = LOCK_INITIALIZER, .bucket_count = maximum_bytes / BYTES_PER_BUCKET};
  ring_init(&table->soft.firm);
  ring_init(&table->soft.slack);
  table->buckets = pages_map(table->bucket_count * sizeof *table->buckets);
  return table->buckets;
}

void dependents_destroy(dependent_table *table) {
  pages_unmap(table->buckets, table->bucket_count * sizeof *table->buckets);
}

// ---- With the lock held

static void *awaited_by(const dependent *d) {
  return (void *)(d->key & ART_ADDRESS_BITS);
}

// The link to the one that stands for the key, or else the end of its bucket.
static dependent **place_of(const dependent_table *table, uintptr_t key) {
  dependent **place = &table->buckets[hash_of_address(key) % table->bucket_count];
  while (*place && (*place)->key != key) place = &(*place)->next_key;
  return place;
}

void dependents_add(dependent_table *table, dependent *d, const void *object, awaiting what) {
  object = count_leader(object);
  *d = (dependent){.key = (uintptr_t)object + what};
  ring_init(&d->peers);
  dependent **place = place_of(table, d->key);
  if (*place) {
    ring_move(&d->peers, (*place)->peers.previous);
  } else {
    *place = d;
    count_set_flag(object, COUNT_AWAITED, true);
  }
}

dependent *dependents_find(const dependent_table *table, const void *object, awaiting what) {
  return *place_of(table, (uintptr_t)object + what);
}

void dependents_take_all(dependent_table *table, const void *object, awaiting what, ring *list) {
  dependent **place = place_of(table, (uintptr_t)object + what), *first = *place;
  if (!first) return;
  *place = first->next_key;
  ring_move(list, first->peers.previous);
}

void dependents_remove(dependent_table *table, dependent *d) {
  dependent **place = d->key ? place_of(table, d->key) : NULL;
  if (place && *place == d) {
    dependent *heir = (dependent *)d->peers.next;
    heir->next_key = d->next_key;
    *place = heir == d ? d->next_key : heir;
  }
  d->key = 0;
  if (d->peers.next) ring_remove(&d->peers);  // one made without a referent is still zero
}

static void clear_referent(art_slot *slot) {
  __atomic_store_n(&slot->bits, 0, __ATOMIC_SEQ_CST);
}

void *dependents_sever(dependent_table *table, weak_object *object) {
  weak_dependent *d = dependent_of_weak(object);
  void *counted = d->is_counted ? awaited_by(&d->dependent) : NULL;
  dependents_remove(table, &d->dependent);
  if (d->among_soft.next) ring_remove(&d->among_soft);
  d->is_counted = false;
  clear_referent(&object->referent);
  return counted;
}

void *dependents_turn_soft(soft_rings *soft, bool is_counted) {
  ring *from = is_counted ? &soft->slack : &soft->firm;
  if (ring_is_empty(from)) return NULL;
  weak_dependent *d = (weak_dependent *)((char *)from->next - offsetof(weak_dependent, among_soft));
  ring_move(&d->among_soft, is_counted ? &soft->firm : &soft->slack);
  d->is_counted = is_counted;
  return awaited_by(&d->dependent);
}

// ---- Without it

void dependents_add_watch(dependent_table *table, watch *record, awaiting what, stall *s) {
  lock(&table->lock, s);
  dependents_add(table, dependent_of_watch(record), art_unbox(record->object.bits), what);
  unlock(&table->lock);
}

bool dependents_add_weak(dependent_table *table, weak_object *object, weakness kind,
                         soft_rings *soft, stall *s) {
  weak_dependent *d = dependent_of_weak(object);
  bool is_soft = kind == WEAKNESS_SOFT, is_early = is_soft || kind == WEAKNESS_WEAK;
  lock(&table->lock, s);
  dependents_add(table, &d->dependent, art_unbox(object->referent.bits),
                 is_early ? AWAITS_WEAKLY : AWAITS_BURIAL);
  d->is_counted = is_soft;
  ring_init(&d->among_soft);
  if (is_soft) ring_move(&d->among_soft, &soft->firm);
  unlock(&table->lock);
  return is_soft;
}

static void *peek_referent(const art_slot *slot) {
  return art_unbox(__atomic_load_n(&slot->bits, __ATOMIC_SEQ_CST));
}

void *dependents_read(dependent_table *table, art_slot *slot, weak_read how, uint64_t stamp,
                      stall *s) {
  if (how == READ_PEEK) return peek_referent(slot);
  lock(&table->lock, s);
  void *object = peek_referent(slot);
  RACE_POINT(RACE_WEAK_READ);
  uint64_t too_late = how == READ_WEAK ? COUNT_DYING | COUNT_DISOWNED : COUNT_DYING;
  if (object && !count_spare(object, stamp, too_late)) {
    if (how == READ_WEAK) clear_referent(slot);  // so that it is seen to be cleared
    object = NULL;
  }
  unlock(&table->lock);
  return object;
}
