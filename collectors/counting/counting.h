// What a collector that counts references is built on: objects from the arena, the candidates that
// threads list, and release points, which are its cycles. A collector adds its store. counting.c
// has the threads' part, release_point.c the phases, and releaser.c an object's death.
// docs/counting.md says why it is correct.
#pragma once

#include "collectors/counting/releaser.h"

typedef enum {
  POINT_IDLE,
  POINT_ARM,      // until every thread has seen the new stamp
  POINT_ROOTS,    // until every thread's roots have it
  POINT_SLACKEN,  // soft references, if the plan clears them
  POINT_RELEASE,
  POINT_TIGHTEN,
} point_phase;

// For a collector whose threads count some objects for themselves.
typedef struct {
  size_t prefix_bytes;
  // For a running thread. The first is counting_release, and returns false unless the object is
  // local.
  bool (*release)(worker *w, const void *object);
  bool (*may_read)(worker *w, const void *referent);
  soft_rings *(*soft_rings_for)(worker *w, const void *referent);
  // In a release point: before some of a thread's roots are stamped; and once all have been, until
  // it returns false.
  void (*tend_thread)(worker *w, mutator *owner);
  bool (*tend_orphan)(worker *w);
  releaser_hooks releaser;
} local_counting;

// A collector's own state begins with this.
typedef struct {
  collector collector;
  const local_counting *locals;  // optional, and set before counting_init
  remembered_set no_logs;
  counted_space space;
  dependent_table dependents;
  // Of the release point that is running, or else of the last. Relaxed: a handshake carries it.
  _Atomic uint64_t stamp;

  _Alignas(CACHE_LINE_BYTES) pthread_mutex_t lock;  // guards the next
  count_list handed_over;
  _Atomic size_t root_bytes, locally_freed_bytes;
  _Atomic uint64_t allocated_at_start;

  // The rest is the coordinator's.
  coordination coordination;
  _Atomic point_phase phase;
  cycle_plan plan;
  unsigned beginner;  // the thread's number
  cycle_figures figures;
  uint64_t began_ns, phase_began_ns;  // on the real clock
  uint64_t steering_began_ns;
  releaser releaser;
} counting;

// And its workers with this.
typedef struct {
  worker worker;
  count_list zeroes;  // new objects, and those whose last counted reference the thread took away
  size_t dropped;     // how many of the second kind, since the last release point
  size_t allowance_bytes;
} counting_worker;

// Takes zeroed memory. Returns false if the system refuses; destroying is safe even then.
bool counting_init(counting *c, const collector_class *ops, heap_parts *parts,
                   slot_exchange *exchange);
void counting_destroy(counting *c);

// A release comes once this much is new, which one slice can free while it is in the cache. Many
// roots put it off, since each one visits them all.
static inline size_t counting_interval_bytes(size_t root_bytes) {
  return MAX(128 * KIB, 8 * root_bytes);
}

// Or at a thread's next poll, once it has let go of so many objects.
enum { MOST_DROPPED = 4096 };

// Lets the program allocate so much before the next release point.
void counting_schedule(counting *c);

// Empties a list of candidates into the next release point's.
void counting_take_over(counting *c, count_list *zeroes, stall *s);

// ---- For a running thread. A value that is no reference is ignored.

static inline void counting_retain(const mutator *m, art_value value) {
  if (is_reference(m->barriers->addresses, value)) count_up(art_unbox(value));
}

void counting_release(mutator *m, art_value value);

// ---- For a collector_class

worker *counting_create_worker(collector *c, mutator *m);
void *counting_take(worker *w, size_t bytes);
void *counting_allocate_quickly(worker *w, size_t bytes);
void *counting_allocate(worker *w, const type_info *type, size_t bytes);
size_t counting_retire_allowance(worker *w);
heap_size counting_size(const collector *c);
bool counting_holds(collector *c, const void *object, size_t bytes);
bool counting_hand_over(worker *w);
extern const counting_hooks counting_api;

void release_point_begin(worker *w, const cycle_plan *plan, uint64_t deadline_ns);
bool release_point_work(worker *w, uint64_t deadline_ns);
void release_point_spare_exposed_roots(worker *w);
void release_point_spare_own_roots(worker *w);

#define RELEASE_POINT_OPERATIONS                                                       \
  .size = counting_size, .holds = counting_holds, .hand_over = counting_hand_over,     \
  .counting = &counting_api, .begin = release_point_begin, .work = release_point_work, \
  .forward_own_roots = release_point_spare_exposed_roots,                              \
  .mark_own_roots = release_point_spare_own_roots

#define COUNTING_OPERATIONS                                                               \
  .create_worker = counting_create_worker, .allocate_quickly = counting_allocate_quickly, \
  .allocate = counting_allocate, .allocate_non_moving = counting_allocate,                \
  .retire_buffers = counting_retire_allowance, RELEASE_POINT_OPERATIONS
