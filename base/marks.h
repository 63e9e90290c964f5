// Mark bitmaps: one bit for each word of the heap, kept apart so that marking dirties no object.
//
// An object is marked by setting the bits of all its words. So live bytes are a count of
// bits, and tracers share no counter. The bits carry no data, and every access is relaxed: they are
// read for sweeping only after the termination has been confirmed.
#pragma once

#include "base/atomics.h"
#include "base/pages.h"
#include "base/units.h"

enum { BYTES_PER_MARK = 8, BYTES_PER_MARK_WORD = 64 * BYTES_PER_MARK };

// A bigger object has memory of its own, and only its first word is marked.
#define MAX_MARKED_BYTES (32 * KIB)

typedef struct {
  _Atomic uint64_t *words;
  const char *start;  // of the memory that it covers
} mark_bitmap;

// All clear. Returns false if the system refuses; destroying is safe even then.
bool marks_init(mark_bitmap *marks, span memory);
void marks_destroy(mark_bitmap marks, span memory);

// Gives back the pages that hold only the marks of `memory`, which are clear and stay so meanwhile.
void marks_release(mark_bitmap marks, span memory);

// Sets or clears the marks of any stretch, while other threads may be marking beside it.
void mark_stretch(mark_bitmap marks, span memory, bool marked);

// Once the trace has ended: has ASan, if the program has it, forbid whatever is not marked.
void forbid_unmarked(mark_bitmap marks, span memory);

static inline size_t mark_index(mark_bitmap marks, const void *address) {
  return (size_t)((const char *)address - marks.start) / BYTES_PER_MARK;
}

static inline _Atomic uint64_t *mark_word(mark_bitmap marks, const void *address) {
  return &marks.words[mark_index(marks, address) / 64];
}

ALWAYS_INLINE bool is_marked(mark_bitmap marks, const void *object) {
  size_t bit = mark_index(marks, object);
  return relaxed_load(&marks.words[bit / 64]) >> (bit % 64) & 1;
}

// For memory that has no marks. Otherwise a barrier in the first full cycle would take a page fault
// at almost every load.
static inline void touch_marks(mark_bitmap marks, const void *address) {
  relaxed_store(mark_word(marks, address), 0);
}

// Any value will do.
static inline void prefetch_mark(mark_bitmap marks, uint64_t bits) {
  size_t word = (bits - (uintptr_t)marks.start) / BYTES_PER_MARK_WORD;
  __builtin_prefetch((void *)((uintptr_t)marks.words + word * sizeof *marks.words));
}

ALWAYS_INLINE uint64_t set_mark_bits(_Atomic uint64_t *word, uint64_t bits, bool solo) {
  if (!solo) return atomic_fetch_or_explicit(word, bits, memory_order_relaxed);
  uint64_t before = relaxed_load(word);
  relaxed_store(word, before | bits);
  return before;
}

// Returns whether this call was the one that marked it. `solo` says that no other thread marks.
ALWAYS_INLINE bool mark_extent(mark_bitmap marks, const void *object, size_t bytes, bool solo) {
  size_t bit = mark_index(marks, object), left = bytes / BYTES_PER_MARK;
  _Atomic uint64_t *word = &marks.words[bit / 64];
  size_t count = MIN(left, 64 - bit % 64);
  uint64_t bits = ~(uint64_t)0 >> (64 - count) << (bit % 64);
  if (set_mark_bits(word, bits, solo) & bits) return false;
  for (left -= count; left >= 64; left -= 64) relaxed_store(++word, ~(uint64_t)0);
  if (left) set_mark_bits(word + 1, ((uint64_t)1 << left) - 1, solo);
  return true;
}

// The first marked address in [from, end), or `end`.
static inline char *next_marked(mark_bitmap marks, char *from, char *end) {
  while (from < end) {
    size_t bit = mark_index(marks, from);
    uint64_t ahead = relaxed_load(&marks.words[bit / 64]) >> (bit % 64);
    if (ahead) return MIN(from + (size_t)__builtin_ctzll(ahead) * BYTES_PER_MARK, end);
    from += (64 - bit % 64) * BYTES_PER_MARK;
  }
  return end;
}

static inline size_t marks_in_word(uint64_t value) {
  return !value ? 0 : ~value ? (size_t)__builtin_popcountll(value) : 64;
}

// Clears the marks of whole words, and returns how many bytes they covered.
static inline size_t collect_marks(mark_bitmap marks, span memory) {
  _Atomic uint64_t *word = mark_word(marks, memory.start);
  size_t bits = 0;
  for (_Atomic uint64_t *end = word + memory.bytes / BYTES_PER_MARK_WORD; word < end; word++) {
    uint64_t value = relaxed_load(word);
    if (!value) continue;
    bits += marks_in_word(value);
    relaxed_store(word, 0);
  }
  return bits * BYTES_PER_MARK;
}
