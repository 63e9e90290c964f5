#include "run_space/sweep.h"

#include "base/race_points.h"
#include "objects/stays.h"

enum {
  WORDS_PER_RUN = RUN_BYTES / BYTES_PER_MARK_WORD,
  RUNS_PER_STEP = 16,
  CHUNKS_PER_STEP = 4,
  LABELS_PER_STEP = 256
};

// ---- Before the trace

void sweeper_choose(run_sweeper *sweeper, cycle_scope scope) {
  sweeper->scope = scope;
  sweeper->next_to_clear = scope == SCOPE_YOUNG ? SIZE_MAX : 0;
}

static void clear_chunk(const run_sweeper *sweeper, size_t index) {
  const run_space *space = sweeper->space;
  span chunk = chunk_memory(space, index);
  if (!label_of(space->addresses, chunk.start)) return;
  for (size_t i = 0; i < RUNS_PER_CHUNK; i++) {
    if (sweeper->scope == SCOPE_PARTIAL && run_is_in_zygote(space, chunk.start + i * RUN_BYTES))
      continue;
    collect_marks(space->addresses->marks, (span){chunk.start + i * RUN_BYTES, RUN_BYTES});
  }
}

static bool watch_more(run_space *space, stall *s) {
  lock(&space->lock, s);
  space->watches_all = true;
  for (size_t i = 0; i < LABELS_PER_STEP && space->first_unwatched; i++) {
    size_t index = space->first_unwatched - 1;
    space->first_unwatched = space->chunks[index].next_unwatched;
    set_label(space->addresses, chunk_memory(space, index).start, RUN_LABEL);
  }
  bool more = space->first_unwatched;
  unlock(&space->lock);
  return more;
}

bool sweeper_prepare(run_sweeper *sweeper, stall *s) {
  if (watch_more(sweeper->space, s)) return true;
  size_t end = relaxed_load(&sweeper->space->high_water);
  for (size_t i = 0; i < CHUNKS_PER_STEP && sweeper->next_to_clear < end; i++) {
    clear_chunk(sweeper, sweeper->next_to_clear++);
  }
  if (sweeper->next_to_clear < end) return true;
  sweeper->next_to_clear = SIZE_MAX;
  return false;
}

// ---- In the pause

// At most. SIZE_MAX for a chunk that cannot be evacuated.
static size_t movable_bytes(const run_space *space, size_t index) {
  const run_chunk *chunk = &space->chunks[index];
  if (!chunk->runs_in_use || chunk->zygote_runs || relaxed_load(&chunk->pins)) return SIZE_MAX;
  size_t bytes = 0;
  for (const run *r = &space->runs[index * RUNS_PER_CHUNK], *end = r + RUNS_PER_CHUNK; r < end;
       r++) {
    if (r->in_use) bytes += RUN_BYTES - r->hole_bytes;
  }
  return bytes;
}

// The copies leave a run of each size partly empty.
static size_t rounding_bytes(const run_space *space) {
  uint64_t classes = 0;
  for (size_t i = 0; i < relaxed_load(&space->high_water) * RUNS_PER_CHUNK; i++) {
    if (space->runs[i].in_use) classes |= (uint64_t)1 << space->runs[i].size_class;
  }
  return (size_t)__builtin_popcountll(classes) * RUN_BYTES;
}

size_t sweeper_choose_evacuation(run_sweeper *sweeper, double evacuate_below, size_t room_bytes) {
  run_space *space = sweeper->space;
  size_t end = relaxed_load(&space->high_water), needed = rounding_bytes(space);
  occupancy counted = {0};
  for (size_t i = 0; i < end; i++) {
    size_t bytes = movable_bytes(space, i);
    if (bytes != SIZE_MAX) counted.regions[bytes / GRADE_BYTES]++;
  }
  quotas q = quotas_for(&counted, evacuate_below, excess(room_bytes, needed));
  lock(&space->lock, NULL);
  for (size_t i = 0; i < end; i++) {
    size_t bytes = movable_bytes(space, i), room = bytes == SIZE_MAX ? 0 : quotas_take(&q, bytes);
    if (!room) continue;
    needed += room;
    space->chunks[i].evacuating = true;
    run_space_offer(space, i * RUNS_PER_CHUNK, RUNS_PER_CHUNK, false);
    set_label(space->addresses, chunk_memory(space, i).start,
              (RUN_LABEL & ~LABEL_MARK) | LABEL_EVACUATE);
  }
  unlock(&space->lock);
  sweeper->next_evacuated = 0;
  sweeper->evacuated_end = end;
  return needed;
}

size_t sweeper_flip(run_sweeper *sweeper) {
  run_space *space = sweeper->space;
  lock(&space->lock, NULL);
  space->watches_all = false;
  if (sweeper->scope != SCOPE_YOUNG) {
    ring_splice(&space->condemned, &space->full);
    for (size_t i = 0; i < SIZE_CLASSES; i++) ring_splice(&space->condemned, &space->partial[i]);
    relaxed_store(&space->spare_bytes, space->free_run_count * RUN_BYTES);
  }
  ring_splice(&space->condemned, &space->young);  // the likeliest to be empty come first
  size_t young_bytes = atomic_exchange_explicit(&space->young_bytes, 0, memory_order_relaxed);
  unlock(&space->lock);
  return young_bytes;
}

