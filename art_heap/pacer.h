// Keeping the collector in step with allocation: starting the policy's cycles, and assisting them.
#pragma once

#include "mutators/mutator.h"

// For a running thread that is about to take `bytes` on the slow path. Unless it `refills` the
// thread's buffer, small requests are added up and paced as one.
void pace_allocation(mutator *m, size_t bytes, bool refills);

// At a safepoint: starts the cycle that a barrier has asked for, or helps with one that is running.
void pace_request(mutator *m);
