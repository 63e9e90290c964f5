// Roots in the embedder's own memory: value stacks, callbacks, and coroutines' stacks.
//
// A set that a thread owns counts among that thread's roots. A parked one is nobody's, cannot
// change, and is visited during the trace by a tracer or by its resumer, whichever comes first.
#pragma once

#include "base/address_space.h"
#include "base/bell.h"
#include "base/ring.h"
#include "mutators/mutator.h"

struct art_visitor {
  void (*visit)(art_visitor *self, art_slot *cells, size_t count);
  art_value tag;
};

typedef enum { SET_OWNED, SET_PARKED, SET_ORPHANED } root_set_state;

struct art_roots {
  ring link;  // first, so that either pointer converts to the other
  const char *name;
  art_root_callback *callback;  // NULL for a stack
  void *context;
  art_value *const *base, *const *top;

  // How many of a stack's values this trace has taken. Guarded by the lock while it is parked, and
  // otherwise as its owner's roots are.
  size_t taken;

  // Guarded by the lock.
  root_set_state state;
  const mutator *owner;
  unsigned claims;  // by tracers that are visiting it
  bool is_aged;     // a trace has visited it since it was parked
  uint64_t epoch;   // in which it was last known to hold nothing stale
};

typedef struct {
  pthread_mutex_t lock;
  bell released;
  bool settle_late;        // at their second visit, since the first leaves their objects young
  ring fresh;              // these may refer to young objects
  ring settled;            // these refer only to old objects
  ring pending;            // for this trace to visit
  ring orphans;            // their threads have detached, and they are no longer roots
  _Atomic bool is_source;  // for the termination, until a tracer has seen `pending` empty
} root_sets;

void root_sets_init(root_sets *sets);
void root_sets_destroy(root_sets *sets);

void root_set_visit(const art_roots *set, art_visitor *visitor);

// Goes on from the owner's `next_set`, for about `most` roots. A stack can be left in the middle,
// but a callback cannot. Returns whether it has come to the end.
bool root_sets_visit_owned(mutator *owner, art_visitor *visitor, size_t most);

// ---- For a running thread. Each returns false if the set is not in the state that it needs.

// Takes a set from malloc, with its name and its source filled in.
void root_sets_add(mutator *m, art_roots *set);
bool root_sets_owns(root_sets *sets, mutator *m, const art_roots *set);
bool root_sets_remove(root_sets *sets, mutator *m, art_roots *set);
bool root_sets_park(root_sets *sets, mutator *m, art_roots *set, uint64_t epoch);

// If its `epoch` is not the present one, the thread must then pass it through the load barrier.
bool root_sets_resume(root_sets *sets, mutator *m, art_roots *set);

void root_sets_orphan(root_sets *sets, mutator *m);

// ---- For the collector

// In the pause. Returns whether the trace has any to visit, which makes them a source of work.
bool root_sets_flip(root_sets *sets, bool full, bool traced);

// Visits one pending callback, or up to `most` values of a stack, and returns whether there was
// any. Sets `was_last` for the one caller that is to drop the source.
bool root_sets_visit_pending(root_sets *sets, art_visitor *visitor, size_t most, uint64_t epoch,
                             bool *was_last, stall *s);
