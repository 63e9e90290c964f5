// Coroutines whose stacks are root sets, parked while they do not run. A value is a small integer
// if its low bit is clear, and a reference if it is set.
#include <stdio.h>
#include <stdlib.h>

#include "artheap.h"

enum { COROUTINES = 10, TURNS = 8 };

typedef struct {
  art_value values[TURNS * 2];
  art_value *base, *top;
  art_roots *roots;
} coroutine;

static void *must(art_mutator *m, void *result) {
  if (result) return result;
  fprintf(stderr, "%s\n", art_last_error(m)->message);
  exit(1);
}

static void start(art_mutator *m, coroutine *c) {
  c->base = c->top = c->values;
  c->roots = must(m, art_add_stack(m, &c->base, &c->top, "coroutine"));
  art_park_roots(m, c->roots);
}

static void take_turn(art_mutator *m, const art_heap *heap, coroutine *c, uint8_t turn) {
  art_resume_roots(m, c->roots);
  art_bytes *boxed = must(m, art_new_array(m, art_bytes_type(heap), 1));
  boxed->at[0] = turn;
  *c->top++ = art_box(m, boxed);
  *c->top++ = (art_value)turn << 1;
  art_park_roots(m, c->roots);
}

static long finish(art_mutator *m, coroutine *c) {
  art_resume_roots(m, c->roots);
  long sum = 0;
  for (art_value *v = c->base; v < c->top; v++) {
    sum += *v & 1 ? ((art_bytes *)art_unbox(*v))->at[0] : (long)(*v >> 1);
  }
  art_remove_roots(m, c->roots);
  return sum;
}

int main(void) {
  art_config config = {.options = "-Xmx16m", .encoding = {.tag = 1, .mask = 1}};
  art_heap *heap = art_heap_create(&config, NULL);
  art_mutator *m = heap ? art_attach(heap, NULL) : NULL;
  if (!m) return 1;

  coroutine all[COROUTINES];
  for (int i = 0; i < COROUTINES; i++) start(m, &all[i]);
  for (int turn = 1; turn <= TURNS; turn++) {
    for (int i = 0; i < COROUTINES; i++) take_turn(m, heap, &all[i], turn);
    art_collect(m, ART_FULL);
  }
  long sum = 0;
  for (int i = 0; i < COROUTINES; i++) sum += finish(m, &all[i]);
  printf("%ld\n", sum);
  art_heap_destroy(heap);
  return sum != COROUTINES * TURNS * (TURNS + 1);
}
