// Releasing: each candidate that nothing holds is seen to in the order that artheap/references.h
// promises, and freed, and then so is all that only it held. A step is short whatever the graph's
// shape, and needs no memory. A releaser is for one worker at a time.
#pragma once

#include "collectors/collector.h"
#include "collectors/counting/dependents.h"
#include "malloc_space/counted_space.h"

typedef enum {
  DEATH_CLEARS_WEAK,
  DEATH_FINALIZES,  // in place of the rest, and the object lives on until the finalizers have run
  DEATH_BURIES,
  DEATH_DROPS_SLOTS,
} death_stage;

typedef struct releaser {
  heap_parts *parts;
  counted_space *space;
  dependent_table *dependents;
  uint64_t stamp;  // of the objects that are to be spared

  count_list candidates;
  count_list spared;  // uncounted, so they are the next release point's candidates
  ring cleared;       // references that are yet to be queued; the table's lock guards it
  size_t freed_bytes;
  uint64_t work_units;

  void *dying;  // or NULL
  death_stage stage;
  size_t next_run;  // of its slots
  slot_run slots;   // what is left of the one before
  dead_blocks dead;
} releaser;

void releaser_init(releaser *r, heap_parts *parts, counted_space *space,
                   dependent_table *dependents);

// Returns false when none was left, and all that it freed is back in the arena.
bool releaser_step(releaser *r, worker *w);

// For a reference that the releaser itself has taken away.
static inline void releaser_drop(releaser *r, const void *object) {
  count_down(object, NO_STAMP, &r->candidates);
}
