// A thread's stack of roots. It is address space that is touched only as it fills, so a root never
// moves and keeping one never allocates.
#pragma once

#include "mutators/mutator.h"

// Returns false if the system refuses.
bool roots_init(mutator *m);
void roots_destroy(mutator *m);

static inline size_t roots_count(const mutator *m) {
  return (size_t)(m->fast.root_top - m->root_stack);
}

// Whether the newest root did not fit.
static inline bool roots_overflowed(const mutator *m) {
  return m->fast.root_top > m->fast.root_end;
}
