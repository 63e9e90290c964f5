// Which types hold the most, after a cycle that took a census; and which cycles have leaked.
#pragma once

#include "collectors/collector.h"

// Writes, for instance, " Most is held by node (31MB), bytes (12KB).", or nothing.
void describe_census(const type_table *types, char *text, size_t text_bytes);

// These two are for a collector that counts, with the world stopped. It has no trace to take one.
void take_census(heap_parts *parts);

// Writes, for instance, " Strong cycles have leaked 30MB: a.b -> b.a (5000 cycles, 30MB).", or
// nothing. Returns the length.
size_t describe_leaked_cycles(heap_parts *parts, char *text, size_t text_bytes);
