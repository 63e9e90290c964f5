// The semi-space collector: every cycle copies all that is reachable, in one pause.
//
// To-space is not half of the heap but as much as is expected to survive. If that will not fit, or
// a region is pinned, the sparsest regions are copied and the rest marked where they are.
#include "collectors/cc/cc.h"

extern const collector_class semi_space;

typedef struct {
  cc cc;
  size_t live_bytes;  // at the last cycle
} semi_space_state;

static size_t to_space_bytes(const semi_space_state *s) {
  return s->live_bytes + s->live_bytes / 4;
}

static void choose(engine *e) {
  const semi_space_state *s = (semi_space_state *)e;
  e->cycle.collector = "semispace";
  e->plan.program_share = 0;
  if (!e->plan.compacts) {
    e->plan.keeps_nursery = false;
    e->plan.evacuate_below = EVERY_REGION;
  }
  size_t room = engine_room_for_copies(e);
  // A compaction must be sure to gain, so it goes by what each region may hold.
  bool all_fits = !e->plan.compacts && !e->plan.keeps_nursery && to_space_bytes(s) <= room;
  cc_choose_regions(e, all_fits ? SIZE_MAX / 2 : room);
}

// The next cycle comes while there is still room to copy into, unless that leaves too little for
// the program.
static void set_headroom(semi_space_state *s, size_t used_bytes) {
  collector *c = &s->cc.engine.collector;
  size_t usable = pool_usable_bytes(&c->parts->pool), free = excess(usable, used_bytes);
  size_t to_space = MAX(to_space_bytes(s), free / 2);
  relaxed_store(&c->headroom_bytes, MIN(to_space, free * 3 / 4));
}

static void finish(engine *e) {
  semi_space_state *s = (semi_space_state *)e;
  s->live_bytes = e->cycle.live_bytes;
  set_headroom(s, e->cycle.after_bytes);
  cc_finish(e);
}

static collector *create(heap_parts *parts) {
  static const engine_steps steps = {
      .stopped_ns = UINT64_MAX, .choose = choose, .finish = finish, REGION_STEPS};
  collector *c = cc_create(&semi_space, &steps, parts, sizeof(semi_space_state));
  if (c) set_headroom((semi_space_state *)c, 0);
  return c;
}

const collector_class semi_space = {
    .name = "SS",
    .traits = {.copies = true,
               .blocks_at_target = true,
               .has_large_space = true,
               .has_thread_buffers = true},
    .create = create,
    .destroy = cc_destroy,
    REGION_OPERATIONS,
    ENGINE_OPERATIONS,
};
