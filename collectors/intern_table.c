#include "collectors/intern_table.h"

#include "base/race_points.h"
#include "collectors/collector.h"

enum { MIN_BUCKETS = 256 };

bool intern_table_init(intern_table *table, pool *p, size_t maximum_bytes) {
  *table = (intern_table){
      .entries = {.lock = LOCK_INITIALIZER},
      .lock = LOCK_INITIALIZER,
      .pool = p,
      .capacity = maximum_bytes / sizeof(watch),
      .bucket_count = MIN_BUCKETS,
      .charged_bytes = page_bytes(),  // the first page is free, so an idle table costs nothing
  };
  table->buckets = pages_map(table->capacity * sizeof *table->buckets);
  return table->buckets;
}

void intern_table_destroy(intern_table *table) {
  pages_unmap(table->buckets, table->capacity * sizeof *table->buckets);
}

// ---- With the lock held

static size_t top_bit(size_t number) {
  return (size_t)1 << (63 - __builtin_clzll(number));
}

static watch **bucket_for(const intern_table *table, uint64_t hash) {
  size_t half = top_bit(table->bucket_count), index = hash & (2 * half - 1);
  return &table->buckets[index < table->bucket_count ? index : index - half];
}

static void link_in(intern_table *table, watch *entry) {
  watch **bucket = bucket_for(table, entry->hash);
  entry->next_in_bucket = *bucket;
  *bucket = entry;
}

static void rehash(intern_table *table, size_t index) {
  watch *entry = table->buckets[index];
  table->buckets[index] = NULL;
  for (watch *next; entry; entry = next) {
    next = entry->next_in_bucket;
    link_in(table, entry);
  }
}

// Without room for another page the chains just get longer.
static void grow(intern_table *table, stall *s) {
  size_t added = table->bucket_count;
  if (added * sizeof *table->buckets == table->charged_bytes) {
    if (!pool_charge(table->pool, page_bytes(), s)) return;
    table->charged_bytes += page_bytes();
  }
  table->bucket_count++;
  rehash(table, added - top_bit(added));
}

static void shrink(intern_table *table, stall *s) {
  rehash(table, --table->bucket_count);
  size_t spare_from = table->charged_bytes - page_bytes();
  if (table->bucket_count * sizeof *table->buckets > spare_from) return;
  pages_release((span){(char *)table->buckets + spare_from, page_bytes()});
  pool_refund(table->pool, page_bytes(), s);
  table->charged_bytes = spare_from;
}

static void *search(const intern_table *table, mutator *m, const intern_query *query,
                    uint64_t hash) {
  for (watch *entry = *bucket_for(table, hash); entry; entry = entry->next_in_bucket) {
    if (entry->hash != hash) continue;
    void *object = read_weakly(m, &entry->object, READ_REVIVING);
    if (object &&
        header_type_index(header_load(object)) == header_type_index(query->type->header.bits) &&
        query->equals(&m->fast, object, query->key)) {
      return object;
    }
  }
  return NULL;
}

// ---- Without it

void *intern_table_find(intern_table *table, mutator *m, const intern_query *query, watch *entry) {
  uint64_t hash = scramble(query->hash + scramble(query->type->header.bits));
  lock(&table->lock, &m->stall);
  void *object = search(table, m, query, hash);
  if (!object && entry) {
    entry->hash = hash;
    link_in(table, entry);
    if (++table->entry_count > table->bucket_count) grow(table, &m->stall);
  }
  unlock(&table->lock);
  RACE_POINT(RACE_INTERN);
  if (!object && entry) watch_set_add(&table->entries, entry, m->worker);
  return object;
}

void intern_table_remove(heap_parts *parts, watch *dead, stall *s) {
  intern_table *table = &parts->interned;
  RACE_POINT(RACE_INTERN);
  lock(&table->lock, s);
  watch **link = bucket_for(table, dead->hash);
  while (*link != dead) link = &(*link)->next_in_bucket;
  *link = dead->next_in_bucket;
  table->entry_count--;
  while (table->bucket_count > MAX(4 * table->entry_count, MIN_BUCKETS)) shrink(table, s);
  unlock(&table->lock);
  arena_give(parts->arena, dead, s);
}

bool intern_table_sweep_one(worker *w) {
  heap_parts *parts = w->collector->parts;
  watch *dead = NULL;
  if (!watch_set_judge(&parts->interned.entries, w, &dead)) return false;
  if (dead) intern_table_remove(parts, dead, stall_of(w->mutator));
  return true;
}
