// The large object space: memory whose pages go back to the system when it is freed. Neighbours may
// share a page, so little is wasted whatever the page size. Any thread.
#pragma once

#include "base/bitmap.h"
#include "base/pool.h"

#define LOS_UNIT_BYTES ((size_t)512)

typedef struct {
  span addresses;
  pool *pool;
  bool delays_reuse;

  pthread_mutex_t lock;  // guards the rest
  bitmap used;           // memory that is not is all zero
  size_t next_unit;      // where the search for a gap resumes
  size_t high_water;     // no unit from this one on has ever been used
} large_space;

// Returns false if the system refuses. Destroying is safe after that, and on a zeroed space.
bool los_init(large_space *space, span addresses, pool *p, bool delays_reuse);
void los_destroy(large_space *space);

// `bytes` is whole units. Returns zeroed memory, or NULL. Making room for much may take long.
void *los_take(large_space *space, size_t bytes, stall *s);

// Frees as much from the end of `memory` as one short step allows, and shortens it. Returns how
// much went back to the system.
size_t los_free_some(large_space *space, span *memory, stall *s);

// Whether memory that has been taken could start here.
bool los_holds(large_space *space, const void *start);
