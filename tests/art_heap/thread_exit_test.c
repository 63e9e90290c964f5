// Threads that exit, or are cancelled, without detaching.
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/fixture.h"
#include "tests/support/scratch.h"

enum { BLOCKED = 1, CANCELLED = 2, IN_MID_CYCLE = 4, IN_TWO_HEAPS = 8, CIRCUMSTANCES = 16 };

typedef struct {
  fixture *fixture, *other;
  unsigned circumstances;
  art_pin *pin;
  cell *pinned;
  art_handle *lost;  // a weak reference to what only the thread's roots hold
  art_roots *stack;
  art_value value, *base, *top;
  _Atomic bool is_ready, may_go;
} leaver;

// ASan misreads a stack on which cancellation has unwound a frame that had variables.
#define OWN_FRAME __attribute__((noinline))

OWN_FRAME static art_mutator *settle_in(leaver *l) {
  if (l->circumstances & IN_TWO_HEAPS) {
    art_mutator *away = art_attach(l->other->heap, NULL);
    new_list(l->other, away, 10);
    art_block(away);
  }
  art_mutator *m = art_attach(l->fixture->heap, NULL);
  art_scope_open(m);
  art_root list = new_list(l->fixture, m, 100);
  l->value = art_box(m, art_get(list));
  l->base = &l->value, l->top = l->base + 1;
  l->stack = art_add_stack(m, &l->base, &l->top, "left");
  l->lost = art_handle_new(m, art_reference_new(m, ART_WEAK, art_get(list), NULL, 0), NULL);
  art_scope_open(m);
  l->pinned = new_cell(l->fixture, m, 42);
  l->pin = art_pin_object(m, l->pinned);
  if (l->circumstances & BLOCKED) art_block(m);
  return m;
}

static void *leave(void *context) {
  leaver *l = context;
  art_mutator *m = settle_in(l);
  for (l->is_ready = true; !l->may_go; sched_yield()) {
    if (!(l->circumstances & BLOCKED)) art_poll(m);
    pthread_testcancel();
  }
  pthread_exit(NULL);
}

static void see_off(fixture *f, fixture *other, unsigned circumstances) {
  leaver l = {.fixture = f, .other = other, .circumstances = circumstances};
  pthread_t thread;
  art_block(f->m);
  pthread_create(&thread, NULL, leave, &l);
  while (!l.is_ready) sched_yield();
  art_unblock(f->m);
  if (circumstances & IN_MID_CYCLE) begin_cycle(f, ART_FULL);
  art_block(f->m);
  if (circumstances & CANCELLED) pthread_cancel(thread);
  l.may_go = !(circumstances & CANCELLED);
  pthread_join(thread, NULL);
  art_unblock(f->m);
  finish_cycle(f);
  art_collect(f->m, ART_FULL);
  cr_assert_null(art_reference_get(f->m, art_handle_get(f->m, l.lost)), "%u", circumstances);
  cr_assert_eq(l.pinned->value, 42);
  expect_sound(f->m);
  art_unpin(f->m, l.pin);
  art_remove_roots(f->m, l.stack);
}

static void see_off_in_every_way(const char *options) {
  fixture *other = fixture_open(options);
  art_block(other->m);
  fixture *f = fixture_open(options);
  for (unsigned each = 0; each < CIRCUMSTANCES; each++) see_off(f, other, each);
  fixture_close(f);
  art_unblock(other->m);
  fixture_close(other);
}

EachCollector(thread_exit, drops_its_roots_and_keeps_its_pins_however_it_goes) {
  see_off_in_every_way("-Xmx16m -XX:GcThreads=0");
}

Test(thread_exit, open_scopes_are_no_mistake_in_check_mode) {
  see_off_in_every_way("-Xmx16m -XX:GcThreads=0 -Xgc:check -XX:ThreadSuspendTimeout=300000");
}

// ---- The program's own destructors

static pthread_key_t own_key;
static _Atomic unsigned farewells;

static void collect_and_detach(void *m) {
  farewells += art_collect(m, ART_YOUNG) == ART_OK;
  art_detach(m);
}

static void *leave_it_to_a_destructor(void *heap) {
  pthread_setspecific(own_key, art_attach(heap, NULL));
  return NULL;
}

Test(thread_exit, destructor_of_the_programs_may_still_use_the_heap_and_detach) {
  fixture *f = fixture_open("-Xmx16m");
  pthread_key_create(&own_key, collect_and_detach);  // after the library's, so it runs later
  pthread_t thread;
  art_block(f->m);
  pthread_create(&thread, NULL, leave_it_to_a_destructor, f->heap);
  pthread_join(thread, NULL);
  art_unblock(f->m);
  cr_assert_eq(farewells, 1);
  fixture_close(f);
}

