// What the heap keeps for each attached thread.
#pragma once

#include "artheap.h"
#include "base/ring.h"
#include "base/slot_runs.h"
#include "base/stall.h"
#include "objects/types.h"

// Bits of art_mutator.requests.
enum {
  REQUEST_STOP = 1,      // for a pause
  REQUEST_ANSWER = 2,    // to a handshake
  REQUEST_SHARE = 4,     // of its own making: a barrier left it with work that nobody knows of
  REQUEST_STRESS = 8,    // never cleared
  REQUEST_ROOTS = 16,    // to mark its own, with a handshake, ahead of the pause
  REQUEST_CYCLE = 32,    // of its own making: its stores have made garbage enough for one
  REQUEST_RELEASE = 64,  // of its own making: it is time to collect the objects that it owns
};

typedef struct mutator {
  _Alignas(CACHE_LINE_BYTES)
      art_mutator fast;  // first, so that either pointer converts to the other

  // The thread's own, and a pause's while it is stopped.
  art_heap *heap;
  struct worker *worker;
  const struct barriers *barriers;
  struct stall_ledger *ledger;
  struct checker *checker;  // NULL outside check mode
  run_block *log;           // its part of the remembered set
  art_slot *root_stack;
  ring root_sets;
  struct attachments *attachments;  // of its thread; NULL for the heap's own
  struct mutator *next_attachment;
  bool owns_objects;    // which a release point sees to along with its roots
  bool straddles;       // it is counted among its heap's straddlers
  bool runs_elsewhere;  // set only while it is being unblocked
  pthread_t thread;
  const char *last_call;  // in check mode
  unsigned scopes_opened;
  stall stall;
  bool is_internal;  // the heap's own, which is not counted and has the number 0
  unsigned id;
  unsigned block_depth;
  unsigned throttle;  // how often its next piece of memory is halved, because assists fall short
  unsigned barrier_calls;
  uint64_t stress_calls;
  uint64_t hashes_made;
  size_t unpaced_bytes;
  art_error error;

  // Guarded by the thread list's lock.
  struct mutator *next, **link;
  bool running;
  uint64_t asked_ns;   // to stop or to answer, if anyone is counting
  bool returning;      // blocked, but only until it may run again
  bool roots_claimed;  // another thread is forwarding them
  size_t roots_left;   // since the flip, the sets counting as one on top of the stack
  ring *next_set;      // of those, while they count
} mutator;

static inline mutator *mutator_of(art_mutator *m) {
  return (mutator *)m;
}

// A request carries no data: acting on one takes the thread list's lock.
static inline uint32_t mutator_requests(const mutator *m) {
  return __atomic_load_n(&m->fast.requests, __ATOMIC_RELAXED);
}

// Each returns whether it changed the bit.
static inline bool mutator_request(mutator *m, uint32_t request) {
  return !(__atomic_fetch_or(&m->fast.requests, request, __ATOMIC_RELAXED) & request);
}

static inline bool mutator_clear_request(mutator *m, uint32_t request) {
  return (mutator_requests(m) & request) &&
         (__atomic_fetch_and(&m->fast.requests, ~request, __ATOMIC_RELAXED) & request);
}

static inline stall *stall_of(mutator *m) {
  return m ? &m->stall : NULL;
}
