// Slots under each encoding of references.
#include <string.h>

#include "tests/support/fixture.h"

typedef struct {
  art_slot key;
  uint64_t hash;
  art_slot value;
} row;

typedef struct {
  art_array array;
  row rows[];
} table;

static void under_each_encoding(void (*check)(fixture *f, art_mutator *m)) {
  const art_encoding encodings[] = {{0}, LOW_TAGGED, NAN_BOXED, {.tag = 0, .mask = 7}};
  for (size_t i = 0; i < 2 * COUNT_OF(encodings); i++) {
    const char *options = i % 2 ? "-Xmx64m -Xgc:check,gcstress=50" : "-Xmx64m";
    fixture *f = fixture_open_encoded(options, encodings[i / 2]);
    check(f, f->m);
    fixture_close(f);
  }
}

#define ENCODED_TEST(name)                      \
  static void name(fixture *f, art_mutator *m); \
  EachCollector(slots, name) {                  \
    under_each_encoding(name);                  \
  }                                             \
  static void name(fixture *f, art_mutator *m)

static uint64_t value_of(art_value reference) {
  return ((cell *)art_unbox(reference))->value;
}

ENCODED_TEST(numbers_that_resemble_addresses_keep_nothing_and_never_change) {
  art_root array = art_keep(m, art_new_array(m, f->slots, 8));
  art_collect(m, ART_YOUNG);
  art_root weak = art_keep(m, art_reference_new(m, ART_WEAK, new_cell(f, m, 1), NULL, 0));
  art_value real = art_box(m, art_reference_get(m, art_get(weak)));
  art_value numbers[] = {real ^ 1, real ^ (uint64_t)1 << 63, real ^ (uint64_t)1 << 62,
                         real ^ (uint64_t)1 << 44, m->tag ? real ^ m->tag : ~real};
  art_root roots[COUNT_OF(numbers)];
  art_slots *a = art_get(array);
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    art_store_value(m, a, &a->at[i], numbers[i]);
    roots[i] = art_keep_value(m, numbers[i]);
  }
  art_collect(m, ART_FULL);
  cr_assert_null(art_reference_get(m, art_get(weak)));
  a = art_get(array);
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    cr_assert(art_load_value(m, &a->at[i]) == numbers[i] && art_get_value(roots[i]) == numbers[i]);
  }
}

EachCollector(slots, a_vms_own_bits_survive_a_move) {
  const art_value own[] = {6, (uint64_t)3 << 48};
  for (size_t i = 0; i < 2; i++) {
    fixture *f = fixture_open_encoded("-Xmx16m", i ? NAN_BOXED : LOW_TAGGED);
    art_root holder = art_keep(f->m, new_cell(f, f->m, 1));
    new_cell(f, f->m, 0);  // a gap to slide over
    art_value before = art_box(f->m, new_cell(f, f->m, 2)) | own[i];
    cell *c = art_get(holder);
    art_store_value(f->m, c, &c->next, before);
    compact(f->m);
    art_value after = art_load_value(f->m, &((cell *)art_get(holder))->next);
    cr_assert((after != before) == can_move() && value_of(after) == 2);
    cr_assert_eq(after, art_box(f->m, art_unbox(after)) | own[i]);
    fixture_close(f);
  }
}

Test(slots, an_encoding_that_takes_address_bits_is_refused) {
  art_error error;
  cr_assert_null(art_heap_create(&(art_config){.encoding = {8, 15}}, &error));
  cr_assert_eq(error.status, ART_BAD_ARGUMENT);
  cr_assert_null(art_heap_create(&(art_config){.encoding = {1, 0}}, &error));
}

ENCODED_TEST(swap_compares_with_where_the_object_is_now) {
  art_root list = new_list(f, m, 2), second = art_keep(m, NULL);
  art_set(second, art_load(m, &((cell *)art_get(list))->next));
  begin_cycle(f, ART_YOUNG);
  cell *first = art_get(list);
  cr_assert(!art_compare_and_swap(m, first, &first->next, NULL, first));
  cr_assert(art_compare_and_swap(m, first, &first->next, art_get(second), NULL));
  cr_assert(art_compare_and_swap(m, first, &first->next, NULL, first));
  cr_assert(art_compare_and_swap_value(m, first, &first->other, 0, 42));
  cr_assert(!art_compare_and_swap_value(m, first, &first->other, 0, 43));
  cr_assert(art_load(m, &first->next) == first && art_load_value(m, &first->other) == 42);
}

static unsigned next_turn;

static void push_by_swapping(fixture *f, art_mutator *m, unsigned index, void *anchor) {
  for (size_t i = 0; i < 5000; i++) {
    cell *c = new_cell(f, m, index + next_turn), *holder = art_handle_get(m, anchor), *top;
    do {
      top = art_load(m, &holder->next);
      art_store(m, c, &c->next, top);
    } while (!art_compare_and_swap(m, holder, &holder->next, top, c));
    make_garbage(f, m, 2 * KIB);
  }
}

