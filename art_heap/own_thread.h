// A thread of the heap's own, which may be started again once it has been joined. One thread at a
// time starts or joins it; any may read its CPU time. It starts zeroed.
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/atomics.h"

typedef struct {
  pthread_t thread;
  const char *name;
  void (*body)(void *context);
  void *context;
  const cpu_set_t *cores;

  _Atomic bool is_starting, has_clock;
  _Atomic clockid_t clock;
  _Atomic uint64_t earlier_cpu_ns;  // of the runs that have ended
  _Atomic uint64_t reported_cpu_ns;
} own_thread;

// The cores that a thread would have if the caller started it now. None, if that is unknown.
cpu_set_t own_thread_cores(void);

// Runs `body` with every signal blocked, and on `cores` even if the caller has since been pinned to
// fewer. Returns false if the system refuses.
bool own_thread_start(own_thread *t, const char *name, const cpu_set_t *cores,
                      void (*body)(void *context), void *context);
void own_thread_join(own_thread *t);

// Waits until a thread that has been started is in its `body`, or past it.
void own_thread_await_start(const own_thread *t);

// Over all its runs. Never falls.
uint64_t own_thread_cpu_ns(own_thread *t);
