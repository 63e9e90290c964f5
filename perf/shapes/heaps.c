// Whole heaps: nearly full, nearly empty, and big.
#include <stdlib.h>
#include <string.h>

#include "perf/harness/rand.h"
#include "perf/shapes/shape.h"

enum { KIB = 1024 };

// An array of bytes that starts and ends with a seal.
static art_bytes *new_sealed(const trial *t, size_t object_bytes, uint64_t value) {
  art_bytes *b = trial_got(t->m, art_new_array(t->m, t->bytes, object_bytes - sizeof *b));
  uint64_t seal = cell_seal(value);
  memcpy(b->at, &seal, sizeof seal);
  memcpy(b->at + b->array.length - sizeof seal, &seal, sizeof seal);
  return b;
}

static void expect_sealed(const art_bytes *b, size_t object_bytes, uint64_t value) {
  uint64_t seal = cell_seal(value);
  REQUIRE(b && b->array.length == object_bytes - sizeof *b && !memcmp(b->at, &seal, sizeof seal) &&
              !memcmp(b->at + b->array.length - sizeof seal, &seal, sizeof seal),
          "array %zu is damaged", (size_t)value);
}

// ---- 95% live. Replacing at random leaves every region a little empty, and none very.

enum { LIVE_PERCENT = 95, SMALLEST_BYTES = 32, SIZE_STEP_BYTES = 16, SIZES = 7 };
enum { MEAN_BYTES = SMALLEST_BYTES + SIZE_STEP_BYTES * (SIZES - 1) / 2 };

// Sizes that no size class rounds up, so that the heap is as full under every collector.
static size_t crowded_bytes(size_t index) {
  return SMALLEST_BYTES + SIZE_STEP_BYTES * (index % SIZES);
}

void crowded_shape(shape_run *run) {
  const trial *t = &run->trial;
  size_t count = run->size * KIB * LIVE_PERCENT / 100 / (MEAN_BYTES + sizeof(art_slot));
  art_root array = shape_new_array(run, count);
  uint8_t *versions = shape_new_table(count, sizeof *versions);
  for (size_t i = 0; i < count; i++) shape_set(t->m, array, i, new_sealed(t, crowded_bytes(i), i));
  rand_state random = rand_start();
  for (size_t replaced = 0; replaced < count / 8; replaced++) {
    size_t i = rand_below(&random, (uint32_t)count);
    shape_set(t->m, array, i, new_sealed(t, crowded_bytes(i), i + ++versions[i]));
  }
  for (size_t i = 0; i < count; i++)
    expect_sealed(shape_get(t->m, array, i), crowded_bytes(i), i + versions[i]);
  free(versions);
}

// ---- Survivors among garbage, which lives long enough to be promoted with them. Half of it is of
// their own size, so size classes do not sort it out.

enum { BATCHES = 32, GARBAGE_CELLS = KIB / 2 / sizeof(cell) };

static void push(art_mutator *m, art_root list, cell *c) {
  art_store(m, c, &c->next, art_get(list));
  art_set(list, c);
}

static void check_survivors(shape_run *run, art_root survivors) {
  shape_expect_list(run->trial.m, art_get(survivors), run->size);
}

void sparse_shape(shape_run *run) {
  const trial *t = &run->trial;
  art_root survivors = art_keep(t->m, NULL), batch = art_keep(t->m, NULL);
  for (size_t i = 0; i < run->size; i++) {
    if (i % (run->size / BATCHES + 1) == 0) art_set(batch, NULL);
    push(t->m, survivors, trial_new_cell(t, t->m, i));
    for (size_t j = 0; j < GARBAGE_CELLS; j++) push(t->m, batch, trial_new_cell(t, t->m, j));
    size_t slots = (KIB / 2 - sizeof(art_slots)) / sizeof(art_slot);
    art_slots *rest = trial_got(t->m, art_new_array(t->m, t->slots, slots));
    art_store(t->m, rest, &rest->at[0], art_get(batch));
    art_set(batch, rest);
  }
  art_set(batch, NULL);
  shape_exercise(run, check_survivors, survivors);
}

// ---- A big heap

enum { LEAF_BYTES = KIB };

static void check_leaves(shape_run *run, art_root array) {
  for (size_t i = 0; i < run->size; i++)
    expect_sealed(shape_get(run->trial.m, array, i), LEAF_BYTES, i);
}

// Two thirds of the first eighth are replaced, so there are regions to evacuate too.
void big_shape(shape_run *run) {
  const trial *t = &run->trial;
  art_root array = shape_new_array(run, run->size);
  for (size_t i = 0; i < run->size; i++) shape_set(t->m, array, i, new_sealed(t, LEAF_BYTES, i));
  for (size_t i = 0; i < run->size / 8; i++) {
    if (i % 3) shape_set(t->m, array, i, new_sealed(t, LEAF_BYTES, i));
  }
  shape_exercise(run, check_leaves, array);
}
