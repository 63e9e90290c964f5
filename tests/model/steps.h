// The things that an actor does, and how often. A new kind of step is a function and a row in the
// table of its file.
#pragma once

#include "tests/model/actor.h"

typedef struct {
  void (*take)(actor *a);
  unsigned weight;  // out of about 100,000
  unsigned needs;   // features
} step;

// Each ends with an empty row.
extern const step graph_steps[], weak_steps[], root_steps[], heap_steps[];

enum { MAX_STEP_KINDS = 64 };

typedef struct step_mix {
  step steps[MAX_STEP_KINDS];
  size_t count, total_weight;
} step_mix;

// With every kind of step in it, a program is much like any other. So a mix leaves some kinds out,
// and takes others far more often than usual.
step_mix draw_mix(uint64_t seed, unsigned features);

void take_step(actor *a);
