// Deliberately wrong programs. Each runs in a process of its own, which must abort with a report.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/fixture.h"

static void expect_report(void (*program)(fixture *f, art_mutator *m), const char *options,
                          const char *expected) {
  int ends[2], status;
  cr_assert_eq(pipe(ends), 0);
  // Opened first, since a child cannot assert. It has no daemon to lose in the fork.
  fixture *f = fixture_open_encoded(options, NAN_BOXED);
  pid_t child = fork();
  if (child == 0) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    dup2(ends[1], STDERR_FILENO);
    program(f, f->m);
    _exit(0);
  }
  close(ends[1]);
  char report[8192] = "";
  FILE *from_child = fdopen(ends[0], "r");
  report[fread(report, 1, sizeof report - 1, from_child)] = '\0';
  fclose(from_child);
  waitpid(child, &status, 0);
  cr_assert(strstr(report, expected), "expected '%s', and got '%s'", expected, report);
  cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
  fixture_close(f);
}

#define WRONG_PROGRAM_IN(tests, name, options, expected)                         \
  static void name(fixture *f, art_mutator *m);                                  \
  tests(check_mode, reports_##name) {                                            \
    expect_report(name, "-Xmx64m -XX:GcThreads=0 -Xgc:check" options, expected); \
  }                                                                              \
  static void name(fixture *f, art_mutator *m)

#define WRONG_PROGRAM(...) WRONG_PROGRAM_IN(EachCollector, __VA_ARGS__)
// Where nothing moves, or there is no such barrier, these programs come to no harm.
#define WRONG_UNDER_CC(...) WRONG_PROGRAM_IN(Test, __VA_ARGS__)

static cell *old_cell(fixture *f, art_mutator *m) {
  art_root kept = art_keep(m, new_cell(f, m, 1));
  art_collect(m, ART_YOUNG);
  return art_get(kept);
}

WRONG_PROGRAM(a_store_into_a_frozen_object, "", "art_store at cell.next: the holder is frozen") {
  art_root holder = new_list(f, m, 1);
  art_freeze(m, art_get(holder));
  art_store(m, art_get(holder), &((cell *)art_get(holder))->next, NULL);
}

WRONG_PROGRAM(a_value_held_without_a_root, ",gcstress",
              "artheap check: art_store at cell.next: the value is a stale 'bytes'. It was held "
              "across a collection without a root") {
  void *unrooted = art_new_array(m, f->bytes, 5);
  cell *holder = new_cell(f, m, 1);
  art_store(m, holder, &holder->next, unrooted);
}

WRONG_UNDER_CC(a_holder_that_has_moved, "",
               "art_load at cell.other: the holder is a stale 'cell'") {
  cell *c = old_cell(f, m);
  art_collect(m, ART_FULL);
  asan_allow((span){(char *)c, sizeof *c});  // or ASan would report it first
  art_load(m, &c->other);
}

WRONG_PROGRAM(a_dead_object_that_did_not_move, "", "art_keep: the value is a stale 'cell'") {
  cell *dead = new_cell(f, m, 1);
  art_pin_object(m, new_cell(f, m, 2));
  art_collect(m, ART_FULL);
  art_keep(m, dead);
}

WRONG_PROGRAM(a_stale_object_at_a_cast, ",gcstress", "art_check: the object is a stale 'cell'") {
  cell *unrooted = new_cell(f, m, 1);
  art_poll(m);
  art_check(m, unrooted);
}

WRONG_PROGRAM(a_stale_value_on_a_stack, "", "without a root. It is a stale 'cell'") {
  art_value values[1], *base = values, *top = values;
  art_add_stack(m, &base, &top, "operands");
  values[0] = art_box(m, new_cell(f, m, 1));
  art_collect(m, ART_FULL);
  top++;
  art_collect(m, ART_FULL);
}

WRONG_UNDER_CC(a_store_that_bypassed_its_barrier, "",
               "art_new_array: a collection is about to start, and cell.next holds") {
  cell *old = old_cell(f, m);
  old->next.bits = art_box(m, new_cell(f, m, 2));
  make_garbage(f, m, 10 * MIB);
}

