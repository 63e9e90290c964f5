// The strong cycles that counting has left behind, among the objects that a walk has not reached.
// With the world stopped, as for the walk.
#pragma once

#include "inspect/heap_walk.h"

// Names each cycle that `reach` has not already made part of the walk, and passes it one object of
// it. Returns false if the system refused memory.
bool find_leaked_cycles(heap_walk *walk,
                        void (*reach)(heap_walk *walk, void *object, cycle_kind *kind));
