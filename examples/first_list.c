#include <stdio.h>

#include "artheap.h"

typedef struct {
  art_header header;
  art_slot next;
  long value;
} node;

int main(void) {
  art_heap *heap = art_heap_create(&(art_config){.options = "-Xmx64m"}, NULL);
  art_mutator *m = heap ? art_attach(heap, NULL) : NULL;
  if (!m) return 1;
  art_type_spec spec = {.name = "node", .size = sizeof(node), ART_SLOTS(ART_FIELD(node, next))};
  const art_type *node_type = art_define_type(heap, &spec, NULL);

  art_root list = art_keep(m, NULL);  // a root follows its object when it moves
  for (long i = 1; i <= 100000000; i++) {
    node *n = art_new(m, node_type);  // may collect
    if (!n) return 1;                 // art_last_error(m) says why
    n->value = i;
    if (i % 1000) continue;  // most are garbage
    art_store(m, n, &n->next, art_get(list));
    art_set(list, n);
  }

  long sum = 0;
  for (node *n = art_get(list); n; n = art_load(m, &n->next)) sum += n->value;
  printf("%ld\n", sum);  // 5000050000000
  art_heap_destroy(heap);
}
