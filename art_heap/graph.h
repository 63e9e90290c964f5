// Going through a graph while other threads run and the collector moves it, in pieces between which
// the thread polls. For one running thread. Whatever returns false has set its error.
#pragma once

#include "mutators/mutator.h"

// Objects by number. They are in small arrays in the heap, so a flip finds few roots to forward.
typedef struct {
  mutator *mutator;
  const char *call;
  art_scope scope;
  art_slot *blocks;  // adjacent roots
  size_t count, capacity;
  struct numbered *by_hash;  // only of those that came through graph_number
  size_t hash_capacity;
} graph;

// The thread keeps no roots of its own in between. Closing may collect, unless none was numbered.
void graph_open(graph *g, mutator *m, const char *call);
void graph_close(graph *g);

// Makes room for graph_add. May collect.
bool graph_reserve(graph *g, size_t more);
void graph_add(graph *g, void *object);
void *graph_at(const graph *g, size_t number);

// Part of an object: whole words, after its header and its length. It may have none.
typedef struct {
  char *object;
  const type_info *type;
  size_t from, to;  // offsets
  bool is_first;
} piece;

static inline bool piece_has_slot(piece p, size_t offset) {
  return type_has_slots(p.type) && type_slot_at(p.type, offset);
}

// Must not collect.
typedef bool piece_visitor(graph *g, piece p, void *context);

// Visits every object in order. May collect.
bool graph_each_piece(graph *g, piece_visitor *visit, void *context);

// The same, from `root` alone, with a visitor that passes the objects that it wants to
// graph_number. Fails at a reference, a queue or an ephemeron, which the collector changes.
bool graph_explore(graph *g, void *root, piece_visitor *visit, void *context);

// Adds the object if it is new.
size_t graph_number(graph *g, void *object);
