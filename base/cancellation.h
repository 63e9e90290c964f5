// A thread that is cancelled in the library would leave a lock held, or the other threads stopped.
// So these go around each stretch that may reach a cancellation point: one that uses a file or
// joins a thread, or calls back into the program. A request stays pending meanwhile. Pairs nest.
#pragma once

#include <pthread.h>

// Returns what to give to cancellation_resume.
static inline int cancellation_hold(void) {
  int before;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
  return before;
}

static inline void cancellation_resume(int held) {
  pthread_setcancelstate(held, NULL);
}
