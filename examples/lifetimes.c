// The ways to learn of one object's death, in the order in which they happen.
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "artheap.h"

enum { PIXEL_BYTES = 4096, NOTE = 42 };

typedef struct {
  art_header header;
  void *pixels;
} image;

static atomic_bool destroyed;

static void *must(art_mutator *m, void *result) {
  if (result) return result;
  fprintf(stderr, "%s\n", art_last_error(m)->message);
  exit(1);
}

static void free_pixels(void *object, void *heap) {
  free(((image *)object)->pixels);
  art_external_sub(heap, PIXEL_BYTES);
  destroyed = true;
}

static void say_goodbye(art_mutator *m, void *object, void *context) {
  (void)m;
  (void)object;
  puts(context);
}

static void expect(bool happened, const char *what) {
  printf("%s%s\n", happened ? "" : "NOT: ", what);
  if (!happened) exit(1);
}

int main(void) {
  art_heap *heap = art_heap_create(&(art_config){.options = "-Xmx16m"}, NULL);
  art_mutator *m = heap ? art_attach(heap, NULL) : NULL;
  if (!m) return 1;
  art_type_spec spec = {
      .name = "image",
      .size = sizeof(image),
      .destructor = free_pixels,
      .destructor_context = heap,
  };
  const art_type *image_type = art_define_type(heap, &spec, NULL);

  art_external_add(m, PIXEL_BYTES);  // first, because it may collect
  image *fresh = must(m, art_new(m, image_type));
  fresh->pixels = calloc(1, PIXEL_BYTES);
  art_root owner = art_keep(m, fresh);

  art_root queue = art_keep(m, must(m, art_queue_new(m)));
  art_reference *reference =
      art_reference_new(m, ART_PHANTOM, art_get(owner), art_get(queue), NOTE);
  art_keep(m, must(m, reference));  // a reference that has died itself is never queued

  art_root weak = art_keep(m, must(m, art_reference_new(m, ART_WEAK, art_get(owner), NULL, 0)));
  art_root entry = art_keep(m, must(m, art_ephemeron_new(m, art_get(owner), NOTE)));
  if (art_add_finalizer(m, art_get(owner), say_goodbye, "the finalizer runs") != ART_OK) return 1;

  art_set(owner, NULL);
  art_collect(m, ART_FULL);
  expect(art_reference_refers_to(m, art_get(weak), NULL), "the weak reference is cleared");
  if (art_run_finalizers(m, SIZE_MAX) != 1) return 1;

  art_collect(m, ART_FULL);
  art_reference *cleared = art_queue_poll(m, art_get(queue));
  expect(cleared && art_reference_note(m, cleared) == NOTE, "the phantom reference is queued");
  expect(!art_ephemeron_key(m, art_get(entry)), "the ephemeron is cleared");
  expect(destroyed, "the destructor has run");
  art_heap_destroy(heap);
}
