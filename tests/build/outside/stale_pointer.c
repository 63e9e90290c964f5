// Wrong on purpose: it reads through a pointer that it held across a collection. Built with
// -fsanitize=address, it is stopped at that read.
#include <stdio.h>

#include "artheap.h"

int main(void) {
  art_heap *heap = art_heap_create(&(art_config){.options = "-Xmx16m"}, NULL);
  art_mutator *m = heap ? art_attach(heap, NULL) : NULL;
  art_bytes *text = m ? art_new_array(m, art_bytes_type(heap), 100) : NULL;
  if (!text) return 1;
  art_collect(m, ART_FULL);  // and `text` has no root
  printf("%d\n", text->at[0]);
  art_heap_destroy(heap);
}
