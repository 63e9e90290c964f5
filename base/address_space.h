// A heap's one reservation of addresses, and the barrier table that labels each chunk of it.
#pragma once

#include "artheap.h"
#include "base/marks.h"

#define CHUNK_BYTES ((size_t)1 << ART_TABLE_SHIFT)
#define RUN_BYTES (CHUNK_BYTES / 16)
#define HUGE_PAGE_BYTES (8 * CHUNK_BYTES)

enum {
  LABEL_EVACUATE = 0x01,  // from-space: a reachable object is copied out
  LABEL_MARK = 0x02,      // unevacuated: a reachable object is marked where it is
  LABEL_WATCHED = ART_TABLE_WATCHED,
  LABEL_YOUNG_EVEN = 0x08,  // filled in an even epoch
  LABEL_YOUNG_ODD = 0x10,
  LABEL_UNMOVED = 0x20,  // shared by large or non-moving objects, each with its own age and mark
  LABEL_MIXED = 0x40,    // shared by runs, each with its own birth, and in each by old and young
  LABEL_ZYGOTE = 0x80,   // may have objects of the zygote
};
_Static_assert((LABEL_EVACUATE | LABEL_MARK) == ART_TABLE_TRACED, "the load barrier's test");
_Static_assert((LABEL_YOUNG_EVEN | LABEL_YOUNG_ODD) == ART_TABLE_WANTED, "the store barrier's");

typedef struct {
  span all;               // the next four, in order
  span chunks;            // handed out by the pool
  span pages;             // for the large object space
  span arena;             // for non-moving objects and records
  span handles;           // slots that are roots, and then their names
  span objects;           // the first three
  art_encoding encoding;  // its mask has every bit that must match
  span mapping;
  uint8_t *table;
  mark_bitmap marks;  // of `objects`
  // For each run of a LABEL_MIXED chunk, the last epoch in which a thread took it to allocate from.
  // Relaxed, for the same reason as the table.
  _Atomic uint64_t *births;
  // For each chunk, whether this cycle has copied anything out of it. Relaxed, like the marks.
  _Atomic bool *copied_from;
  // Flips so far, written in the pause. What was allocated in this epoch is young, so one increment
  // makes the whole nursery old.
  uint64_t epoch;
  uint64_t last_full_epoch, last_untraced_epoch;  // those that such a flip began
  _Atomic uint64_t next_full_epoch;               // the same as the last, until a full cycle begins
  unsigned old_label;  // what every chunk with an old object has: LABEL_WATCHED, if stores matter
} address_space;

// Returns false if the system refuses.
bool address_space_init(address_space *space, size_t maximum_bytes);
void address_space_destroy(address_space *space);

// Plain pointers are the default. Returns false if a reference could not be told from its address.
bool address_space_set_encoding(address_space *space, art_encoding encoding);

// How much address_space_init asks for.
size_t address_space_bytes(size_t maximum_bytes);

static inline bool refers_into(art_encoding encoding, span objects, uint64_t bits) {
  return (bits & encoding.mask) == encoding.tag && span_holds(objects, bits & ART_ADDRESS_BITS);
}

// Whether a slot's bits refer to an object, rather than to nothing or to something of the
// program's.
static inline bool is_reference(const address_space *space, uint64_t bits) {
  return refers_into(space->encoding, space->objects, bits);
}

// Whether they refer to an object that a cycle may be collecting.
static inline bool is_traced(const address_space *space, uint64_t bits) {
  return (art_table_byte(space->table, bits) & ART_TABLE_TRACED) && is_reference(space, bits);
}

static inline unsigned label_of(const address_space *space, const void *address) {
  return art_table_byte(space->table, (uintptr_t)address);
}

// For the chunk's owner. See art_table_byte for why relaxed is enough.
static inline void set_label(const address_space *space, const void *address, unsigned label) {
  __atomic_store_n(&space->table[art_table_index((uintptr_t)address)], label, __ATOMIC_RELAXED);
}

static inline _Atomic uint64_t *birth_of(const address_space *space, const void *address) {
  return &space->births[(size_t)((const char *)address - space->chunks.start) / RUN_BYTES];
}

static inline _Atomic bool *copied_from(const address_space *space, const void *address) {
  return &space->copied_from[(size_t)((const char *)address - space->chunks.start) / CHUNK_BYTES];
}

static inline unsigned young_label(const address_space *space) {
  return space->epoch & 1 ? LABEL_YOUNG_ODD : LABEL_YOUNG_EVEN;
}
