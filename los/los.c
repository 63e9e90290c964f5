#include "los/los.h"

#include <string.h>

#include "base/asan.h"

// Releasing takes about 100 microseconds a mebibyte, so a huge object goes in pieces.
#define RELEASE_STEP_BYTES (256 * KIB)

bool los_init(large_space *space, span addresses, pool *p, bool delays_reuse) {
  *space = (large_space){
      .addresses = addresses,
      .pool = p,
      .delays_reuse = delays_reuse,
      .lock = LOCK_INITIALIZER,
  };
  return bitmap_init(&space->used, addresses.bytes / LOS_UNIT_BYTES);
}

void los_destroy(large_space *space) {
  asan_allow((span){space->addresses.start, space->high_water * LOS_UNIT_BYTES});
  bitmap_destroy(&space->used);
}

static size_t unit_of(const large_space *space, const void *address) {
  return (size_t)((const char *)address - space->addresses.start) / LOS_UNIT_BYTES;
}

static bool any_used(const large_space *space, size_t from, size_t to) {
  return bitmap_find(&space->used, from, to, true) < to;
}

// The pages under `memory` that no other object touches.
static span private_pages(const large_space *space, span memory) {
  size_t per_page = page_bytes() / LOS_UNIT_BYTES;
  size_t from = unit_of(space, memory.start), to = from + memory.bytes / LOS_UNIT_BYTES;
  size_t first = round_down(from, per_page), end = round_up(to, per_page);
  if (any_used(space, first, from)) first += per_page;
  if (any_used(space, to, end)) end -= per_page;
  return (span){space->addresses.start + first * LOS_UNIT_BYTES,
                excess(end, first) * LOS_UNIT_BYTES};
}

static char *place(large_space *space, size_t bytes) {
  size_t units = bytes / LOS_UNIT_BYTES;
  size_t first = bitmap_find_gap(&space->used, space->next_unit, units);
  if (first == space->used.bits) first = bitmap_find_gap(&space->used, 0, units);
  if (first == space->used.bits) return NULL;
  bitmap_fill(&space->used, first, first + units, true);
  space->next_unit = first + units;
  space->high_water = MAX(space->high_water, space->next_unit);
  return space->addresses.start + first * LOS_UNIT_BYTES;
}

void *los_take(large_space *space, size_t bytes, stall *s) {
  // The most that it can touch is charged first, so that making room holds no lock of this space.
  size_t charged = round_up(bytes, page_bytes()) + page_bytes();
  if (!pool_charge(space->pool, charged, s)) return NULL;
  lock(&space->lock, s);
  char *start = place(space, bytes);
  size_t needed = start ? private_pages(space, (span){start, bytes}).bytes : 0;
  unlock(&space->lock);
  pool_refund(space->pool, charged - needed, s);
  if (start) asan_allow((span){start, bytes});
  return start;
}

// With the lock held. Returns how much went back to the system.
static size_t vacate(large_space *space, span memory) {
  char *end = memory.start + memory.bytes;
  span pages = private_pages(space, memory);
  if (pages.bytes) {
    char *pages_end = pages.start + pages.bytes;
    if (memory.start < pages.start) memset(memory.start, 0, (size_t)(pages.start - memory.start));
    if (pages_end < end) memset(pages_end, 0, (size_t)(end - pages_end));
    pages_release(pages);
  } else {
    memset(memory.start, 0, memory.bytes);
  }
  asan_forbid(memory);
  size_t first = unit_of(space, memory.start);
  bitmap_fill(&space->used, first, unit_of(space, end), false);
  if (!space->delays_reuse) space->next_unit = MIN(space->next_unit, first);
  return pages.bytes;
}

size_t los_free_some(large_space *space, span *memory, stall *s) {
  size_t piece = MIN(memory->bytes, RELEASE_STEP_BYTES);
  memory->bytes -= piece;
  lock(&space->lock, s);
  size_t released = vacate(space, (span){memory->start + memory->bytes, piece});
  unlock(&space->lock);
  pool_refund(space->pool, released, s);
  return released;
}

bool los_holds(large_space *space, const void *start) {
  if ((uintptr_t)start % LOS_UNIT_BYTES) return false;
  lock(&space->lock, NULL);
  bool used = bitmap_get(&space->used, unit_of(space, start));
  unlock(&space->lock);
  return used;
}
