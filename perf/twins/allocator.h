// All that the twins know about memory. They are compiled with TWIN_BOEHM for Boehm's collector,
// with TWIN_MALLOC for jemalloc's malloc and free, and with TWIN_LIBC for the C library's, which is
// the copy inside artgc. Each half below defines:
//
//   TWIN_FREES      whether what is dropped must be freed
//   twin_record     an object that holds references, not initialised
//   twin_slots      an array of null references
//   twin_bytes      an object that holds none, not initialised
//   twin_free       takes NULL too
//
// No allocation returns NULL: the process ends instead, with STATUS_OUT_OF_MEMORY.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "perf/harness/copies.h"
#include "perf/harness/result.h"

// Sets the allocator up for the request in `r`, and fills in its collector, and any limit that is
// 0.
void twin_start(result *r);

// As copies_run, with threads that may allocate.
void twin_run_threads(unsigned count, copy_body *body, void *context, tally *total);

__attribute__((cold)) _Noreturn void twin_out_of_memory(size_t size);

static inline void *twin_allocated(void *object, size_t size) {
  if (!object) twin_out_of_memory(size);
  // The compiler may drop an allocation, or the stores to it, if it can see every use.
  __asm__ volatile("" : "+r"(object));
  return object;
}

#if defined(TWIN_BOEHM)

#define GC_THREADS
#include <gc.h>

#define TWIN_FREES false

static inline void *twin_record(size_t size) {
  return twin_allocated(GC_MALLOC(size), size);
}

static inline void *twin_slots(size_t length) {
  return twin_record(length * sizeof(void *));  // the collector clears all that it will scan
}

static inline void *twin_bytes(size_t size) {
  return twin_allocated(GC_MALLOC_ATOMIC(size), size);
}

static inline void twin_free(void *object) {
  (void)object;
}

#elif defined(TWIN_MALLOC) || defined(TWIN_LIBC)

#include <stdlib.h>

#define TWIN_FREES true

// The analyzer loses sight of an object in twin_allocated, as the compiler is meant to.
// NOLINTBEGIN(clang-analyzer-unix.Malloc)
static inline void *twin_record(size_t size) {
  return twin_allocated(malloc(size), size);
}

static inline void *twin_slots(size_t length) {
  return twin_allocated(calloc(length, sizeof(void *)), length * sizeof(void *));
}
// NOLINTEND(clang-analyzer-unix.Malloc)

static inline void *twin_bytes(size_t size) {
  return twin_record(size);
}

static inline void twin_free(void *object) {
  free(object);
}

#else
#error "define TWIN_BOEHM, TWIN_MALLOC or TWIN_LIBC"
#endif
