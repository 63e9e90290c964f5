#include "base/bitmap.h"

#include <stdlib.h>

#include "base/pages.h"
#include "base/units.h"

// Zeroing this much is far quicker than a mapping and its first faults.
#define MAX_UNMAPPED_BYTES (16 * KIB)

static size_t storage_bytes(const bitmap *map) {
  return bitmap_words(map) * sizeof *map->words;
}

bool bitmap_init(bitmap *map, size_t bits) {
  map->bits = bits;
  size_t bytes = storage_bytes(map);
  map->words = bytes > MAX_UNMAPPED_BYTES ? pages_map(bytes) : allocate_aligned(bytes);
  return map->words;
}

void bitmap_destroy(bitmap *map) {
  if (storage_bytes(map) > MAX_UNMAPPED_BYTES) {
    pages_unmap(map->words, storage_bytes(map));
  } else {
    free(map->words);
  }
}

void bitmap_fill(bitmap *map, size_t from, size_t to, bool value) {
  while (from < to) {
    size_t count = MIN(to - from, 64 - from % 64);
    uint64_t mask = ~(uint64_t)0 >> (64 - count) << (from % 64);
    uint64_t *word = &map->words[from / 64];
    *word = value ? *word | mask : *word & ~mask;
    from += count;
  }
}

size_t bitmap_find(const bitmap *map, size_t from, size_t to, bool value) {
  uint64_t invert = value ? 0 : ~(uint64_t)0;
  for (; from < to; from = round_down(from, 64) + 64) {
    uint64_t matches = (map->words[from / 64] ^ invert) >> (from % 64);
    if (matches) return MIN(from + (size_t)__builtin_ctzll(matches), to);
  }
  return to;
}

size_t bitmap_find_gap(const bitmap *map, size_t from, size_t length) {
  for (;;) {
    size_t start = bitmap_find(map, from, map->bits, false);
    if (length > map->bits - start) return map->bits;
    from = bitmap_find(map, start, start + length, true);
    if (from == start + length) return start;
  }
}
