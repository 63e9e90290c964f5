// Copying a graph between heaps. It goes by way of the process's own memory, so no thread ever runs
// in both, and neither heap's collector can keep the other's waiting.
#include <stdlib.h>
#include <string.h>

#include "art_heap/allocate.h"
#include "art_heap/graph.h"
#include "art_heap/heap.h"
#include "base/error.h"

// ---- Streams of words, in blocks, so that growing moves nothing

enum { BLOCK_WORDS = 510 };

typedef struct word_block {
  struct word_block *next;
  uint64_t words[BLOCK_WORDS];
} word_block;

// The next word is `used` words into `block`. A reader starts from a zero one.
typedef struct {
  word_block *block;
  size_t used;
} position;

typedef struct {
  word_block *first;
  position end;
} stream;

static bool put(stream *s, uint64_t word) {
  if (!s->first || s->end.used == BLOCK_WORDS) {
    word_block *block = malloc(sizeof *block);
    if (!block) return false;
    block->next = NULL;
    *(s->first ? &s->end.block->next : &s->first) = block;
    s->end = (position){block, 0};
  }
  s->end.block->words[s->end.used++] = word;
  return true;
}

static uint64_t get(const stream *s, position *at) {
  if (!at->block || at->used == BLOCK_WORDS) {
    *at = (position){at->block ? at->block->next : s->first, 0};
  }
  return at->block->words[at->used++];
}

static void free_stream(stream *s) {
  for (word_block *block = s->first, *next; block; block = next) {
    next = block->next;
    free(block);
  }
}

// ---- Parcels

// What a type of the other heap's must match.
typedef struct {
  char *name;
  unsigned kind;
  size_t declared_bytes, element_bytes, fixed_field_count, field_count;
  size_t offsets[];
} layout;

// A reference in it has its tag, and for an address the nth word of `objects`, where n is the
// number of its object. So it is told from other values as it was in its heap.
struct art_parcel {
  art_encoding encoding;
  span objects;
  art_value root;
  size_t object_count;
  stream shapes;     // of each object: its type's index, and its length if it has one
  stream contents;   // of each object: the words after those
  layout **layouts;  // by type index, with NULL for those that do not occur
  size_t layout_count;
};

void art_parcel_free(art_parcel *parcel) {
  if (!parcel) return;
  free_stream(&parcel->shapes);
  free_stream(&parcel->contents);
  for (size_t i = 0; i < parcel->layout_count; i++) {
    if (parcel->layouts[i]) free(parcel->layouts[i]->name);
    free(parcel->layouts[i]);
  }
  free(parcel->layouts);
  free(parcel);
}

// That takes as long as the parcel is big.
static void free_while_blocked(art_mutator *m, art_parcel *parcel) {
  art_block(m);
  art_parcel_free(parcel);
  art_unblock(m);
}

static bool refers(const art_parcel *parcel, art_value value) {
  return refers_into(parcel->encoding, parcel->objects, value);
}

static art_value with_address(art_value reference, const void *address) {
  return (reference & ~ART_ADDRESS_BITS) | (uintptr_t)address;
}

static bool no_memory(const graph *g) {
  return fail(&g->mutator->error, ART_SYSTEM_REFUSED, "%s: the system refused memory", g->call);
}

// ---- Packing

static bool note_layout(art_parcel *parcel, size_t index, const type_info *type) {
  if (index >= parcel->layout_count) {
    layout **layouts = realloc(parcel->layouts, (index + 1) * sizeof(layout *));
    if (!layouts) return false;
    parcel->layouts = layouts;
    while (parcel->layout_count <= index) layouts[parcel->layout_count++] = NULL;
  }
  if (parcel->layouts[index]) return true;
  layout *l = parcel->layouts[index] = malloc(sizeof *l + type->field_count * sizeof *l->offsets);
  if (!l) return false;
  *l = (layout){strdup(type->name),      art_kind(&type->fast.header), type->declared_bytes,
                type->fast.element_size, type->fixed_field_count,      type->field_count};
  for (size_t i = 0; i < type->field_count; i++) l->offsets[i] = type->fields[i].offset;
  return l->name;
}

