// The sizes of slots. A run has slots of one size, and an object takes the smallest that fits.
#pragma once

#include "objects/types.h"

enum { SIZE_CLASSES = ART_CURSORS - FIRST_CLASS_CURSOR };

#define MAX_SLOT_BYTES (8 * KIB)
#define MAX_EXACT_BYTES ((size_t)128)  // up to here every size has a class of its own

extern const uint16_t slot_bytes_of[SIZE_CLASSES];

// `bytes` is a multiple of 8, from 8 to MAX_SLOT_BYTES.
static inline unsigned size_class_for(size_t bytes) {
  if (bytes <= MAX_EXACT_BYTES) return (unsigned)(bytes / 8 - 1);
  if (bytes <= 256) return (unsigned)(16 + (bytes - 129) / 16);
  if (bytes <= 512) return (unsigned)(24 + (bytes - 257) / 32);
  unsigned size_class = 32;
  while (slot_bytes_of[size_class] < bytes) size_class++;
  return size_class;
}

static inline art_cursor *class_cursor(art_mutator *m, unsigned size_class) {
  return &m->cursors[FIRST_CLASS_CURSOR + size_class];
}

// A slot from the hole that the thread has open, or NULL.
static inline void *class_cursor_bump(art_mutator *m, unsigned size_class) {
  art_cursor *cursor = class_cursor(m, size_class);
  return cursor_room(cursor) ? art_cursor_bump(cursor, slot_bytes_of[size_class]) : NULL;
}

cursor_choice cursor_of_size_class;
