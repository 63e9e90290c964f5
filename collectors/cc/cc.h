// The engine over the region space, with copying: Concurrent Copying, and what the semi-space
// collector, Dart's and NoGC take from it.
#pragma once

#include "collectors/engine/engine.h"
#include "region_space/condemn.h"

typedef struct {
  engine engine;
  region_space regions;
  region_reaper reaper;
  // From object to object, so even an unzeroed type's memory must start as zero.
  bool walks_nursery;
} cc;

typedef struct {
  engine_worker base;
  region_buffer buffer, unzeroed_buffer, copy_buffer;
} cc_worker;

// ---- cc.c

// In a block of `bytes`, for a collector whose state begins with a `cc`.
collector *cc_create(const collector_class *ops, const engine_steps *steps, heap_parts *parts,
                     size_t bytes);
worker *cc_create_worker(collector *c, mutator *m);
void cc_destroy(collector *c);
void cc_trim(collector *c);
void cc_describe(collector *c, FILE *out);
void cc_map(collector *c, region_map *map);

// Picks the regions to evacuate, from the plan.
void cc_choose_regions(engine *e, size_t room_bytes);
bool cc_label(engine_worker *w);
size_t cc_flip(engine *e);
bool cc_sweep(engine_worker *w);
void cc_finish(engine *e);
char *cc_take_copy(engine_worker *w, size_t bytes);
void cc_retain(engine *e, const void *object);
void cc_drop_copy_buffer(engine_worker *w);

#define REGION_COPYING \
  .take_copy = cc_take_copy, .retain = cc_retain, .drop_copy_buffer = cc_drop_copy_buffer
#define REGION_STEPS .prepare = cc_label, .flip = cc_flip, .sweep = cc_sweep, REGION_COPYING

// ---- allocate.c

void *cc_allocate(worker *w, const type_info *type, size_t bytes);
size_t cc_retire_buffers(worker *w);
void cc_pin(worker *w, const void *object, bool pinned);
heap_size cc_size(const collector *c);
bool cc_holds(collector *c, const void *object, size_t bytes);

#define REGION_OPERATIONS                                                                      \
  .create_worker = cc_create_worker, .allocate = cc_allocate,                                  \
  .allocate_non_moving = allocate_unmoved, .retire_buffers = cc_retire_buffers, .pin = cc_pin, \
  .size = cc_size, .holds = cc_holds, .trim = cc_trim, .describe = cc_describe, .map = cc_map, \
  .each_lock = unmoved_spaces_each_lock
