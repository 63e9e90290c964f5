// Tracing in a pause, beside collector threads that still run.
#include "art_heap/heap.h"
#include "tests/support/delays.h"
#include "tests/support/fixture.h"

#if HAS_RACE_POINTS
static void post_as_a_late_tracer(void *context) {
  fixture *f = context;
  threads_post(&f->heap->parts.threads, NULL);
}

// A tracer that leaves work in another's hands posts a handshake, and may be slow to. By then the
// thread that holds the pause may have finished that work, and proposed the end.
static void collect_with_a_late_handshake(void) {
  enum { CELLS = 100 };
  fixture *f = fixture_open("-XX:GcThreads=0");
  art_root list = new_list(f, f->m, CELLS);
  ambush(RACE_POSTED, post_as_a_late_tracer, f);
  art_collect(f->m, ART_FULL);
  expect_list(f->m, art_get(list), CELLS);
  fixture_close(f);
}

Test(pause, ends_despite_a_handshake_that_is_posted_in_it_under_SS) {
  collect_with_a_late_handshake();
}

Test(pause, ends_despite_a_handshake_that_is_posted_in_it_under_Dalvik) {
  collect_with_a_late_handshake();
}
#endif
