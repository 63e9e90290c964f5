// Sharing a warmed-up heap between processes, as Android's zygote does. Part of artheap.h.
#ifndef ARTHEAP_ZYGOTE_H
#define ARTHEAP_ZYGOTE_H

// Compacts the heap, where the collector can, and makes all that is alive the zygote: it is never
// moved again, and its memory is never reused, so a trace leaves its pages unwritten. It still
// counts against the limit. May be called again, to add to it. May collect. Fails only if the
// thread is blocked.
art_status art_make_zygote(art_mutator *m);

// As fork(), at any time: it waits for a running cycle, and stops the other threads meanwhile. The
// child has a working heap with only this thread attached; handles, pins and parked root sets stay,
// so none of those sets may lie on another thread's C stack.
// Returns the child's process id, 0 in the child, or -1 with art_last_error set. May collect.
//
// A plain fork() is harmless too, as long as the child only calls exec or _exit.
int art_fork(art_mutator *m);

#endif
