#include "base/pages.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/asan.h"
#include "base/units.h"

size_t page_bytes(void) {
  return (size_t)getpagesize();
}

void *pages_map(size_t bytes) {
  void *start =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return NULL;
  // The first touch of a huge page can stall for tens of milliseconds, and makes 2 MiB resident.
  madvise(start, bytes, MADV_NOHUGEPAGE);
  return start;
}

void pages_unmap(void *start, size_t bytes) {
  if (start) munmap(start, bytes);
}

void pages_release(span pages) {
  if (madvise(pages.start, pages.bytes, MADV_DONTNEED) == 0) return;
  // The kernel refuses when the program has locked its memory.
  asan_allow(pages);
  memset(pages.start, 0, pages.bytes);
}

void pages_prefault(span pages) {
  asan_allow(pages);
  madvise(pages.start, pages.bytes, MADV_HUGEPAGE);
  for (size_t at = 0, step = page_bytes(); at < pages.bytes; at += step) {
    ((volatile char *)pages.start)[at] = 0;
  }
  // Otherwise the kernel would rebuild the huge page after a part of it had been released.
  madvise(pages.start, pages.bytes, MADV_NOHUGEPAGE);
}

void *allocate_aligned(size_t bytes) {
  void *memory = aligned_alloc(CACHE_LINE_BYTES, round_up(bytes, CACHE_LINE_BYTES));
  return memory ? memset(memory, 0, bytes) : NULL;
}
