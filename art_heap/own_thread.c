#include "art_heap/own_thread.h"

#include <sched.h>
#include <signal.h>

#include "base/clock.h"
#include "malloc_space/jemalloc.h"

cpu_set_t own_thread_cores(void) {
  cpu_set_t cores = {0}, by_default;
  sched_getaffinity(0, sizeof cores, &cores);
  pthread_attr_t defaults;
  if (pthread_getattr_default_np(&defaults) != 0) return (cpu_set_t){0};
  if (pthread_attr_getaffinity_np(&defaults, sizeof by_default, &by_default) == 0)
    CPU_AND(&cores, &cores, &by_default);
  pthread_attr_destroy(&defaults);
  return cores;
}

// A thread that has never asked for cores follows its cpuset when that grows, so this asks only if
// it must.
static void regain(const cpu_set_t *wanted) {
  cpu_set_t has = {0};
  sched_getaffinity(0, sizeof has, &has);
  CPU_AND(&has, &has, wanted);
  if (!CPU_EQUAL(&has, wanted)) sched_setaffinity(0, sizeof *wanted, wanted);
}

static void *run(void *context) {
  own_thread *t = context;
  regain(t->cores);
  pthread_setname_np(pthread_self(), t->name);
  // A batch thread has its usual share of the processor, but does not preempt whoever woke it.
  pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
  // Readers get the clock and not the thread, since a clock is safe to read after the join.
  clockid_t clock;
  if (pthread_getcpuclockid(pthread_self(), &clock) == 0) {
    atomic_store(&t->clock, clock);
    atomic_store(&t->has_clock, true);
  }
  atomic_store(&t->is_starting, false);
  t->body(t->context);
  jemalloc_leave();
  atomic_store(&t->has_clock, false);
  atomic_fetch_add(&t->earlier_cpu_ns, clock_read(CLOCK_THREAD_CPUTIME_ID));
  return NULL;
}

bool own_thread_start(own_thread *t, const char *name, const cpu_set_t *cores,
                      void (*body)(void *context), void *context) {
  t->name = name;
  t->cores = cores;
  t->body = body;
  t->context = context;
  atomic_store(&t->is_starting, true);
  // It inherits this mask, so the program's signals go to the program's threads.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bool started = pthread_create(&t->thread, NULL, run, t) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return started;
}

void own_thread_join(own_thread *t) {
  pthread_join(t->thread, NULL);
}

void own_thread_await_start(const own_thread *t) {
  while (atomic_load(&t->is_starting)) sched_yield();
}

// In this order a run that is just ending is never counted twice. It may be missed, and then the
// last answer stands.
uint64_t own_thread_cpu_ns(own_thread *t) {
  uint64_t total_ns = atomic_load(&t->earlier_cpu_ns);
  if (atomic_load(&t->has_clock)) total_ns += clock_read(atomic_load(&t->clock));
  uint64_t reported_ns = atomic_load(&t->reported_cpu_ns);
  while (reported_ns < total_ns &&
         !atomic_compare_exchange_weak(&t->reported_cpu_ns, &reported_ns, total_ns)) {
  }
  return MAX(total_ns, reported_ns);
}
