#include "run_space/run_space.h"

#include "base/asan.h"
#include "base/check.h"

static size_t chunk_count(const run_space *space) {
  return space->addresses->chunks.bytes / CHUNK_BYTES;
}

bool run_space_init(run_space *space, address_space *addresses, pool *p) {
  *space = (run_space){.addresses = addresses, .pool = p, .lock = LOCK_INITIALIZER};
  for (size_t i = 0; i < SIZE_CLASSES; i++) ring_init(&space->partial[i]);
  ring_init(&space->full);
  ring_init(&space->young);
  ring_init(&space->condemned);
  size_t runs = chunk_count(space) * RUNS_PER_CHUNK;
  space->runs = pages_map(runs * sizeof *space->runs);
  space->chunks = pages_map(chunk_count(space) * sizeof *space->chunks);
  return space->runs && space->chunks && bitmap_init(&space->free_runs, runs) &&
         marks_init(&space->swept, addresses->chunks);
}

void run_space_destroy(run_space *space) {
  if (!space->addresses) return;
  pages_unmap(space->runs, chunk_count(space) * RUNS_PER_CHUNK * sizeof *space->runs);
  pages_unmap(space->chunks, chunk_count(space) * sizeof *space->chunks);
  bitmap_destroy(&space->free_runs);
  marks_destroy(space->swept, space->addresses->chunks);
}

// ---- Runs, with the lock held

void run_space_offer(run_space *space, size_t first_run, size_t count, bool offered) {
  for (size_t i = first_run; i < first_run + count; i++) {
    if (space->runs[i].in_use || bitmap_get(&space->free_runs, i) == offered) continue;
    bitmap_fill(&space->free_runs, i, i + 1, offered);
    size_t change = offered ? 1 : SIZE_MAX;  // which is minus one
    space->free_run_count += change;
    relaxed_store(&space->spare_bytes, relaxed_load(&space->spare_bytes) + change * RUN_BYTES);
  }
  space->lowest_free_run = MIN(space->lowest_free_run, first_run);
}

static bool add_chunk(run_space *space, pool_use use, stall *s) {
  bool dirty;
  char *start = pool_take(space->pool, 1, use, s, &dirty);
  if (!start) return false;
  asan_forbid((span){start, CHUNK_BYTES});
  size_t first_run = run_index(space, start), end = first_run / RUNS_PER_CHUNK + 1;
  touch_marks(space->addresses->marks, start);
  bool watched = space->watches_all || use == FOR_COPIES;
  set_label(space->addresses, start, watched ? RUN_LABEL : RUN_LABEL & ~LABEL_WATCHED);
  if (!watched) {
    space->chunks[end - 1].next_unwatched = space->first_unwatched;
    space->first_unwatched = (uint32_t)end;
  }
  if (end > relaxed_load(&space->high_water)) relaxed_store(&space->high_water, end);
  run_space_offer(space, first_run, RUNS_PER_CHUNK, true);
  return true;
}

// The lowest, so that the highest chunks have a chance to empty.
static run *take_empty(run_space *space, unsigned size_class, pool_use use, stall *s) {
  if (!space->free_run_count && !add_chunk(space, use, s)) return NULL;
  size_t index =
      bitmap_find(&space->free_runs, space->lowest_free_run, space->free_runs.bits, true);
  run_space_offer(space, index, 1, false);
  space->lowest_free_run = index;
  space->chunks[index / RUNS_PER_CHUNK].runs_in_use++;
  run *r = &space->runs[index];
  *r = (run){.in_use = true, .size_class = (uint8_t)size_class};
  r->hole_bytes = (uint16_t)run_capacity_bytes(r);
  ring_init(&r->link);
  return r;
}

static run *take_partial(run_space *space, unsigned size_class) {
  if (ring_is_empty(&space->partial[size_class])) return NULL;
  run *r = (run *)space->partial[size_class].next;
  relaxed_store(&space->spare_bytes, relaxed_load(&space->spare_bytes) - r->hole_bytes);
  return r;
}

run *run_space_take(run_space *space, unsigned size_class, pool_use use, stall *s) {
  lock(&space->lock, s);
  run *r = use == FOR_PROGRAM ? take_partial(space, size_class) : NULL;
  if (!r) r = take_empty(space, size_class, use, s);
  if (r && use == FOR_PROGRAM) {
    ring_move(&r->link, &space->young);
    relaxed_store(birth_of(space->addresses, run_start(space, r)), space->addresses->epoch);
    relaxed_add(&space->young_bytes, r->hole_bytes);
  } else if (r) {
    ring_move(&r->link, &space->condemned);
    set_label(space->addresses, run_start(space, r),
              label_of(space->addresses, run_start(space, r)) | LABEL_WATCHED);
  }
  unlock(&space->lock);
  return r;
}

// ---- Slots

span run_next_hole(const run_space *space, run *r, size_t most_bytes) {
  CHECK(r->hole_bytes);
  size_t slot_bytes = slot_bytes_of[r->size_class];
  char *start = run_start(space, r), *from = start + r->next_offset;
  while (is_marked(space->swept, from)) from += slot_bytes;
  // There are no more holes than that, so this stays within the run.
  size_t bytes = r->hole_bytes;
  if (most_bytes < bytes) bytes = MAX(most_bytes - most_bytes % slot_bytes, slot_bytes);
  bytes = (size_t)(next_marked(space->swept, from, from + bytes) - from);
  r->next_offset = (uint16_t)((size_t)(from - start) + bytes);
  r->hole_bytes -= (uint16_t)bytes;
  asan_allow((span){from, bytes});
  return (span){from, bytes};
}

bool run_space_holds(const run_space *space, const void *object, size_t bytes) {
  const run *r = run_of(space, object);
  size_t offset = (size_t)((const char *)object - run_start(space, r));
  size_t slot_bytes = slot_bytes_of[r->size_class];
  return r->in_use && offset % slot_bytes == 0 && bytes <= slot_bytes &&
         (offset < r->next_offset || is_marked(space->swept, object));
}
