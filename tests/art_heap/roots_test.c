// Roots of every kind.
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/fixture.h"

#define MANUAL "-Xms64m -Xmx64m -XX:GcThreads=0 -XX:GcPolicy=art"

typedef struct {
  art_value *base, *top;
  cell *current;
  _Atomic unsigned visits;
} vm_stack;

static void visit_stack(art_visitor *visitor, void *context) {
  vm_stack *s = context;
  s->visits++;
  art_visit(visitor, &s->current);
  art_visit_values(visitor, s->base, (size_t)(s->top - s->base));
}

static void push_new(fixture *f, vm_stack *s, uint64_t value) {
  art_value reference = art_box(f->m, new_cell(f, f->m, value));
  size_t depth = (size_t)(s->top - s->base);
  s->base = reallocarray(s->base, depth + 1, sizeof *s->base);
  s->base[depth] = reference;
  s->top = s->base + depth + 1;
}

static void expect_values(const vm_stack *s) {
  for (const art_value *v = s->base; v < s->top; v++) {
    if (((cell *)art_unbox(*v))->value != (uint64_t)(v - s->base)) cr_assert_fail("a wrong value");
  }
}

EachCollector(roots, stack_and_callback_follow_their_objects_whoever_collects) {
  fixture *f = fixture_open_encoded("-Xmx16m -Xgc:gcstress", NAN_BOXED);
  vm_stack stack = {0}, others = {0};
  art_roots *stack_roots = art_add_stack(f->m, &stack.base, &stack.top, "stack");
  art_roots *other_roots = art_add_roots(f->m, visit_stack, &others, NULL);
  others.current = new_cell(f, f->m, 77);
  for (size_t i = 0; i < 50; i++) push_new(f, &stack, i);
  run_threads(f, 1, collect_fully, NULL);
  expect_values(&stack);
  cr_assert_eq(others.current->value, 77);
  art_remove_roots(f->m, stack_roots);
  art_remove_roots(f->m, other_roots);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(stats_of(f).used_bytes, 0);
  free(stack.base);
  fixture_close(f);
}

EachCollector(roots, parked_stack_is_visited_by_young_cycles_until_it_is_old_and_by_full_ones) {
  fixture *f = fixture_open(MANUAL);
  vm_stack s = {0};
  art_roots *roots = art_add_roots(f->m, visit_stack, &s, NULL);
  for (size_t i = 0; i < 10; i++) push_new(f, &s, i);
  cr_assert_eq(art_resume_roots(f->m, roots), ART_BAD_STATE);
  cr_assert_eq(art_park_roots(f->m, roots), ART_OK);
  cr_assert_eq(art_park_roots(f->m, roots), ART_BAD_STATE);
  for (size_t i = 0; i < 5; i++) art_collect(f->m, ART_YOUNG);
  unsigned visits = tested()->traits.has_young_cycles ? 1 + tested()->traits.promotes_late : 5;
  if (counts()) visits = 1;    // to count its values, and once more when it is resumed
  if (confines()) visits = 2;  // each time, first to see whose they are
  cr_assert_eq(s.visits, visits);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(art_resume_roots(f->m, roots), ART_OK);
  cr_assert_eq(s.visits, visits + 1 + confines());
  expect_values(&s);
  fixture_close(f);
  free(s.base);
}

Test(roots, resumer_forwards_a_stack_that_the_tracer_has_not_come_to) {
  fixture *f = fixture_open(MANUAL);
  vm_stack resumed = {0}, removed = {0};
  art_roots *roots[] = {art_add_roots(f->m, visit_stack, &resumed, NULL),
                        art_add_roots(f->m, visit_stack, &removed, NULL)};
  push_new(f, &resumed, 0);
  art_value before = resumed.base[0];
  for (size_t i = 0; i < 2; i++) art_park_roots(f->m, roots[i]);
  begin_cycle(f, ART_YOUNG);
  cr_assert_eq(resumed.visits, 0);
  art_resume_roots(f->m, roots[0]);
  art_remove_roots(f->m, roots[1]);
  cr_assert_neq(resumed.base[0], before);
  finish_cycle(f);
  cr_assert(resumed.visits == 1 && removed.visits == 0);
  expect_values(&resumed);
  fixture_close(f);
  free(resumed.base);
}

