// The types that every heap starts with.
#pragma once

#include "objects/types.h"

typedef struct {
  const art_type *bytes, *slots;
  const art_type *references[ART_PHANTOM + 1];  // by strength
  const art_type *queue, *ephemeron;
  size_t end_index;  // the program's types begin here, in every heap
} builtin_types;

// References and ephemerons end in `weak_room` bytes for the collector.
bool builtin_types_define(builtin_types *builtin, type_table *table, size_t weak_room,
                          art_error *error);
