// Soft, weak and phantom references and ephemerons, for any tracing collector.
//
// Each is made after its referent and never gets another, so an old one has an old referent and no
// log is needed. If a collector promotes one first, the slot is logged, and holds its referent
// until that is old too. The trace finds those that matter and links them through a field of their
// own, so nothing here allocates.
#pragma once

#include "base/address_space.h"
#include "mutators/mutator.h"

struct worker;
struct tracer;

typedef struct weak_object {
  art_header header;
  struct weak_object *next_found;
  art_slot referent;  // an ephemeron's key
} weak_object;

struct art_reference {
  weak_object weak;
  art_slot queue;  // until it is put there, or cleared by the program
  art_slot next_queued;
  art_slot note;
};

struct art_ephemeron {
  weak_object weak;
  art_slot value;
  // Of those that wait for one key, the first stands for all in a bucket, and among the released.
  art_ephemeron *next_key, *next_with_key;
};

struct art_queue {
  art_header header;
  art_slot first;
};

typedef struct {
  // From the flip until just before the last handshake, marks say who is alive. Afterwards every
  // weak slot has been cleared or healed. A reader loads this first, so the handshake keeps the
  // marks intact for as long as anyone relies on them.
  _Atomic bool judging;
  _Atomic bool clears_soft;  // relaxed: it matters only once the trace is open

  // Pushed by tracers, with release; the coordinator takes each whole, with acquire.
  _Atomic(weak_object *) found_weak, found_late;
  weak_object *in_hand;

  // Each is on the lists in place of an object in the zygote, and has its address for a header.
  art_ephemeron *proxies;
  size_t proxy_capacity;
  _Atomic size_t proxy_count;

  pthread_mutex_t waiters_lock;
  art_ephemeron **waiters;  // those whose keys have not been reached, by the key's address
  size_t bucket_count;
  // Those whose keys have been reached since, and a source of work while there are any. It changes
  // under the lock, and a relaxed look without it is only a hint.
  _Atomic(art_ephemeron *) released;

  pthread_mutex_t queue_lock;  // for all queues
} reference_processor;

// Returns false if the system refuses.
bool references_init(reference_processor *refs, size_t limit_bytes);
void references_destroy(reference_processor *refs);

// Between traces: enough for a zygote of that size. If the system refuses, its pages get written.
void references_make_proxies(reference_processor *refs, size_t zygote_bytes);

// Neighbouring objects get neighbouring buckets, since they tend to be met in turn.
static inline uint64_t hash_of_address(uintptr_t address) {
  enum { NEIGHBOURHOOD_BYTES = 4096, STEP_BYTES = 16 };
  return scramble(address / NEIGHBOURHOOD_BYTES) + address % NEIGHBOURHOOD_BYTES / STEP_BYTES;
}

// Moves a cleared reference onto its queue, and returns that; or NULL if it has none.
art_queue *references_enqueue(struct worker *w, art_reference *reference);

// ---- For a running thread

typedef enum {
  READ_PEEK,     // keeps nothing alive, so the address is good only for comparing
  READ_WEAK,     // keeps it alive unless the strong trace has ended, and then clears the slot
  READ_REVIVING  // keeps it alive as long as a finalizer still could
} weak_read;

// What a slot that the trace does not follow refers to, or NULL. Never waits.
void *read_weakly(mutator *m, art_slot *slot, weak_read how);

// ---- For a tracer that has just won an object

// In place of pushing the slots of an object with HEADER_WEAK.
void references_discover(struct tracer *t, const type_info *type, weak_object *object);

// For an object with HEADER_KEY, by the address that it had at the flip. It takes no longer for
// many ephemerons than for one.
void references_release_waiters(struct tracer *t, const void *key);

// ---- For a tracer that has joined

// Pushes the values of a few that were released. Returns false if there were none.
bool references_push_released(struct tracer *t);

// ---- For the coordinator. Each is one short step, and returns false when none was left.

// After the strong trace, if finalizers may yet revive objects.
bool references_clear_weak(struct worker *w);

// After the last trace: clears or heals the rest, and fills the queues.
bool references_finish(struct worker *w);
