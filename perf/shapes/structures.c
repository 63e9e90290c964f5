// One structure that is very deep, very wide, or both.
#include <string.h>
#include <sys/param.h>

#include "perf/harness/quantity.h"
#include "perf/shapes/shape.h"

static void check_list(shape_run *run, art_root list) {
  shape_expect_list(run->trial.m, art_get(list), run->size);
}

void list_shape(shape_run *run) {
  shape_exercise(run, check_list, trial_new_list(&run->trial, run->size));
}

static void check_array(shape_run *run, art_root array) {
  for (size_t i = 0; i < run->size; i++) trial_expect_cell(shape_get(run->trial.m, array, i), i);
}

void array_shape(shape_run *run) {
  shape_exercise(run, check_array, shape_new_cells(run, run->size));
}

// ---- Combs. Each link of one has a tooth on either side of the next link, so a depth-first trace
// leaves work behind at every link, and has the rest of the array in hand when its queue overflows.

enum { COMBS = 2, ELEMENTS_PER_LINK = 8 };
enum { LEFT_TOOTH, NEXT_LINK, RIGHT_TOOTH, LINK_SLOTS };

static size_t links_in_a_comb(const shape_run *run) {
  return run->size / ELEMENTS_PER_LINK / COMBS;
}

// It refers to itself, since a tracer need not come back to a leaf.
static cell *new_tooth(const trial *t, uint64_t value) {
  cell *c = trial_new_cell(t, t->m, value);
  art_store(t->m, c, &c->next, c);
  return c;
}

static void check_combs(shape_run *run, art_root array) {
  art_mutator *m = run->trial.m;
  art_scope scope = art_scope_open(m);
  art_root link = art_keep(m, NULL);
  for (size_t comb = 0; comb < MIN(COMBS, run->size); comb++) {
    art_set(link, shape_get(m, array, comb));
    for (size_t i = links_in_a_comb(run); i-- > 0; art_set(link, shape_get(m, link, NEXT_LINK))) {
      trial_expect_cell(shape_get(m, link, LEFT_TOOTH), i);
      trial_expect_cell(shape_get(m, link, RIGHT_TOOTH), ~i);
    }
    REQUIRE(!art_get(link), "a comb has grown");
  }
  for (size_t i = COMBS; i < run->size; i++) trial_expect_cell(shape_get(m, array, i), i);
  art_scope_close(m, scope);
}

void combs_shape(shape_run *run) {
  const trial *t = &run->trial;
  art_root array = shape_new_cells(run, run->size), link = art_keep(t->m, NULL);
  for (size_t comb = 0; comb < MIN(COMBS, run->size); comb++) {
    shape_set(t->m, array, comb, NULL);
    for (size_t i = 0; i < links_in_a_comb(run); i++) {
      art_set(link, trial_got(t->m, art_new_array(t->m, t->slots, LINK_SLOTS)));
      shape_set(t->m, link, LEFT_TOOTH, new_tooth(t, i));
      shape_set(t->m, link, NEXT_LINK, shape_get(t->m, array, comb));
      shape_set(t->m, link, RIGHT_TOOTH, new_tooth(t, ~i));
      shape_set(t->m, array, comb, art_get(link));
    }
  }
  art_set(link, NULL);
  shape_exercise(run, check_combs, array);
}

// ---- Huge objects. Later rounds get memory that earlier ones have dirtied.

enum { HUGE_ROUNDS = 3, WORDS_PER_POLL = 512 };

static art_root new_zeroed(art_mutator *m, const art_type *type, size_t length, size_t words) {
  static const uint64_t zeros[WORDS_PER_POLL];
  art_root array = art_keep(m, trial_got(m, art_new_array(m, type, length)));
  for (size_t i = 0; i < words; i += WORDS_PER_POLL, art_poll(m)) {
    const uint8_t *at = ((art_bytes *)art_get(array))->at + i * sizeof *zeros;
    REQUIRE(memcmp(at, zeros, MIN(WORDS_PER_POLL, words - i) * sizeof *zeros) == 0,
            "a new array is not zeroed near word %zu", i);
  }
  return array;
}

static void copy_references(const shape_run *run, art_mutator *m, uint64_t round) {
  const trial *t = &run->trial;
  size_t length = run->size;
  art_root from = new_zeroed(m, t->slots, length, length);
  art_root to = new_zeroed(m, t->slots, length, length);
  art_value filler = art_box(m, trial_new_cell(t, m, round));
  trial_did(m, art_array_fill(m, art_get(from), 0, length, filler));
  trial_did(m, art_array_copy(m, art_get(to), 0, art_get(from), 0, length));
  for (size_t i = 0; i < length; i++) trial_expect_cell(shape_get(m, to, i), round);
}

static uint64_t *word_of(art_root bytes, size_t index) {
  return (uint64_t *)((art_array *)art_get(bytes) + 1) + index;
}

static void copy_bytes(const shape_run *run, art_mutator *m) {
  size_t words = run->size, bytes = words * sizeof(uint64_t);
  art_root from = new_zeroed(m, run->trial.bytes, bytes, words);
  art_root to = new_zeroed(m, run->trial.bytes, bytes, words);
  for (size_t i = 0; i < words; i++, art_poll(m)) *word_of(from, i) = cell_seal(i);
  trial_did(m, art_array_copy(m, art_get(to), 0, art_get(from), 0, bytes));
  for (size_t i = 0; i < words; i++, art_poll(m)) {
    REQUIRE(*word_of(to, i) == cell_seal(i), "word %zu was not copied", i);
  }
}

static void handle_huge_objects(const shape_run *run, art_mutator *m, void *context) {
  (void)context;
  for (uint64_t round = 0; round <= HUGE_ROUNDS; round++) {
    art_scope scope = art_scope_open(m);
    if (round < HUGE_ROUNDS) {
      copy_references(run, m, round);
    } else {
      copy_bytes(run, m);
    }
    art_scope_close(m, scope);
  }
}

// This thread's garbage asks for the pauses that the other must not keep waiting.
void huge_shape(shape_run *run) {
  shape_thread *other = shape_start_thread(run, handle_huge_objects, NULL);
  while (run->trial.collector->collects && !shape_thread_has_ended(other)) {
    shape_make_garbage(run, BYTES_PER_MIB);
  }
  shape_join(run, other);
}
