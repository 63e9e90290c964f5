// How much a test may do, and what it can see, where it is running.
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "artheap.h"

#if defined(__SANITIZE_ADDRESS__) || defined(ART_UNDER_TSAN)
#define UNDER_SANITIZER 1
#else
#define UNDER_SANITIZER 0
#endif

// The emulator's path, which scripts/run-under-qemu-user gives, or NULL.
static inline const char *qemu_user(void) {
  return getenv("ARTHEAP_TEST_QEMU");
}

// By how much ARTHEAP_TEST_BRIEF asks to divide the random programs' length, as emulators and small
// boards do.
static inline unsigned long brevity(void) {
  const char *text = getenv("ARTHEAP_TEST_BRIEF");
  unsigned long asked = text ? strtoul(text, NULL, 10) : 1;
  return asked ? asked : 1;
}

// Whether the other long tests take their smaller size.
static inline bool is_brief(void) {
  return UNDER_SANITIZER || brevity() > 1;
}

// Whether the process's resident memory and addresses are the program's alone. A sanitizer's or
// qemu-user's hide the heap's, and neither works under a limit on addresses.
static inline bool shows_own_memory(void) {
  return !UNDER_SANITIZER && !qemu_user();
}

// TSan's search for deadlocks cannot follow as many locks as jemalloc takes for a fork, so
// `ninja test-tsan` runs the tests that fork apart, without it. qemu-user may leave a child with
// one of its own locks held, if a thread was starting or ending, so `ninja test-kernel` has them.
static inline bool can_fork(void) {
#ifdef ART_UNDER_TSAN
  const char *options = getenv("TSAN_OPTIONS");
  return options && strstr(options, "detect_deadlocks=0");
#else
  return !qemu_user();
#endif
}
