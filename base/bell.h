// Sleeping until something changes, without a lock and without a lost wake-up. Any thread.
//
// A sleeper takes a ticket, then looks at whatever it waits for, then waits on the ticket. Whoever
// changes that thing rings afterwards. A bell starts zeroed.
#pragma once

#include <stdint.h>

#include "base/atomics.h"

typedef struct {
  _Atomic uint32_t rings;
  _Atomic uint32_t sleepers;
} bell;

#define BELL_FOREVER UINT64_MAX
#define BELL_SPIN_NS 15000  // about what it takes to wake a sleeper

static inline uint32_t bell_ticket(const bell *b) {
  return atomic_load(&b->rings);
}

// Relaxed, since it only steers how long others wait.
static inline uint32_t bell_sleepers(const bell *b) {
  return relaxed_load(&b->sleepers);
}

// In the child of a fork, where they are gone.
static inline void bell_forget_sleepers(bell *b) {
  relaxed_store(&b->sleepers, 0);
}

// Makes no system call unless somebody sleeps.
void bell_ring(bell *b);

// Spins for `spin_ns`, then sleeps for up to `sleep_ns`, unless the bell has rung since `ticket`.
// May return early. It does not spin where others sleep already: such a wait is not a short one,
// and a crowd that spun would take the cores from the thread that it waits for.
void bell_wait(bell *b, uint32_t ticket, uint64_t spin_ns, uint64_t sleep_ns);
