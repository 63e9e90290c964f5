// The large object space and the arena together, for objects that are outside a collector's own
// space.
#pragma once

#include "collectors/collector.h"
#include "los/los.h"
#include "objects/unmoved.h"

typedef struct {
  heap_parts *parts;
  large_space large;
  unmoved_set set;
  span dead_large;  // what is left of the large object that is being freed
} unmoved_spaces;

// Returns false if the system refuses; destroying is safe even then.
bool unmoved_spaces_init(unmoved_spaces *s, heap_parts *parts);
void unmoved_spaces_destroy(unmoved_spaces *s);

// These two fit collector_class, for an engine.
void *allocate_unmoved(worker *w, const type_info *type, size_t bytes);
void unmoved_spaces_each_lock(collector *c, void (*act)(pthread_mutex_t *mutex));

bool unmoved_spaces_hold(unmoved_spaces *s, const void *object, size_t bytes);

// One step of sweeping, which adds to the cycle's counts. Returns false when none was left.
bool unmoved_spaces_sweep(unmoved_spaces *s, sweep_rule rule, art_cycle *cycle, stall *st);
