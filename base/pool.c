#include "base/pool.h"

#include "base/asan.h"
#include "base/check.h"

enum { CHUNKS_PER_HUGE_PAGE = HUGE_PAGE_BYTES / CHUNK_BYTES };

// The reserve is a sixty-fourth of the limit. With fewer than ten regions, copying
// well-filled ones would free none, so a small heap has the rest of those above its limit.
#define MIN_RESERVE_BYTES (10 * CHUNK_BYTES)

// A smaller heap is left alone, so that a small program stays small.
#define PREFAULT_FROM_BYTES (8 * MIB)
// Covers a few milliseconds of the fastest allocation, which is how late the daemon can wake.
#define PREFAULT_LEAD_BYTES (16 * MIB)
// What the program takes after a trim before it counts as growing again.
#define UNHURRIED_BYTES (4 * MIB)

bool pool_raise_limit(pool *p, size_t limit_bytes) {
  size_t share = round_down(limit_bytes / 64, CHUNK_BYTES), reserve = MAX(share, MIN_RESERVE_BYTES);
  lock(&p->lock, NULL);
  bool raises = limit_bytes - share > pool_usable_bytes(p);
  if (raises) {
    relaxed_store(&p->limit_bytes, limit_bytes - share + reserve);
    relaxed_store(&p->reserve_bytes, reserve);
    relaxed_store(&p->usable_bytes, limit_bytes - share);
  }
  unlock(&p->lock);
  return raises;
}

bool pool_init(pool *p, const address_space *addresses, size_t limit_bytes, bool delays_reuse) {
  uint64_t now = clock_now();
  *p = (pool){
      .lock = LOCK_INITIALIZER,
      .chunks = addresses->chunks,
      .marks = addresses->marks,
      .delays_reuse = delays_reuse,
      .created_ns = now,
      .changed_ns = now,
  };
  pool_raise_limit(p, limit_bytes);
  size_t count = p->chunks.bytes / CHUNK_BYTES;
  return bitmap_init(&p->taken, count) && bitmap_init(&p->cached, count);
}

void pool_destroy(pool *p) {
  asan_allow((span){p->chunks.start, p->high_water * CHUNK_BYTES});
  bitmap_destroy(&p->taken);
  bitmap_destroy(&p->cached);
}

static span chunk_span(const pool *p, size_t first, size_t count) {
  return (span){p->chunks.start + first * CHUNK_BYTES, count * CHUNK_BYTES};
}

// ---- The budget, with the lock held

static void set_used(pool *p, size_t bytes) {
  uint64_t now = clock_now();
  p->used_byte_ns += (double)pool_used_bytes(p) * (double)(now - p->changed_ns);
  p->changed_ns = now;
  p->peak_bytes = MAX(p->peak_bytes, bytes);
  relaxed_store(&p->used_bytes, bytes);
}

static bool affordable(const pool *p, size_t bytes, pool_use use) {
  return bytes <= (use == FOR_COPIES
                       ? excess(p->limit_bytes - pool_used_bytes(p), relaxed_load(&p->floor_bytes))
                       : pool_available_bytes(p));
}

// ---- Free chunks, with the lock held

static void put_back(pool *p, size_t first, size_t count, bool resident) {
  asan_forbid(chunk_span(p, first, count));
  bitmap_fill(&p->taken, first, first + count, false);
  p->lowest_free = MIN(p->lowest_free, first);
  if (!resident) return;
  bitmap_fill(&p->cached, first, first + count, true);
  p->lowest_cached = MIN(p->lowest_cached, first);
  p->highest_cached = MAX(p->highest_cached, first + count - 1);
}

// Returns whether any of them was cached.
static bool pull_out(pool *p, size_t first, size_t count) {
  size_t cached = 0;
  for (size_t i = first; i < first + count; i++) cached += bitmap_get(&p->cached, i);
  relaxed_sub(&p->cached_bytes, cached * CHUNK_BYTES);
  bitmap_fill(&p->cached, first, first + count, false);
  bitmap_fill(&p->taken, first, first + count, true);
  p->high_water = MAX(p->high_water, first + count);
  return cached;
}

