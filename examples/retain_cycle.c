// Under -Xgc:ARC a screen and a view that refer to each other are never freed, until the view's
// reference is a weak one. Given the name of a file, this also dumps the leaking heap.
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "artheap.h"

enum { SCREENS = 100 };

typedef struct {
  art_header header;
  art_slot content;
} screen;

typedef struct {
  art_header header;
  art_slot owner;
} view;

static const art_type *screen_type, *view_type;
static atomic_int screens_freed;  // a destructor may run on any thread

static void *must(art_mutator *m, void *result) {
  if (result) return result;
  fprintf(stderr, "%s\n", art_last_error(m)->message);
  exit(1);
}

static void count_screen(void *object, void *context) {
  (void)object, (void)context;
  screens_freed++;
}

static void show_and_close(art_mutator *m, bool weakly) {
  art_scope scope = art_scope_open(m);
  art_root s = art_keep(m, must(m, art_new(m, screen_type)));
  art_root v = art_keep(m, must(m, art_new(m, view_type)));
  void *owner = weakly ? must(m, art_reference_new(m, ART_WEAK, art_get(s), NULL, 0)) : art_get(s);
  art_store(m, art_get(v), &((view *)art_get(v))->owner, owner);
  art_store(m, art_get(s), &((screen *)art_get(s))->content, art_get(v));
  art_scope_close(m, scope);
}

static void browse(art_mutator *m, bool weakly) {
  screens_freed = 0;
  for (int i = 0; i < SCREENS; i++) show_and_close(m, weakly);
  art_collect(m, ART_FULL);  // a release point, at once
  printf("with a %s owner: %d of %d freed\n", weakly ? "weak" : "strong", screens_freed, SCREENS);
}

int main(int argc, char **argv) {
  art_heap *heap = art_heap_create(&(art_config){.options = "-Xgc:ARC -Xmx16m"}, NULL);
  art_mutator *m = heap ? art_attach(heap, NULL) : NULL;
  if (!m) return 1;
  art_type_spec specs[] = {
      {"screen", sizeof(screen), ART_SLOTS(ART_FIELD(screen, content)), .destructor = count_screen},
      {"view", sizeof(view), ART_SLOTS(ART_FIELD(view, owner))},
  };
  screen_type = art_define_type(heap, &specs[0], NULL);
  view_type = art_define_type(heap, &specs[1], NULL);
  browse(m, false);
  browse(m, true);
  if (argc > 1 && art_dump_heap(m, argv[1]) != ART_OK) must(m, NULL);
  return art_heap_destroy(heap);
}
