// The memory that all spaces draw on, and the budget that keeps it under the heap's limit.
//
// A chunk is used, or free. A free chunk is cached while its pages are still resident. Used and
// cached bytes together never stay above the limit. Any thread may call anything here.
#pragma once

#include "base/address_space.h"
#include "base/bitmap.h"
#include "base/stall.h"

typedef enum {
  FOR_PROGRAM,  // may not touch the reserve, nor what is promised to copies
  FOR_COPIES,
} pool_use;

enum { QUARANTINE_CHUNKS = 256 };

typedef struct {
  pthread_mutex_t lock;  // guards all writes; the atomics may be read without it
  span chunks;
  mark_bitmap marks;  // whose pages are faulted in with their chunks
  // These three only rise, but not as one, so a reader without the lock may see any mixture.
  _Atomic size_t limit_bytes;    // with the reserve
  _Atomic size_t reserve_bytes;  // for copies only, so that a full heap can still be compacted
  _Atomic size_t usable_bytes;   // without it

  _Atomic size_t used_bytes;
  _Atomic size_t cached_bytes;
  _Atomic size_t promised_bytes;
  _Atomic size_t headroom_bytes;   // worth keeping uncommitted, for the next big charge
  _Atomic size_t floor_bytes;      // of the reserve, which this cycle's copies must leave
  _Atomic size_t unhurried_bytes;  // to be taken before prefaulting starts again
  size_t peak_bytes;               // used, since pool_take_peak_bytes
  bitmap taken;                    // used, in quarantine, or in the hands of the kernel
  bitmap cached;                   // never both
  size_t lowest_free;              // no chunk below this is free
  size_t lowest_cached;
  size_t highest_cached;
  size_t high_water;  // no chunk from this one on has ever been taken

  bool delays_reuse;  // free chunks wait their turn in the quarantine, and count as cached
  uint32_t quarantine[QUARANTINE_CHUNKS];
  size_t quarantine_in, quarantine_out;

  uint64_t created_ns, changed_ns;
  double used_byte_ns;  // used_bytes, integrated up to changed_ns
} pool;

// Returns false if the system refuses. pool_destroy is safe after that, and on a zeroed pool.
bool pool_init(pool *p, const address_space *addresses, size_t limit_bytes, bool delays_reuse);
void pool_destroy(pool *p);

// `limit_bytes` is as for pool_init, and the chunks must cover it. Returns whether it was higher.
bool pool_raise_limit(pool *p, size_t limit_bytes);

static inline size_t pool_used_bytes(const pool *p) {
  return relaxed_load(&p->used_bytes);
}

static inline size_t pool_committed_bytes(const pool *p) {
  return pool_used_bytes(p) + relaxed_load(&p->cached_bytes);
}

// The most that the program can hold, and how much more it can take now.
static inline size_t pool_usable_bytes(const pool *p) {
  return relaxed_load(&p->usable_bytes);
}

static inline size_t pool_available_bytes(const pool *p) {
  return excess(pool_usable_bytes(p), pool_used_bytes(p) + relaxed_load(&p->promised_bytes));
}

size_t pool_mean_used_bytes(pool *p);

// The most that has been used since the last call.
size_t pool_take_peak_bytes(pool *p);

// Takes `count` adjacent chunks, or returns NULL. They are all zero unless `dirty` is set.
char *pool_take(pool *p, size_t count, pool_use use, stall *s, bool *dirty);
void pool_give(pool *p, const char *start, size_t count, stall *s);

// Accounts for pages that a space touches outside the chunks. A charge fails as pool_take does.
bool pool_charge(pool *p, size_t bytes, stall *s);
void pool_refund(pool *p, size_t bytes, stall *s);

// Keeps `bytes` from the program, for copies to draw on. Replaces any earlier promise.
void pool_promise(pool *p, size_t bytes, stall *s);

// Gives one cached chunk back to the system. Returns false if there was none.
bool pool_trim(pool *p);

// Whether a big charge like the last would have to give cached chunks back first, so that a daemon
// had better pool_trim now.
bool pool_wants_trim(const pool *p);

// Whether the heap is growing fast enough, below `ceiling_bytes`, for pool_prefault to be of use.
bool pool_wants_prefault(const pool *p, size_t ceiling_bytes);

// Turns one huge page's worth of free chunks into cached ones, so that the program does not have to
// fault them in. Returns whether it did. Not for a thread of the program's: it can take long.
bool pool_prefault(pool *p, size_t ceiling_bytes);

// The same for one chunk, in small pages, which takes a fraction of a millisecond.
bool pool_prefault_chunk(pool *p, size_t ceiling_bytes);

// Before a trim, so that it is not undone until the program is allocating in earnest again.
void pool_suspend_prefaulting(pool *p);