static void end_oldest_quarantine(pool *p) {
  if (p->quarantine_out == p->quarantine_in) return;
  put_back(p, p->quarantine[p->quarantine_out++ % QUARANTINE_CHUNKS], 1, true);
}

static bool any_cached(pool *p) {
  size_t end = p->highest_cached + 1;
  p->lowest_cached = bitmap_find(&p->cached, p->lowest_cached, end, true);
  return p->lowest_cached < end;
}

// The lowest cached chunk is the likeliest to be in the processor's cache, and needs no faults.
static size_t find_free(pool *p, size_t count) {
  if (count == 1 && any_cached(p)) return p->lowest_cached;
  p->lowest_free = bitmap_find(&p->taken, p->lowest_free, p->taken.bits, false);
  return bitmap_find_gap(&p->taken, p->lowest_free, count);
}

// Lets go of the lock meanwhile.
static bool release_one(pool *p, stall *s) {
  if (!any_cached(p)) end_oldest_quarantine(p);
  if (!any_cached(p)) return false;
  while (!bitmap_get(&p->cached, p->highest_cached)) p->highest_cached--;
  size_t chunk = p->highest_cached;
  pull_out(p, chunk, 1);
  unlock(&p->lock);
  unsigned outer = stall_enter(s, ART_STALL_MEMORY);
  pages_release(chunk_span(p, chunk, 1));
  stall_leave(s, outer);
  lock(&p->lock, s);
  put_back(p, chunk, 1, false);
  return true;
}

// A thread makes room for what it takes itself, and not for another's huge object.
static void spend(pool *p, size_t bytes, stall *s) {
  set_used(p, pool_used_bytes(p) + bytes);
  relaxed_store(&p->unhurried_bytes, excess(relaxed_load(&p->unhurried_bytes), bytes));
  for (size_t released = 0; released < bytes + HUGE_PAGE_BYTES; released += CHUNK_BYTES) {
    if (pool_committed_bytes(p) <= p->limit_bytes || !release_one(p, s)) break;
  }
}

// ---- Taking and giving

char *pool_take(pool *p, size_t count, pool_use use, stall *s, bool *dirty) {
  size_t bytes = count * CHUNK_BYTES;
  char *start = NULL;
  lock(&p->lock, s);
  size_t first = affordable(p, bytes, use) ? find_free(p, count) : p->taken.bits;
  if (first < p->taken.bits) {
    start = chunk_span(p, first, count).start;
    *dirty = pull_out(p, first, count);
    if (use == FOR_COPIES) {
      relaxed_store(&p->promised_bytes, excess(relaxed_load(&p->promised_bytes), bytes));
    }
    spend(p, bytes, s);
  }
  unlock(&p->lock);
  if (start) asan_allow((span){start, bytes});
  return start;
}

void pool_give(pool *p, const char *start, size_t count, stall *s) {
  size_t first = (size_t)(start - p->chunks.start) / CHUNK_BYTES;
  lock(&p->lock, s);
  CHECK(bitmap_find(&p->taken, first, first + count, false) == first + count);
  set_used(p, pool_used_bytes(p) - count * CHUNK_BYTES);
  relaxed_add(&p->cached_bytes, count * CHUNK_BYTES);
  if (p->delays_reuse && count == 1) {
    asan_forbid(chunk_span(p, first, 1));
    if (p->quarantine_in - p->quarantine_out == QUARANTINE_CHUNKS) end_oldest_quarantine(p);
    p->quarantine[p->quarantine_in++ % QUARANTINE_CHUNKS] = (uint32_t)first;
  } else {
    put_back(p, first, count, true);
  }
  unlock(&p->lock);
}

bool pool_charge(pool *p, size_t bytes, stall *s) {
  lock(&p->lock, s);
  bool granted = affordable(p, bytes, FOR_PROGRAM);
  if (granted) spend(p, bytes, s);
  if (bytes >= CHUNK_BYTES) relaxed_store(&p->headroom_bytes, MIN(2 * bytes, p->limit_bytes / 32));
  unlock(&p->lock);
  return granted;
}

