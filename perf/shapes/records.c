// Very many of each thing that the heap keeps a record of.
#include <stdlib.h>

#include "perf/shapes/shape.h"

// Drops the odd ones, and has a full cycle find that out.
static void drop_half(const shape_run *run, art_root cells) {
  art_mutator *m = run->trial.m;
  for (size_t i = 1; i < run->size; i += 2, art_poll(m)) shape_set(m, cells, i, NULL);
  trial_did(m, art_collect(m, ART_FULL));
}

static size_t dropped_count(const shape_run *run) {
  return run->trial.collector->collects ? run->size / 2 : 0;
}

// ---- Weak references

static void check_referents(shape_run *run, art_root references) {
  art_mutator *m = run->trial.m;
  for (size_t i = 0; i < run->size; i++)
    trial_expect_cell(art_reference_get(m, shape_get(m, references, i)), i);
}

void weak_shape(shape_run *run) {
  art_mutator *m = run->trial.m;
  art_root cells = shape_new_cells(run, run->size), references = shape_new_array(run, run->size);
  art_root queue = art_keep(m, trial_got(m, art_queue_new(m)));
  for (size_t i = 0; i < run->size; i++) {
    void *referent = shape_get(m, cells, i);
    shape_set(m, references, i,
              trial_got(m, art_reference_new(m, ART_WEAK, referent, art_get(queue), i)));
  }
  shape_exercise(run, check_referents, references);

  drop_half(run, cells);
  size_t cleared = 0;
  for (art_reference *r; (r = art_queue_poll(m, art_get(queue))); cleared++, art_poll(m)) {
    REQUIRE(art_reference_note(m, r) % 2 && !art_reference_get(m, r),
            "a live reference is on its queue");
  }
  REQUIRE(cleared == dropped_count(run), "%zu references were cleared", cleared);
  for (size_t i = 0; i < run->size; i += 2)
    trial_expect_cell(art_reference_get(m, shape_get(m, references, i)), i);
}

// ---- Finalizers

static void finalize(art_mutator *m, void *object, void *context) {
  (void)m;
  bool *finalized = context;
  uint64_t value = ((cell *)object)->value;
  trial_expect_cell(object, value);
  REQUIRE(value % 2 && !finalized[value], "cell %zu is finalized wrongly", (size_t)value);
  finalized[value] = true;
}

static void check_even_cells(shape_run *run, art_root cells) {
  for (size_t i = 0; i < run->size; i += 2) trial_expect_cell(shape_get(run->trial.m, cells, i), i);
}

// Half of them are due all through the cycles, which must keep their objects.
void finalizers_shape(shape_run *run) {
  art_mutator *m = run->trial.m;
  art_root cells = shape_new_cells(run, run->size);
  bool *finalized = shape_new_table(run->size, sizeof *finalized);
  for (size_t i = 0; i < run->size; i++)
    trial_did(m, art_add_finalizer(m, shape_get(m, cells, i), finalize, finalized));
  drop_half(run, cells);
  shape_exercise(run, check_even_cells, cells);
  size_t count = art_run_finalizers(m, SIZE_MAX);
  REQUIRE(count == dropped_count(run), "%zu finalizers ran", count);
  free(finalized);
}

// ---- Pins and handles. Their tables are outside the heap, and a root can hold a C pointer.

typedef struct {
  art_pin *pin;
  const cell *address;
} pinned_cell;

static void check_pins(shape_run *run, art_root table) {
  const pinned_cell *pins = art_get(table);
  for (size_t i = 0; i < run->size; i++, art_poll(run->trial.m))
    trial_expect_cell(pins[i].address, i);
}

// Garbage between them makes their regions worth evacuating.
void pins_shape(shape_run *run) {
  const trial *t = &run->trial;
  pinned_cell *pins = shape_new_table(run->size, sizeof *pins);
  for (size_t i = 0; i < run->size; i++) {
    for (int garbage = 0; garbage < 2; garbage++) trial_new_cell(t, t->m, UINT64_MAX);
    cell *c = trial_new_cell(t, t->m, i);
    pins[i] = (pinned_cell){trial_got(t->m, art_pin_object(t->m, c)), c};
  }
  shape_exercise(run, check_pins, art_keep_value(t->m, (uintptr_t)pins));
  for (size_t i = 0; i < run->size; i++, art_poll(t->m)) art_unpin(t->m, pins[i].pin);
  free(pins);
}

static void check_handles(shape_run *run, art_root table) {
  art_mutator *m = run->trial.m;
  art_handle *const *handles = art_get(table);
  for (size_t i = 0; i < run->size; i++, art_poll(m))
    trial_expect_cell(art_handle_get(m, handles[i]), i);
}

void handles_shape(shape_run *run) {
  const trial *t = &run->trial;
  art_handle **handles = shape_new_table(run->size, sizeof(art_handle *));
  for (size_t i = 0; i < run->size; i++)
    handles[i] = trial_got(t->m, art_handle_new(t->m, trial_new_cell(t, t->m, i), NULL));
  shape_exercise(run, check_handles, art_keep_value(t->m, (uintptr_t)handles));
  for (size_t i = 0; i < run->size; i++, art_poll(t->m)) art_handle_free(t->m, handles[i]);
  free(handles);
}
