// Finalizers, from registration until the program takes them to run.
//
// One that is due is not a root of the strong trace. A full cycle revives its object again along
// with those that have just died, and a thread that takes it sooner does so through the load
// barrier.
#pragma once

#include "base/bell.h"
#include "collectors/watches.h"
#include "mutators/mutator.h"

typedef struct {
  watch_set registered;
  watch_list dying, revived;  // the coordinator's: found dead in this cycle, and then traced

  pthread_mutex_t lock;  // guards the next two
  watch_list due;
  watch_list due_condemned;  // since before this cycle's flip
  bell became_due;
} finalizer_set;

// In the pause. Returns whether this cycle may have objects to revive.
bool finalizers_flip(finalizer_set *set, bool full, bool traced);

// One step, once the weak references are cleared. All the dead are found before any is revived, so
// a chain of them is finalized in one cycle. Returns false when none was left.
bool finalizers_revive_one(struct worker *w);

// Empties the list. Any worker.
void finalizers_make_due(finalizer_set *set, watch_list *records, stall *s);

// After the last trace: makes those of the revived objects due.
void finalizers_release(struct worker *w);

// For a running thread. Returns a record whose object the thread may hold and use, or NULL.
watch *finalizers_take(finalizer_set *set, mutator *m);

// Whether there is one. The thread may be blocked, so this changes nothing: with the world stopped,
// the lists are read without the lock.
bool finalizers_any_due(finalizer_set *set, mutator *m);
