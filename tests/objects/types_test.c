#include "objects/types.h"

#include <criterion/criterion.h>
#include <string.h>

#include "perf/harness/rand.h"

static type_table table;
static art_error error;

static void open_table(void) {
  cr_assert(type_table_init(&table));
}

static void close_table(void) {
  type_table_destroy(&table);
}

TestSuite(types, .init = open_table, .fini = close_table);

static const type_info *define(art_type_spec spec) {
  return type_info_of(type_table_define(&table, &spec, &error));
}

// A list of slots named a and b, and its length.
#define ONE(a) (art_field[]){{"a", a}}, 1
#define TWO(a, b) (art_field[]){{"a", a}, {"b", b}}, 2
#define NONE NULL, 0

Test(types, impossible_layout_is_refused_with_its_reason) {
  const struct {
    art_type_spec spec;
    const char *message;
  } cases[] = {
      {{.name = "t", 7, NONE, 0, NONE}, "too small to start with an art_header"},
      {{.name = "t", 8, NONE, 1, NONE}, "too small to start with an art_array"},
      {{.name = "t", GIB + 1, NONE, 0, NONE}, "1 GiB at most"},
      {{.name = "t", 16, NONE, GIB + 1, NONE}, "1 GiB at most"},
      {{.name = "t", 16, NULL, 1, 0, NONE}, "a count of slots but no list"},
      {{.name = "t", 16, NONE, 8, NULL, 1}, "a count of slots but no list"},
      {{.name = "t", 8, TWO(8, 16), 0, NONE}, "more slots than fit"},
      {{.name = "t", 16, NONE, 0, ONE(0)}, "more slots than fit"},
      {{.name = "t", 16, ONE(8), .unzeroed = true}, "it has slots, so it cannot be unzeroed"},
      {{.name = "t", 16, NONE, 8, ONE(0), .unzeroed = true}, "so it cannot be unzeroed"},
      {{.name = "t", 20, NONE, 8, ONE(0)}, "elements that have slots must be aligned"},
      {{.name = "t", 16, NONE, 12, ONE(0)}, "elements that have slots must be aligned"},
      {{.name = "t", 32, ONE(12), 0, NONE}, "type 't': slot 'a' at offset 12 is not aligned"},
      {{.name = "t", 23, TWO(16, 8), 0, NONE}, "'a' at offset 16 lies past the end"},
      {{.name = "t", 16, ONE(SIZE_MAX - 7), 0, NONE}, "lies past the end"},
      {{.name = "t", 16, NONE, 16, TWO(0, 16)}, "'b' at offset 16 lies past the end"},
      {{.name = "t", 32, TWO(8, 0), 0, NONE}, "'b' at offset 0 overlaps the header"},
      {{.name = "t", 32, ONE(8), 1, NONE}, "'a' at offset 8 overlaps the header"},
      {{.name = "t", 32, TWO(16, 16), 0, NONE}, "at offset 16 is listed twice"},
      {{.name = "t", 16, NONE, 16, TWO(0, 0)}, "at offset 0 is listed twice"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    cr_expect_null(define(cases[i].spec), "case %zu", i);
    cr_expect(error.status == ART_BAD_ARGUMENT && strstr(error.message, cases[i].message),
              "case %zu: %s", i, error.message);
  }
  cr_assert_null(type_table_define(&table, &cases[0].spec, NULL));
}

Test(types, header_leads_back_to_each_of_65535_types_and_the_next_is_refused) {
  for (int i = 0; i < 65535; i++) {
    const type_info *type = define((art_type_spec){.size = 8});
    cr_assert(type && type->fast.header.bits && !(type->fast.header.bits & HEADER_FORWARDED));
    cr_assert_eq(type_in_header(table.types, type->fast.header.bits | HEADER_STAYS), type);
  }
  cr_assert_null(define((art_type_spec){.size = 8}));
  cr_assert_eq(error.status, ART_LIMIT_REACHED);
}

// Lists the words whose bits are set in `mask`, last first.
static size_t list_fields(art_field *fields, unsigned mask) {
  size_t count = 0;
  for (size_t word = 8; word-- > 0;) {
    if (mask >> word & 1) fields[count++] = (art_field){NULL, 8 * word};
  }
  return count;
}

static void count_visits(slot_run run, void *object) {
  cr_assert_gt(run.count, 0);
  uint64_t *visits = (uint64_t *)object + 32;
  for (size_t i = 0; i < run.count; i++) visits[slot_run_at(run, i) - (art_slot *)object]++;
}

// Bit i of a mask says that word i is a slot.
static void check_layout(size_t words, unsigned mask, size_t element_words, unsigned element_mask) {
  art_field fixed[8], element[8];
  const type_info *type = define((art_type_spec){.name = "t",
                                                 8 * words,
                                                 fixed,
                                                 list_fields(fixed, mask),
                                                 8 * element_words,
                                                 element,
                                                 list_fields(element, element_mask)});
  cr_assert(type, "%s", error.message);
  cr_assert_eq(type_has_slots(type), mask || element_mask);
  for (size_t length = 0; length < 4; length++) {
    uint64_t object[64] = {type->fast.header.bits, length};  // and the visits to each word
    size_t end = words + length * element_words;
    cr_assert_eq(object_bytes(type, object), 8 * end);
    object_each_run(type, object, count_visits, object);
    for (size_t i = 0; i < 32; i++) {
      bool is_slot =
          i < words ? mask >> i & 1 : i < end && element_mask >> (i - words) % element_words & 1;
      cr_assert_eq(object[32 + i], is_slot, "word %zu of %#x, %#x", i, mask, element_mask);
    }
  }
}

Test(types, runs_visit_each_slot_once_in_every_small_layout) {
  for (size_t element_words = 0; element_words <= 4; element_words++) {
    size_t header_words = element_words ? 2 : 1;
    for (size_t words = header_words; words <= 7; words++) {
      for (unsigned mask = 0; mask < 1U << words; mask += 1U << header_words) {
        for (unsigned element_mask = 0; element_mask < 1U << element_words; element_mask++) {
          check_layout(words, mask, element_words, element_mask);
        }
      }
    }
  }
}

Test(types, sizes_round_up_to_words_and_go_inline_only_under_12_kib) {
  const type_info *small = define((art_type_spec){.size = 12273});
  const type_info *large = define((art_type_spec){.size = 12281});
  cr_assert(small->fast.rounded_size == 12280 && large->fast.rounded_size == 12288);
  cr_assert_eq(small->fast.cursor_offset, offsetof(art_mutator, cursors[MAIN_CURSOR]));
  cr_assert_eq(large->fast.cursor_offset, offsetof(art_mutator, cursors[EMPTY_CURSOR]));
  cr_assert_eq(small->fast.inline_lengths, 0);

  rand_state r = rand_start();
  for (int round = 0; round < 500; round++) {
    size_t size = 16 + rand_below(&r, 13000), element_size = 1 + rand_below(&r, 40), length = 0;
    const type_info *type = define((art_type_spec){.size = size, .element_size = element_size});
    while (size + length * element_size <= 12280) length++;
    cr_assert_eq(type->fast.inline_lengths, length);
    cr_assert_eq(instance_bytes(type, 5), (size + 5 * element_size + 7) / 8 * 8);
  }
}

Test(types, longest_array_overflows_neither_its_size_nor_a_run) {
  const type_info *wide = define((art_type_spec){.name = "wide", GIB, NONE, GIB, NONE});
  cr_assert_eq(instance_bytes(wide, wide->max_length) / GIB, wide->max_length + 1);
  cr_assert_eq(define((art_type_spec){.name = "pairs", 16, NONE, 16, TWO(0, 8)})->max_length,
               INT32_MAX);
}

static const char *slot_name(const type_info *type, size_t offset) {
  static char text[64];
  type_name_slot(type, offset, text, sizeof text);
  return text;
}

Test(types, slots_are_named_from_the_tables_own_copy_of_the_specification) {
  char name[] = "table", key[] = "key";
  art_field entry[] = {{"value", 16}, {key, 0}};
  const type_info *type = define((art_type_spec){.name = name, 32, TWO(24, 16), 24, entry, 2});
  name[0] = key[0] = 'X';
  cr_assert_str_eq(art_type_name(&type->fast), "table");
  cr_assert_str_eq(slot_name(type, 24), "table.a");
  cr_assert_str_eq(slot_name(type, 48), "table[0].value");
  cr_assert_str_eq(slot_name(type, 104), "table[3].key");
  type = define((art_type_spec){.name = "slots", 16, NONE, 8, &(art_field){"", 0}, 1});
  cr_assert_str_eq(slot_name(type, 32), "slots[2]");
}

__attribute__((weak)) int __lsan_do_recoverable_leak_check(void);

Test(leak_sanitizer, finds_no_leak_in_a_heap_that_is_still_alive) {
  if (!__lsan_do_recoverable_leak_check) cr_skip_test("this build has no LeakSanitizer");
  static art_heap *heap;
  art_error error;
  cr_assert(heap = art_heap_create(&(art_config){.options = "-Xmx8m"}, &error));
  cr_assert_eq(__lsan_do_recoverable_leak_check(), 0);
  art_heap_destroy(heap);
}
