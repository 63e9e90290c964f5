// The word at the start of every object: its type and flags, or the address of its copy.
//
//   bits 63-32  identity hash, or 0    bit 3  key: some ephemeron's, now or once
//   bits 31-16  type index             bit 2  weak: a reference or an ephemeron
//   bits 15-8   the VM's kind          bit 1  stays: this cycle found no room to copy it
//   bit 7       frozen by art_freeze   bit 0  forwarded: the rest of the word is the copy's address
//
// Threads change a header only by atomic operations, and never one that is being copied.
#pragma once

#include "artheap.h"
#include "base/asan.h"

#define HEADER_FORWARDED ((uint64_t)1)
#define HEADER_STAYS ((uint64_t)2)
#define HEADER_WEAK ((uint64_t)4)
#define HEADER_KEY ((uint64_t)8)
#define HEADER_FROZEN ((uint64_t)ART_HEADER_FROZEN)
enum { HEADER_TYPE_SHIFT = 16, HEADER_HASH_SHIFT = 32, MAX_TYPES = 1 << 16 };

// Fills vacated memory under gcstress. As an address it faults on both processors.
#define POISON_WORD 0xBADDB01DBADDB01DULL

static inline void poison(void *start, size_t bytes) {
  asan_allow((span){(char *)start, bytes});  // its gaps too; freeing forbids it all again
  for (size_t i = 0; i < bytes / sizeof(uint64_t); i++) ((uint64_t *)start)[i] = POISON_WORD;
}

static inline art_header header_of_type(size_t index) {
  return (art_header){(uint64_t)index << HEADER_TYPE_SHIFT};
}

static inline size_t header_type_index(uint64_t header) {
  return header >> HEADER_TYPE_SHIFT & (MAX_TYPES - 1);
}

static inline uint64_t header_forwarding_to(const void *copy) {
  return (uintptr_t)copy | HEADER_FORWARDED;
}

static inline void *header_forwardee(uint64_t header) {
  return (void *)(uintptr_t)(header - HEADER_FORWARDED);
}

// Whether this cycle has decided where a from-space object is to live, and where that is.
static inline bool is_settled(uint64_t header) {
  return header & (HEADER_FORWARDED | HEADER_STAYS);
}

static inline void *settled_address(void *object, uint64_t header) {
  return header & HEADER_FORWARDED ? header_forwardee(header) : object;
}

// Pairs with the release in header_replace: whoever sees a forwarding address sees the copy.
static inline uint64_t header_load(const void *object) {
  return __atomic_load_n(&((const art_header *)object)->bits, __ATOMIC_ACQUIRE);
}

// On failure, loads the current header into `expected` as header_load does.
static inline bool header_replace(void *object, uint64_t *expected, uint64_t desired) {
  return __atomic_compare_exchange_n(&((art_header *)object)->bits, expected, desired, false,
                                     __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

// Pairs with header_is_frozen: whoever sees this flag sees how far the freezing had come.
static inline void header_freeze(void *object) {
  __atomic_fetch_or(&((art_header *)object)->bits, HEADER_FROZEN, __ATOMIC_RELEASE);
}

static inline bool header_is_frozen(const void *object) {
  return header_load(object) & HEADER_FROZEN;
}

// Any other flag carries no data.
static inline void header_set_flag(void *object, uint64_t flag) {
  __atomic_fetch_or(&((art_header *)object)->bits, flag, __ATOMIC_RELAXED);
}

static inline void header_clear_flag(void *object, uint64_t flag) {
  __atomic_fetch_and(&((art_header *)object)->bits, ~flag, __ATOMIC_RELAXED);
}
