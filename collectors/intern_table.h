// The weak intern table. It is a linear hash table, so it grows and shrinks a bucket at a time and
// no step rehashes everything. Its pages count against the heap's limit.
#pragma once

#include "base/pool.h"
#include "collectors/watches.h"
#include "mutators/mutator.h"

typedef struct {
  watch_set entries;

  pthread_mutex_t lock;  // guards the rest
  pool *pool;
  watch **buckets;
  size_t capacity, bucket_count, entry_count;
  size_t charged_bytes;
} intern_table;

// Returns false if the system refuses.
bool intern_table_init(intern_table *table, pool *p, size_t maximum_bytes);
void intern_table_destroy(intern_table *table);

typedef struct {
  const art_type *type;
  uint64_t hash;
  art_equals *equals;
  const void *key;
} intern_query;

// For a running thread. Returns the object that matches, which is then kept alive; or else enters
// `entry`, if that is not NULL, and returns NULL.
void *intern_table_find(intern_table *table, mutator *m, const intern_query *query, watch *entry);

// Frees the entry of an object that has died. Any worker.
void intern_table_remove(struct heap_parts *parts, watch *dead, stall *s);

// One step after the last trace. Returns false when none was left.
bool intern_table_sweep_one(struct worker *w);
