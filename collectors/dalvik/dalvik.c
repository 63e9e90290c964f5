// Dalvik's collector, which Android had before ART: a pause for the roots, concurrent marking, a
// second pause, and a concurrent sweep. Every cycle is full, every object comes from malloc, and
// nothing moves. A thread that finds no room collects with the world stopped: GC_FOR_ALLOC.
#include <stdlib.h>

#include "collectors/allowance.h"
#include "collectors/engine/engine.h"
#include "malloc_space/object_space.h"

extern const collector_class dalvik;

typedef struct {
  engine engine;
  object_space objects;
  _Atomic uint64_t allocated_at_flip;
  bool cleared;  // the marks, in this cycle
} dalvik_state;

typedef struct {
  engine_worker base;
  size_t allowance_bytes;
} dalvik_worker;

// ---- Allocation

static void *take_block(worker *w, size_t bytes) {
  return arena_take(w->collector->parts->arena, bytes, &w->mutator->stall);
}

static void *add_object(worker *w, void *block) {
  dalvik_state *d = (dalvik_state *)w->collector;
  if (block) object_space_add(&d->objects, block, relaxed_load(&d->engine.blackens));
  return block;
}

static size_t *allowance_of(worker *w) {
  return &((dalvik_worker *)w)->allowance_bytes;
}

static void *allocate_quickly(worker *w, size_t bytes) {
  return add_object(w, take_from_allowance(w, allowance_of(w), bytes, take_block));
}

static void *allocate(worker *w, const type_info *type, size_t bytes) {
  (void)type;
  return add_object(w, take_and_renew_allowance(w, allowance_of(w), bytes, take_block));
}

static size_t retire_allowance(worker *w) {
  return end_allowance(allowance_of(w));
}

static heap_size size(const collector *c) {
  return arena_heap_size(c->parts, relaxed_load(&((const dalvik_state *)c)->allocated_at_flip));
}

static bool holds(collector *c, const void *object, size_t bytes) {
  return object_space_holds(&((dalvik_state *)c)->objects, object, bytes);
}

// ---- Steps

static void choose(engine *e) {
  e->plan.stops_world |= e->plan.cause == ART_CAUSE_ALLOC;
  e->cycle.collector = e->plan.stops_world ? "mark sweep" : "concurrent mark sweep";
  ((dalvik_state *)e)->cleared = false;
}

static bool prepare(engine_worker *w) {
  dalvik_state *d = (dalvik_state *)w->engine;
  d->cleared = d->cleared || !object_space_clear_marks(&d->objects);
  return !d->cleared;
}

static size_t flip(engine *e) {
  dalvik_state *d = (dalvik_state *)e;
  size_t young_bytes = size(&e->collector).young_bytes;
  relaxed_store(&d->allocated_at_flip, relaxed_load(&parts_of(e)->allocated_bytes));
  object_space_flip(&d->objects);
  return young_bytes;
}

static bool sweep(engine_worker *w) {
  dalvik_state *d = (dalvik_state *)w->engine;
  return object_space_sweep(&d->objects, &d->engine.cycle.freed_bytes, worker_stall(w));
}

// ---- Putting it together

static void destroy(collector *c) {
  dalvik_state *d = (dalvik_state *)c;
  object_space_destroy(&d->objects);
  engine_destroy(&d->engine);
  free(d);
}

static collector *create(heap_parts *parts) {
  static const engine_steps steps = {.premarks = PREMARK_FROM_PAUSE,
                                     .stopped_ns = UINT64_MAX,
                                     .choose = choose,
                                     .prepare = prepare,
                                     .flip = flip,
                                     .sweep = sweep};
  dalvik_state *d = allocate_aligned(sizeof *d);
  if (!d) return NULL;
  if (!engine_init(&d->engine, &dalvik, &steps, parts) ||
      !object_space_init(&d->objects, &parts->addresses, parts->arena)) {
    destroy(&d->engine.collector);
    return NULL;
  }
  parts->addresses.old_label = LABEL_WATCHED | LABEL_MARK;
  if (parts->stressed) d->objects.poisoned_types = parts->types.types;
  return &d->engine.collector;
}

static worker *create_worker(collector *c, mutator *m) {
  dalvik_worker *w = allocate_aligned(sizeof *w);
  if (!w) return NULL;
  engine_init_worker(&w->base, c, m);
  return &w->base.worker;
}

const collector_class dalvik = {
    .name = "Dalvik",
    .traits = {.is_concurrent = true, .blocks_at_target = true, .logs_like_dalvik = true},
    .create = create,
    .create_worker = create_worker,
    .destroy = destroy,
    .allocate_quickly = allocate_quickly,
    .allocate = allocate,
    .allocate_non_moving = allocate,
    .retire_buffers = retire_allowance,
    .size = size,
    .holds = holds,
    .each_lock = unmoved_spaces_each_lock,
    ENGINE_OPERATIONS,
};