// ---- A request that is pending all through the API, with a cancellation point in every callback

enum { LISTENER = 1, LOGGER = 2, POLICY = 4, DESTRUCTOR = 8, ROOTS = 16, REPORT = 32, END = 64 };
static _Atomic unsigned passed;

static void pass(unsigned point) {
  pthread_testcancel();
  passed |= point;
}

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void listen(const art_event *event, void *context) {
  pass(LISTENER);
}

static void log_line(const char *line, void *context) {
  pass(LOGGER);
}

static const char *decide(void *state, const art_policy_input *input, art_plan *plan) {
  pass(POLICY);
  return NULL;
}

static void destruct(void *object, void *context) {
  pass(DESTRUCTOR);
}

static void visit_roots(art_visitor *visitor, void *context) {
  pass(ROOTS);
}

static void report(const art_root_info *root, void *context) {
  pass(REPORT);
}

// NOLINTEND(misc-unused-parameters)

static char options[1024];
static FILE *nowhere;

OWN_FRAME static void use_it_all(void) {
  static const art_policy policy = {ART_POLICY_VERSION, .name = "cancelled", .decide = decide};
  static const art_type_spec owner = {"owner", sizeof(cell), .destructor = destruct};
  art_conditions conditions = art_measure_conditions();
  art_heap *heap = art_heap_create(
      &(art_config){options, .listener = listen, .policy = &policy, .conditions = &conditions},
      NULL);
  art_set_logger(heap, log_line, NULL);
  art_mutator *m = art_attach(heap, NULL);
  art_add_roots(m, visit_roots, NULL, NULL);
  art_new(m, art_define_type(heap, &owner, NULL));
  art_keep(m, art_queue_new(m));
  art_collect(m, ART_FULL);
  art_each_root(m, report, NULL);
  art_wait_for_finalizers(m, 1000);
  art_dump_performance(heap, nowhere);
  art_path_print(&(art_path){0}, nowhere);
  if (art_dump_heap(m, "/dev/null") == ART_OK && art_write_result(heap, nowhere) &&
      art_heap_destroy(heap) == ART_OK) {
    passed |= END;
  }
}

static void *use_it_all_once_cancelled(void *unused) {
  pthread_cancel(pthread_self());
  use_it_all();
  pthread_testcancel();
  return unused;
}

EachCollector(thread_exit, cancellation_waits_until_the_call_has_returned) {
  snprintf(options, sizeof options,
           "-Xgc:%s,postverify -Xmx16m -XX:GcThreads=0 -verbose:gc -XX:GcTraceFile=%s",
           tested()->name, scratch_path("trace"));
  nowhere = fopen("/dev/null", "we");
  setbuf(nowhere, NULL);
  pthread_t thread;
  void *result;
  pthread_create(&thread, NULL, use_it_all_once_cancelled, NULL);
  pthread_join(thread, &result);
  cr_assert_eq(passed, 2 * END - 1, "it passed only %#x", passed);
  cr_assert_eq(result, PTHREAD_CANCELED);
  fclose(nowhere);
}

// ---- A thread whose exit jemalloc will not hear of

static void *allocate_in_the_arena(void *context) {
  const fixture *f = context;
  art_mutator *m = art_attach(f->heap, NULL);
  bool allocated = art_new_non_moving(m, f->cell, 0);
  art_detach(m);
  return allocated ? context : NULL;
}

// Setting a deleted key fails, as setting any may for want of memory. A thread's state lies with
// its stack, so a pointer that is left to it faults.
Test(thread_exit, leaves_nothing_with_jemalloc_though_its_key_could_not_be_set) {
  enum { THREADS = 3, STACK_BYTES = 8 * MIB };
  fixture *f = fixture_open("-Xmx16m -XX:GcThreads=0");
  pthread_key_t next_key;
  cr_assert(pthread_key_create(&next_key, NULL) == 0 && pthread_key_delete(next_key) == 0);
  cr_assert(art_new_non_moving(f->m, f->cell, 0));
  cr_assert(pthread_getspecific(next_key), "jemalloc has another key");
  pthread_key_delete(next_key);

  art_block(f->m);
  for (size_t i = 0; i < THREADS; i++) {
    void *result, *stack = pages_map(STACK_BYTES);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    cr_assert_eq(pthread_attr_setstack(&attributes, stack, STACK_BYTES), 0);
    cr_assert_eq(pthread_create(&thread, &attributes, allocate_in_the_arena, f), 0);
    cr_assert(pthread_join(thread, &result) == 0 && result);
    pthread_attr_destroy(&attributes);
    cr_assert_eq(mprotect(stack, STACK_BYTES, PROT_NONE), 0);
  }
  art_unblock(f->m);
  fixture_close(f);
}
