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

typedef struct releaser releaser;

// Each is optional.
typedef struct {
  // In place of counting the object down onto the releaser's own candidates.
  void (*drop)(releaser *r, const void *object);
  // For an object that has no dependents left, before its slots are dropped.
  void (*take_leave)(releaser *r, void *object, stall *s);
  // With the table's lock held: where a cleared weak object waits for some other releaser.
  ring *(*mailbox)(releaser *r, const weak_object *object);
} releaser_hooks;

struct releaser {
  releaser_hooks hooks;
  heap_parts *parts;
  counted_space *space;
  dependent_table *dependents;
  uint64_t stamp;  // of the objects that are to be spared

  count_list candidates;
  count_list spared;  // uncounted, so they are the next release point's candidates
  ring cleared;       // weak objects that are yet to be seen to; the table's lock guards it
  size_t freed_bytes;
  uint64_t work_units;

  void *dying;  // or NULL
  death_stage stage;
  ring finalizers;  // those that it had when it was disowned
  size_t next_run;  // of its slots
  slot_run slots;   // what is left of the one before
  dead_blocks dead;
};

void releaser_init(releaser *r, heap_parts *parts, counted_space *space,
                   dependent_table *dependents);

// Returns false when none was left, and all that it freed is back in the arena.
bool releaser_step(releaser *r, worker *w);

// For a reference that the releaser itself has taken away.
static inline void releaser_drop(releaser *r, const void *object) {
  if (r->hooks.drop) {
    r->hooks.drop(r, object);
  } else {
    count_down(object, NO_STAMP, &r->candidates);
  }
}

// Makes one more soft reference counted, or uncounted. Returns false when none was left.
bool releaser_turn_soft(releaser *r, soft_rings *soft, bool is_counted, stall *s);

// ---- For a local object that its count keeps, but that the caller knows to be garbage

bool releaser_has_finalizers(const releaser *r, const void *object, stall *s);

// Clears its weak references, and makes its finalizers due.
void releaser_disown(releaser *r, void *object, stall *s);
