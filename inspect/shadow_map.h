// Check mode's own record of where objects are, and of when each was last known to be alive. It
// takes four bytes for each word of the heap, outside the limit. Any thread.
#pragma once

#include "collectors/collector.h"

typedef struct {
  heap_parts *parts;
  _Atomic uint32_t *entries;
} shadow_map;

// Returns false if the system refuses.
bool shadow_init(shadow_map *map, heap_parts *parts);
void shadow_destroy(shadow_map *map);

// `placed` says that the object is new at that address.
void shadow_stamp(shadow_map *map, const void *object, bool young, bool placed);

void shadow_stamp_dead(shadow_map *map, const void *object);

typedef struct {
  const type_info *type;  // NULL if no object has been there
  char *start;
  bool stale;  // a collection since then has moved it or not reached it
} shadow_object;

// The object that covers an address in the heap, or that last did.
shadow_object shadow_find(const shadow_map *map, const void *address);

// A slot of a current object that holds `value`, or NULL. Slow.
const art_slot *shadow_find_slot(const shadow_map *map, art_value value);
