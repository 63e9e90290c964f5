#include "base/marks.h"

#include <sys/mman.h>

#include "base/asan.h"

static size_t storage_bytes(span memory) {
  return memory.bytes / BYTES_PER_MARK / 8;
}

bool marks_init(mark_bitmap *marks, span memory) {
  *marks = (mark_bitmap){pages_map(storage_bytes(memory)), memory.start};
  return marks->words;
}

void marks_destroy(mark_bitmap marks, span memory) {
  pages_unmap(marks.words, storage_bytes(memory));
}

void marks_release(mark_bitmap marks, span memory) {
  uintptr_t first = (uintptr_t)mark_word(marks, memory.start);
  uintptr_t from = round_up(first, page_bytes());
  uintptr_t to = round_down(first + storage_bytes(memory), page_bytes());
  // Not pages_release, whose fallback would write while barriers read.
  if (from < to) madvise((void *)from, to - from, MADV_DONTNEED);
}

void mark_stretch(mark_bitmap marks, span memory, bool marked) {
  size_t bit = mark_index(marks, memory.start);
  for (size_t end = bit + memory.bytes / BYTES_PER_MARK, count; bit < end; bit += count) {
    count = MIN(end - bit, 64 - bit % 64);
    uint64_t bits = ~(uint64_t)0 >> (64 - count) << (bit % 64);
    _Atomic uint64_t *word = &marks.words[bit / 64];
    if (count == 64) {
      relaxed_store(word, marked ? bits : 0);
    } else if (marked) {
      atomic_fetch_or_explicit(word, bits, memory_order_relaxed);
    } else {
      atomic_fetch_and_explicit(word, ~bits, memory_order_relaxed);
    }
  }
}

// The first unmarked address in [from, end), or `end`.
static char *next_unmarked(mark_bitmap marks, char *from, char *end) {
  while (from < end) {
    size_t bit = mark_index(marks, from);
    uint64_t ahead = ~relaxed_load(&marks.words[bit / 64]) >> (bit % 64);
    if (ahead) return MIN(from + (size_t)__builtin_ctzll(ahead) * BYTES_PER_MARK, end);
    from += (64 - bit % 64) * BYTES_PER_MARK;
  }
  return end;
}

void forbid_unmarked(mark_bitmap marks, span memory) {
  if (!asan_is_present()) return;
  char *end = memory.start + memory.bytes;
  for (char *from = memory.start, *to; (from = next_unmarked(marks, from, end)) < end; from = to) {
    to = next_marked(marks, from, end);
    asan_forbid((span){from, (size_t)(to - from)});
  }
}
