// Every root of every kind, with the world stopped and no cycle running.
#pragma once

#include "collectors/collector.h"

typedef struct {
  art_root_info info;
  const art_slot *slot;  // good only during the call
  size_t index;          // within its thread's stack or its set
  bool settled;          // in a parked set that young cycles no longer visit
} found_root;

// Leaves out those that hold no reference.
void walk_roots(heap_parts *parts, void (*found)(const found_root *root, void *context),
                void *context);

// Writes, for instance, "root 3 of thread 1" or "value 12 of the stack 'main'".
void describe_root(const found_root *root, char *text, size_t text_bytes);
