#include "malloc_space/counted_space.h"

// Giving back takes time by the page, and the arena is locked meanwhile.
#define MOST_GATHERED_BYTES (64 * KIB)

bool counted_space_init(counted_space *space, span addresses, arena *a, size_t prefix_bytes) {
  *space = (counted_space){.addresses = addresses, .arena = a, .prefix_bytes = prefix_bytes};
  arena_expect_churn(a);
  return marks_init(&space->starts, addresses);
}

static size_t stamps_bytes(size_t zygote_bytes) {
  return zygote_bytes / LEAST_COUNTED_BLOCK_BYTES * sizeof(uint32_t);
}

void counted_space_make_zygote(counted_space *space, stall *s) {
  size_t bytes = relaxed_load(&space->extent_bytes);
  arena_make_zygote(space->arena, s);
  pages_unmap(space->zygote_stamps, stamps_bytes(space->zygote_bytes));
  space->zygote_stamps = bytes ? pages_map(stamps_bytes(bytes)) : NULL;
  space->zygote_bytes = space->zygote_stamps ? bytes : 0;
}

void counted_space_destroy(counted_space *space) {
  pages_unmap(space->zygote_stamps, stamps_bytes(space->zygote_bytes));
  marks_destroy(space->starts, space->addresses);
}

static uint64_t start_bit(const counted_space *space, const void *object) {
  return (uint64_t)1 << mark_index(space->starts, object) % 64;
}

void *counted_space_take(counted_space *space, size_t bytes, stall *s) {
  char *block = arena_take(space->arena, space->prefix_bytes + bytes, s);
  if (!block) return NULL;
  char *object = block + space->prefix_bytes;
  set_mark_bits(mark_word(space->starts, object), start_bit(space, object), false);
  size_t end = round_up((size_t)(object - space->addresses.start) + 1, CHUNK_BYTES);
  size_t extent = relaxed_load(&space->extent_bytes);
  while (extent < end && !atomic_compare_exchange_weak(&space->extent_bytes, &extent, end))
    continue;
  return object;
}

size_t counted_space_flush(counted_space *space, dead_blocks *dead, stall *s) {
  size_t count = dead->count;
  dead->count = dead->bytes = 0;
  return count ? arena_give_all(space->arena, dead->blocks, count, s) : 0;
}

size_t counted_space_free(counted_space *space, void *object, size_t bytes, dead_blocks *dead,
                          stall *s) {
  atomic_fetch_and_explicit(mark_word(space->starts, object), ~start_bit(space, object),
                            memory_order_relaxed);
  dead->blocks[dead->count++] = (char *)object - space->prefix_bytes;
  dead->bytes += bytes;
  bool is_full = dead->count == COUNT_OF(dead->blocks) || dead->bytes >= MOST_GATHERED_BYTES;
  return is_full ? counted_space_flush(space, dead, s) : 0;
}

bool counted_space_holds(const counted_space *space, const void *object, size_t bytes) {
  return span_holds(space->addresses, (uintptr_t)object) && is_marked(space->starts, object) &&
         arena_holds(space->arena, (const char *)object - space->prefix_bytes,
                     space->prefix_bytes + bytes);
}

void *counted_space_next(const counted_space *space, const void *previous) {
  char *from = previous ? (char *)previous + BYTES_PER_MARK : space->addresses.start;
  char *end = space->addresses.start + relaxed_load(&space->extent_bytes);
  char *object = next_marked(space->starts, from, end);
  return object < end ? object : NULL;
}
