// Looking at memory, for the tests of whatever hands it out.
#pragma once

#include <criterion/criterion.h>
#include <string.h>
#include <sys/mman.h>

#include "base/pages.h"

// As the kernel counts it. `pages` are whole.
static inline size_t resident_bytes(span pages) {
  size_t count = pages.bytes / page_bytes(), resident = 0;
  unsigned char *flags = pages_map(count);
  cr_assert_eq(mincore(pages.start, pages.bytes, flags), 0);
  for (size_t i = 0; i < count; i++) resident += flags[i] & 1;
  pages_unmap(flags, count);
  return resident * page_bytes();
}

static inline bool is_filled_with(span memory, char value) {
  return memory.start[0] == value && memcmp(memory.start, memory.start + 1, memory.bytes - 1) == 0;
}
