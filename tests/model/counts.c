#include "tests/model/counts.h"

#include <stdlib.h>

#include "art_heap/heap.h"
#include "inspect/root_walk.h"
#include "tests/model/failure.h"

void *next_counted(art_mutator *m, const void *previous) {
  art_heap *heap = mutator_of(m)->heap;
  return heap_counting(heap)->next_object(heap->collector, previous);
}

size_t counted_bytes(art_mutator *m) {
  size_t bytes = 0;
  for (void *any = NULL; (any = next_counted(m, any));)
    bytes += object_bytes(type_info_of(art_type_of(m, any)), any);
  return bytes;
}

typedef struct {
  const void *object;
  size_t holders;
  bool is_rooted;
} entry;

typedef struct {
  const address_space *addresses;
  entry *entries;  // in order of address
  size_t count;
  const art_slot *uncounted;
} tally;

static int by_address(const void *object, const void *candidate) {
  uintptr_t left = (uintptr_t)object, right = (uintptr_t)((const entry *)candidate)->object;
  return (left > right) - (left < right);
}

static entry *entry_of(const tally *t, const void *object) {
  entry *found = bsearch(object, t->entries, t->count, sizeof *found, by_address);
  expect(found, "a slot refers to an object that has been freed");
  return found;
}

static void tally_slots(slot_run run, void *context) {
  const tally *t = context;
  for (size_t i = 0; i < run.count; i++) {
    const art_slot *slot = slot_run_at(run, i);
    if (is_reference(t->addresses, slot->bits))
      entry_of(t, art_unbox(slot->bits))->holders += slot != t->uncounted;
  }
}

static void tally_root(const found_root *root, void *context) {
  entry *held = entry_of(context, root->info.object);
  held->is_rooted = true;
  held->holders += !root->info.thread;
}

void expect_exact_counts(art_mutator *m) {
  art_heap *heap = mutator_of(m)->heap;
  tally t = {.addresses = &heap->parts.addresses};
  for (void *any = NULL; (any = next_counted(m, any));) t.count++;
  t.entries = calloc(t.count + 1, sizeof *t.entries);
  size_t filled = 0;
  for (void *any = NULL; (any = next_counted(m, any));) t.entries[filled++].object = any;
  walk_roots(&heap->parts, tally_root, &t);
  for (void *any = NULL; (any = next_counted(m, any));) {
    const type_info *type = type_info_of(art_type_of(m, any));
    bool is_weak = type->weakness && type->weakness != WEAKNESS_SOFT;
    t.uncounted = is_weak ? &((weak_object *)any)->referent : NULL;
    object_each_run(type, any, tally_slots, &t);
  }
  for (const entry *e = t.entries; e < t.entries + t.count; e++) {
    expect(e->holders == heap_counting(heap)->count_of(heap->collector, e->object),
           "a count is not that of the object's holders");
    expect(e->holders || e->is_rooted, "an object that nothing holds outlived a release point");
  }
  free(t.entries);
}