EachCollector(slots, threads_that_swap_lose_no_update) {
  fixture *f = fixture_open_encoded("-Xmx16m", LOW_TAGGED);
  art_handle *anchor = art_handle_new(f->m, new_cell(f, f->m, 0), NULL);
  if (confines()) {  // they can only take turns, each with what the last has left
    art_detach(f->m);
    f->m = art_attach(f->heap, NULL);
    for (next_turn = 0; next_turn < 4; next_turn++) run_threads(f, 1, push_by_swapping, anchor);
  } else {
    run_threads(f, 4, push_by_swapping, anchor);
  }
  size_t counts[4] = {0};
  for (cell *c = art_handle_get(f->m, anchor); (c = art_load(f->m, &c->next));) counts[c->value]++;
  for (size_t i = 0; i < 4; i++) cr_assert_eq(counts[i], 5000);
  fixture_close(f);
}

static art_root new_table(fixture *f, art_mutator *m, const art_type *type, size_t length) {
  art_root kept = art_keep(m, art_new_array(m, type, length));
  for (size_t i = 0; i < length; i++) {
    cell *c = new_cell(f, m, i);
    table *t = art_get(kept);
    t->rows[i].hash = i;
    art_store(m, t, &t->rows[i].value, c);
  }
  return kept;
}

ENCODED_TEST(copying_structs_is_a_memmove_with_barriers) {
  art_type_spec spec = {.name = "table",
                        .size = sizeof(table),
                        .element_size = sizeof(row),
                        ART_ELEMENT_SLOTS(ART_FIELD(row, key), ART_FIELD(row, value))};
  const art_type *type = art_define_type(f->heap, &spec, NULL);
  enum { LENGTH = 1000 };
  art_root old = art_keep(m, art_new_array(m, type, LENGTH));
  art_collect(m, ART_YOUNG);
  art_root young = new_table(f, m, type, LENGTH);
  size_t model[LENGTH];
  for (size_t i = 0; i < LENGTH; i++) model[i] = i;
  cr_assert_eq(art_array_copy(m, art_get(old), 0, art_get(young), 0, LENGTH), ART_OK);
  art_set(young, NULL);

  static const size_t moves[][3] = {
      {1, 0, 999}, {0, 300, 700}, {500, 100, 500}, {7, 7, 9}, {1000, 0, 0}};
  for (size_t k = 0; k < COUNT_OF(moves); k++) {
    const size_t *move = moves[k];
    expect_sound(m);
    begin_cycle(f, k % 2 ? ART_FULL : ART_YOUNG);
    cr_assert_eq(art_array_copy(m, art_get(old), move[0], art_get(old), move[1], move[2]), ART_OK);
    memmove(model + move[0], model + move[1], move[2] * sizeof *model);
  }
  art_collect(m, ART_FULL);
  table *t = art_get(old);
  for (size_t i = 0; i < LENGTH; i++) {
    if (t->rows[i].hash != model[i] || value_of(art_load_value(m, &t->rows[i].value)) != model[i]) {
      cr_assert_fail("row %zu is wrong", i);
    }
  }
}

ENCODED_TEST(filling_an_old_array_keeps_the_young_value) {
  art_root array = art_keep(m, art_new_array(m, f->slots, 5000));
  art_collect(m, ART_YOUNG);
  art_value value = art_box(m, new_cell(f, m, 9));
  cr_assert_eq(art_array_fill(m, art_get(array), 1, 4998, value), ART_OK);
  art_collect(m, ART_YOUNG);
  art_slots *a = art_get(array);
  cr_assert(!art_load(m, &a->at[0]) && !art_load(m, &a->at[4999]));
  cr_assert_eq(art_load(m, &a->at[1]), art_load(m, &a->at[4998]));
  cr_assert_eq(value_of(art_load_value(m, &a->at[2500])), 9);
}

EachCollector(slots, bulk_calls_refuse_what_is_out_of_bounds_or_of_another_type) {
  fixture *f = fixture_open("-Xmx16m");
  art_mutator *m = f->m;
  art_root slots = art_keep(m, art_new_array(m, f->slots, 10));
  art_bytes *bytes = art_new_array(m, f->bytes, 10);
  cr_assert_eq(art_array_copy(m, bytes, 0, art_get(slots), 0, 1), ART_BAD_ARGUMENT);
  cr_assert_eq(art_array_copy(m, bytes, 5, bytes, 0, 6), ART_BAD_ARGUMENT);
  cr_assert_eq(art_array_copy(m, bytes, 0, bytes, 2, SIZE_MAX), ART_BAD_ARGUMENT);
  cr_assert_eq(art_array_fill(m, art_get(slots), 11, 0, 0), ART_BAD_ARGUMENT);
  cr_assert_eq(art_array_fill(m, new_cell(f, m, 0), 0, 0, 0), ART_BAD_ARGUMENT);
  fixture_close(f);
}
