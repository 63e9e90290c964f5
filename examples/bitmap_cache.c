// A cache of 64 MiB of bitmaps in a 16 MiB heap. It holds them softly, so it keeps them while there
// is room and gives them up before an allocation would fail.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "artheap.h"

enum { PICTURES = 64, BITMAP_BYTES = 1 << 20 };

static int decodes;

static void *must(art_mutator *m, void *result) {
  if (result) return result;
  fprintf(stderr, "%s\n", art_last_error(m)->message);
  exit(1);
}

static art_bytes *decode(art_mutator *m, const art_heap *heap, int id) {
  art_bytes *bitmap = must(m, art_new_array(m, art_bytes_type(heap), BITMAP_BYTES));
  memset(bitmap->at, id, BITMAP_BYTES);
  decodes++;
  return bitmap;
}

static art_bytes *picture(art_mutator *m, const art_heap *heap, art_root cache, int id) {
  art_slots *entries = art_get(cache);
  art_reference *entry = art_load(m, &entries->at[id]);
  art_bytes *bitmap = entry ? art_reference_get(m, entry) : NULL;
  if (bitmap) return bitmap;

  art_scope scope = art_scope_open(m);
  art_root decoded = art_keep(m, decode(m, heap, id));
  entry = must(m, art_reference_new(m, ART_SOFT, art_get(decoded), NULL, 0));
  entries = art_get(cache);
  art_store(m, entries, &entries->at[id], entry);
  bitmap = art_get(decoded);
  art_scope_close(m, scope);
  return bitmap;
}

int main(void) {
  art_heap *heap = art_heap_create(&(art_config){.options = "-Xmx16m"}, NULL);
  art_mutator *m = heap ? art_attach(heap, NULL) : NULL;
  if (!m) return 1;
  art_root cache = art_keep(m, must(m, art_new_array(m, art_slots_type(heap), PICTURES)));

  picture(m, heap, cache, 0);
  art_collect(m, ART_FULL);
  picture(m, heap, cache, 0);
  bool kept = decodes == 1;
  printf("after a collection: %s\n", kept ? "still cached" : "decoded again");

  for (int id = 1; id < PICTURES; id++) {
    if (picture(m, heap, cache, id)->at[BITMAP_BYTES - 1] != id) return 1;
  }
  picture(m, heap, cache, 0);
  bool dropped = decodes == PICTURES + 1;
  printf("after memory ran out: %s\n", dropped ? "decoded again" : "still cached");
  art_heap_destroy(heap);
  return !(kept && dropped);
}
