// Address space and pages, from the kernel. Any thread.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  char *start;
  size_t bytes;
} span;

static inline bool span_holds(span s, uint64_t address) {
  return address - (uintptr_t)s.start < s.bytes;
}

size_t page_bytes(void);

// Zeroed memory that costs nothing until it is touched, and then one small page at a time.
// Returns NULL if the system refuses.
void *pages_map(size_t bytes);
void pages_unmap(void *start, size_t bytes);  // ignores NULL

// Gives whole pages back. They read as zero afterwards.
void pages_release(span pages);

// Faults untouched pages in, as huge ones where the kernel has them. May take milliseconds.
void pages_prefault(span pages);

// Far enough apart that two threads' fields share no cache line, nor a pair that is fetched as one.
#define CACHE_LINE_BYTES 128

// Zeroed memory from malloc, on cache lines of its own; or NULL.
void *allocate_aligned(size_t bytes);
