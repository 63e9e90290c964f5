#include "base/bell.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

// Keeps errno, so that an embedder may read it after art_unblock.
static void futex(bell *b, int operation, uint32_t value, const struct timespec *timeout) {
  int saved = errno;
  syscall(SYS_futex, &b->rings, operation, value, timeout, NULL, 0);
  errno = saved;
}

void bell_ring(bell *b) {
  atomic_fetch_add(&b->rings, 1);
  if (atomic_load(&b->sleepers)) futex(b, FUTEX_WAKE_PRIVATE, INT_MAX, NULL);
}

void bell_wait(bell *b, uint32_t ticket, uint64_t spin_ns, uint64_t sleep_ns) {
  if (bell_sleepers(b)) spin_ns = 0;
  for (uint64_t until = clock_now() + spin_ns; clock_now() < until;) {
    if (bell_ticket(b) != ticket) return;
  }
  if (!sleep_ns) return;
  struct timespec timeout = {(time_t)(sleep_ns / SECOND), (long)(sleep_ns % SECOND)};
  atomic_fetch_add(&b->sleepers, 1);
  if (bell_ticket(b) == ticket) {
    futex(b, FUTEX_WAIT_PRIVATE, ticket, sleep_ns == BELL_FOREVER ? NULL : &timeout);
  }
  atomic_fetch_sub(&b->sleepers, 1);
}
