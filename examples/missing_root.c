// Wrong on purpose: it holds a pointer across an allocation. That works until a collection happens
// to fall there. Run it with ARTHEAP_OPTIONS=-Xgc:gcstress,check.
#include <stdio.h>

#include "artheap.h"

typedef struct {
  art_header header;
  art_slot tail;
} pair;

int main(void) {
  art_heap *heap = art_heap_create(&(art_config){.options = "-Xmx16m"}, NULL);
  art_mutator *m = heap ? art_attach(heap, NULL) : NULL;
  if (!m) return 1;
  art_field tail = ART_FIELD(pair, tail);
  art_type_spec spec = {.name = "pair", .size = sizeof(pair), .slots = &tail, .slot_count = 1};
  const art_type *pair_type = art_define_type(heap, &spec, NULL);

  pair *first = art_new(m, pair_type);
  pair *second = art_new(m, pair_type);  // may collect, and `first` has no root
  if (!first || !second) return 1;
  art_store(m, second, &second->tail, first);

  bool linked = art_load(m, &second->tail) == first;
  puts(linked ? "it seems to work" : "it broke");
  art_heap_destroy(heap);
  return !linked;
}
