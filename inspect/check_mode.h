// -Xgc:check: names an embedder's mistake on standard error where it first matters, and aborts.
#pragma once

#include "collectors/collector.h"

// Sets `parts->checker`. Returns false if the system refuses; stopping is safe even then.
bool check_mode_start(heap_parts *parts, uint64_t patience_ns);
void check_mode_stop(heap_parts *parts);

// A barrier table that sends every load and store down the slow path.
const uint8_t *check_mode_table(const checker *c);

// Before a cycle, on the running thread that has claimed it: verifies the heap.
void check_mode_verify(collector *c, mutator *m);
