// Putting the engine together, and its share of memory.
#include "collectors/engine/phases.h"

// Work lists and logs may take a sixty-fourth of the limit, and enough more for every thread's log.
// The logs leave a quarter of that to the trace, which would otherwise spill from its first step.
static size_t block_count(size_t limit_bytes) {
  return (limit_bytes / 64 + 2 * MIB) / sizeof(run_block);
}

bool engine_init(engine *e, const collector_class *ops, const engine_steps *steps,
                 heap_parts *parts) {
  static const occupancy nothing_measured;
  e->collector = (collector){
      .ops = ops,
      .parts = parts,
      .barriers = {&parts->addresses, engine_resolve, engine_shade, .remembered = &e->remembered},
      .occupancy = &nothing_measured,
  };
  e->steps = steps;
  size_t blocks = block_count(parts->maximum_bytes);
  remembered_set_init(&e->remembered, &e->blocks, parts->generational ? blocks * 3 / 4 : 0);
  return unmoved_spaces_init(&e->unmoved, parts) && block_pool_init(&e->blocks, blocks) &&
         work_queue_init(&e->trace.queue, &e->trace.termination, &e->blocks, parts->addresses.all);
}

void engine_destroy(engine *e) {
  work_queue_destroy(&e->trace.queue);
  block_pool_destroy(&e->blocks);
  unmoved_spaces_destroy(&e->unmoved);
}

void engine_init_worker(engine_worker *w, collector *c, mutator *m) {
  const address_space *a = &c->parts->addresses;
  w->worker = (worker){c, m};
  w->engine = (engine *)c;
  w->addresses = (address_space){.chunks = a->chunks,
                                 .objects = a->objects,
                                 .encoding = a->encoding,
                                 .table = a->table,
                                 .marks = a->marks,
                                 .births = a->births,
                                 .copied_from = a->copied_from};
  w->types = c->parts->types.types;
  tracer_init(&w->tracer, &w->engine->trace, &w->worker);
}

// A chunk that is taken meanwhile still has no marks, since no cycle runs.
void engine_trim_marks(engine *e, mark_bitmap marks) {
  pool *p = &parts_of(e)->pool;
  for (size_t from = 0, to; from < p->taken.bits; from = to) {
    lock(&p->lock, NULL);
    from = bitmap_find(&p->taken, from, p->taken.bits, false);
    to = bitmap_find(&p->taken, from, p->taken.bits, true);
    unlock(&p->lock);
    marks_release(marks, (span){p->chunks.start + from * CHUNK_BYTES, (to - from) * CHUNK_BYTES});
  }
}

void engine_trim(engine *e) {
  engine_trim_marks(e, parts_of(e)->addresses.marks);
  block_pool_trim(&e->blocks);
}

// Copies that run out of room can leave an object in every chunk, and so free none. They therefore
// stop short of a floor. Once only the floor is left a cycle may use it, but guesses nothing and
// plans on half, so that it is sure to gain.
#define FLOOR_BYTES (2 * CHUNK_BYTES)

size_t engine_room_for_copies(engine *e) {
  pool *p = &parts_of(e)->pool;
  size_t room = excess(p->limit_bytes, pool_used_bytes(p));
  bool is_last_room = room < 2 * FLOOR_BYTES;
  relaxed_store(&p->floor_bytes, is_last_room ? 0 : FLOOR_BYTES);
  if (!is_last_room) {
    size_t left = (size_t)((double)pool_available_bytes(p) * e->plan.program_share);
    return excess(room, FLOOR_BYTES + left);
  }
  e->plan.keeps_nursery = true;
  e->plan.evacuate_below = MIN(e->plan.evacuate_below, SPARSE_OCCUPANCY);
  return room / 2;
}

void engine_promise(engine *e, size_t copy_bytes, stall *s) {
  pool *p = &parts_of(e)->pool;
  pool_promise(p, excess(copy_bytes + FLOOR_BYTES, p->reserve_bytes), s);
}
