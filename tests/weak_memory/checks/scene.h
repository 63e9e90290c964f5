// What the checks share: a small heap, threads that are attached to it, and cycles that race with
// them. A check is an ordinary threaded program, and is compiled as the library is. It makes its
// choices at random, so that each seed is another small program.
#pragma once

#include "art_heap/heap.h"
#include "tests/weak_memory/checks/checks.h"
#include "tests/weak_memory/model/machine.h"
#include "tests/weak_memory/model/trial.h"

#define EXPECT(condition) \
  ((condition) ? (void)0 : trial_fail("%s:%d: expected %s", __FILE__, __LINE__, #condition))

#define ONE_OF(...) \
  ((const char *[]){__VA_ARGS__})[machine_random(COUNT_OF(((const char *[]){__VA_ARGS__})))]

static inline bool one_in(unsigned count) {
  return !machine_random(count);
}

enum { MAX_ACTORS = 2, MAX_SHARED_SLOTS = 16 };

typedef struct {
  art_header header;
  art_slot next;
  uint64_t value;
  uint64_t notes[MAX_ACTORS];  // each is one actor's to write
} node;

typedef struct {
  art_heap *heap;
  art_mutator *m;  // the first thread's
  const art_type *node;
  art_root shared;  // an array of slots, which each actor starts with
} scene;

extern scene stage;

// With no daemon as yet, so that what a check prepares takes no turns.
void scene_open(const char *collector, size_t shared_slots);

// Verifies the heap, and destroys it.
void scene_close(void);

// A node, and after it one with the next value.
node *new_pair(art_mutator *m, uint64_t value);
void expect_pair(art_mutator *m, const node *first, uint64_t value);

static inline void *load_at(art_mutator *m, art_root array, size_t index) {
  return art_load(m, &((art_slots *)art_get(array))->at[index]);
}

// The object comes first, since making it may move the array.
static inline void store_at(art_mutator *m, void *object, art_root array, size_t index) {
  art_slots *slots = art_get(array);
  art_store(m, slots, &slots->at[index], object);
}

// A whole cycle that moves all that it can, if `compacts`.
void collect(art_mutator *m, art_cycle_kind kind, bool compacts);

// ---- Actors

typedef void actor(art_mutator *m, unsigned index, art_root shared);

// Starts MAX_ACTORS threads, and in most runs a daemon. The first thread goes on, and may collect.
void start_actors(actor *body);

// Ends the play, and joins them all.
void join_actors(void);

// These look at the newest values and order nothing, so they only aim a thread at a moment.
bool play_is_over(void);
bool has_flipped(void);  // since the actors were started
uint64_t trace_state(void);

// Lets others run, at a safepoint or blocked.
void pass_time(art_mutator *m);
