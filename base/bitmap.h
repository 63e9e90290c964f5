// Bitmaps for one thread at a time. Ranges are half open: [from, to).
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint64_t *words;
  size_t bits;
} bitmap;

// All clear. A big one is resident only where it is written. Returns false if the system refuses.
bool bitmap_init(bitmap *map, size_t bits);
void bitmap_destroy(bitmap *map);

static inline size_t bitmap_words(const bitmap *map) {
  return (map->bits + 63) / 64;
}

static inline bool bitmap_get(const bitmap *map, size_t bit) {
  return map->words[bit / 64] >> (bit % 64) & 1;
}

static inline void bitmap_set(bitmap *map, size_t bit) {
  map->words[bit / 64] |= (uint64_t)1 << (bit % 64);
}

void bitmap_fill(bitmap *map, size_t from, size_t to, bool value);

// The first bit in the range that has `value`, or `to`.
size_t bitmap_find(const bitmap *map, size_t from, size_t to, bool value);

// The start of the first `length` clear bits in a row at or after `from`, or `map->bits`.
size_t bitmap_find_gap(const bitmap *map, size_t from, size_t length);
