// Types whose objects the heap need not zero.
#include <string.h>

#include "art_heap/heap.h"
#include "tests/support/fixture.h"

static const art_type *define_text(const fixture *f) {
  art_type_spec spec = {
      .name = "text", .size = sizeof(art_bytes), .element_size = 1, .unzeroed = true};
  return art_define_type(f->heap, &spec, NULL);
}

static art_bytes *new_text(const fixture *f, const art_type *type, size_t length, int byte) {
  art_bytes *text = art_new_array(f->m, type, length);
  cr_assert(text && text->array.length == length);
  memset(text->at, byte, length);
  return text;
}

// So that the memory which is handed out next has no zero in it.
static void soil(const fixture *f, const art_type *type) {
  for (int i = 0; i < 1000; i++) new_text(f, type, 1001, 0xFF);
  art_collect(f->m, ART_YOUNG);
}

EachCollector(unzeroed, objects_keep_their_bytes_and_leave_their_neighbours_zeroed) {
  fixture *f = fixture_open("-Xmx16m");
  const art_type *type = define_text(f);
  enum { KEPT = 200 };
  art_root kept = art_keep(f->m, art_new_array(f->m, f->slots, KEPT));
  for (size_t i = 0; i < 30 * (size_t)KEPT; i++) {
    art_bytes *text = new_text(f, type, i % KEPT * 7, (int)(i % KEPT) + 1);
    art_slots *slots = art_get(kept);
    art_store(f->m, slots, &slots->at[i % KEPT], text);
    const cell *fresh = art_new(f->m, f->cell);
    cr_assert(!fresh->next.bits && !fresh->other.bits && !fresh->value);
    if (i % 2000 == 1999) compact(f->m);
  }
  for (size_t i = 0; i < KEPT; i++) {
    const art_bytes *text = art_load(f->m, &((art_slots *)art_get(kept))->at[i]);
    size_t same = 0;
    while (same < text->array.length && text->at[same] == i + 1) same++;
    cr_assert(same == 7 * i && text->array.length == same);
  }
  fixture_close(f);
}

Test(unzeroed, empty_array_has_no_length_whichever_call_made_it) {
  fixture *f = fixture_open("-Xmx16m -XX:GcThreads=0");
  const art_type *type = define_text(f);
  soil(f, type);
  for (int i = 0; i < 1000; i++) {
    cr_assert_eq(((art_array *)art_new(f->m, type))->length, 0);
    cr_assert_eq(((art_array *)art_new_array(f->m, type, 0))->length, 0);
  }
  fixture_close(f);
}

Test(unzeroed, interning_ignores_what_lies_past_the_end) {
  fixture *f = fixture_open("-Xmx16m");
  const art_type *type = define_text(f);
  art_bytes *text = new_text(f, type, 8, 'a');
  text->array.length = 3;  // as if the memory had held that
  art_root first = art_keep(f->m, art_intern(f->m, text));
  text = new_text(f, type, 8, 'b');
  text->array.length = 3;
  memset(text->at, 'a', 3);
  void *second = art_intern(f->m, text);
  cr_assert_eq(second, art_get(first));
  void *third = art_intern(f->m, new_text(f, type, 3, 'b'));
  cr_assert_neq(third, art_get(first));
  fixture_close(f);
}

Test(unzeroed, check_mode_poisons_a_new_object) {
  fixture *f = fixture_open("-Xmx16m -Xgc:check");
  uint64_t word;
  memcpy(&word, ((art_bytes *)art_new_array(f->m, define_text(f), sizeof word))->at, sizeof word);
  cr_assert_eq(word, POISON_WORD);
  fixture_close(f);
}

// Its compactor walks the nursery, and takes whatever is not zero for a header.
Test(unzeroed, memory_is_zeroed_all_the_same_under_Dart) {
  fixture *f = fixture_open("-Xmx16m");
  const art_type *type = define_text(f);
  soil(f, type);
  for (int i = 0; i < 1000; i++)
    cr_assert_eq(((art_bytes *)art_new_array(f->m, type, 99))->at[98], 0);
  fixture_close(f);
}
