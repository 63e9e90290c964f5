#include "los/los.h"

#include <string.h>

#define UNIT_BYTES ((size_t)512)
// Releasing takes about 100 microseconds a mebibyte, so a huge object goes in pieces.
#define RELEASE_STEP_BYTES (256 * KIB)
enum { OBJECTS_PER_STEP = 32 };

bool los_init(large_space *space, address_space *addresses, pool *p, bool delays_reuse) {
  *space = (large_space){
      .addresses = addresses,
      .pool = p,
      .delays_reuse = delays_reuse,
      .lock = LOCK_INITIALIZER,
  };
  return bitmap_init(&space->used, addresses->pages.bytes / UNIT_BYTES);
}

void los_destroy(large_space *space) {
  bitmap_destroy(&space->used);
}

static size_t unit_of(const large_space *space, const void *address) {
  return (size_t)((const char *)address - space->addresses->pages.start) / UNIT_BYTES;
}

static bool any_used(const large_space *space, size_t from, size_t to) {
  return bitmap_find(&space->used, from, to, true) < to;
}

// The pages under `memory` that no other object touches.
static span private_pages(const large_space *space, span memory) {
  size_t per_page = page_bytes() / UNIT_BYTES;
  size_t from = unit_of(space, memory.start), to = from + memory.bytes / UNIT_BYTES;
  size_t first = round_down(from, per_page), end = round_up(to, per_page);
  if (any_used(space, first, from)) first += per_page;
  if (any_used(space, to, end)) end -= per_page;
  return (span){space->addresses->pages.start + first * UNIT_BYTES,
                excess(end, first) * UNIT_BYTES};
}

// A label stays for good, and serves every object that starts in the chunk.
static void relabel(const large_space *space, const large_record *record, unsigned traced) {
  unsigned always = LABEL_LARGE | ART_TABLE_WANTED | space->addresses->old_label;
  set_label(space->addresses, record + 1, always | traced);
}

// ---- Allocating

static large_record *place(large_space *space, size_t bytes) {
  size_t units = bytes / UNIT_BYTES;
  size_t first = bitmap_find_gap(&space->used, space->next_unit, units);
  if (first == space->used.bits) first = bitmap_find_gap(&space->used, 0, units);
  if (first == space->used.bits) return NULL;
  bitmap_fill(&space->used, first, first + units, true);
  space->next_unit = first + units;
  return (large_record *)(space->addresses->pages.start + first * UNIT_BYTES);
}

void *los_take(large_space *space, size_t bytes, stall *s) {
  bytes = round_up(sizeof(large_record) + bytes, UNIT_BYTES);
  // The most that it can touch is charged first, so that making room holds no lock of this space.
  size_t charged = round_up(bytes, page_bytes()) + page_bytes();
  if (!pool_charge(space->pool, charged, s)) return NULL;
  lock(&space->lock, s);
  large_record *record = place(space, bytes);
  size_t needed = record ? private_pages(space, (span){(char *)record, bytes}).bytes : 0;
  unlock(&space->lock);
  pool_refund(space->pool, charged - needed, s);
  if (!record) return NULL;
  record->bytes = bytes;
  return record + 1;
}

void los_adopt(large_space *space, void *object, stall *s) {
  large_record *record = large_record_of(object);
  record->birth_epoch = space->addresses->epoch;
  lock(&space->lock, s);
  relabel(space, record, label_of(space->addresses, object) & LABEL_MARK);
  record->next = space->young;
  space->young = record;
  relaxed_add(&space->young_bytes, record->bytes);
  unlock(&space->lock);
}

// ---- Collecting

static void move_first(large_record **from, large_record **to) {
  large_record *record = *from;
  *from = record->next;
  record->next = *to;
  *to = record;
}

static bool label_next(large_space *space, bool old_objects) {
  large_record **list = old_objects && space->old ? &space->old : &space->young;
  if (!*list) return false;
  relabel(space, *list, LABEL_MARK);
  move_first(list, &space->condemned);
  return true;
}

bool los_label(large_space *space, bool old_objects, stall *s) {
  bool more = true;
  lock(&space->lock, s);
  for (size_t i = 0; more && i < OBJECTS_PER_STEP; i++) more = label_next(space, old_objects);
  unlock(&space->lock);
  return more;
}

size_t los_flip(large_space *space, bool old_objects) {
  // Only running threads touch the young list, so this waits for no blocked thread's lock.
  while (label_next(space, old_objects)) continue;
  space->oldest_condemned_epoch = old_objects ? 0 : space->addresses->epoch;
  return atomic_exchange_explicit(&space->young_bytes, 0, memory_order_relaxed);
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
  size_t first = unit_of(space, memory.start);
  bitmap_fill(&space->used, first, unit_of(space, end), false);
  if (!space->delays_reuse) space->next_unit = MIN(space->next_unit, first);
  return pages.bytes;
}

bool los_sweep(large_space *space, bool traced, size_t *freed_bytes, size_t *freed_objects,
               stall *s) {
  large_record *record = space->condemned;
  if (!record) return false;
  size_t released = 0;
  lock(&space->lock, s);
  relabel(space, record, 0);
  if (!traced || relaxed_load(&record->marked_epoch) == space->addresses->epoch) {
    move_first(&space->condemned, &space->old);
  } else {
    size_t piece = MIN(record->bytes, RELEASE_STEP_BYTES);
    record->bytes -= piece;
    if (!record->bytes) {
      space->condemned = record->next;
      ++*freed_objects;
    }
    released = vacate(space, (span){(char *)record + record->bytes, piece});
  }
  unlock(&space->lock);
  if (released) pool_refund(space->pool, released, s);
  *freed_bytes += released;
  return true;
}

bool los_holds(large_space *space, const void *object, size_t bytes) {
  const large_record *record = large_record_of(object);
  if ((uintptr_t)record % UNIT_BYTES) return false;
  lock(&space->lock, NULL);
  bool used = bitmap_get(&space->used, unit_of(space, record));
  unlock(&space->lock);
  return used && sizeof *record + bytes <= record->bytes;
}
