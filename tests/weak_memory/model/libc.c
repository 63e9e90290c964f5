#include "tests/weak_memory/model/libc.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "tests/weak_memory/model/accesses.h"
#include "tests/weak_memory/model/shadow.h"
#include "tests/weak_memory/model/trial.h"

// ---- Time. It passes when it is read, so fast in some runs that a slice of work is one step.

static uint64_t now_ns, ns_per_reading;

void libc_begin_run(void) {
  now_ns = SECOND;
  ns_per_reading = 2 * MICROSECOND << 2 * machine_random(4);
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
  (void)clock;
  now_ns += ns_per_reading;
  *time = (struct timespec){now_ns / SECOND, now_ns % SECOND};
  return 0;
}

// ---- Threads

static const void *specifics[MAX_THREADS][PTHREAD_KEYS_MAX];

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*body)(void *context), void *context) {
  (void)attributes;
  if (!watching) accesses_reset();
  watching = true;
  *thread = machine_start(body, context);
  return 0;
}

int __wrap_pthread_join(pthread_t thread, void **result) {
  (void)result;
  machine_join(thread);
  watching = !machine_is_alone();
  return 0;
}

int __wrap_pthread_setspecific(pthread_key_t key, const void *value) {
  specifics[machine_thread()][key] = value;
  return 0;
}

const void *__wrap_pthread_getspecific(pthread_key_t key) {
  return specifics[machine_thread()][key];
}

int *__wrap___errno_location(void) {
  static int errors[MAX_THREADS];
  return &errors[machine_thread()];
}

int __wrap_sched_yield(void) {
  machine_yield();
  return 0;
}

// It orders nothing, and compares with the newest value.
static long futex(uint32_t *word, int operation, uint32_t value, const struct timespec *timeout) {
  if (operation == FUTEX_WAKE_PRIVATE) {
    machine_wake_all(word);
    return 0;
  }
  machine_step();
  if (*word == value && !machine_sleep(word, timeout) && timeout) {
    now_ns += timeout->tv_sec * SECOND + timeout->tv_nsec;
  }
  return 0;
}

long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
  return number == SYS_futex ? futex((uint32_t *)a, b, c, (const struct timespec *)d)
                             : syscall(number, a, b, c, d, e, f);
}

// ---- Mutexes, as a flag in their first word, so that their orderings can be weakened too

static bool try_to_lock(pthread_mutex_t *mutex, const void *pc) {
  atomic_access a = {LOCK, mutex, sizeof(uint32_t), __ATOMIC_ACQUIRE, pc};
  if (atomic_begin(&a)) return false;
  atomic_write(a, true);
  return true;
}

int __wrap_pthread_mutex_trylock(pthread_mutex_t *mutex) {
  return try_to_lock(mutex, CALLER) ? 0 : EBUSY;
}

int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex) {
  while (!try_to_lock(mutex, CALLER)) machine_sleep(mutex, false);
  return 0;
}

int __wrap_pthread_mutex_unlock(pthread_mutex_t *mutex) {
  atomic_access a = {UNLOCK, mutex, sizeof(uint32_t), __ATOMIC_RELEASE, CALLER};
  atomic_begin(&a);
  atomic_write(a, false);
  if (watching) machine_wake_all(mutex);
  return 0;
}

// ---- Memory

void *__wrap_memset(void *start, int byte, size_t bytes) {
  if (watching) plain_access(start, bytes, ACCESS_WRITES, CALLER);
  return memset(start, byte, bytes);
}

static void *copy(void *to, const void *from, size_t bytes, const void *pc) {
  if (watching) plain_access(from, bytes, 0, pc);
  if (watching) plain_access(to, bytes, ACCESS_WRITES, pc);
  return memmove(to, from, bytes);
}

void *__wrap_memcpy(void *to, const void *from, size_t bytes) {
  return copy(to, from, bytes, CALLER);
}

void *__wrap_memmove(void *to, const void *from, size_t bytes) {
  return copy(to, from, bytes, CALLER);
}

void __wrap_free(void *block) {
  if (watching && block) shadow_free(block, malloc_usable_size(block), CALLER);
  free(block);
}

int __wrap_munmap(void *start, size_t bytes) {
  if (watching) shadow_free(start, bytes, CALLER);
  return munmap(start, bytes);
}
