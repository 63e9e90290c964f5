// One thread writes an object and another reads it, with nothing to order them but the heap's own
// release. So TSan reports a race on every run if that release is weakened.
#include <sched.h>

#include "tests/support/staging.h"

typedef struct {
  art_heap *heap;
  cell *holder;
  bool reads_other;
  _Atomic unsigned stage;  // relaxed, so that it orders nothing
  uint64_t seen;
} exchange;

enum { READER_IS_READY = 1, WRITTEN, READ };

static void await(exchange *x, unsigned stage) {
  while (relaxed_load(&x->stage) != stage) sched_yield();
}

static void *read_when_written(void *context) {
  exchange *x = context;
  art_mutator *m = art_attach(x->heap, NULL);
  relaxed_store(&x->stage, READER_IS_READY);
  await(x, WRITTEN);
  x->seen = ((cell *)art_load(m, x->reads_other ? &x->holder->other : &x->holder->next))->value;
  relaxed_store(&x->stage, READ);
  art_detach(m);
  return NULL;
}

static void expect_published(fixture *f, exchange x, void (*write)(fixture *f, cell *holder)) {
  pthread_t reader;
  x.heap = f->heap;
  cr_assert_eq(pthread_create(&reader, NULL, read_when_written, &x), 0);
  await(&x, READER_IS_READY);
  write(f, x.holder);
  relaxed_store(&x.stage, WRITTEN);
  await(&x, READ);
  pthread_join(reader, NULL);
  cr_assert_eq(x.seen, 7);
}

static void store_a_new_cell(fixture *f, cell *holder) {
  art_store(f->m, holder, &holder->next, new_cell(f, f->m, 7));
}

// A store into an old holder takes the slow path, and into a young one usually does not.
EachCollector(publication, store_shows_what_was_written_to_its_object) {
  fixture *f = fixture_open(STAGED_HEAP);
  art_root holder = new_list(f, f->m, 1);
  expect_published(f, (exchange){.holder = art_get(holder)}, store_a_new_cell);
  art_collect(f->m, ART_YOUNG);
  new_cell(f, f->m, 0);  // so that the next one needs no refill, which would take a lock
  expect_published(f, (exchange){.holder = art_get(holder)}, store_a_new_cell);
  fixture_close(f);
}

static void copy_by_loading(fixture *f, cell *holder) {
  art_load(f->m, &holder->next);
}

// `next` is healed by then, and `other` still leads through the original.
Test(publication, healed_slot_and_forwarding_address_each_show_the_whole_copy) {
  for (unsigned i = 0; i < 2; i++) {
    fixture *f = fixture_open(STAGED_HEAP);
    art_root list = art_keep(f->m, new_cell(f, f->m, 7));
    push_cell(f, f->m, list, 0);
    cell *holder = art_get(list);
    art_store(f->m, holder, &holder->other, art_load(f->m, &holder->next));
    begin_cycle(f, ART_YOUNG);
    expect_published(f, (exchange){.holder = art_get(list), .reads_other = i}, copy_by_loading);
    fixture_close(f);
  }
}