void pool_refund(pool *p, size_t bytes, stall *s) {
  lock(&p->lock, s);
  CHECK(bytes <= pool_used_bytes(p));
  set_used(p, pool_used_bytes(p) - bytes);
  unlock(&p->lock);
}

void pool_promise(pool *p, size_t bytes, stall *s) {
  lock(&p->lock, s);
  relaxed_store(&p->promised_bytes, bytes);
  unlock(&p->lock);
}

size_t pool_mean_used_bytes(pool *p) {
  lock(&p->lock, NULL);
  set_used(p, pool_used_bytes(p));
  double mean = p->used_byte_ns / (double)(p->changed_ns - p->created_ns + 1);
  unlock(&p->lock);
  return (size_t)mean;
}

size_t pool_take_peak_bytes(pool *p) {
  lock(&p->lock, NULL);
  size_t peak = p->peak_bytes;
  p->peak_bytes = pool_used_bytes(p);
  unlock(&p->lock);
  return peak;
}

// ---- Residency

bool pool_trim(pool *p) {
  lock(&p->lock, NULL);
  bool released = release_one(p, NULL);
  unlock(&p->lock);
  return released;
}

static size_t comfortable_bytes(const pool *p) {
  return p->limit_bytes - relaxed_load(&p->headroom_bytes);
}

bool pool_wants_trim(const pool *p) {
  return relaxed_load(&p->cached_bytes) && pool_committed_bytes(p) > comfortable_bytes(p);
}

static bool lead_is_under(const pool *p, size_t lead_bytes, size_t ceiling_bytes) {
  return pool_used_bytes(p) >= PREFAULT_FROM_BYTES && relaxed_load(&p->cached_bytes) < lead_bytes &&
         !relaxed_load(&p->unhurried_bytes) &&
         pool_committed_bytes(p) + HUGE_PAGE_BYTES <= MIN(ceiling_bytes, comfortable_bytes(p));
}

static size_t full_lead_bytes(const pool *p) {
  return MIN(pool_used_bytes(p) / 2, PREFAULT_LEAD_BYTES);
}

bool pool_wants_prefault(const pool *p, size_t ceiling_bytes) {
  return lead_is_under(p, full_lead_bytes(p) * 3 / 4, ceiling_bytes);
}

void pool_suspend_prefaulting(pool *p) {
  lock(&p->lock, NULL);
  relaxed_store(&p->unhurried_bytes, UNHURRIED_BYTES);
  unlock(&p->lock);
}

// `count` is a power of two, and the run is aligned to it.
static size_t find_untouched(const pool *p, size_t count) {
  for (size_t first = p->lowest_free;; first += count) {
    first = round_down(bitmap_find(&p->taken, first, p->taken.bits, false), count);
    size_t end = first + count;
    if (end > p->taken.bits) return p->taken.bits;
    if (bitmap_find(&p->taken, first, end, true) == end &&
        bitmap_find(&p->cached, first, end, true) == end) {
      return first;
    }
  }
}

static bool prefault(pool *p, size_t ceiling_bytes, size_t count) {
  if (!lead_is_under(p, full_lead_bytes(p), ceiling_bytes)) return false;
  lock(&p->lock, NULL);
  size_t first = find_untouched(p, count);
  bool found = first < p->taken.bits;
  if (found) {
    pull_out(p, first, count);
    relaxed_add(&p->cached_bytes, count * CHUNK_BYTES);
    unlock(&p->lock);
    pages_prefault(chunk_span(p, first, count));
    for (size_t i = 0; i < count; i++) touch_marks(p->marks, chunk_span(p, first + i, 1).start);
    lock(&p->lock, NULL);
    put_back(p, first, count, true);
    // A trim that began meanwhile has passed these by.
    for (size_t i = 0; i < count && relaxed_load(&p->unhurried_bytes); i++) release_one(p, NULL);
  }
  unlock(&p->lock);
  return found;
}

bool pool_prefault(pool *p, size_t ceiling_bytes) {
  return prefault(p, ceiling_bytes, CHUNKS_PER_HUGE_PAGE);
}

bool pool_prefault_chunk(pool *p, size_t ceiling_bytes) {
  return prefault(p, ceiling_bytes, 1);
}
