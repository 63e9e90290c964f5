// What counting promises beyond the API, and how strong cycles are named.
#include <sched.h>
#include <string.h>

#include "art_heap/heap.h"
#include "tests/support/dumps.h"
#include "tests/support/staging.h"

static fixture *f;
static art_mutator *m;

static void open_heap(const char *options) {
  f = fixture_open_encoded(options, LOW_TAGGED);
  m = f->m;
}

static void set_up(void) {
  open_heap(STAGED_HEAP " -XX:GcSeed=1");
}

static void tear_down(void) {
  fixture_close(f);
}

// KN keeps these promises too.
// clang-format off
#define EachCounter(name)              \
  static void counting_##name(void);   \
  UNDER(ARC, counting, name)           \
  UNDER(KN, counting, name)            \
  static void counting_##name(void)
// clang-format on

TestSuite(counting, .init = set_up, .fini = tear_down);
TestSuite(leaked_cycles, .fini = tear_down);

static art_root weak_to(void *object) {
  return art_keep(m, art_reference_new(m, ART_WEAK, object, NULL, 0));
}

static bool is_cleared(art_root weak) {
  return art_reference_refers_to(m, art_get(weak), NULL);
}

static void release_point(void) {
  finish_cycle(f);
  uint64_t before = cycles_of(f);
  art_collect(m, ART_FULL);
  cr_assert_eq(cycles_of(f), before + 1);
}

static void step_past_the_roots(void) {
  while (strcmp(step_cycle(f), "roots") != 0) continue;
}

// ---- Release points

static void do_nothing(art_mutator *self, void *object, void *context) {
  (void)self, (void)object, (void)context;
}

EachCounter(first_release_point_clears_finalizes_and_frees_with_no_pause) {
  art_root list = new_list(f, m, 1000);
  art_root weak = weak_to(art_get(list)), finalizable = art_keep(m, new_cell(f, m, 1));
  art_add_finalizer(m, art_get(finalizable), do_nothing, NULL);
  release_point();
  size_t used_bytes = stats_of(f).used_bytes;
  art_set(list, NULL);
  art_set(finalizable, NULL);
  cr_assert(!is_cleared(weak));
  release_point();
  cr_assert(is_cleared(weak) && art_run_finalizers(m, SIZE_MAX) == 1);
  cr_assert_eq(f->last_cycle.freed_bytes, 1000 * footprint(sizeof(cell)));
  cr_assert_leq(stats_of(f).used_bytes, used_bytes - f->last_cycle.freed_bytes);
  cr_assert_eq(stats_of(f).pauses.count, 0);
}

EachCounter(every_way_to_overwrite_a_reference_lets_go_of_it) {
  enum { WAYS = 8 };
  art_slots *array = art_get(art_keep(m, art_new_array(m, f->slots, WAYS)));
  art_root weak[WAYS];
  for (size_t i = 0; i < WAYS; i++) {
    art_store(m, array, &array->at[i], new_cell(f, m, i));
    weak[i] = weak_to(art_load(m, &array->at[i]));
  }
  art_handle *set = art_handle_new(m, art_load(m, &array->at[6]), NULL);
  art_handle *freed = art_handle_new(m, art_load(m, &array->at[7]), NULL);
  art_array_fill(m, array, 6, 2, 0);
  cr_assert(!art_compare_and_swap(m, array, &array->at[1], NULL, art_load(m, &array->at[0])));
  release_point();
  for (size_t i = 0; i < WAYS; i++) cr_assert(!is_cleared(weak[i]), "%zu", i);

  art_store(m, array, &array->at[0], NULL);
  art_store_value(m, array, &array->at[1], 42);
  art_store_value(m, array, &array->at[2], UINT64_MAX - 1);
  cr_assert(art_compare_and_swap(m, array, &array->at[3], art_load(m, &array->at[3]), NULL));
  art_array_fill(m, array, 4, 1, 0);
  art_array_copy(m, array, 5, array, 1, 1);
  art_handle_set_value(m, set, 42);
  art_handle_free(m, freed);
  release_point();
  for (size_t i = 0; i < WAYS; i++) cr_assert(is_cleared(weak[i]), "%zu", i);
}

EachCounter(release_points_come_long_before_the_heap_is_at_its_target) {
  art_root weak = weak_to(new_cell(f, m, 1));
  make_garbage(f, m, MIB);
  cr_assert(is_cleared(weak) && stats_of(f).used_bytes < MIB / 2);
}

EachCounter(release_points_come_for_a_thread_that_only_stores_and_polls) {
  enum { LENGTH = 20000 };
  art_slots *array = art_get(art_keep(m, art_new_array(m, f->slots, LENGTH)));
  for (size_t i = 0; i < LENGTH; i++) art_store(m, array, &array->at[i], new_cell(f, m, i));
  art_root weak = weak_to(art_load(m, &array->at[LENGTH / 8]));
  release_point();
  uint64_t before = cycles_of(f);
  for (size_t i = 0; i < LENGTH; i++) {
    art_store(m, array, &array->at[i], NULL);
    art_poll(m);
  }
  cr_assert(cycles_of(f) > before || atomic_load(&f->heap->collector->active));
  finish_cycle(f);
  cr_assert(is_cleared(weak));
}

