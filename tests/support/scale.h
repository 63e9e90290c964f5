// How much a test may do, and what it can see, where it is running.
#pragma once

#include <stdbool.h>
#include <stdlib.h>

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

// Whether the longest tests take a smaller scale: under a sanitizer, and with ARTHEAP_TEST_BRIEF=1,
// which is for emulators and small boards.
static inline bool is_brief(void) {
  const char *asked = getenv("ARTHEAP_TEST_BRIEF");
  return UNDER_SANITIZER || (asked && *asked);
}

// Whether the process's resident memory and addresses are the program's alone. A sanitizer's or
// qemu-user's hide the heap's, and neither works under a limit on addresses.
static inline bool shows_own_memory(void) {
  return !UNDER_SANITIZER && !qemu_user();
}
