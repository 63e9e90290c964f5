// The attached threads, and the ways to get their attention: a pause stops them all, and a
// handshake has each pass a safepoint. A thread is running or blocked, and nothing ever waits for a
// blocked one. `self` is the calling thread, which is at a safepoint, or NULL on a collector's
// thread.
#pragma once

#include "base/bell.h"
#include "base/termination.h"
#include "mutators/mutator.h"

// How the threads keep an object from hiding from a trace that they run beside. These are bits.
typedef enum {
  TRACING_OFF = 0,
  TRACING_LOADS = 1,     // whatever they load is copied or marked
  TRACING_SNAPSHOT = 2,  // what is to stay in place is marked when a slot loses it
  TRACING_BOTH = TRACING_LOADS | TRACING_SNAPSHOT,
} tracing_barriers;

typedef struct {
  pthread_mutex_t lock;
  bell stopped;   // for the thread that pauses the others
  bell released;  // for those that are returning
  bell eased;     // for a collector's thread that waits for a core: one thread fewer is running
  mutator *all;
  mutator *next_to_claim;
  unsigned last_id;
  _Atomic unsigned running;  // may be read without the lock, as a hint
  unsigned returning;
  bool paused;
  stall *pauser;          // whose time is the pause's until it ends; NULL for a collector's thread
  unsigned pauser_outer;  // and then this cause's
  uint64_t stopped_ns;    // when a pause last ended its wait for a thread to stop
  bool exclusive;
  tracing_barriers tracing;
  _Atomic unsigned unanswered;
  _Atomic unsigned owing_roots;  // since threads_demand_roots

  // Told of a thread that keeps another waiting for longer than this. 0 for endless patience.
  uint64_t patience_ns;
  void (*overdue)(const mutator *late, uint64_t waited_ns);
} thread_list;

void threads_init(thread_list *threads);

// A thread is blocked when it is added, and blocked and without roots when it is removed.
void threads_add(thread_list *threads, mutator *self);
void threads_remove(thread_list *threads, mutator *self);
unsigned threads_count(thread_list *threads);

// Blocking answers a handshake, and returns whether there was one. `briefly` says that the thread
// is only stopping for a pause.
bool threads_block(thread_list *threads, mutator *self, bool briefly);

// Waits out a pause. The thread must then forward its `roots_left` before it does anything else.
void threads_unblock(thread_list *threads, mutator *self);

// ---- Pauses, for one thread at a time. The list stays locked in between, and `all` may be walked.

void threads_stop(thread_list *threads, mutator *self);
void threads_resume(thread_list *threads);

// For the thread that made the last pause, and asked for it at `requested_ns`: time to safepoint.
static inline uint64_t threads_safepoint_ns(const thread_list *threads, uint64_t requested_ns) {
  return excess(threads->stopped_ns, requested_ns);
}

// For a pause that no thread needs. If one is slow to stop, the others go on until it has shown up.
// Returns when the attempt that succeeded began.
uint64_t threads_stop_gently(thread_list *threads, mutator *self);

// In the child of a fork that was made in a pause: returns the other threads, linked by `next`.
mutator *threads_keep_only(thread_list *threads, mutator *self);

// Between these two the list is unlocked, for tracers to claim roots, and still nobody runs.
void threads_linger(thread_list *threads);
void threads_end_lingering(thread_list *threads);

// ---- Handshakes

// Asks every other running thread for an answer, and does not wait.
void threads_post(thread_list *threads, mutator *self);
void threads_answer(thread_list *threads, mutator *self);

// Sequentially consistent, so what the threads did before they answered is visible.
static inline bool threads_all_answered(thread_list *threads) {
  return atomic_load(&threads->unanswered) == 0;
}

// For a thread that is about to wait for the others: looks for one that is overdue, and returns how
// long to sleep before looking again.
uint64_t threads_check_patience(thread_list *threads);

// ---- Roots. Each thread that is given `roots_left` is a source of work.

// In a pause: every root is now to be forwarded. Returns how many sources that makes.
size_t threads_expose_roots(thread_list *threads, tracing_barriers tracing);

// A checkpoint: the same for the blocked threads and the caller, while the others get REQUEST_ROOTS
// and a handshake. One that blocks first is let off, so this is no substitute for the pause.
void threads_ask_for_roots(thread_list *threads, mutator *self, termination *t);

// A checkpoint that lets nobody off. Every running thread gets REQUEST_ROOTS, the caller too, and
// one that blocks first gets `roots_left` like those that are blocked now. Whoever has visited all
// of a thread's says so, and what was done before is visible once all have paid.
void threads_demand_roots(thread_list *threads, mutator *self);

static inline void threads_note_roots_paid(thread_list *threads) {
  atomic_fetch_sub(&threads->owing_roots, 1);
}

static inline bool threads_have_paid_roots(thread_list *threads) {
  return atomic_load(&threads->owing_roots) == 0;
}

// Changes those barriers while the threads run. One that is added is sure to be on after the next
// handshake. They may go off once every thread has answered one since the last slot was healed.
void threads_set_tracing(thread_list *threads, mutator *self, tracing_barriers tracing);

// A blocked thread with `roots_left`, which cannot run until it is released; or NULL.
mutator *threads_claim_roots(thread_list *threads, mutator *self);
void threads_release_roots(thread_list *threads, mutator *claimed, mutator *self);

// ---- Working alone

// Succeeds if no other thread runs or wants to. None can start until threads_end_exclusive.
bool threads_go_exclusive(thread_list *threads, mutator *self);
void threads_end_exclusive(thread_list *threads, mutator *self);
