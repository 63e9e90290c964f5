// Relacy, for C: a few threads that take turns at random, and atomics whose loads may return any
// recent store that C11 allows. Everything but machine_run is for the threads of a run.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MAX_THREADS = 5 };

// Runs `program` as thread 0, once for each seed from the first to the last. Returns NULL, or why a
// run could not end.
const char *machine_run(void (*program)(void), uint64_t first_seed, uint64_t last_seed);

unsigned machine_thread(void);
unsigned machine_random(unsigned limit);

// ---- Threads. Only starting and joining order anything.

unsigned machine_start(void *(*body)(void *context), void *context);
void machine_join(unsigned thread);

// Whether every thread that was started has been joined.
bool machine_is_alone(void);

// Other threads may run at a step, are likely to at a yield, and get far during a nap.
void machine_step(void);
void machine_yield(void);
void machine_nap(void);

// Returns false if it was `timed`, and woke by itself.
bool machine_sleep(const void *address, bool timed);
void machine_wake_all(const void *address);

// ---- Memory

// For each thread, the last of its times that happens before some event.
typedef struct {
  size_t times[MAX_THREADS];
} vector_clock;

// This thread's. Raising it orders the thread after more.
vector_clock *machine_clock(void);

static inline void clock_merge(vector_clock *into, const vector_clock *from) {
  for (size_t i = 0; i < MAX_THREADS; i++) {
    if (into->times[i] < from->times[i]) into->times[i] = from->times[i];
  }
}

// The recent stores to one atomic, in location_bytes() of the caller's. Orders are __ATOMIC_*, but
// never __ATOMIC_CONSUME. None of these lets another thread run.
typedef struct location location;

size_t location_bytes(void);
location *location_init(void *memory, uint64_t value);
uint64_t location_newest(const location *l);

// `released` is what an acquire would have been ordered after.
uint64_t location_load(location *l, int order, vector_clock *released);
void location_store(location *l, uint64_t value, int order);

// Read-modify-writes always see the newest store, even if they then write nothing.
void location_update(location *l, uint64_t value, int order);
void location_fail_to_update(location *l, int order);

#ifdef __cplusplus
}
#endif
