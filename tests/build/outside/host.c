// Loads the library as a plug-in host or a foreign-function interface does: the header gives it
// only types. Usage: host LIBRARY
#include <artheap.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) \
  if (!(condition)) fprintf(stderr, "failed: %s\n", #condition), exit(EXIT_FAILURE)

#define LOADED(function) ((__typeof__(function) *)find(library, #function))

static void *find(void *library, const char *name) {
  void *function = dlsym(library, name);
  REQUIRE(function);
  return function;
}

static void use_a_heap(void *library) {
  art_heap *heap = LOADED(art_heap_create)(NULL, NULL);
  REQUIRE(heap);
  art_mutator *m = LOADED(art_attach)(heap, NULL);
  REQUIRE(m);
  const art_type *bytes = LOADED(art_bytes_type)(heap);

  art_root fixed = LOADED(art_keep)(m, LOADED(art_new_non_moving)(m, bytes, 100));
  art_root first = LOADED(art_keep)(m, LOADED(art_intern)(m, LOADED(art_new_array)(m, bytes, 8)));
  REQUIRE(LOADED(art_collect)(m, ART_FULL) == ART_OK);
  void *second = LOADED(art_intern)(m, LOADED(art_new_array)(m, bytes, 8));
  REQUIRE(second && second == LOADED(art_get)(first));
  REQUIRE(LOADED(art_get)(fixed));
  REQUIRE(LOADED(art_heap_destroy)(heap) == ART_OK);
}

static void *load_use_and_close(void *path) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    fprintf(stderr, "%s\n", dlerror());
    exit(EXIT_FAILURE);
  }
  use_a_heap(library);
  REQUIRE(dlclose(library) == 0);
  return NULL;
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  // First on a thread, which exits after dlclose with whatever the library left on it.
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, load_use_and_close, argv[1]) == 0);
  pthread_join(thread, NULL);
  load_use_and_close(argv[1]);
}
