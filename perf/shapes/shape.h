// Shapes of data that break collectors. Each is a client of the public API that checks all it
// builds, at any size and under any collector. Like a trial, it fails by ending the process.
#pragma once

#include "perf/check/trial.h"
#include "perf/harness/resources.h"

typedef struct {
  trial trial;
  size_t size;
  uint64_t longest_gap_ns;  // of the first thread, as its own clock saw it
} shape_run;

typedef void shape_body(shape_run *run);

typedef struct {
  const char *name;
  const char *description;  // of N
  shape_body *body;
  size_t full_size;
  size_t limit_bytes_each;  // -Xmx is this times the size
  size_t max_size;          // 0 if only memory limits it
} shape;

// Ends with a NULL name.
extern const shape shapes[];

// NULL if there is none.
const shape *shape_named(const char *name);

// Under a collector that frees its garbage.
size_t shape_limit_bytes(const shape *s, size_t size);

typedef struct {
  resources resources;
  art_stats stats;
  uint64_t work_units;  // of tracing, over all cycles
  uint64_t longest_gap_ns;
} shape_figures;

typedef struct {
  const shape *shape;
  size_t size;
  const checked_collector *collector;
  const char *const *heap_options;
  size_t heap_option_count;
  bool verifies_heap;  // at the end, which takes more memory than some shapes do
} shape_job;

// Runs it in a heap of its own, on a thread that is attached to none.
shape_figures shape_measure(const shape_job *job);

// ---- For the shapes, on the first thread. All may collect.

// A kibibyte at a time, with a look at the clock after each.
void shape_make_garbage(shape_run *run, size_t bytes);

// Checks what hangs from `root`, and polls meanwhile.
typedef void shape_check(shape_run *run, art_root root);

// Makes as much garbage as the heap has objects, with a full cycle in the middle. Checks the shape
// while that cycle runs, and again at the end.
void shape_exercise(shape_run *run, shape_check *check, art_root root);

// An array of cells with the values 0 to count - 1.
art_root shape_new_cells(const shape_run *run, size_t count);

// The check for a list from trial_new_list, on any thread.
void shape_expect_list(art_mutator *m, cell *list, size_t count);

art_root shape_new_array(const shape_run *run, size_t length);

// Polls, and returns the element of an array of slots.
void *shape_get(art_mutator *m, art_root array, size_t index);

// Does not collect.
void shape_set(art_mutator *m, art_root array, size_t index, void *object);

// From malloc, zeroed.
void *shape_new_table(size_t count, size_t element_bytes);

// ---- Other threads

typedef struct shape_thread shape_thread;
typedef void shape_thread_body(const shape_run *run, art_mutator *m, void *context);

// Runs `body` on a new thread, which is attached meanwhile.
shape_thread *shape_start_thread(const shape_run *run, shape_thread_body *body, void *context);
bool shape_thread_has_ended(const shape_thread *thread);

// Waits for it, blocked, and frees it.
void shape_join(const shape_run *run, shape_thread *thread);

shape_body list_shape, array_shape, combs_shape, huge_shape, crowded_shape, sparse_shape, big_shape,
    weak_shape, finalizers_shape, pins_shape, handles_shape, chain_shape, reversed_chain_shape,
    shuffled_chain_shape, one_key_shape, threads_shape, frames_shape, recursion_shape,
    blocked_shape, coroutine_shape;
