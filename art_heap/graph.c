#include "art_heap/graph.h"

#include <stdlib.h>

#include "art_heap/allocate.h"
#include "art_heap/heap.h"
#include "base/error.h"

enum {
  BLOCK_OBJECTS = 254,         // with its header, 2 KiB
  PIECE_WORDS = 128,           // a few microseconds of work
  BRIEF_HASH_CAPACITY = 4096,  // a bigger table is made and freed while the thread is blocked
};

// ---- The list

void graph_open(graph *g, mutator *m, const char *call) {
  *g = (graph){.mutator = m, .call = call, .scope = art_scope_open(&m->fast)};
}

void graph_close(graph *g) {
  art_mutator *m = &g->mutator->fast;
  art_scope_close(m, g->scope);
  bool blocks = g->hash_capacity > BRIEF_HASH_CAPACITY;
  if (blocks) art_block(m);
  free(g->by_hash);
  if (blocks) art_unblock(m);
}

bool graph_reserve(graph *g, size_t more) {
  mutator *m = g->mutator;
  for (; g->count + more > g->capacity; g->capacity += BLOCK_OBJECTS) {
    if (!may_keep(m, 1, g->call)) return false;
    void *block = art_new_array(&m->fast, m->heap->builtin.slots, BLOCK_OBJECTS);
    if (!block) return false;
    art_root kept = art_keep(&m->fast, block);
    if (!g->blocks) g->blocks = kept.cell;
  }
  return true;
}

static art_slots *block_of(const graph *g, size_t number) {
  return art_unbox(g->blocks[number / BLOCK_OBJECTS].bits);
}

void graph_add(graph *g, void *object) {
  art_slots *block = block_of(g, g->count);
  art_store(&g->mutator->fast, block, &block->at[g->count++ % BLOCK_OBJECTS], object);
}

void *graph_at(const graph *g, size_t number) {
  return art_load(&g->mutator->fast, &block_of(g, number)->at[number % BLOCK_OBJECTS]);
}

// ---- From an object to its number, by its identity hash, which survives a move

typedef struct numbered {
  uint32_t hash;  // 0 if the entry is free
  uint32_t number;
} numbered;

static numbered *free_entry(numbered *table, size_t capacity, uint32_t hash) {
  size_t i = hash & (capacity - 1);
  while (table[i].hash) i = (i + 1) & (capacity - 1);
  return &table[i];
}

static bool double_table(graph *g) {
  size_t capacity = MAX(2 * g->hash_capacity, (size_t)4 * PIECE_WORDS);
  bool blocks = capacity > BRIEF_HASH_CAPACITY;
  if (blocks) art_block(&g->mutator->fast);
  numbered *table = calloc(capacity, sizeof *table);
  if (table) {
    for (size_t i = 0; i < g->hash_capacity; i++) {
      if (g->by_hash[i].hash) *free_entry(table, capacity, g->by_hash[i].hash) = g->by_hash[i];
    }
    free(g->by_hash);
    g->by_hash = table;
    g->hash_capacity = capacity;
  }
  if (blocks) art_unblock(&g->mutator->fast);
  return table ||
         fail(&g->mutator->error, ART_SYSTEM_REFUSED, "%s: the system refused memory", g->call);
}

// For all that one piece can refer to.
static bool reserve_numbers(graph *g) {
  return (2 * (g->count + PIECE_WORDS) <= g->hash_capacity || double_table(g)) &&
         graph_reserve(g, PIECE_WORDS);
}

size_t graph_number(graph *g, void *object) {
  uint32_t hash = art_identity_hash(&g->mutator->fast, object);
  size_t mask = g->hash_capacity - 1, i = hash & mask;
  for (; g->by_hash[i].hash; i = (i + 1) & mask) {
    numbered entry = g->by_hash[i];
    if (entry.hash == hash && graph_at(g, entry.number) == object) return entry.number;
  }
  g->by_hash[i] = (numbered){hash, (uint32_t)g->count};
  graph_add(g, object);
  return g->count - 1;
}

// ---- Pieces

static bool is_plain(const graph *g, const type_info *type) {
  mutator *m = g->mutator;
  return (!type->weakness && &type->fast != m->heap->builtin.queue) ||
         fail(&m->error, ART_BAD_ARGUMENT,
              "%s: the graph has a '%s', which belongs to this heap's collector", g->call,
              type->name);
}

static bool visit_object(graph *g, size_t number, piece_visitor *visit, void *context) {
  art_mutator *m = &g->mutator->fast;
  const art_array *object = graph_at(g, number);
  const type_info *type = type_info_of(art_type_of(m, object));
  if (!is_plain(g, type)) return false;
  size_t end = round_up(object_declared_bytes(type, object), sizeof(art_slot));
  piece p = {.type = type, .is_first = true};
  p.to = type->fast.element_size ? sizeof(art_array) : sizeof(art_header);
  for (; p.is_first || p.to < end; p.is_first = false) {
    art_poll(m);
    if (g->by_hash && !reserve_numbers(g)) return false;
    p.object = graph_at(g, number);
    p.from = p.to;
    p.to = MIN(end, p.from + PIECE_WORDS * sizeof(art_slot));
    if (!visit(g, p, context)) return false;
  }
  return true;
}

bool graph_each_piece(graph *g, piece_visitor *visit, void *context) {
  for (size_t number = 0; number < g->count; number++) {
    if (!visit_object(g, number, visit, context)) return false;
  }
  return true;
}

bool graph_explore(graph *g, void *root, piece_visitor *visit, void *context) {
  mutator *m = g->mutator;
  if (!may_keep(m, 1, g->call) || !ensure_usable(m, art_box(&m->fast, root))) return false;
  art_root kept = art_keep(&m->fast, root);
  if (!reserve_numbers(g)) return false;
  graph_number(g, art_get(kept));
  return graph_each_piece(g, visit, context);
}
