// A private jemalloc arena inside the heap's reservation, whose pages count against its limit. It
// holds non-moving objects, and the records that the heap keeps about objects. Any thread.
#pragma once

#include "base/pool.h"

// The most that one block may be.
#define MAX_ARENA_BLOCK_BYTES (16 * KIB)

typedef struct arena arena;

// Costs a heap that never uses it nothing but this struct: jemalloc is first called by the first
// arena_take. Returns NULL if the system refuses. `addresses` is mapped, untouched and aligned to
// HUGE_PAGE_BYTES.
arena *arena_create(span addresses, pool *p);

// Forgets every block. Ignores NULL.
void arena_destroy(arena *a);

// A zeroed block, aligned to 16 bytes, or NULL if the pool has no room for it.
void *arena_take(arena *a, size_t bytes, stall *s);

// Pages that this leaves empty go back to the system and to the pool's budget.
void arena_give(arena *a, void *block, stall *s);
