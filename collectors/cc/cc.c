// Concurrent Copying. The flip is its only pause and traces nothing; the load barrier does the
// rest.
#include "collectors/cc/cc.h"

#include <stdlib.h>

#include "region_space/map.h"

// ---- Putting it together

void cc_destroy(collector *base) {
  cc *c = (cc *)base;
  reaper_destroy(&c->reaper);
  region_space_destroy(&c->regions);
  engine_destroy(&c->engine);
  free(c);
}

collector *cc_create(const collector_class *ops, const engine_steps *steps, heap_parts *parts,
                     size_t bytes) {
  cc *c = allocate_aligned(bytes);
  if (!c) return NULL;
  collector *base = &c->engine.collector;
  if (!engine_init(&c->engine, ops, steps, parts) ||
      !region_space_init(&c->regions, &parts->addresses, &parts->pool) ||
      !reaper_init(&c->reaper, &c->regions, parts->types.types, parts->stressed)) {
    cc_destroy(base);
    return NULL;
  }
  base->occupancy = &c->reaper.occupancy;
  if (parts->generational) parts->addresses.old_label = LABEL_WATCHED;
  return base;
}

worker *cc_create_worker(collector *c, mutator *m) {
  cc_worker *w = allocate_aligned(sizeof *w);
  if (!w) return NULL;
  engine_init_worker(&w->base, c, m);
  w->copy_buffer = (region_buffer){&w->base.copy_cursor, OLD_REGIONS, FIRST_PIECE_BYTES};
  if (!m) return &w->base.worker;
  size_t piece_bytes = c->parts->stressed ? 0 : FIRST_PIECE_BYTES;
  w->buffer = (region_buffer){&m->fast.cursors[MAIN_CURSOR], YOUNG_REGIONS, piece_bytes};
  w->unzeroed_buffer = w->buffer;
  w->unzeroed_buffer.cursor = &m->fast.cursors[UNZEROED_CURSOR];
  return &w->base.worker;
}

void cc_trim(collector *c) {
  engine_trim((engine *)c);
}

void cc_describe(collector *c, FILE *out) {
  region_space_describe(&((cc *)c)->regions, out);
}

void cc_map(collector *c, region_map *map) {
  region_space_map(&((cc *)c)->regions, map);
}

// ---- Its steps

void cc_choose_regions(engine *e, size_t room_bytes) {
  region_choice choice = {
      .old_regions = is_full(e),
      .room_bytes = e->plan.makes_zygote ? 0 : room_bytes,
      .nursery_survival = e->plan.nursery_survival,
      .keeps_nursery = e->plan.keeps_nursery || e->plan.untraced,
      .evacuate_below = e->plan.evacuate_below,
      .makes_zygote = e->plan.makes_zygote,
  };
  reaper_choose(&((cc *)e)->reaper, &choice);
}

bool cc_label(engine_worker *w) {
  region_reaper *reaper = &((cc *)w->engine)->reaper;
  if (reaper_label(reaper, worker_stall(w))) return true;
  engine_promise(w->engine, reaper->expected_copy_bytes, worker_stall(w));
  return false;
}

size_t cc_flip(engine *e) {
  region_reaper *reaper = &((cc *)e)->reaper;
  size_t young_bytes = reaper_flip(reaper, is_full(e));
  e->cycle.evacuated_bytes = reaper->evacuated_regions * REGION_BYTES;
  return young_bytes;
}

bool cc_sweep(engine_worker *w) {
  cc *c = (cc *)w->engine;
  art_cycle *cycle = &c->engine.cycle;
  if (!cycle->peak_regions) cycle->peak_regions = relaxed_load(&c->regions.regions_in_use);
  return reaper_sweep(&c->reaper, cycle, worker_stall(w));
}

void cc_finish(engine *e) {
  relaxed_store(&e->collector.gap_bytes,
                art_gap_bytes(e->collector.occupancy, COMPACTED_OCCUPANCY));
}

char *cc_take_copy(engine_worker *w, size_t bytes) {
  span fresh;
  return region_space_refill(&((cc *)w->engine)->regions, &((cc_worker *)w)->copy_buffer, bytes,
                             worker_stall(w), &fresh);
}

void cc_retain(engine *e, const void *object) {
  region_space *regions = &((cc *)e)->regions;
  relaxed_store(&regions->regions[region_index(regions, object)].retained, true);
}

void cc_drop_copy_buffer(engine_worker *w) {
  w->copy_cursor = (art_cursor){0};
  ((cc_worker *)w)->copy_buffer.piece_bytes = FIRST_PIECE_BYTES;
}

// ---- The collector

extern const collector_class concurrent_copying;

static void choose(engine *e) {
  e->cycle.collector = is_full(e) ? "concurrent copying" : "young concurrent copying";
  cc_choose_regions(e, engine_room_for_copies(e));
}

static collector *create(heap_parts *parts) {
  static const engine_steps steps = {.choose = choose, .finish = cc_finish, REGION_STEPS};
  collector *c = cc_create(&concurrent_copying, &steps, parts, sizeof(cc));
  if (c) ((engine *)c)->takes_snapshots = parts->generational;
  return c;
}

const collector_class concurrent_copying = {
    .name = "CC",
    .traits = {.has_young_cycles = true,
               .has_read_barrier = true,
               .copies = true,
               .is_concurrent = true,
               .has_large_space = true,
               .has_thread_buffers = true},
    .create = create,
    .destroy = cc_destroy,
    REGION_OPERATIONS,
    ENGINE_OPERATIONS,
};
