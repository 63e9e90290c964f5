// The reference workloads in plain C, each with the same shape as its namesake in perf/workloads.
// What is still live at the end is not freed, since no collector pays for that either.
#pragma once

#include "perf/harness/copies.h"

void trees_twin(tally *t);
void buffer_twin(tally *t);
void cache_twin(tally *t);
void frames_twin(tally *t);
