// The stretch for which the collector has kept one thread from its own work, and the lock that
// counts towards it. A stall belongs to its thread; the collector's own threads pass NULL.
#pragma once

#include <pthread.h>

#include "artheap.h"
#include "base/clock.h"

typedef struct {
  uint64_t began_ns;
  unsigned causes;  // 0 while the thread is not stalled
} stall;

// Starts the stall, or adds a cause to the one that is running.
static inline void stall_note(stall *s, art_stall_cause cause) {
  if (!s) return;
  if (!s->causes) s->began_ns = clock_now();
  s->causes |= cause;
}

// Spins briefly before it sleeps, as suits sections of well under a microsecond.
#define LOCK_INITIALIZER ((pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP)

static inline bool try_lock(pthread_mutex_t *mutex) {
  return pthread_mutex_trylock(mutex) == 0;
}

static inline void lock(pthread_mutex_t *mutex, stall *s) {
  if (try_lock(mutex)) return;
  stall_note(s, ART_STALL_LOCK);
  pthread_mutex_lock(mutex);
}

static inline void unlock(pthread_mutex_t *mutex) {
  pthread_mutex_unlock(mutex);
}
