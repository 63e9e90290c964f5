// Ordering by address dependency, which is all that a slot's load has. Relacy would make it an
// acquire, and so hide a read that follows the load but does not go through its value.
//
// As on ARM64, such a load comes before the accesses whose addresses are computed from its value,
// and before any later release. The hooks see no computation, so the check says what those are.
#pragma once

#include "tests/weak_memory/model/machine.h"

// The check's.
bool is_computed_from(const void *address, uint64_t loaded);

// Between the next two, for a load.
void dependencies_add(uint64_t loaded, const vector_clock *released);

// Raises the thread's clock for one access. Returns what it was, to lower it again.
vector_clock dependencies_enter(const void *address, bool releases);
void dependencies_leave(const vector_clock *own);

void dependencies_reset(void);
