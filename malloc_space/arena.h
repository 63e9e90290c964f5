// A private jemalloc arena inside the heap's reservation, whose pages count against its limit. It
// holds non-moving objects, all those of Dalvik, ARC and KN, and the records that the heap keeps
// about objects. Any thread.
#pragma once

#include "base/pool.h"

// The most that empty pages hold of the budget, where two of the system's pages are not more.
#define MAX_ARENA_IDLE_BYTES (32 * KIB)

typedef struct arena arena;

// Costs a heap that never uses it nothing but this struct: jemalloc is first called by the first
// arena_take. Returns NULL if the system refuses. `addresses` is mapped, untouched and aligned to
// HUGE_PAGE_BYTES.
arena *arena_create(span addresses, pool *p);

// Forgets every block, and refunds their pages: the pool must still exist. Ignores NULL.
void arena_destroy(arena *a);

// A zeroed block, aligned to 16 bytes, or NULL if the pool has no room for it. NULL too if jemalloc
// refuses: its addresses or the system's are used up, 4,094 other arenas are in use, or the thread
// is exiting and has run jemalloc's pthread key destructor.
void *arena_take(arena *a, size_t bytes, stall *s);

// How many takes have failed although the heap had room and addresses.
uint64_t arena_refusals(const arena *a);

// Pages that this leaves empty go back to the system and to the pool's budget, but for the last
// few, which stay so that taking and giving in turn makes no system call.
void arena_give(arena *a, void *block, stall *s);

// The same for several, under one lock. Returns how much that freed.
size_t arena_give_all(arena *a, void *const *blocks, size_t count, stall *s);

// Before the first take: lets this many stay instead, for a heap that frees all the time what it is
// about to take again.
#define BUSY_ARENA_IDLE_BYTES (512 * KIB)
void arena_expect_churn(arena *a);

// Gives those last few back too.
void arena_trim(arena *a, stall *s);

// Whether a block that is in use has room for that much.
bool arena_holds(arena *a, const void *block, size_t bytes);

// How much of its pages is not in blocks.
size_t arena_spare_bytes(const arena *a);

// For the zygote: the pages of the blocks that are in use now are never handed out again, and
// giving one of those blocks back does nothing.
void arena_make_zygote(arena *a, stall *s);

// Around a fork, so that the child gets it whole.
pthread_mutex_t *arena_lock(arena *a);
