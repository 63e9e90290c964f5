#include "base/bitmap.h"

#include <criterion/criterion.h>

#include "perf/harness/rand.h"

enum { BITS = 333 };  // ends within a word

static size_t naive_find(const bool *model, size_t from, size_t to, bool value) {
  while (from < to && model[from] != value) from++;
  return from;
}

static size_t naive_gap(const bool *model, size_t from, size_t length) {
  for (; from + length <= BITS; from++) {
    if (naive_find(model, from, from + length, true) == from + length) return from;
  }
  return BITS;
}

Test(bitmap, fills_and_searches_agree_with_an_array_of_booleans) {
  bitmap map;
  cr_assert(bitmap_init(&map, BITS));
  bool model[BITS] = {0};
  rand_state r = rand_start();
  for (int round = 0; round < 5000; round++) {
    size_t from = rand_below(&r, BITS + 1), to = from + rand_below(&r, BITS + 1 - from);
    bool value = rand_below(&r, 2);
    size_t length = 1 + rand_below(&r, 150), bit = rand_below(&r, BITS);
    cr_assert_eq(bitmap_find(&map, from, to, value), naive_find(model, from, to, value));
    cr_assert_eq(bitmap_find_gap(&map, from, length), naive_gap(model, from, length));

    bitmap_fill(&map, from, to, value);
    for (size_t i = from; i < to; i++) model[i] = value;
    bitmap_set(&map, bit);
    model[bit] = true;
    for (size_t i = 0; i < BITS; i++) cr_assert_eq(bitmap_get(&map, i), model[i]);
  }
  bitmap_destroy(&map);
}
