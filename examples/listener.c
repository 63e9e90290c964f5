// A screen subscribes to a long-lived event source and is closed without unsubscribing. The source
// keeps every such screen alive, until it holds its listeners weakly.
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "artheap.h"

enum { SCREENS = 100 };

typedef struct {
  art_header header;
  int events_seen;
} screen;

static atomic_int screens_alive;  // a destructor may run on any thread

static void *must(art_mutator *m, void *result) {
  if (result) return result;
  fprintf(stderr, "%s\n", art_last_error(m)->message);
  exit(1);
}

static void screen_died(void *object, void *context) {
  (void)object;
  (void)context;
  screens_alive--;
}

static void subscribe_strongly(art_mutator *m, art_root source, size_t index, screen *listener) {
  art_slots *listeners = art_get(source);
  art_store(m, listeners, &listeners->at[index], listener);
}

static void subscribe_weakly(art_mutator *m, art_root source, size_t index, screen *listener) {
  art_reference *weak = must(m, art_reference_new(m, ART_WEAK, listener, NULL, 0));
  art_slots *listeners = art_get(source);
  art_store(m, listeners, &listeners->at[index], weak);
}

static void notify_weak_listeners(art_mutator *m, art_slots *listeners) {
  for (size_t i = 0; i < listeners->array.length; i++) {
    screen *listener = art_reference_get(m, art_load(m, &listeners->at[i]));
    if (listener) listener->events_seen++;
  }
}

// Opens each screen in place of the one before. Returns how many are alive at the end.
static int browse(art_mutator *m, const art_heap *heap, const art_type *screen_type, bool weakly) {
  art_scope scope = art_scope_open(m);
  art_root source = art_keep(m, must(m, art_new_array(m, art_slots_type(heap), SCREENS)));
  art_root shown = art_keep(m, NULL);
  for (size_t i = 0; i < SCREENS; i++) {
    art_set(shown, must(m, art_new(m, screen_type)));
    screens_alive++;
    (weakly ? subscribe_weakly : subscribe_strongly)(m, source, i, art_get(shown));
  }
  art_collect(m, ART_FULL);
  if (weakly) {
    notify_weak_listeners(m, art_get(source));
    if (((screen *)art_get(shown))->events_seen != 1) exit(1);
  }
  art_scope_close(m, scope);
  return screens_alive;
}

int main(void) {
  art_heap *heap = art_heap_create(&(art_config){.options = "-Xmx16m"}, NULL);
  art_mutator *m = heap ? art_attach(heap, NULL) : NULL;
  if (!m) return 1;
  art_type_spec spec = {.name = "screen", .size = sizeof(screen), .destructor = screen_died};
  const art_type *screen_type = art_define_type(heap, &spec, NULL);

  int leaky = browse(m, heap, screen_type, false);
  printf("held strongly: %d alive\n", leaky);
  int mended = browse(m, heap, screen_type, true);
  printf("held weakly: %d alive\n", mended);
  art_heap_destroy(heap);
  return !(leaky == SCREENS && mended == 1);
}
