// Heaps as isolates: copying graphs between them, and keeping out of each other's way.
#include <sched.h>
#include <string.h>

#include "tests/support/delays.h"
#include "tests/support/fixture.h"

static fixture *source, *target;

// Leaves the thread running in the source.
static void open_both(const char *source_options, const char *target_options,
                      art_encoding encoding) {
  target = fixture_open_encoded(target_options, encoding);
  art_block(target->m);
  source = fixture_open_encoded(source_options, encoding);
}

static void return_to_source(void) {
  art_block(target->m);
  art_unblock(source->m);
}

static void close_both(void) {
  fixture_close(target);
  art_unblock(source->m);
  fixture_close(source);
}

static void *copy(void *object) {
  art_value value;
  cr_assert_eq(art_copy_graph(target->m, source->m, art_box(source->m, object), &value), ART_OK,
               "%s", art_last_error(target->m)->message);
  return art_unbox(value);
}

static void expect_refusal(void *object, art_status status, const char *words) {
  art_value value = 42;
  cr_assert_eq(art_copy_graph(target->m, source->m, art_box(source->m, object), &value), status);
  const char *message = art_last_error(target->m)->message;
  cr_assert(strstr(message, words), "%s", message);
  cr_assert_eq(value, 42);
  return_to_source();
}

enum { CELLS = 300, TEXT_BYTES = 3001 };

// An array of cells that refer to each other at random. The last element is text.
static art_slots *new_tangle(const fixture *f, art_mutator *m) {
  art_root all = art_keep(m, art_new_array(m, f->slots, CELLS + 1));
  for (size_t i = 0; i <= CELLS; i++) {
    void *object = i < CELLS ? new_cell(f, m, i) : art_new_array(m, f->bytes, TEXT_BYTES);
    art_store(m, art_get(all), &((art_slots *)art_get(all))->at[i], object);
  }
  art_slots *array = art_get(all);
  memset(((art_bytes *)art_load(m, &array->at[CELLS]))->at, 'x', TEXT_BYTES);
  for (uint64_t i = 0, random = 1; i < CELLS; i++) {
    cell *c = art_load(m, &array->at[i]);
    art_store(m, c, &c->next, art_load(m, &array->at[next_random(&random) % CELLS]));
    art_store(m, c, &c->other, array);
  }
  return array;
}

static void expect_tangle(const fixture *f, art_mutator *m, art_slots *array) {
  cr_assert_eq(array->array.length, CELLS + 1);
  size_t right = 0;
  for (uint64_t i = 0, random = 1; i < CELLS; i++) {
    cell *c = art_load(m, &array->at[i]);
    right += art_type_of(m, c) == f->cell && c->value == i && art_load(m, &c->other) == array &&
             art_load(m, &c->next) == art_load(m, &array->at[next_random(&random) % CELLS]);
  }
  cr_assert_eq(right, CELLS);
  const art_bytes *text = art_load(m, &array->at[CELLS]);
  cr_assert_eq(text->array.length, TEXT_BYTES);
  cr_assert(text->at[0] == 'x' && memcmp(text->at, text->at + 1, TEXT_BYTES - 1) == 0);
}

EachCollector(isolates, copy_keeps_sharing_and_cycles_while_both_heaps_collect) {
  open_both("-Xmx16m -Xgc:gcstress=100,check", "-Xmx16m -Xgc:gcstress=100,check", NAN_BOXED);
  art_scope in_source = art_scope_open(source->m);
  art_root original = art_keep(source->m, new_tangle(source, source->m));
  uint64_t cycles = cycles_of(source);
  expect_tangle(target, target->m, copy(art_get(original)));
  cr_assert(cycles_of(source) > cycles && cycles_of(target) > 0);
  fixture_close(target);
  art_unblock(source->m);
  expect_tangle(source, source->m, art_get(original));
  art_scope_close(source->m, in_source);
  fixture_close(source);
}

