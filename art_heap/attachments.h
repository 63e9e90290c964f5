// The heaps that one thread is attached to. For that thread.
//
// A heap cannot see that one of its running threads is waiting in another heap, so two threads that
// run in the same two could each wait for the other to stop. A thread that may wait while it
// runs in several is a straddler of each, until it next blocks or unblocks. Whoever closes a circle
// of waits would meet other straddlers in two heaps, and so such a thread is refused.
#pragma once

#include "mutators/mutator.h"

// Comes before the rest. Returns false if the system refuses, and may then be tried again.
bool attachments_start(void);

// This thread's mutator in that heap, or NULL.
mutator *attachment_to(const art_heap *heap);

// From before `m` is on its heap's list until it is off it. It is blocked at both ends. Adding
// returns false if the system refuses. What is left when the thread exits is detached.
bool attachments_add(mutator *m);
void attachments_remove(mutator *m);

// Before the thread's mutator starts or stops running. The first returns whether another one is.
bool attachments_note_running(mutator *m);
void attachments_note_blocked(mutator *m);

// For a running mutator: whether it may wait for its heap's other threads.
bool attachments_may_wait(mutator *m);

// In the child of a fork, for the mutator of a thread that is gone.
void attachments_forget(mutator *m);
