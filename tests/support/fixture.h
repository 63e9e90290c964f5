// A heap with the calling thread attached, and the small objects that whole-heap tests build with.
#pragma once

#include <criterion/criterion.h>
#include <pthread.h>

#include "artheap.h"
#include "collectors/collector.h"
#include "tests/support/scale.h"

typedef struct {
  art_header header;
  art_slot next, other;
  uint64_t value;
} cell;

#define LOW_TAGGED ((art_encoding){.tag = 1, .mask = 1})
#define NAN_BOXED ((art_encoding){0xFFFC000000000000, 0xFFFC000000000000})

enum { MAX_RECORDED = 1 << 16 };

typedef struct {
  art_heap *heap;
  art_mutator *m;
  const art_type *cell, *bytes, *slots;
  art_event *events;  // the first MAX_RECORDED; read them once no cycle can be running
  size_t event_count;
  art_cycle last_cycle;
} fixture;

// A promise that holds under every collector that collects: one test for each, in which
// fixture_open's heaps have that collector.
// clang-format off
#define EachCollector(suite, name)  \
  static void suite##_##name(void); \
  UNDER(CC, suite, name)            \
  UNDER_THE_OTHERS(suite, name)     \
  static void suite##_##name(void)
// clang-format on

// The analyzer would explore the same body once for each.
#ifdef __clang_analyzer__
#define UNDER_THE_OTHERS(suite, name)
#else
#define UNDER_THE_OTHERS(suite, name) \
  UNDER(CMS, suite, name)             \
  UNDER(Dalvik, suite, name)          \
  UNDER(MS, suite, name)              \
  UNDER(SS, suite, name) UNDER(Dart, suite, name) UNDER(ARC, suite, name) UNDER(KN, suite, name)
#endif

#define UNDER(collector, suite, name)     \
  Test(suite, name##_under_##collector) { \
    suite##_##name();                     \
  }

// The collector of this test, which is CC unless its name ends in another.
const collector_class *tested(void);

static inline bool can_move(void) {
  return tested()->traits.copies || tested()->traits.has_compactor;
}

static inline bool counts(void) {
  return tested()->traits.counts_references;
}

// Whether an object is its own thread's until it is frozen.
static inline bool confines(void) {
  return tested()->ownership;
}

// What an object takes of the limit, if it is not far above 128 bytes. A count goes before it.
static inline size_t footprint(size_t bytes) {
  return counts() ? round_up(bytes + (confines() ? 24 : 16), 16) : bytes;
}

fixture *fixture_open(const char *options);
fixture *fixture_open_encoded(const char *options, art_encoding encoding);

// Verifies the heap, then destroys it.
void fixture_close(fixture *f);

// For a test that has destroyed the heap itself.
void fixture_free(fixture *f);

art_stats stats_of(const fixture *f);
uint64_t cycles_of(const fixture *f);
const art_event *last_event(const fixture *f, art_event_kind kind);
void expect_sound(art_mutator *m);

// A full collection that moves every object, if the collector can_move; or if it slides, every one
// that lies above a gap.
void compact(art_mutator *m);

// These take the thread's own mutator, and fail the test if there is no room.
cell *new_cell(const fixture *f, art_mutator *m, uint64_t value);
void push_cell(const fixture *f, art_mutator *m, art_root list, uint64_t value);
void make_garbage(const fixture *f, art_mutator *m, size_t bytes);

// Makes a graph any thread's to use and to free, which it is already unless the collector confines.
void share(art_mutator *m, void *object);

// A list of the values count - 1 down to 0.
art_root new_list(const fixture *f, art_mutator *m, size_t count);
void expect_list(art_mutator *m, const cell *list, size_t count);

// Takes the first step, which under CC flips and traces nothing but this thread's roots.
// With -XX:GcThreads=0 the test then decides
// when the cycle goes on: a step at a time, which returns the phase that has then ended last, or to
// its end.
void begin_cycle(fixture *f, art_cycle_kind kind);
const char *step_cycle(fixture *f);
void finish_cycle(fixture *f);

// Runs `body` on `count` attached threads, with the caller blocked until they have all left.
typedef void thread_body(fixture *f, art_mutator *m, unsigned index, void *context);
void run_threads(fixture *f, unsigned count, thread_body *body, void *context);

thread_body collect_fully;

// A field of /proc/self/status, such as "VmHWM", in its own unit.
size_t process_status(const char *field);

static inline uint64_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return *state >> 33;
}