static bool pack_shape(const graph *g, piece p, art_parcel *parcel) {
  if (p.type->destructor) {
    return fail(&g->mutator->error, ART_BAD_ARGUMENT,
                "%s: the graph has a '%s', whose destructor would run for the copy too", g->call,
                p.type->name);
  }
  size_t index = header_type_index(p.type->fast.header.bits);
  return (note_layout(parcel, index, p.type) && put(&parcel->shapes, index) &&
          (!p.type->fast.element_size || put(&parcel->shapes, ((art_array *)p.object)->length))) ||
         no_memory(g);
}

static bool pack_piece(graph *g, piece p, void *context) {
  art_parcel *parcel = context;
  if (p.is_first && !pack_shape(g, p, parcel)) return false;
  for (size_t offset = p.from; offset < p.to; offset += sizeof(art_slot)) {
    uint64_t word;
    if (!piece_has_slot(p, offset)) {
      memcpy(&word, p.object + offset, sizeof word);
    } else if (refers(parcel,
                      word = art_load_value(&g->mutator->fast, (art_slot *)(p.object + offset)))) {
      word =
          with_address(word, (art_slot *)parcel->objects.start + graph_number(g, art_unbox(word)));
    }
    if (!put(&parcel->contents, word)) return no_memory(g);
  }
  return true;
}

static bool fill_parcel(graph *g, art_parcel *parcel, art_value value) {
  const address_space *addresses = &g->mutator->heap->parts.addresses;
  parcel->encoding = addresses->encoding;
  parcel->objects = addresses->objects;
  parcel->root = value;
  if (!refers(parcel, value)) return true;
  parcel->root = with_address(value, parcel->objects.start);
  bool is_whole = graph_explore(g, art_unbox(value), pack_piece, parcel);
  parcel->object_count = g->count;
  return is_whole;
}

static art_parcel *pack(mutator *m, art_value value, const char *call) {
  check_value(m, value, call, "the value");
  if (!may_keep(m, 1, call)) return NULL;
  graph g;
  graph_open(&g, m, call);
  art_parcel *parcel = calloc(1, sizeof *parcel);
  bool is_whole = parcel ? fill_parcel(&g, parcel, value) : no_memory(&g);
  graph_close(&g);
  if (is_whole) return parcel;
  free_while_blocked(&m->fast, parcel);
  return NULL;
}

art_parcel *art_pack(art_mutator *m, art_value value) {
  return pack(mutator_of(m), value, __func__);
}

// ---- Unpacking

static bool has_layout(const type_info *type, const layout *l) {
  bool same =
      !type->destructor && !type->weakness && art_kind(&type->fast.header) == l->kind &&
      type->declared_bytes == l->declared_bytes && type->fast.element_size == l->element_bytes &&
      type->fixed_field_count == l->fixed_field_count && type->field_count == l->field_count;
  for (size_t i = 0; same && i < l->field_count; i++)
    same = type->fields[i].offset == l->offsets[i];
  return same;
}

// The search starts at the same index. Isolates mostly define their types in one order, and then
// even two that look alike stay apart. A program's type may also look like one that is built in.
static const art_type *find_type(const graph *g, const layout *l, size_t index) {
  const art_heap *heap = g->mutator->heap;
  const type_table *table = &heap->parts.types;
  bool has_name = false;
  for (size_t i = 0, count = atomic_load(&table->count); i < count; i++) {
    size_t candidate = (index + i) % count;
    const type_info *type = &table->types[candidate];
    if (candidate != index && candidate < heap->builtin.end_index) continue;
    if (!type->name || strcmp(type->name, l->name) != 0) continue;
    if (has_layout(type, l)) return &type->fast;
    has_name = true;
  }
  fail(&g->mutator->error, ART_BAD_ARGUMENT,
       has_name ? "%s: the target heap's type '%s' has another kind, size or slots, or a destructor"
                : "%s: the target heap has no type '%s'",
       g->call, l->name);
  return NULL;
}

