// What the checks are known to make of the library's orderings. model/trial.h says how they are
// named.
#pragma once

#include <stddef.h>

// Without this ordering, or all of several that are joined by '+', that check must fail.
typedef struct {
  const char *check, *ordering;
} needed_ordering;

extern const needed_ordering needed_orderings[];  // up to a row of NULLs

// No check is known to fail without these. Up to a NULL.
extern const char *const spare_orderings[];