// With no daemon, and more to free than fits the slice that starts one.
Test(counting, release_points_keep_up_with_small_objects_under_ARC) {
  fixture_close(f);
  open_heap("-Xms64m -Xmx64m -XX:GcSeed=1");
  size_t most_bytes = 0;
  for (size_t i = 0; i < 20; i++) {
    art_scope scope = art_scope_open(m);
    new_list(f, m, 10000);
    art_scope_close(m, scope);
    most_bytes = MAX(most_bytes, stats_of(f).used_bytes);
  }
  cr_assert_lt(most_bytes, 2 * MIB);
}

static void expect_short_steps(art_root doomed) {
  release_point();
  art_set(doomed, NULL);
  begin_cycle(f, ART_FULL);
  const collector *c = f->heap->collector;
  size_t steps = 0;
  for (uint64_t units = 0; atomic_load(&c->active); units = c->work_units, steps++) {
    step_cycle(f);
    if (c->work_units - units > 2200) cr_assert_fail("a step took %lu", c->work_units - units);
  }
  cr_assert_gt(steps, 50);
}

Test(counting, long_list_wide_array_and_crowded_key_are_freed_in_short_steps_under_ARC) {
  size_t count = is_brief() ? 20000 : 300000;
  expect_short_steps(new_list(f, m, count));
  cr_assert_eq(f->last_cycle.freed_bytes, count * footprint(sizeof(cell)));

  art_root array = art_keep(m, art_new_array(m, f->slots, 300000));
  art_array_fill(m, art_get(array), 0, 300000, art_box(m, new_cell(f, m, 1)));
  expect_short_steps(array);

  art_root key = art_keep(m, new_cell(f, m, 1));
  art_slots *entries = art_get(art_keep(m, art_new_array(m, f->slots, 10000)));
  for (size_t i = 0; i < 10000; i++)
    art_store(m, entries, &entries->at[i], art_ephemeron_new(m, art_get(key), 2));
  expect_short_steps(key);
  cr_assert_null(art_ephemeron_key(m, art_load(m, &entries->at[9999])));
}

EachCounter(soft_referent_that_outlives_a_shortage_is_held_again) {
  art_root held = art_keep(m, new_cell(f, m, 1));
  art_root kept = art_keep(m, art_reference_new(m, ART_SOFT, art_get(held), NULL, 0));
  art_root lost = art_keep(m, art_reference_new(m, ART_SOFT, new_cell(f, m, 2), NULL, 0));
  begin_plan(f, (cycle_plan){.kind = ART_FULL, .clears_soft = true});
  finish_cycle(f);
  art_set(held, NULL);
  release_point();
  cr_assert(!is_cleared(kept) && is_cleared(lost));
}

// ---- What a thread does once its roots have been seen

Test(counting, object_that_is_loaded_and_then_loses_both_its_holders_survives_under_ARC) {
  art_root live = new_list(f, m, 2), dying = art_keep(m, new_cell(f, m, 9));
  cell *holder = art_get(live), *other = art_get(dying);
  art_store(m, other, &other->next, art_load(m, &holder->next));
  release_point();
  art_set(dying, NULL);
  begin_cycle(f, ART_FULL);
  step_past_the_roots();
  art_root loaded = art_keep(m, art_load(m, &holder->next));
  art_store(m, holder, &holder->next, NULL);
  finish_cycle(f);
  cr_assert_eq(f->last_cycle.freed_bytes, footprint(sizeof(cell)));
  expect_list(m, art_get(loaded), 1);
}

static void revive_and_watch_again(art_mutator *self, void *object, void *root) {
  art_set(*(art_root *)root, object);
  art_add_finalizer(self, object, do_nothing, NULL);
}

// The object has more finalizers than one step makes due.
EachCounter(finalizer_that_is_added_after_a_revival_waits_for_the_next_death) {
  enum { FINALIZERS = 200 };
  art_root root = art_keep(m, new_cell(f, m, 1));
  art_add_finalizer(m, art_get(root), revive_and_watch_again, &root);
  for (size_t i = 1; i < FINALIZERS; i++) art_add_finalizer(m, art_get(root), do_nothing, NULL);
  share(m, art_get(root));
  release_point();
  art_set(root, NULL);
  begin_cycle(f, ART_FULL);
  while (!art_run_finalizers(m, 1)) step_cycle(f);
  release_point();
  cr_assert_eq(art_run_finalizers(m, SIZE_MAX), FINALIZERS - 1);
  art_set(root, NULL);
  release_point();
  cr_assert_eq(art_run_finalizers(m, SIZE_MAX), 1);
}

EachCounter(set_that_is_resumed_keeps_its_objects) {
  art_value value = art_box(m, new_cell(f, m, 0)), *base = &value, *top = base + 1;
  art_roots *set = art_add_stack(m, &base, &top, NULL);
  art_park_roots(m, set);
  begin_cycle(f, ART_FULL);
  step_past_the_roots();
  art_resume_roots(m, set);
  finish_cycle(f);
  cr_assert_eq(f->last_cycle.freed_bytes, 0);
  art_park_roots(m, set);
  art_remove_roots(m, set);
  release_point();
  cr_assert_eq(f->last_cycle.freed_bytes, footprint(sizeof(cell)));
}

