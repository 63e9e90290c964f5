// The barriers' slow paths. They never stop at a safepoint, and need no memory.
#pragma once

#include "barriers/remembered_set.h"

typedef enum { STORE_DONE, STORE_MISMATCH, STORE_REFUSED } store_outcome;

// Does the whole of a store; or, if `expected` is not NULL, of a compare-and-swap. One that refuses
// sets the thread's error.
typedef store_outcome slot_exchange(mutator *m, const void *holder, art_slot *slot,
                                    const art_value *expected, art_value desired);

// A collector's part in them.
typedef struct barriers {
  const address_space *addresses;
  // Returns what the thread may hold in place of the reference `bits`, which it loaded from `slot`.
  uint64_t (*resolve)(mutator *m, art_slot *slot, uint64_t bits);
  // Marks an object that the thread is storing while the remembered set is sealed, or overwriting
  // under TRACING_SNAPSHOT.
  void (*shade)(mutator *m, void *object);
  remembered_set *remembered;
  // For a collector with partial cycles: the first word of each object under LABEL_ZYGOTE that has
  // been stored into.
  mark_bitmap written;
  slot_exchange *exchange;  // for a collector that counts references, in place of the last three
} barriers;

// For any store of a reference into an object. The next handshake or pause carries it.
static inline void note_if_zygote(const barriers *b, const void *holder) {
  if ((label_of(b->addresses, holder) & LABEL_ZYGOTE) && b->written.words &&
      !is_marked(b->written, holder)) {
    mark_extent(b->written, holder, BYTES_PER_MARK, false);
  }
}

// Whether it was allocated since the last flip. For a running thread, like the rest.
bool is_young(const address_space *addresses, const void *object);

// Both barriers, for the library's own use: no check mode, and the caller ends the stall. A slot
// that is in no object has a NULL holder, and counts as old. This load marks under TRACING_SNAPSHOT
// too, so such a slot needs no other barrier.
art_value barrier_load(mutator *m, const art_slot *slot);
void barrier_store(mutator *m, const void *holder, art_slot *slot, art_value value);

// `loaded` has come from barrier_load, so the slot holds no stale form of it.
store_outcome barrier_swap(mutator *m, const void *holder, art_slot *slot, art_value loaded,
                           art_value desired);

// For the coordinator, once the trace has ended: logs a slot that it has given `bits`, if need be.
void barrier_note(const barriers *b, const void *holder, art_slot *slot, uint64_t bits, stall *s);
