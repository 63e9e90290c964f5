// The region space, the large object space and the arena together: which of them an object goes in.
#pragma once

#include "collectors/collector.h"
#include "los/los.h"
#include "objects/unmoved.h"
#include "region_space/region_space.h"

// How a collector that allocates from these spaces begins, and how its workers do.
typedef struct {
  collector collector;
  region_space regions;
  large_space large;
  unmoved_set unmoved;
  span dead_large;  // what is left of the large object that is being freed
} spaces;

typedef struct {
  worker worker;
  region_buffer buffer;
} spaces_worker;

// Returns false if the system refuses; destroying is safe even then.
bool spaces_init(spaces *s, const collector_class *ops, heap_parts *parts);
void spaces_destroy(spaces *s);
void spaces_init_worker(spaces_worker *w, collector *c, mutator *m);

// These fit collector_class.
void *spaces_allocate(worker *w, const type_info *type, size_t bytes);
void *spaces_allocate_non_moving(worker *w, const type_info *type, size_t bytes);
void spaces_pin(worker *w, const void *object, bool pinned);
heap_size spaces_size(const collector *c);
bool spaces_hold(collector *c, const void *object, size_t bytes);

#define SPACES_OPERATIONS                                                         \
  .allocate = spaces_allocate, .allocate_non_moving = spaces_allocate_non_moving, \
  .pin = spaces_pin, .size = spaces_size, .holds = spaces_hold

// One step of sweeping the objects outside the regions, which adds to the cycle's counts. Returns
// false when none was left.
bool spaces_sweep_unmoved(spaces *s, art_cycle *cycle, stall *st);
