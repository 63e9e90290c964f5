// What the trials of `artgc check` share. Each has a process and a heap to itself, so it fails by
// ending the process, and frees nothing.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "artheap.h"

// Small enough for any board, and for a trial to fill many times over.
enum { TRIAL_LIMIT_MIB = 32 };

// What may be expected of a collector.
typedef struct {
  const char *name;  // as -Xgc: takes it
  bool collects;
  bool compacts;  // in the background, at the latest
  bool shares_only_frozen;
} checked_collector;

typedef struct {
  art_header header;
  art_slot next;
  uint64_t value;
  uint64_t seal;  // follows from the value, so that a torn or stale copy shows
} cell;

typedef struct {
  const checked_collector *collector;
  art_heap *heap;
  art_mutator *m;  // the first thread's
  const art_type *cell, *bytes, *slots;
} trial;

#define REQUIRE(condition, ...) ((condition) ? (void)0 : trial_fail(__VA_ARGS__))

__attribute__((format(printf, 1, 2))) _Noreturn void trial_fail(const char *format, ...);

// Makes the heap, and attaches the calling thread.
trial trial_open(const checked_collector *collector, const art_config *config);

// Verifies the heap, and destroys it.
void trial_close(const trial *t);

// Each of the rest fails the trial if the heap refuses.

void *trial_got(art_mutator *m, void *result);
void trial_did(art_mutator *m, art_status status);

static inline uint64_t cell_seal(uint64_t value) {
  return ~value * UINT64_C(0x9E3779B97F4A7C15);
}

cell *trial_new_cell(const trial *t, art_mutator *m, uint64_t value);
void trial_expect_cell(const cell *c, uint64_t value);

// A list of the values from count - 1 down to 0.
art_root trial_new_list(const trial *t, size_t count);
void trial_expect_list(const trial *t, art_root list, size_t count);

// Allocates more than the heap's limit in garbage, and then asks for a cycle of each kind.
void trial_churn(const trial *t);

// Takes the heap to the background and back, which compacts it if its collector can.
void trial_compact(const trial *t);

typedef void trial_body(const trial *t);

trial_body objects_trial, arrays_trial, references_trial, finalizers_trial, pins_trial,
    compaction_trial, exhaustion_trial, fork_trial, races_trial, stressed_races_trial;