typedef struct {
  _Atomic bool is_ready, is_over;
} scene;

static void collect_or_block(fixture *fx, art_mutator *self, unsigned index, void *context) {
  scene *s = context;
  if (index == 0) {
    while (!s->is_ready) sched_yield();
    art_collect(self, ART_FULL);
    s->is_over = true;
    return;
  }
  art_root list = new_list(fx, self, 10);
  s->is_ready = true;
  while (!(mutator_requests(mutator_of(self)) & REQUEST_ROOTS)) {
    threads_answer(&fx->heap->parts.threads, mutator_of(self));
    collector_wake(fx->heap->collector);
    sched_yield();
  }
  art_block(self);
  while (!s->is_over) sched_yield();
  art_unblock(self);
  cr_assert_eq(fx->last_cycle.freed_bytes, 0);
  expect_list(self, art_get(list), 10);
}

Test(counting, thread_that_blocks_in_place_of_showing_its_roots_keeps_them_under_ARC) {
  run_threads(f, 2, collect_or_block, &(scene){0});
}

EachCounter(verifier_names_a_store_that_was_not_counted) {
  cell *c = art_get(new_list(f, m, 2));
  c->other = c->next;
  cr_assert_eq(art_verify(m), ART_HEAP_CORRUPT);
  cr_assert(strstr(art_last_error(m)->message, "more references than its count"));
  c->other.bits = 0;
}

// ---- Cycles

static const art_type *parent_type, *child_type;

static void open_family(void) {
  open_heap("-Xmx2m");
  art_type_spec spec = {.name = "parent", .size = sizeof(cell)};
  spec.slots = &(art_field){"child", offsetof(cell, next)};
  spec.slot_count = 1;
  parent_type = art_define_type(f->heap, &spec, NULL);
  spec.name = "child";
  spec.slots = &(art_field){"parent", offsetof(cell, next)};
  child_type = art_define_type(f->heap, &spec, NULL);
}

// Returns the parent, or NULL if there is no room.
static cell *new_family(bool is_weak) {
  art_scope scope = art_scope_open(m);
  cell *parent = art_get(art_keep(m, art_new(m, parent_type)));
  cell *child = parent ? art_get(art_keep(m, art_new(m, child_type))) : NULL;
  void *back = child && is_weak ? (void *)art_reference_new(m, ART_WEAK, parent, NULL, 0) : parent;
  if (child && back) {
    art_store(m, parent, &parent->next, child);
    art_store(m, child, &child->next, back);
  }
  art_scope_close(m, scope);
  return child && back ? parent : NULL;
}

Test(leaked_cycles, are_cured_by_a_weak_back_reference_under_ARC, .init = open_family) {
  for (size_t i = 0; i < 30000; i++) {
    if (!new_family(true)) cr_assert_fail("%s", art_last_error(m)->message);
  }
  art_collect(m, ART_FULL);
  cr_assert_leq(stats_of(f).used_bytes, 4 * KIB);
}

Test(leaked_cycles, are_named_when_memory_runs_out_under_ARC, .init = open_family) {
  cell *self = new_cell(f, m, 1);
  art_store(m, self, &self->other, self);
  size_t count = 0;
  while (new_family(false)) count++;
  char expected[96];
  snprintf(expected, sizeof expected, "B: child.parent -> parent.child (%zu of them, ", count);
  const char *message = art_last_error(m)->message;
  cr_assert_eq(art_last_error(m)->status, ART_OUT_OF_MEMORY);
  cr_assert(strstr(message, " Strong cycles have leaked ") && strstr(message, expected) &&
                strstr(message, ", cell.other (1 of them, 32B). Most is held by"),
            "%s", message);
}

Test(leaked_cycles, are_roots_in_paths_and_dumps_unless_held_under_ARC, .init = open_family) {
  art_keep(m, new_family(false));
  new_family(false);
  art_root ring = new_list(f, m, 1000);
  cell *last = art_get(ring);
  while (art_load(m, &last->next)) last = art_load(m, &last->next);
  art_store(m, last, &last->next, art_get(ring));
  void *marker = new_marker(f, "behind the ring");
  art_store(m, last, &last->other, marker);
  art_set(ring, NULL);
  new_marker(f, "garbage");

  art_path path;
  cr_assert_eq(art_why_alive(m, marker, &path), ART_OK);
  cr_assert(path.hold == ART_HELD_STRONGLY && path.root_kind == ART_ROOT_CYCLE);
  cr_assert_str_eq(path.root, "a leaked cycle 'cell.next'");
  read_dump *d = dump_of(f);
  cr_assert_eq(d->dump.root_count, 3);
  cr_assert(size_of_type(d, "cell").objects == 1000 && size_of_type(d, "child").objects == 2);
  cr_assert_eq(size_of_type(d, "garbage").objects, 0);
  dump_close(d);
}
