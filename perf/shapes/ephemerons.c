// Ephemerons in the orders that make a collector go over them again and again.
#include <stdlib.h>

#include "perf/harness/rand.h"
#include "perf/shapes/shape.h"

static art_ephemeron *new_ephemeron(art_mutator *m, void *key, void *value) {
  return trial_got(m, art_ephemeron_new(m, key, art_box(m, value)));
}

static void expect_cleared(art_mutator *m, art_ephemeron *e) {
  REQUIRE(!art_ephemeron_key(m, e) && !art_ephemeron_value(m, e), "an ephemeron outlives its key");
}

// ---- Chains. Link i has cell i for its key and the next for its value. They are in an array,
// whose last element is the only other reference to cell 0.

// Returns the link's number.
static uint64_t expect_link(art_mutator *m, art_ephemeron *link) {
  const cell *key = art_ephemeron_key(m, link);
  REQUIRE(key, "a link of the chain has lost its key");
  trial_expect_cell(key, key->value);
  trial_expect_cell(art_unbox(art_ephemeron_value(m, link)), key->value + 1);
  return key->value;
}

static void check_chain(shape_run *run, art_root links) {
  art_mutator *m = run->trial.m;
  for (size_t i = 0; i < run->size; i++) expect_link(m, shape_get(m, links, i));
}

// Link i is at `places[i]`. Frees them.
static void run_chain(shape_run *run, size_t *places) {
  art_mutator *m = run->trial.m;
  art_root cells = shape_new_cells(run, run->size + 1), links = shape_new_array(run, run->size + 1);
  art_root key = art_keep(m, NULL);
  for (size_t i = 0; i < run->size; i++) {
    art_set(key, shape_get(m, cells, i));
    void *value = shape_get(m, cells, i + 1);
    shape_set(m, links, places[i], new_ephemeron(m, art_get(key), value));
  }
  shape_set(m, links, run->size, shape_get(m, cells, 0));
  art_set(cells, NULL);
  art_set(key, NULL);
  shape_exercise(run, check_chain, links);

  size_t cut = run->size / 2;
  art_ephemeron_set(m, shape_get(m, links, places[cut]), 0);
  trial_did(m, art_collect(m, ART_FULL));
  for (size_t i = 0; i < cut; i++)
    REQUIRE(expect_link(m, shape_get(m, links, places[i])) == i, "link %zu has another's key", i);
  for (size_t i = cut + 1; i < run->size && run->trial.collector->collects; i++)
    expect_cleared(m, shape_get(m, links, places[i]));
  free(places);
}

static size_t *new_places(size_t count, bool reversed) {
  size_t *places = shape_new_table(count, sizeof *places);
  for (size_t i = 0; i < count; i++) places[i] = reversed ? count - 1 - i : i;
  return places;
}

void chain_shape(shape_run *run) {
  run_chain(run, new_places(run->size, false));
}

void reversed_chain_shape(shape_run *run) {
  run_chain(run, new_places(run->size, true));
}

void shuffled_chain_shape(shape_run *run) {
  size_t *places = new_places(run->size, false);
  rand_state random = rand_start();
  for (size_t i = 1; i < run->size; i++) {
    size_t other = rand_below(&random, (uint32_t)i + 1);
    places[i] = places[other];
    places[other] = i;
  }
  run_chain(run, places);
}

// ---- One key, which is the last element of their array

static void check_values(shape_run *run, art_root entries) {
  art_mutator *m = run->trial.m;
  for (size_t i = 0; i < run->size; i++)
    trial_expect_cell(art_unbox(art_ephemeron_value(m, shape_get(m, entries, i))), i);
}

void one_key_shape(shape_run *run) {
  art_mutator *m = run->trial.m;
  art_root entries = shape_new_cells(run, run->size + 1), value = art_keep(m, NULL);
  for (size_t i = 0; i < run->size; i++) {
    art_set(value, shape_get(m, entries, i));
    void *key = shape_get(m, entries, run->size);
    shape_set(m, entries, i, new_ephemeron(m, key, art_get(value)));
  }
  art_set(value, NULL);
  // No read of this thread's reaches the key early.
  shape_make_garbage(run, run->size * sizeof(cell));
  trial_did(m, art_collect(m, ART_FULL));
  shape_exercise(run, check_values, entries);

  shape_set(m, entries, run->size, NULL);
  trial_did(m, art_collect(m, ART_FULL));
  for (size_t i = 0; i < run->size && run->trial.collector->collects; i++)
    expect_cleared(m, shape_get(m, entries, i));
}