static void add_a_set_and_leave(fixture *f, art_mutator *m, unsigned index, void *context) {
  (void)index;
  static vm_stack s;
  s.current = new_cell(f, m, 1);
  *(art_roots **)context = art_add_roots(m, visit_stack, &s, NULL);
}

EachCollector(roots, a_set_stops_being_a_root_when_its_thread_detaches) {
  fixture *f = fixture_open("-Xmx16m");
  art_roots *left;
  run_threads(f, 1, add_a_set_and_leave, &left);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(stats_of(f).used_bytes, 0);
  cr_assert_eq(art_resume_roots(f->m, left), ART_BAD_STATE);
  art_remove_roots(f->m, left);
  fixture_close(f);
}

EachCollector(roots, longjmp_may_leave_scopes_even_in_check_mode) {
  fixture *f = fixture_open("-Xmx16m -Xgc:check");
  jmp_buf handler;
  art_scope outer = art_scope_open(f->m);
  if (!setjmp(handler)) {
    art_scope_open(f->m);
    new_list(f, f->m, 10);
    longjmp(handler, 1);
  }
  art_scope_close(f->m, outer);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(stats_of(f).used_bytes, 0);
  fixture_close(f);
}

EachCollector(roots, closing_a_scope_twice_brings_no_root_back) {
  fixture *f = fixture_open("-Xmx16m");
  art_scope outer = art_scope_open(f->m);
  new_list(f, f->m, 10);
  art_scope inner = art_scope_open(f->m);
  art_scope_close(f->m, outer);
  art_collect(f->m, ART_FULL);
  art_scope_close(f->m, inner);
  cr_assert_eq(art_last_error(f->m)->status, ART_BAD_STATE);
  fixture_close(f);
}

static void note_root(const art_root_info *root, void *seen) {
  ((art_root_info *)seen)[((cell *)root->object)->value] = *root;
}

static void do_nothing(art_mutator *m, void *object, void *context) {
  (void)m, (void)object, (void)context;
}

EachCollector(roots, each_has_its_kind_and_its_name) {
  fixture *f = fixture_open_encoded("-Xmx16m", LOW_TAGGED);
  art_mutator *m = f->m;
  vm_stack stack = {0}, callback = {0}, parked = {0};
  art_add_stack(m, &stack.base, &stack.top, "stack");
  art_add_roots(m, visit_stack, &callback, "callback");
  art_roots *coroutine = art_add_roots(m, visit_stack, &parked, "coroutine");
  art_keep_named(m, new_cell(f, m, ART_ROOT_SCOPE), "scope");
  art_handle_new(m, new_cell(f, m, ART_ROOT_HANDLE), "handle");
  art_pin_object(m, new_cell(f, m, ART_ROOT_PIN));
  push_new(f, &stack, ART_ROOT_STACK);
  callback.current = new_cell(f, m, ART_ROOT_CALLBACK);
  parked.current = new_cell(f, m, ART_ROOT_PARKED);
  art_park_roots(m, coroutine);
  art_add_finalizer(m, new_cell(f, m, ART_ROOT_FINALIZER), do_nothing, NULL);
  art_collect(m, ART_FULL);

  art_root_info seen[ART_ROOT_FINALIZER + 1] = {{0}};
  cr_assert_eq(art_each_root(m, note_root, seen), ART_OK);
  static const char *const names[] = {"scope", "handle", "", "stack", "callback", "coroutine", ""};
  static const unsigned threads[] = {1, 0, 0, 1, 1, 0, 0};
  for (art_root_kind kind = 0; kind < COUNT_OF(seen); kind++) {
    cr_assert(seen[kind].object && seen[kind].kind == kind && seen[kind].thread == threads[kind]);
    cr_assert_str_eq(seen[kind].name ? seen[kind].name : "", names[kind]);
  }
  fixture_close(f);
  free(stack.base);
}
