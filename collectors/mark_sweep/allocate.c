// Each thread has a run of each size class, and a cursor on one of its holes.
#include <string.h>

#include "base/race_points.h"
#include "collectors/mark_sweep/mark_sweep.h"
#include "mutators/ledger.h"

static ms *collector_of(const worker *w) {
  return (ms *)w->collector;
}

static art_cursor *cursor_of(const worker *w, unsigned size_class) {
  return class_cursor(&w->mutator->fast, size_class);
}

// Points the cursor at the run's next hole, and takes the first slot.
static void *open_hole(worker *w, unsigned size_class, size_t most_bytes) {
  ms *c = collector_of(w);
  span hole = run_next_hole(&c->runs, ((ms_worker *)w)->runs[size_class], most_bytes);
  RACE_POINT(RACE_REFILL);
  if (relaxed_load(&c->engine.blackens)) {
    mark_stretch(c->runs.addresses->marks, hole, true);
    relaxed_add(&c->black_bytes, hole.bytes);
  }
  *cursor_of(w, size_class) =
      (art_cursor){hole.start + slot_bytes_of[size_class], hole.start + hole.bytes};
  return memset(hole.start, 0, hole.bytes);
}

static bool has_holes(const run *r) {
  return r && r->hole_bytes;
}

// A thread that is throttled comes back to the pacer for each hole.
void *ms_allocate_quickly(worker *w, size_t bytes) {
  if (bytes > MAX_SLOT_BYTES) return NULL;
  unsigned size_class = size_class_for(bytes);
  void *slot = class_cursor_bump(&w->mutator->fast, size_class);
  if (slot) return slot;
  if (!has_holes(((ms_worker *)w)->runs[size_class]) || w->mutator->throttle) return NULL;
  return open_hole(w, size_class, RUN_BYTES);
}

void *ms_allocate(worker *w, const type_info *type, size_t bytes) {
  if (bytes > MAX_SLOT_BYTES) return allocate_unmoved(w, type, bytes);
  mutator *m = w->mutator;
  heap_parts *parts = w->collector->parts;
  unsigned size_class = size_class_for(bytes);
  void *slot = class_cursor_bump(&w->mutator->fast, size_class);
  if (slot) return slot;
  run **own = &((ms_worker *)w)->runs[size_class];
  if (!has_holes(*own)) {
    *own = run_space_take(&collector_of(w)->runs, size_class, FOR_PROGRAM, &m->stall);
    if (!*own) return NULL;
    relaxed_add(&parts->allocated_bytes, (*own)->hole_bytes);
  }
  stall_end(m);  // zeroing is the program's own work
  return open_hole(w, size_class, parts->stressed ? 0 : 2 * RUN_BYTES >> m->throttle);
}

size_t ms_retire_runs(worker *w) {
  ms *c = collector_of(w);
  size_t unused = 0;
  for (unsigned size_class = 0; size_class < SIZE_CLASSES; size_class++) {
    run **own = &((ms_worker *)w)->runs[size_class];
    if (!*own) continue;
    art_cursor *cursor = cursor_of(w, size_class);
    span left = {cursor->next, cursor_room(cursor)};
    if (left.bytes && is_marked(c->runs.addresses->marks, left.start)) {
      mark_stretch(c->runs.addresses->marks, left, false);
      relaxed_sub(&c->black_bytes, left.bytes);
    }
    (*own)->next_offset -= (uint16_t)left.bytes;
    (*own)->hole_bytes += (uint16_t)left.bytes;
    unused += (*own)->hole_bytes;
    *cursor = (art_cursor){0};
    *own = NULL;
  }
  relaxed_sub(&c->runs.young_bytes, unused);
  return unused;
}

// A copy is marked before anyone can see it, and so is old.
char *ms_take_copy(engine_worker *w, size_t bytes) {
  run_space *space = &((ms *)w->engine)->runs;
  unsigned size_class = size_class_for(bytes);
  run **own = &((ms_worker *)w)->copy_runs[size_class];
  if (!has_holes(*own)) *own = run_space_take(space, size_class, FOR_COPIES, worker_stall(w));
  if (!*own) return NULL;
  char *copy = run_next_hole(space, *own, 0).start;
  mark_extent(w->addresses.marks, copy, bytes, false);
  return copy;
}

void ms_drop_copy_runs(engine_worker *w) {
  memset(((ms_worker *)w)->copy_runs, 0, sizeof((ms_worker *)w)->copy_runs);
}

// Chunks are chosen for evacuation in the pause, and after it a thread holds nothing that moves.
void ms_pin(worker *w, const void *object, bool pinned) {
  run_space *space = &collector_of(w)->runs;
  if (!span_holds(space->addresses->chunks, (uintptr_t)object)) return;
  relaxed_add(&chunk_of(space, object)->pins, pinned ? 1 : UINT32_MAX);
}

heap_size ms_size(const collector *base) {
  const ms *c = (const ms *)base;
  size_t spare = relaxed_load(&c->runs.spare_bytes);
  size_t young =
      relaxed_load(&c->runs.young_bytes) + relaxed_load(&c->engine.unmoved.set.young_bytes);
  return (heap_size){excess(pool_used_bytes(&base->parts->pool), spare), young, spare};
}

bool ms_holds(collector *base, const void *object, size_t bytes) {
  ms *c = (ms *)base;
  return span_holds(base->parts->addresses.chunks, (uintptr_t)object)
             ? run_space_holds(&c->runs, object, bytes)
             : unmoved_spaces_hold(&c->engine.unmoved, object, bytes);
}
