// What the engine's files offer each other. Unless it says otherwise, a function is for the
// coordinator.
#pragma once

#include "collectors/engine/engine.h"

// ---- cycle.c

// Reports the phase that has ended, and goes on to the next.
void enter_phase(engine *e, cycle_phase next, const char *ended);

// Tries to end a trace that has no work left. If it does, `after_trace` must follow, outside any
// pause.
bool close_trace(engine_worker *w);
void after_trace(engine *e);

// ---- premark.c

// Returns false if this cycle marks nothing ahead of its flip.
bool premark_begin(engine_worker *w);

// From PHASE_ARM to the flip. Returns whether the cycle moved on.
bool premark_step(engine_worker *w);

// ---- flip.c

void flip(engine_worker *w);

// Returns when the pause was asked for.
uint64_t stop_world(engine_worker *w);

// The worker's own `roots_left`, if it is a thread of the program's.
void forward_roots_if_own(engine_worker *w);

// Gives the trace what a full one starts from besides the threads' roots.
void add_global_roots(engine *e, stall *s);

// The same for a young one, and frees the logs that a full one has no use for.
void add_logs(engine *e, block_list logs, stall *s);

// Reports a pause that is over, and the phase that ended with its start.
uint64_t report_pause(engine *e, uint64_t requested_ns, const char *ended);

// ---- trace.c, for any worker

// Traces until the deadline, or until nothing is left to take. Returns whether it did anything.
bool engine_trace(engine_worker *w, uint64_t deadline_ns);

// Joins in order to mark. Fails if no trace is open.
bool engine_join(engine_worker *w);

// For a worker that has joined: forwards about `most` of a thread's `roots_left`.
void forward_roots(engine_worker *w, mutator *owner, size_t most);

// For the barriers.
uint64_t engine_resolve(mutator *m, art_slot *slot, uint64_t bits);
void engine_shade(mutator *m, void *object);