static void load_without_the_barrier(fixture *f, art_mutator *m) {
  art_root list = new_list(f, m, 2);
  for (size_t i = 0; i < 10000; i++) {
    cell *second = art_unbox(((cell *)art_get(list))->next.bits);
    art_load(m, &second->next);
    make_garbage(f, m, KIB);
  }
}

#define BYPASSED_LOAD "the holder is a stale 'cell'. It was read from cell.next without art_load"

WRONG_UNDER_CC(a_load_that_bypassed_its_barrier, "", BYPASSED_LOAD) {
  load_without_the_barrier(f, m);
}

WRONG_UNDER_CC(the_same_at_once_under_stress, ",gcstress", BYPASSED_LOAD) {
  load_without_the_barrier(f, m);
}

WRONG_PROGRAM(a_reference_from_another_heap, "", "is outside this heap. It is from another heap") {
  art_heap *other = art_heap_create(&(art_config){.options = "-XX:GcThreads=0"}, NULL);
  void *foreign = art_new_array(art_attach(other, NULL), art_bytes_type(other), 1);
  cell *c = new_cell(f, m, 1);
  art_store(m, c, &c->next, foreign);
}

WRONG_PROGRAM(a_type_from_another_heap, "", "art_new_array: type 'bytes' belongs to another heap") {
  (void)f;
  art_heap *other = art_heap_create(&(art_config){.options = "-XX:GcThreads=0"}, NULL);
  art_new_array(m, art_bytes_type(other), 1);
}

WRONG_PROGRAM(
    a_reference_into_the_middle, "",
    "art_store at cell.next: the value points into the middle of a 'slots', at slots[3]") {
  cell *c = old_cell(f, m);
  art_slots *array = art_new_array(m, f->slots, 5);
  art_store(m, c, &c->next, &array->at[3]);
}

WRONG_PROGRAM(an_unaligned_pointer_into_the_middle, "", "the middle of a 'bytes', at bytes+17") {
  art_bytes *text = art_new_array(m, f->bytes, 5);
  art_handle_new(m, &text->at[1], NULL);
}

WRONG_PROGRAM(a_field_that_is_no_slot, "", "art_store at cell+24: type 'cell' does not list") {
  cell *c = new_cell(f, m, 1);
  art_store(m, c, (art_slot *)&c->value, c);
}

WRONG_PROGRAM(the_wrong_holder, "", "the slot is not in the object that was given as its holder") {
  cell *old = old_cell(f, m), *young = new_cell(f, m, 2);
  art_store(m, young, &old->next, young);
}

WRONG_PROGRAM(scopes_closed_out_of_order, "", "art_scope_close: unbalanced scope") {
  (void)f;
  art_scope outer = art_scope_open(m), inner = art_scope_open(m);
  art_scope_close(m, outer);
  art_scope_open(m), art_scope_open(m);
  art_scope_close(m, inner);
}

WRONG_PROGRAM(a_scope_left_open, "",
              "art_detach: unbalanced scope: it was opened and never closed") {
  (void)f;
  art_scope_open(m);
  art_detach(m);
}

WRONG_PROGRAM(access_while_blocked, "", "art_load at cell.next: thread 1 is blocked") {
  cell *c = new_cell(f, m, 1);
  art_block(m);
  art_load(m, &c->next);
}

WRONG_PROGRAM(allocation_while_blocked, "", "art_new: thread 1 is blocked") {
  new_cell(f, m, 1);
  art_block(m);
  art_new(m, f->cell);
}

static void *collect_on_own_thread(void *heap) {
  art_collect(art_attach(heap, NULL), ART_FULL);
  return NULL;
}

WRONG_PROGRAM(a_thread_that_never_answers, " -XX:ThreadSuspendTimeout=50",
              "thread 1, 'joiner', has kept the collector waiting") {
  (void)m;
  pthread_t other;
  pthread_setname_np(pthread_self(), "joiner");
  pthread_create(&other, NULL, collect_on_own_thread, f->heap);
  pthread_join(other, NULL);
}

static void *poll_with(void *m) {
  art_keep(m, NULL);
  return NULL;
}

WRONG_PROGRAM(another_threads_mutator, "", "art_keep: the mutator belongs to another thread") {
  (void)f;
  pthread_t other;
  pthread_create(&other, NULL, poll_with, m);
  pthread_join(other, NULL);
}
