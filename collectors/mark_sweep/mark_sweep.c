// CMS marks while the threads run, and then again briefly in its one pause. MS marks only in the
// pause. Both sweep concurrently, and both have a compactor: a cycle that evacuates, as the
// semi-space collector does, with the world stopped.
#include "collectors/mark_sweep/mark_sweep.h"

#include <stdlib.h>

#include "run_space/map.h"

// What the pause finds hidden in the roots is usually a few objects, but can be the whole heap.
#define REMARK_NS (250 * MICROSECOND)

extern const collector_class concurrent_mark_sweep, mark_sweep;

// ---- Steps

static bool evacuates(const engine *e) {
  return e->plan.compacts && is_full(e);
}

// Nobody has asked for all the garbage to go. The zygote's would free no memory.
static bool is_routine(art_cycle_cause cause) {
  return cause == ART_CAUSE_BACKGROUND || cause == ART_CAUSE_IDLE || cause == ART_CAUSE_ALLOC;
}

static void choose(engine *e) {
  static const char *const names[][3] = {
      {"sticky mark sweep", "partial mark sweep", "mark sweep"},
      {"sticky concurrent mark sweep", "partial concurrent mark sweep", "concurrent mark sweep"},
  };
  ms *c = (ms *)e;
  const heap_parts *parts = parts_of(e);
  // Check mode would take an object that the trace did not reach for stale.
  if (is_full(e) && !e->plan.compacts && is_routine(e->plan.cause) && !e->plan.clears_soft &&
      relaxed_load(&parts->zygote_bytes) && !parts->checker) {
    e->scope = SCOPE_PARTIAL;
  }
  e->cycle.collector = names[e->collector.ops->traits.is_concurrent][e->scope];
  if (evacuates(e)) {
    e->cycle.collector = "semispace";
    if (e->plan.cause == ART_CAUSE_TRANSITION || e->plan.cause == ART_CAUSE_ALLOC)
      e->cycle.cause = ART_CAUSE_COMPACTION;
    // Nobody has asked for a quiet heap's, so it leaves most of its work to the load barrier.
    e->plan.stops_world = e->plan.cause != ART_CAUSE_IDLE;
    if (e->plan.stops_world) e->plan.program_share = 0;
    e->may_premark = false;
  }
  relaxed_store(&c->black_bytes, 0);
  relaxed_store(&c->next_zygote_chunk, 0);
  sweeper_choose(&c->sweeper, e->scope);
}

static bool prepare(engine_worker *w) {
  return sweeper_prepare(&((ms *)w->engine)->sweeper, worker_stall(w));
}

static size_t flip(engine *e) {
  ms *c = (ms *)e;
  if (evacuates(e)) {
    size_t room = engine_room_for_copies(e);
    engine_promise(e, sweeper_choose_evacuation(&c->sweeper, e->plan.evacuate_below, room), NULL);
  }
  // Those that were born marked say nothing of how many survive.
  return excess(sweeper_flip(&c->sweeper), relaxed_load(&c->black_bytes));
}

static bool sweep(engine_worker *w) {
  engine *e = w->engine;
  return sweeper_sweep(&((ms *)e)->sweeper, sweep_rule_of(e), &e->cycle.freed_bytes,
                       worker_stall(w));
}

static void finish(engine *e) {
  relaxed_store(&e->collector.gap_bytes, relaxed_load(&((ms *)e)->runs.spare_bytes));
}

#define RUN_STEPS                                                                       \
  .choose = choose, .prepare = prepare, .flip = flip, .sweep = sweep, .finish = finish, \
  .take_copy = ms_take_copy, .drop_copy_buffer = ms_drop_copy_runs,                     \
  .push_zygote_slots = ms_push_zygote_slots

// ---- Putting them together

static void destroy(collector *base) {
  ms *c = (ms *)base;
  marks_destroy(base->barriers.written, base->parts->addresses.objects);
  run_space_destroy(&c->runs);
  engine_destroy(&c->engine);
  free(c);
}

static collector *create(const collector_class *ops, const engine_steps *steps, heap_parts *parts) {
  ms *c = allocate_aligned(sizeof *c);
  if (!c) return NULL;
  collector *base = &c->engine.collector;
  if (!engine_init(&c->engine, ops, steps, parts) ||
      !run_space_init(&c->runs, &parts->addresses, &parts->pool) ||
      !marks_init(&base->barriers.written, parts->addresses.objects)) {
    destroy(base);
    return NULL;
  }
  c->sweeper =
      (run_sweeper){.space = &c->runs, .types = parts->types.types, .poisons = parts->stressed};
  parts->addresses.old_label = LABEL_WATCHED | LABEL_MARK;
  return base;
}

static collector *create_concurrent(heap_parts *parts) {
  static const engine_steps steps = {
      .premarks = PREMARK_FROM_CHECKPOINT, .stopped_ns = REMARK_NS, RUN_STEPS};
  return create(&concurrent_mark_sweep, &steps, parts);
}

static collector *create_stopping(heap_parts *parts) {
  static const engine_steps steps = {.stopped_ns = UINT64_MAX, RUN_STEPS};
  return create(&mark_sweep, &steps, parts);
}

static worker *create_worker(collector *c, mutator *m) {
  ms_worker *w = allocate_aligned(sizeof *w);
  if (!w) return NULL;
  engine_init_worker(&w->base, c, m);
  return &w->base.worker;
}

static void trim(collector *base) {
  engine_trim((engine *)base);
  engine_trim_marks((engine *)base, ((ms *)base)->runs.swept);
}

static void map_chunks(collector *base, region_map *map) {
  run_space_map(&((ms *)base)->runs, map);
}

#define RUN_TRAITS                                                          \
  .has_young_cycles = true, .has_compactor = true, .has_large_space = true, \
  .has_thread_buffers = true
#define RUN_OPERATIONS                                                                       \
  .create_worker = create_worker, .destroy = destroy, .choose_cursor = cursor_of_size_class, \
  .allocate_quickly = ms_allocate_quickly, .allocate = ms_allocate,                          \
  .allocate_non_moving = allocate_unmoved, .retire_buffers = ms_retire_runs, .pin = ms_pin,  \
  .size = ms_size, .holds = ms_holds, .trim = trim, .map = map_chunks,                       \
  .each_lock = unmoved_spaces_each_lock

const collector_class concurrent_mark_sweep = {
    .name = "CMS",
    .traits = {.is_concurrent = true, RUN_TRAITS},
    .create = create_concurrent,
    RUN_OPERATIONS,
    ENGINE_OPERATIONS,
};

const collector_class mark_sweep = {
    .name = "MS",
    .traits = {.blocks_at_target = true, RUN_TRAITS},
    .create = create_stopping,
    RUN_OPERATIONS,
    ENGINE_OPERATIONS,
};