// ---- After the trace. A condemned run is the sweeper's own.

static void end_evacuation(const run_sweeper *sweeper, size_t index) {
  run_space *space = sweeper->space;
  if (!space->chunks[index].evacuating) return;
  span chunk = chunk_memory(space, index);
  clear_stays_flags(sweeper->types, space->addresses->marks, chunk);
  set_label(space->addresses, chunk.start, RUN_LABEL);
}

static void poison_the_dead(const run_space *space, const run *r) {
  char *start = run_start(space, r), *end = start + run_capacity_bytes(r);
  size_t slot_bytes = slot_bytes_of[r->size_class];
  for (char *slot = start; slot < end; slot += slot_bytes) {
    if (slot >= start + r->next_offset) slot = next_marked(space->swept, slot, end);
    if (slot < end && !is_marked(space->addresses->marks, slot)) poison(slot, slot_bytes);
  }
}

// Copies the run's marks to `swept`, and returns the bytes of the slots that are taken.
static size_t settle_marks(const run_space *space, const run *r, sweep_rule rule) {
  char *start = run_start(space, r);
  size_t slot_bytes = slot_bytes_of[r->size_class], capacity = run_capacity_bytes(r), bytes = 0;
  if (rule == KEEP_ALL && r->next_offset)
    mark_stretch(space->addresses->marks, (span){start, r->next_offset}, true);
  _Atomic uint64_t *from = mark_word(space->addresses->marks, start),
                   *to = mark_word(space->swept, start);
  for (size_t i = 0; i < WORDS_PER_RUN; i++) {
    uint64_t word = relaxed_load(&from[i]);
    if (word != relaxed_load(&to[i])) relaxed_store(&to[i], word);
    bytes += marks_in_word(word) * BYTES_PER_MARK;
  }
  if (!bytes || slot_bytes <= MAX_EXACT_BYTES) return bytes;
  bytes = 0;
  for (size_t at = 0; at < capacity; at += slot_bytes)
    bytes += is_marked(space->swept, start + at) ? slot_bytes : 0;
  return bytes;
}

// With the lock held.
static void free_run(run_space *space, run *r, stall *s) {
  size_t index = (size_t)(r - space->runs), chunk_index = index / RUNS_PER_CHUNK;
  run_chunk *chunk = &space->chunks[chunk_index];
  ring_remove(&r->link);
  r->in_use = false;
  if (--chunk->runs_in_use) {
    if (!chunk->evacuating) run_space_offer(space, index, 1, true);
    return;
  }
  chunk->evacuating = false;
  run_space_offer(space, chunk_index * RUNS_PER_CHUNK, RUNS_PER_CHUNK, false);
  set_label(space->addresses, chunk_memory(space, chunk_index).start, 0);
  pool_give(space->pool, chunk_memory(space, chunk_index).start, 1, s);
}

// With the lock held.
static void file_run(run_space *space, run *r, sweep_rule rule, stall *s) {
  if (r->hole_bytes == run_capacity_bytes(r)) {
    free_run(space, r, s);
    return;
  }
  size_t index = (size_t)(r - space->runs);
  run_chunk *chunk = &space->chunks[index / RUNS_PER_CHUNK];
  if (chunk->evacuating) {  // but something stayed
    chunk->evacuating = false;
    run_space_offer(space, round_down(index, RUNS_PER_CHUNK), RUNS_PER_CHUNK, true);
  }
  if (rule == KEEP_AS_ZYGOTE) {
    chunk->zygote_runs |= (uint16_t)(1U << index % RUNS_PER_CHUNK);
    ring_remove(&r->link);
  } else if (r->hole_bytes) {
    ring_move(&r->link, &space->partial[r->size_class]);
    relaxed_store(&space->spare_bytes, relaxed_load(&space->spare_bytes) + r->hole_bytes);
  } else {
    ring_move(&r->link, &space->full);
  }
}

bool sweeper_sweep(run_sweeper *sweeper, sweep_rule rule, size_t *freed_bytes, stall *s) {
  run_space *space = sweeper->space;
  if (sweeper->next_evacuated < sweeper->evacuated_end) {
    end_evacuation(sweeper, sweeper->next_evacuated++);
    return true;
  }
  run *batch[RUNS_PER_STEP];
  size_t count = 0;
  for (ring *link = space->condemned.next; link != &space->condemned && count < RUNS_PER_STEP;
       link = link->next) {
    run *r = batch[count++] = (run *)link;
    if (sweeper->poisons && rule != KEEP_ALL) poison_the_dead(space, r);
    size_t hole_bytes = run_capacity_bytes(r) - settle_marks(space, r, rule);
    forbid_unmarked(space->swept, (span){run_start(space, r), RUN_BYTES});
    *freed_bytes += excess(hole_bytes, r->hole_bytes);
    r->hole_bytes = (uint16_t)hole_bytes;
    r->next_offset = 0;
  }
  if (!count) return false;
  RACE_POINT(RACE_SWEEP);
  lock(&space->lock, s);
  for (size_t i = 0; i < count; i++) file_run(space, batch[i], rule, s);
  unlock(&space->lock);
  return true;
}
