// Four threads push onto one shared list, without a lock, while the collector moves it.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "artheap.h"

enum { THREADS = 4, PUSHES = 100000 };

typedef struct {
  art_header header;
  art_slot next;
  long value;
} node;

typedef struct {
  art_heap *heap;
  const art_type *node_type;
  art_handle *head;  // a node that comes before the list's first
} shared_list;

static void *must(art_mutator *m, void *result) {
  if (result) return result;
  fprintf(stderr, "%s\n", art_last_error(m)->message);
  exit(1);
}

static void push(art_mutator *m, const shared_list *list, long value) {
  node *n = must(m, art_new(m, list->node_type));
  n->value = value;
  node *head = art_handle_get(m, list->head);  // after the allocation, which may have moved it
  node *first;
  do {
    first = art_load(m, &head->next);
    art_store(m, n, &n->next, first);
  } while (!art_compare_and_swap(m, head, &head->next, first, n));
}

static void *work(void *argument) {
  const shared_list *list = argument;
  art_mutator *m = art_attach(list->heap, NULL);
  if (!m) exit(1);
  for (long i = 1; i <= PUSHES; i++) push(m, list, i);
  art_detach(m);
  return NULL;
}

static long sum(art_mutator *m, const shared_list *list) {
  long total = 0;
  art_scope scope = art_scope_open(m);
  art_root cursor = art_keep(m, art_handle_get(m, list->head));
  for (node *n; (n = art_get(cursor));) {
    total += n->value;
    art_set(cursor, art_load(m, &n->next));
    art_poll(m);  // may collect, so `n` is stale from here
  }
  art_scope_close(m, scope);
  return total;
}

int main(void) {
  art_error error;
  art_heap *heap = art_heap_create(&(art_config){.options = "-Xmx64m"}, &error);
  art_mutator *m = heap ? art_attach(heap, &error) : NULL;
  if (!m) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }

  art_field next = ART_FIELD(node, next);
  art_type_spec spec = {.name = "node", .size = sizeof(node), .slots = &next, .slot_count = 1};
  shared_list list = {.heap = heap, .node_type = art_define_type(heap, &spec, NULL)};
  list.head = must(m, art_handle_new(m, must(m, art_new(m, list.node_type)), "list head"));

  pthread_t threads[THREADS];
  art_block(m);  // or the workers' first collection would wait for this thread for ever
  for (int i = 0; i < THREADS; i++) {
    if (pthread_create(&threads[i], NULL, work, &list)) exit(1);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  art_unblock(m);

  long total = sum(m, &list);
  printf("%ld\n", total);
  art_heap_destroy(heap);
  return total != (long)THREADS * PUSHES * (PUSHES + 1) / 2;
}
