// Automatic reference counting, as on iOS: atomic counts, and no trace. A strong cycle leaks.
#include <stdlib.h>

#include "base/race_points.h"
#include "collectors/counting/counting.h"

extern const collector_class arc;

// The new value is counted before it can be loaded, and the old one only once it cannot. The swap
// gives each old value to one thread, however many race.
static store_outcome exchange(mutator *m, const void *holder, art_slot *slot,
                              const art_value *expected, art_value desired) {
  (void)holder;
  counting_retain(m, desired);
  RACE_POINT(RACE_STORE);
  art_value previous = expected ? *expected : 0;
  bool stored = true;
  if (expected) {
    stored = __atomic_compare_exchange_n(&slot->bits, &previous, desired, false, __ATOMIC_SEQ_CST,
                                         __ATOMIC_SEQ_CST);
  } else {
    previous = __atomic_exchange_n(&slot->bits, desired, __ATOMIC_SEQ_CST);
  }
  RACE_POINT(RACE_STORE);
  counting_release(m, stored ? previous : desired);
  return stored ? STORE_DONE : STORE_MISMATCH;
}

static void destroy(collector *c) {
  counting_destroy((counting *)c);
  free(c);
}

static collector *create(heap_parts *parts) {
  counting *c = allocate_aligned(sizeof *c);
  if (!c) return NULL;
  if (counting_init(c, &arc, parts, exchange)) return &c->collector;
  destroy(&c->collector);
  return NULL;
}

const collector_class arc = {
    .name = "ARC",
    .traits = {.is_concurrent = true, .counts_references = true, .leaks_cycles = true},
    .create = create,
    .destroy = destroy,
    COUNTING_OPERATIONS,
};
