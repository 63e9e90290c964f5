// The barriers' slow paths. They never stop at a safepoint and never fail.
#pragma once

#include "barriers/remembered_set.h"

// A collector's part in them.
typedef struct barriers {
  const address_space *addresses;
  // Returns what the thread may hold in place of the reference `bits`, which it loaded from `slot`.
  uint64_t (*resolve)(mutator *m, art_slot *slot, uint64_t bits);
  remembered_set *remembered;  // NULL without young cycles
} barriers;

// Whether `bits` refer to an object that was allocated since the last flip. For a running thread.
bool is_young(const address_space *addresses, uint64_t bits);
