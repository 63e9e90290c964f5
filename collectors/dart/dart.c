// Dart's collector: the engine over regions, with all its tracing in the pause.
//
// A scavenge copies the nursery's survivors into regions that are still young, and promotes those
// that have been there once. A full cycle marks everything in place and sweeps while the program
// runs. If the regions that survive are fragmented, it first slides their objects together.
#include "collectors/dart/dart.h"

// Sliding is worth a pause when the gaps hold this share of all the garbage that the cycle found.
#define FRAGMENTED_SHARE 0.25

// A forecast of that pause, on the slow side: it visits what the marking did, and moves the bytes.
#define SLIDE_NS_PER_MARKING_NS 1.5
#define SLIDE_NS_PER_BYTE 0.25

extern const collector_class dart;

// ---- Steps

// Stress and check mode need what is vacated to stay so, and therefore copy old objects too.
static void choose(engine *e) {
  dart_state *d = (dart_state *)e;
  bool copies = !is_full(e) || parts_of(e)->stressed;
  e->cycle.collector = is_full(e) ? "mark sweep" : "scavenge";
  e->plan.program_share = 0;
  e->ages = !is_full(e);
  d->may_slide = !copies && !e->plan.makes_zygote;
  d->slid_bytes = 0;
  cc_choose_regions(e, copies ? engine_room_for_copies(e) : 0);
}

static size_t flip(engine *e) {
  slider_begin_survey(&((dart_state *)e)->slider, MAX(e->plan.evacuate_below, COMPACTED_OCCUPANCY));
  return cc_flip(e);
}

// Nothing is zeroed, and the next flip takes the region back, so a piece may as well be large.
static char *take_survivor(engine_worker *w, size_t bytes) {
  region_buffer buffer = {&w->survivor_cursor, SURVIVOR_REGIONS, MAX_PIECE_BYTES};
  span fresh;
  return region_space_refill(&((cc *)w->engine)->regions, &buffer, bytes, worker_stall(w), &fresh);
}

static bool is_fragmented(const dart_state *d) {
  const slider *s = &d->slider;
  bool frees_a_region = s->gap_bytes >= REGION_BYTES;
  if (d->cc.engine.plan.compacts) return frees_a_region || s->has_holes;
  double garbage_bytes = (double)(s->gap_bytes + s->empty_bytes);
  return frees_a_region && (double)s->gap_bytes >= garbage_bytes * FRAGMENTED_SHARE;
}

static bool has_time_to_slide(const dart_state *d) {
  const engine *e = &d->cc.engine;
  if (!e->plan.deadline_ns) return !engine_is_cancelled(e);
  double cost_ns = (double)relaxed_load(&e->work_ns) * SLIDE_NS_PER_MARKING_NS +
                   (double)d->slider.moved_bytes * SLIDE_NS_PER_BYTE;
  return cost_ns < (double)excess(e->plan.deadline_ns, steering_now(&parts_of(e)->clock));
}

static bool sweep(engine_worker *w) {
  dart_state *d = (dart_state *)w->engine;
  if (!d->may_slide) return cc_sweep(w);
  if (slider_survey(&d->slider)) return true;
  d->may_slide = false;
  if (is_fragmented(d) && has_time_to_slide(d)) engine_pause_again(w, "slide", dart_compact);
  return true;
}

// Unlike copies, what slides takes no new memory, and so does not count against what was freed.
static void finish(engine *e) {
  e->cycle.copied_bytes += ((dart_state *)e)->slid_bytes;
  cc_finish(e);
}

// ---- Putting it together

static void destroy(collector *c) {
  slider_destroy(&((dart_state *)c)->slider);
  cc_destroy(c);
}

static collector *create(heap_parts *parts) {
  static const engine_steps steps = {.stopped_ns = UINT64_MAX,
                                     .choose = choose,
                                     .prepare = cc_label,
                                     .flip = flip,
                                     .sweep = sweep,
                                     .finish = finish,
                                     .take_survivor = take_survivor,
                                     REGION_COPYING};
  collector *c = cc_create(&dart, &steps, parts, sizeof(dart_state));
  if (!c) return NULL;
  ((cc *)c)->walks_nursery = true;
  if (!slider_init(&((dart_state *)c)->slider, &((cc *)c)->regions, parts->types.types)) {
    destroy(c);
    return NULL;
  }
  parts->root_sets.settle_late = parts->generational;
  return c;
}

const collector_class dart = {
    .name = "Dart",
    .traits = {.has_young_cycles = true,
               .promotes_late = true,
               .copies = true,
               .slides = true,
               .is_parallel = true,
               .has_large_space = true,
               .has_thread_buffers = true},
    .create = create,
    .destroy = destroy,
    REGION_OPERATIONS,
    ENGINE_OPERATIONS,
};
