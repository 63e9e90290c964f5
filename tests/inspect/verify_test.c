// The verifier must find each kind of damage, or the tests that rely on it prove nothing.
#include <string.h>

#include "tests/support/fixture.h"

static fixture *f;
static art_root kept;
static cell *old;

static void set_up(void) {
  f = fixture_open("-Xms16m -Xmx16m -XX:GcThreads=0");
  kept = art_keep(f->m, new_cell(f, f->m, 1));
  art_collect(f->m, ART_YOUNG);
  old = art_get(kept);
}

static void tear_down(void) {
  ((cell *)art_get(kept))->next.bits = 0;
  fixture_close(f);
}

TestSuite(verify, .init = set_up, .fini = tear_down);

static void expect_report(const char *place, const char *problem) {
  cr_assert_eq(art_verify(f->m), ART_HEAP_CORRUPT);
  const char *message = art_last_error(f->m)->message;
  cr_assert(strstr(message, place) == message && strstr(message, problem), "%s", message);
}

Test(verify, finds_a_store_that_bypassed_the_barrier) {
  old->next.bits = (uintptr_t)new_cell(f, f->m, 2);
  expect_report("cell.next", "without the barrier");
}

EachCollector(verify, finds_a_reference_that_was_held_across_a_collection) {
  cell *unrooted = new_cell(f, f->m, 2);
  art_collect(f->m, ART_YOUNG);
  art_scope scope = art_scope_open(f->m);
  art_keep(f->m, unrooted);
  expect_report("root 1 of thread 1", "not in allocated memory");
  art_scope_close(f->m, scope);
}

Test(verify, finds_a_reference_into_the_middle_of_an_object) {
  art_store(f->m, old, &old->next, &old->other);
  expect_report("cell.next", "inside another object");
}

EachCollector(verify, finds_an_overwritten_header) {
  art_slots *array = art_new_array(f->m, f->slots, 4);
  art_store(f->m, old, &old->next, array);
  cell *victim = new_cell(f, f->m, 2);
  art_store(f->m, array, &array->at[3], victim);
  victim->header.bits = 0;
  expect_report("slots[3]", "no valid header");
}

EachCollector(verify, finds_an_overwritten_length) {
  art_bytes *array = art_new_array(f->m, f->bytes, 4);
  art_handle *handle = art_handle_new(f->m, array, NULL);
  array->array.length = MIB;
  expect_report("a handle", "past the end");
  art_handle_free(f->m, handle);
}
