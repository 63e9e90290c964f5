// Collections that a thread asks for and waits out. For a running thread, in a heap that collects.
#pragma once

#include "mutators/mutator.h"

typedef struct {
  art_cycle_cause cause;
  bool clears_soft;
  bool spares_compactor;  // a collector that compacts only with the world stopped just collects
  unsigned passes, fruitless_passes;
  size_t gap_bytes;  // the least after any pass
} compaction;

// Runs one full cycle that copies into all the room that can be spared, unless there is little left
// to gain, or the last few gained nothing. Returns whether it ran.
bool compact_further(mutator *m, compaction *progress);

// Runs a full cycle that moves nothing, and after which nothing that survives it is moved or
// reused.
void collect_into_zygote(mutator *m);

// A young cycle, which shows a missing barrier, then one that moves everything, which shows a
// missing root. In check mode a third is left open.
void collect_for_stress(mutator *m);

// Between these two no cycle and no other thread runs. They suit a heap that never collects
// too. Halting may collect.
void heap_halt(mutator *m);
void heap_resume(mutator *m);
