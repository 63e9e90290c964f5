// All the objects of a heap that counts references, garbage included. For its only thread, between
// cycles.
#pragma once

#include "artheap.h"

// The first after `previous`, or of all if that is NULL. NULL at the end.
void *next_counted(art_mutator *m, const void *previous);

size_t counted_bytes(art_mutator *m);

// Each count is that of the slots and shared roots that hold the object, and is zero only if a
// thread's root does.
void expect_exact_counts(art_mutator *m);
