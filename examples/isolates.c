// Two isolates, each a heap with a thread of its own. One sends the other a ring, through a pipe.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "artheap.h"

enum { RING_NODES = 100 };

typedef struct {
  art_header header;
  art_slot next;
  long value;
} node;

typedef struct {
  art_heap *heap;
  art_mutator *m;
  const art_type *node_type;
} isolate;

static int mailbox[2];

static void *must(art_mutator *m, void *result) {
  if (result) return result;
  fprintf(stderr, "%s\n", art_last_error(m)->message);
  exit(1);
}

// Each defines the types that it is to receive, with the same names and layouts.
static isolate start(void) {
  isolate i = {.heap = art_heap_create(&(art_config){.options = "-Xmx16m"}, NULL)};
  if (!i.heap || !(i.m = art_attach(i.heap, NULL))) exit(1);
  art_type_spec spec = {.name = "node", .size = sizeof(node), ART_SLOTS(ART_FIELD(node, next))};
  i.node_type = art_define_type(i.heap, &spec, NULL);
  return i;
}

static void send(art_mutator *m, node *ring) {
  art_parcel *parcel = must(m, art_pack(m, art_box(m, ring)));
  art_block(m);
  if (write(mailbox[1], &parcel, sizeof(art_parcel *)) < 0) exit(1);
  art_unblock(m);
}

static node *receive(art_mutator *m) {
  art_parcel *parcel;
  art_block(m);
  if (read(mailbox[0], &parcel, sizeof(art_parcel *)) <= 0) exit(1);
  art_unblock(m);
  art_value ring;
  art_status status = art_unpack(m, parcel, &ring);
  art_parcel_free(parcel);
  return must(m, status == ART_OK ? art_unbox(ring) : NULL);
}

static void *produce(void *unused) {
  isolate i = start();
  art_scope scope = art_scope_open(i.m);
  art_root ring = art_keep(i.m, must(i.m, art_new(i.m, i.node_type)));
  node *first = art_get(ring);
  art_store(i.m, first, &first->next, first);
  for (long value = 1; value < RING_NODES; value++) {
    node *n = must(i.m, art_new(i.m, i.node_type));
    n->value = value;
    first = art_get(ring);
    art_store(i.m, n, &n->next, art_load(i.m, &first->next));
    art_store(i.m, first, &first->next, n);
  }
  send(i.m, art_get(ring));
  art_scope_close(i.m, scope);
  art_heap_destroy(i.heap);  // the parcel outlives it
  return unused;
}

int main(void) {
  pthread_t producer;
  if (pipe(mailbox) || pthread_create(&producer, NULL, produce, NULL)) return 1;
  isolate i = start();
  node *ring = receive(i.m);
  long sum = 0;
  for (node *n = art_load(i.m, &ring->next); n != ring; n = art_load(i.m, &n->next)) {
    sum += n->value;
  }
  printf("once round the ring: %ld\n", sum);
  art_heap_destroy(i.heap);
  return pthread_join(producer, NULL);
}
