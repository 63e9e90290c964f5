// Interning, and what it means for two objects to have the same contents.
#include <string.h>

#include "art_heap/allocate.h"
#include "art_heap/heap.h"

// ---- Contents, a word at a time. Padding between fields is zero in a zeroed object, unless the
// program writes to it.

// The word at `offset` in an object of `bytes`, and whether it is a reference.
static bool read_word(art_mutator *m, const type_info *type, const void *object, size_t bytes,
                      size_t offset, uint64_t *word) {
  const char *at = (const char *)object + offset;
  if (!type_has_slots(type) || !type_slot_at(type, offset)) {
    size_t left = bytes - offset;
    memcpy(word, at, sizeof *word);
    if (left < sizeof *word)
      *word &= ((uint64_t)1 << 8 * left) - 1;  // both targets are little-endian
    return false;
  }
  *word = barrier_load(mutator_of(m), (const art_slot *)at);
  if (*word == m->tag) *word = 0;  // both are NULL
  return is_reference(&mutator_of(m)->heap->parts.addresses, *word);
}

static bool has_same_contents(art_mutator *m, const void *candidate, const void *object) {
  const type_info *type = type_info_of(art_type_of(m, object));
  size_t bytes = object_declared_bytes(type, object);
  if (object_declared_bytes(type, candidate) != bytes) return false;
  for (size_t offset = sizeof(art_header); offset < bytes; offset += sizeof(uint64_t)) {
    uint64_t ours, theirs;
    read_word(m, type, object, bytes, offset, &ours);
    read_word(m, type, candidate, bytes, offset, &theirs);
    if (ours != theirs) return false;
  }
  return true;
}

static uint64_t hash_contents(art_mutator *m, const void *object) {
  const type_info *type = type_info_of(art_type_of(m, object));
  uint64_t hash = 0;
  for (size_t offset = sizeof(art_header), bytes = object_declared_bytes(type, object);
       offset < bytes; offset += sizeof(uint64_t)) {
    uint64_t word;
    if (read_word(m, type, object, bytes, offset, &word))
      word = art_identity_hash(m, art_unbox(word));
    hash = scramble(hash + offset) ^ word;
  }
  return hash;
}

// ---- The API

void *art_intern_find(art_mutator *self, const art_type *type, uint64_t hash, art_equals *equals,
                      const void *key) {
  mutator *m = mutator_of(self);
  if (!ensure_unblocked(m, __func__)) return NULL;
  intern_query query = {type, hash, equals ? equals : has_same_contents, key};
  void *found = intern_table_find(&m->heap->parts.interned, m, &query, NULL);
  stall_end(m);
  return found;
}

void *art_intern_add(art_mutator *self, void *object, uint64_t hash, art_equals *equals) {
  mutator *m = mutator_of(self);
  heap_parts *parts = &m->heap->parts;
  watch *entry = object ? allocate_watch_for(m, &object, __func__) : NULL;
  if (!entry) return NULL;
  intern_query query = {art_type_of(self, object), hash, equals ? equals : has_same_contents,
                        object};
  void *found = intern_table_find(&parts->interned, m, &query, entry);
  if (found) arena_give(parts->arena, entry, &m->stall);
  stall_end(m);
  return found ? found : object;
}

void *art_intern(art_mutator *m, void *object) {
  check_object(mutator_of(m), object, __func__, "the object");
  if (!object || !ensure_running(mutator_of(m), __func__)) return NULL;
  uint64_t hash = hash_contents(m, object);
  void *found = art_intern_find(m, art_type_of(m, object), hash, NULL, object);
  return found ? found : art_intern_add(m, object, hash, NULL);
}