EachCollector(isolates, long_list_is_copied_without_recursion) {
  enum { LENGTH = 50000 };
  open_both("-Xmx32m", "-Xmx32m", (art_encoding){0});
  expect_list(target->m, copy(art_get(new_list(source, source->m, LENGTH))), LENGTH);
  close_both();
}

EachCollector(isolates, full_target_is_an_error_and_both_heaps_go_on) {
  open_both("-Xmx32m", "-Xmx4m", (art_encoding){0});
  art_root list = art_keep(source->m, NULL);
  for (int i = 0; i < 50; i++) {
    push_cell(source, source->m, list, 0);
    void *ballast = art_new_array(source->m, source->bytes, 100 * KIB);
    art_store(source->m, art_get(list), &((cell *)art_get(list))->other, ballast);
  }
  expect_refusal(art_get(list), ART_OUT_OF_MEMORY, "Failed to allocate");
  expect_list(target->m, copy(art_get(new_list(source, source->m, 1000))), 1000);
  close_both();
}

// The size classes of some collectors round this one up.
static const art_type_spec odd = {.name = "odd", .size = 1001};

EachCollector(isolates, parcel_outlives_its_heap_and_opens_under_another_collector) {
  source = fixture_open("-Xmx16m");
  art_root all = art_keep(source->m, art_new_array(source->m, source->slots, 2));
  void *tangle = new_tangle(source, source->m);
  art_store(source->m, art_get(all), &((art_slots *)art_get(all))->at[0], tangle);
  char *bytes = art_new(source->m, art_define_type(source->heap, &odd, NULL));
  bytes[odd.size - 1] = 7;
  art_store(source->m, art_get(all), &((art_slots *)art_get(all))->at[1], bytes);
  art_parcel *parcel = art_pack(source->m, art_get_value(all));
  fixture_close(source);

  target = fixture_open("-Xgc:NoGC -Xmx16m");
  art_define_type(target->heap, &(art_type_spec){.name = "in between", .size = 8}, NULL);
  art_define_type(target->heap, &odd, NULL);
  art_value copies[2];
  for (int i = 0; i < 2; i++) {
    cr_assert_eq(art_unpack(target->m, parcel, &copies[i]), ART_OK);
    art_slots *array = art_unbox(copies[i]);
    expect_tangle(target, target->m, art_load(target->m, &array->at[0]));
    cr_assert_eq(((char *)art_load(target->m, &array->at[1]))[odd.size - 1], 7);
  }
  cr_assert_neq(copies[0], copies[1]);
  art_parcel_free(parcel);
  fixture_close(target);
}

Test(isolates, values_and_spare_tag_bits_arrive_unchanged) {
  open_both(NULL, NULL, LOW_TAGGED);
  cell *c = new_cell(source, source->m, 1);
  art_store_value(source->m, c, &c->next, art_box(source->m, c) | 4);
  art_store_value(source->m, c, &c->other, 1234);
  c = copy(c);
  cr_assert_eq(art_load_value(target->m, &c->next), art_box(target->m, c) | 4);
  cr_assert_eq(art_load_value(target->m, &c->other), 1234);
  return_to_source();
  cr_assert_null(copy(NULL));
  close_both();
}

static void do_nothing(void *object, void *context) {
  (void)object, (void)context;
}

static void *new_of(art_type_spec spec) {
  return art_new(source->m, art_define_type(source->heap, &spec, NULL));
}

