// What is known of each word that a run's threads have touched: who last read and wrote it, and its
// atomics' histories. It may be plain at one time and atomic at another, as a header is.
#pragma once

#include "tests/weak_memory/model/machine.h"

enum { ACCESS_WRITES = 1, ACCESS_ATOMIC = 2 };

// Fails the run if this access, by the code at `pc`, races with an earlier one.
void shadow_access(const void *address, size_t bytes, unsigned kind, const void *pc);

// `value` is what memory holds.
location *shadow_location(const void *address, uint64_t value);

// Counts as a write, and then forgets the memory, since malloc's own locks are unseen.
void shadow_free(const void *address, size_t bytes, const void *pc);

// For a thread that is alone.
void shadow_reset(void);
