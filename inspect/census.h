// Which types hold the most, after a cycle that took a census.
#pragma once

#include "objects/types.h"

// Writes, for instance, " Most is held by node (31MB), bytes (12KB).", or nothing.
void describe_census(const type_table *types, char *text, size_t text_bytes);