Test(isolates, what_cannot_be_copied_is_named) {
  open_both(NULL, NULL, (art_encoding){0});
  art_mutator *m = source->m;
  expect_refusal(new_of((art_type_spec){.name = "exotic", .size = 16}), ART_BAD_ARGUMENT,
                 "has no type 'exotic'");
  expect_refusal(new_of((art_type_spec){.name = "cell", .size = sizeof(cell)}), ART_BAD_ARGUMENT,
                 "type 'cell' has another");
  expect_refusal(new_of((art_type_spec){.name = "file", .size = 16, .destructor = do_nothing}),
                 ART_BAD_ARGUMENT, "'file', whose destructor");
  expect_refusal(art_reference_new(m, ART_WEAK, NULL, NULL, 0), ART_BAD_ARGUMENT, "weak reference");
  expect_refusal(art_queue_new(m), ART_BAD_ARGUMENT, "'queue'");

  void *foreign = copy(new_cell(source, m, 0));
  return_to_source();
  cell *c = new_cell(source, m, 0);
  art_store_value(m, c, &c->next, (uintptr_t)foreign);
  expect_refusal(c, ART_BAD_ARGUMENT, "would be a reference");

  art_value value;
  cr_assert_eq(art_copy_graph(m, target->m, 0, &value), ART_BAD_STATE);
  cr_assert_eq(art_unpack(m, NULL, &value), ART_BAD_ARGUMENT);
  cr_assert_eq(art_copy_graph(target->m, m, 0, NULL), ART_BAD_ARGUMENT);
  return_to_source();
  art_parcel *parcel = art_pack(m, 0);
  copy(NULL);
  close_both();

  fixture *f = fixture_open_encoded(NULL, NAN_BOXED);
  cr_assert_eq(art_unpack(f->m, parcel, &value), ART_BAD_ARGUMENT);
  cr_assert(strstr(art_last_error(f->m)->message, "encode"));
  art_parcel_free(parcel);
  fixture_close(f);
}

Test(isolates, own_type_is_not_taken_for_a_built_in_one_that_looks_like_it) {
  const art_type_spec lookalikes[] = {
      {.name = "bytes", .size = sizeof(art_bytes), .element_size = 1},
      {.name = "queue", .size = 16, ART_SLOTS(ART_FIELD(cell, next))},
  };
  open_both(NULL, NULL, (art_encoding){0});
  for (size_t i = 0; i < COUNT_OF(lookalikes); i++) {
    const art_type *wanted = art_define_type(target->heap, &lookalikes[i], NULL);
    art_define_type(source->heap, &odd, NULL);  // so that the two have it at different indexes
    cr_assert_eq(art_type_of(target->m, copy(new_of(lookalikes[i]))), wanted);
    return_to_source();
  }
  copy(NULL);
  close_both();
}

// Under stress each poll collects, so the cycles count the polls.
Test(isolates, one_big_array_is_packed_in_pieces) {
  source = fixture_open("-Xmx16m -Xgc:gcstress=50,nogenerational_cc");
  void *array = art_new_array(source->m, source->slots, 128 * KIB);
  art_parcel_free(art_pack(source->m, art_box(source->m, array)));
  cr_assert_geq(cycles_of(source), 20);
  fixture_close(source);
}

// ---- Independence

static _Atomic bool is_done;

static void *keep_busy(void *unused) {
  fixture *f = fixture_open("-Xmx8m");
  new_list(f, f->m, 10000);
  for (int i = 0; i < 3; i++) {
    make_garbage(f, f->m, 4 * MIB);
    art_collect(f->m, ART_FULL);
  }
  cr_assert_geq(cycles_of(f), 3);
  fixture_close(f);
  is_done = true;
  return unused;
}

static void *run_beside_a_busy_isolate(bool polls) {
  fixture *f = fixture_open("-Xmx8m");
  art_root list = new_list(f, f->m, 100);
  art_stats before = stats_of(f);
  pthread_t thread;
  is_done = false;
  pthread_create(&thread, NULL, keep_busy, NULL);
  for (; polls && !is_done; sched_yield()) {
    art_poll(f->m);
    expect_list(f->m, art_get(list), 100);
  }
  pthread_join(thread, NULL);
  art_stats after = stats_of(f);
  cr_assert_eq(after.stalls.total_ns, before.stalls.total_ns);
  cr_assert_eq(after.pauses.count + cycles_of(f), 0);
  return f;
}

EachCollector(isolates, busy_one_adds_nothing_to_the_stalls_of_another) {
  fixture_close(run_beside_a_busy_isolate(true));
}

