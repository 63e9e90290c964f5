// Tells AddressSanitizer which of the heap's memory is free, so that it reports a stale pointer.
// Any thread, for whole words that are its own to hand out or take back.
//
// The references are weak, so a program that is built with ASan gets this from any build of the
// library, and another pays one test in a slow path.
#pragma once

#include "base/pages.h"

__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t bytes);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);

static inline bool asan_is_present(void) {
  return __asan_poison_memory_region != NULL;
}

// This outlives a mapping, so whoever unmaps the memory allows it first.
static inline void asan_forbid(span memory) {
  if (asan_is_present()) __asan_poison_memory_region(memory.start, memory.bytes);
}

static inline void asan_allow(span memory) {
  if (asan_is_present()) __asan_unpoison_memory_region(memory.start, memory.bytes);
}
