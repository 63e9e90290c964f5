// For tests that take a cycle a step at a time, or put one thread's act in the middle of another's.
// A race that is staged happens on every run, where one left to the scheduler may never.
#pragma once

#include "collectors/engine/engine.h"
#include "tests/support/fixture.h"

// No cycle starts or goes on by itself.
#define STAGED_HEAP "-Xms64m -Xmx64m -XX:GcThreads=0 -XX:GcPolicy=art"

// A full cycle that moves every object, if the collector can_move.
#define MOVING_PLAN \
  ((cycle_plan){.kind = ART_FULL, .nursery_survival = 1, .evacuate_below = 2, .compacts = true})

// As begin_cycle.
void begin_plan(fixture *f, cycle_plan plan);

cycle_phase current_phase(const fixture *f);

// The heap's tables of operations, made writable so that a test can wrap one. For one heap at a
// time, while no other thread uses it.
collector_class *own_operations(fixture *f);
engine_steps *own_steps(fixture *f);
