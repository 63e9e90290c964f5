// The run space: 16 KiB runs of slots of one size. A thread owns the run that it allocates from,
// and bumps through its holes one after another. Any thread may allocate. sweep.h takes the memory
// back.
//
// Marks are sticky: they stay set between cycles, so an unmarked object is a young one. A second
// bitmap has the marks as the last sweep left them, and says where the holes are.
#pragma once

#include "base/pool.h"
#include "base/ring.h"
#include "run_space/size_classes.h"

enum { RUNS_PER_CHUNK = CHUNK_BYTES / RUN_BYTES };

// Every store of a reference goes slow, and a tracer looks at every object. A chunk that has only
// young objects is not watched until a cycle begins.
#define RUN_LABEL (LABEL_MIXED | LABEL_MARK | LABEL_WATCHED | ART_TABLE_WANTED)

typedef struct {
  ring link;  // first, so that either pointer converts to the other
  bool in_use;
  uint8_t size_class;
  uint16_t next_offset;  // every hole before this has been handed out
  uint16_t hole_bytes;   // of those that have not
} run;

typedef struct {
  _Atomic uint32_t pins;
  uint32_t next_unwatched;  // its index plus one
  uint8_t runs_in_use;
  uint16_t zygote_runs;  // a bit for each in the zygote, which is on no list; only a sweep sets it
  bool evacuating;       // so its free runs are not on offer
} run_chunk;

typedef struct {
  address_space *addresses;
  pool *pool;
  mark_bitmap swept;
  run *runs;
  run_chunk *chunks;
  _Atomic size_t high_water;  // no chunk from this index on has ever been used

  pthread_mutex_t lock;  // guards the rest, and each run that no thread or sweep holds
  bitmap free_runs;      // in chunks that are in use
  size_t free_run_count, lowest_free_run;
  uint32_t first_unwatched;    // its index plus one
  bool watches_all;            // from the start of a cycle until its flip
  ring partial[SIZE_CLASSES];  // old, with holes
  ring full;
  ring young;                  // taken since the last flip
  ring condemned;              // the sweeper's own, once the trace has ended
  _Atomic size_t young_bytes;  // handed out since the last flip, or about to be
  _Atomic size_t spare_bytes;  // in free runs, and in the holes of partial ones
} run_space;

// Returns false if the system refuses. Destroying is safe after that, and on a zeroed space.
bool run_space_init(run_space *space, address_space *addresses, pool *p);
void run_space_destroy(run_space *space);

static inline size_t run_index(const run_space *space, const void *address) {
  return (size_t)((const char *)address - space->addresses->chunks.start) / RUN_BYTES;
}

static inline run *run_of(const run_space *space, const void *address) {
  return &space->runs[run_index(space, address)];
}

static inline run_chunk *chunk_of(const run_space *space, const void *address) {
  return &space->chunks[run_index(space, address) / RUNS_PER_CHUNK];
}

static inline bool run_is_in_zygote(const run_space *space, const void *address) {
  return chunk_of(space, address)->zygote_runs >> run_index(space, address) % RUNS_PER_CHUNK & 1;
}

static inline char *run_start(const run_space *space, const run *r) {
  return space->addresses->chunks.start + (size_t)(r - space->runs) * RUN_BYTES;
}

static inline span chunk_memory(const run_space *space, size_t index) {
  return (span){space->addresses->chunks.start + index * CHUNK_BYTES, CHUNK_BYTES};
}

// Without the end that no slot fits in.
static inline size_t run_capacity_bytes(const run *r) {
  return RUN_BYTES - RUN_BYTES % slot_bytes_of[r->size_class];
}

// A run for one thread to fill, or NULL if the pool has no room. One FOR_PROGRAM is young, and may
// have old objects in it; one FOR_COPIES is empty, and is swept with those that are condemned.
run *run_space_take(run_space *space, unsigned size_class, pool_use use, stall *s);

// For the run's thread: its next free slots, not zeroed. As many as are adjacent and fit in
// `most_bytes`, but at least one. The run must have `hole_bytes`.
span run_next_hole(const run_space *space, run *r, size_t most_bytes);

// With the lock held: puts a chunk's free runs on offer, or takes them off.
void run_space_offer(run_space *space, size_t first_run, size_t count, bool offered);

// Whether a slot that has been handed out starts there and is big enough. With the world stopped,
// or for a run of the zygote.
bool run_space_holds(const run_space *space, const void *object, size_t bytes);