EachCollector(isolates, one_that_never_polls_does_not_hold_up_another) {
  fixture_close(run_beside_a_busy_isolate(false));
}

// ---- Freezing

EachCollector(freezing, reaches_all_of_a_graph_and_nothing_else_and_survives_collections) {
  fixture *f = fixture_open("-Xmx16m -Xgc:gcstress=100");
  art_mutator *m = f->m;
  art_root tangle = art_keep(m, new_tangle(f, m)), holder = art_keep(m, new_cell(f, m, 0));
  art_store(m, art_get(holder), &((cell *)art_get(holder))->next, art_get(tangle));
  cr_assert_eq(art_freeze(m, art_load(m, &((art_slots *)art_get(tangle))->at[0])), ART_OK);
  compact(m);
  art_slots *array = art_get(tangle);
  size_t frozen = art_is_frozen(array);
  for (size_t i = 0; i <= CELLS; i++) frozen += art_is_frozen(art_load(m, &array->at[i]));
  cr_assert_eq(frozen, CELLS + 2);
  cr_assert_not(art_is_frozen(art_get(holder)));
  expect_tangle(f, m, array);

  art_parcel *parcel = art_pack(m, art_get_value(tangle));
  art_value thawed;
  cr_assert_eq(art_unpack(m, parcel, &thawed), ART_OK);
  cr_assert_not(art_is_frozen(art_unbox(thawed)));
  art_parcel_free(parcel);
  fixture_close(f);
}

EachCollector(freezing, failure_freezes_nothing) {
  fixture *f = fixture_open("-Xmx16m");
  art_mutator *m = f->m;
  art_root list = new_list(f, m, 1);
  void *weak = art_reference_new(m, ART_WEAK, NULL, NULL, 0);
  art_store(m, art_get(list), &((cell *)art_get(list))->other, weak);
  push_cell(f, m, list, 1);
  cr_assert_eq(art_freeze(m, art_get(list)), ART_BAD_ARGUMENT);
  cr_assert(strstr(art_last_error(m)->message, "weak reference"));
  cr_assert_not(art_is_frozen(art_get(list)));
  cr_assert_eq(art_freeze(m, NULL), ART_OK);
  fixture_close(f);
}

#if HAS_RACE_POINTS
typedef struct {
  fixture *fixture;
  cell *pair[2];  // each refers to the other
  art_status status;
  size_t frozen;  // when the second thread's call returned
} overlap;

static size_t count_frozen(const overlap *o) {
  return art_is_frozen(o->pair[0]) + art_is_frozen(o->pair[1]);
}

static void *freeze_the_flagged_one(void *context) {
  overlap *o = context;
  art_mutator *m = art_attach(o->fixture->heap, NULL);
  o->status = art_freeze(m, o->pair[art_is_frozen(o->pair[1])]);
  o->frozen = count_frozen(o);
  art_detach(m);
  return NULL;
}

static void let_another_thread_freeze(void *o) {
  cr_assert_eq(count_frozen(o), 1);
  pthread_t thread;
  cr_assert_eq(pthread_create(&thread, NULL, freeze_the_flagged_one, o), 0);
  pthread_join(thread, NULL);
}

// Too little is allocated for any cycle to start.
EachCollector(freezing, does_not_take_a_cycle_that_another_thread_has_half_flagged_for_frozen) {
  fixture *f = fixture_open("-Xms16m -Xmx16m");
  art_mutator *m = f->m;
  cell *first = art_get(new_list(f, m, 2)), *second = art_load(m, &first->next);
  art_store(m, second, &second->next, first);
  overlap o = {f, .pair = {first, second}};
  ambush(RACE_FLAGGED, let_another_thread_freeze, &o);
  cr_assert_eq(art_freeze(m, first), ART_OK);
  cr_assert_eq(o.status, confines() ? ART_NOT_SHARED : ART_OK);
  cr_assert_eq(o.frozen, confines() ? 1 : 2);
  cr_assert_eq(count_frozen(&o), 2);
  fixture_close(f);
}
#endif
