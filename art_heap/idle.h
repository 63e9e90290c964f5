// What art_idle knows of the cost of cycles, and of the program's pace.
#pragma once

#include "base/atomics.h"
#include "base/cycle_plan.h"

// Figures that only steer, so any thread may read or write them.
typedef struct {
  struct {
    _Atomic uint64_t cost_ns;  // 0 until there has been one
    _Atomic size_t condemned_bytes;
  } last_cycles[2];                  // by art_cycle_kind
  _Atomic size_t settled_bytes;      // the heap's size after the last cycle
  _Atomic size_t old_bytes;          // and after the last full one
  _Atomic uint64_t allocated_bytes;  // by the last call
} idle_figures;

// At the end of every cycle.
void idle_learn(art_heap *heap, const cycle_figures *ended);