static bool make_objects(graph *g, const art_parcel *parcel, const art_type **types) {
  art_mutator *m = &g->mutator->fast;
  for (size_t i = 0; i < parcel->layout_count; i++, art_poll(m)) {
    if (parcel->layouts[i] && !(types[i] = find_type(g, parcel->layouts[i], i))) return false;
  }
  for (position at = {0}; g->count < parcel->object_count;) {
    if (!graph_reserve(g, 1)) return false;
    const art_type *type = types[get(&parcel->shapes, &at)];
    void *object =
        type->element_size ? art_new_array(m, type, get(&parcel->shapes, &at)) : art_new(m, type);
    if (!object) return false;
    graph_add(g, object);
  }
  return true;
}

static bool unpack_value(const graph *g, const art_parcel *parcel, art_value *value) {
  if (refers(parcel, *value)) {
    size_t number = (size_t)((art_slot *)art_unbox(*value) - (art_slot *)parcel->objects.start);
    *value = with_address(*value, graph_at(g, number));
    return true;
  }
  return !is_reference(&g->mutator->heap->parts.addresses, *value) ||
         fail(&g->mutator->error, ART_BAD_ARGUMENT,
              "%s: the graph has a value, %p, that would be a reference in the target heap",
              g->call, art_unbox(*value));
}

typedef struct {
  const art_parcel *parcel;
  position at;
} reader;

static bool unpack_piece(graph *g, piece p, void *context) {
  reader *r = context;
  for (size_t offset = p.from; offset < p.to; offset += sizeof(art_slot)) {
    uint64_t word = get(&r->parcel->contents, &r->at);
    if (!piece_has_slot(p, offset)) {
      memcpy(p.object + offset, &word, sizeof word);
    } else if (unpack_value(g, r->parcel, &word)) {
      art_store_value(&g->mutator->fast, p.object, (art_slot *)(p.object + offset), word);
    } else {
      return false;
    }
  }
  return true;
}

static bool has_encoding(mutator *m, art_encoding wanted, const char *call) {
  art_encoding own = m->heap->parts.addresses.encoding;
  return (own.tag == wanted.tag && own.mask == wanted.mask) ||
         fail(&m->error, ART_BAD_ARGUMENT, "%s: the two heaps encode references differently", call);
}

static art_status unpack(mutator *m, const art_parcel *parcel, art_value *value, const char *call) {
  if (!may_keep(m, 1, call) || !has_encoding(m, parcel->encoding, call)) return m->error.status;
  graph g;
  graph_open(&g, m, call);
  art_value root = parcel->root;
  const art_type **types = calloc(parcel->layout_count + 1, sizeof(art_type *));
  bool is_whole = (types ? make_objects(&g, parcel, types) : no_memory(&g)) &&
                  graph_each_piece(&g, unpack_piece, &(reader){.parcel = parcel}) &&
                  unpack_value(&g, parcel, &root);
  free(types);
  graph_close(&g);
  if (!is_whole) return m->error.status;
  *value = root;
  return ART_OK;
}

art_status art_unpack(art_mutator *self, const art_parcel *parcel, art_value *value) {
  mutator *m = mutator_of(self);
  if (!parcel || !value) {
    return misuse(m, ART_BAD_ARGUMENT, __func__, "it needs a parcel and a place for the value");
  }
  return unpack(m, parcel, value, __func__);
}

// ---- Both

art_status art_copy_graph(art_mutator *to, art_mutator *from, art_value value, art_value *copy) {
  mutator *target = mutator_of(to), *source = mutator_of(from);
  if (source->block_depth || target->block_depth != 1) {
    return misuse(target, ART_BAD_STATE, __func__,
                  "the thread must be running in the source heap, and blocked once in the target");
  }
  art_parcel *parcel = copy ? pack(source, value, __func__) : NULL;
  art_block(from);
  art_unblock(to);
  if (!copy) return misuse(target, ART_BAD_ARGUMENT, __func__, "it needs a place for the copy");
  if (!parcel) return (target->error = source->error).status;
  art_status status = unpack(target, parcel, &value, __func__);
  art_scope scope = art_scope_open(to);
  art_root kept = art_keep_value(to, status == ART_OK ? value : 0);
  free_while_blocked(to, parcel);
  if (status == ART_OK) *copy = art_get_value(kept);
  art_scope_close(to, scope);
  return status;
}
