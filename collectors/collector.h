// What a heap needs of a collector, and what it lends one.
//
// A cycle is a sequence of short steps that any worker can run: a daemon, or a thread of the
// program's at a safepoint. The heap starts one cycle at a time and is called back when it ends.
#pragma once

#include <stdio.h>

#include "barriers/barriers.h"
#include "base/cycle_plan.h"
#include "base/events.h"
#include "base/occupancy.h"
#include "base/pool.h"
#include "base/region_map.h"
#include "collectors/finalizers.h"
#include "collectors/intern_table.h"
#include "collectors/references.h"
#include "malloc_space/arena.h"
#include "mutators/checks.h"
#include "mutators/handles.h"
#include "mutators/root_sets.h"
#include "mutators/threads.h"

typedef struct collector collector;

typedef enum { BEFORE_CYCLE, BEFORE_SWEEP, AFTER_CYCLE } cycle_moment;

// The parts of a heap that outlast its collector.
typedef struct heap_parts {
  address_space addresses;
  pool pool;
  arena *arena;
  type_table types;
  thread_list threads;
  handle_table handles;
  root_sets root_sets;
  reference_processor references;
  finalizer_set finalizers;
  watch_set destructible;
  intern_table interned;
  checker *checker;            // NULL outside check mode
  const collector *collector;  // for a walk of the heap
  event_stream events;
  steering_clock clock;
  _Atomic uint64_t allocated_bytes;
  _Atomic bool forking;  // so no thread starts to take memory while blocked
  _Atomic unsigned blocked_takers;
  uint64_t rescued_ns;  // when the last step before out of memory last compacted, or 0

  size_t maximum_bytes;       // the most that the limit can ever be
  size_t large_object_bytes;  // from which an object may go in the large object space
  _Atomic size_t zygote_bytes;
  bool parallel_pauses;     // collector threads help to trace in a pause
  _Atomic bool foreground;  // a hint
  bool generational;
  bool stressed;  // every allocation goes slow, and vacated memory is poisoned

  // Rung when there may be work for a worker that found none.
  bell daemon_bell;
  bell waiter_bell;

  // Called on the worker that took the last step. No other cycle starts before it returns.
  void (*cycle_ended)(void *context, const cycle_figures *figures, uint64_t start_ns);
  void *context;

  // Optional. Called on the coordinator, which may stop the world. Nothing else of the cycle's
  // happens meanwhile.
  void (*inspect)(void *context, struct worker *w, cycle_moment moment);
} heap_parts;

// One thread's share of a collector. A collector's own begins with this.
typedef struct worker {
  collector *collector;
  mutator *mutator;  // NULL for a daemon
} worker;

typedef struct {
  size_t used_bytes;
  size_t young_bytes;
  size_t spare_bytes;  // taken from the pool, but free for objects that fit
} heap_size;

// What options, policies and reports need to know of a collector.
typedef struct {
  bool has_young_cycles;
  bool promotes_late;  // at an object's second survival
  bool has_read_barrier;
  bool copies;            // in ordinary cycles, and so can keep a region from being copied
  bool slides;            // old objects together, in place of copying them
  bool is_concurrent;     // traces while the program runs
  bool is_parallel;       // collector threads help in its pauses, without being asked to
  bool blocks_at_target;  // a thread that takes the heap past its target waits for a whole cycle
  bool has_compactor;     // apart from its ordinary cycles
  bool has_large_space;
  bool has_thread_buffers;
  bool logs_like_dalvik;
  bool counts_references;  // and its cycles are release points
  bool leaks_cycles;
} collector_traits;

// What a trace would find for itself, a collector that counts must be told. For a running thread.
typedef struct {
  size_t weak_object_room, watch_room;  // bytes of its own after each

  // For a finalizer or an intern entry. A destructor needs no watch.
  void (*add_watch)(worker *w, watch *record, bool is_finalizer);
  // For a new reference or ephemeron, whose slots have all been stored as strong ones.
  void (*weaken)(worker *w, weak_object *object, weakness kind);
  void *(*read_weakly)(worker *w, art_slot *slot, weak_read how);
  void (*clear)(worker *w, art_reference *reference);
  // Just before the thread parks a set, and just after it has resumed one.
  void (*count_parked)(worker *w, const art_roots *set, bool is_parked);

  // With the world stopped and no object half freed. The first after `previous`, or of all if that
  // is NULL, whether or not a root leads to it; and how many counted references it has, or
  // SIZE_MAX in a frozen cycle, which is counted as a whole.
  void *(*next_object)(const collector *c, const void *previous);
  size_t (*count_of)(const collector *c, const void *object);
} counting_hooks;

// For a collector under which an object is one thread's until it is frozen. For a running thread.
typedef struct {
  // Whether the value is the thread's, or frozen, or no reference. It takes over what a thread that
  // has left owned. False sets its error.
  bool (*may_use)(worker *w, art_value value);
  // Whether that would succeed now. It changes nothing, and a blocked thread may ask too.
  bool (*could_use)(worker *w, const void *object);
  // 0 if the thread may not use the value.
  art_value (*read_handle)(worker *w, const art_slot *handle);
  // Flags the thread's object and the unfrozen ones that it reaches, so many in all. False sets its
  // error.
  bool (*freeze)(worker *w, void *root, size_t object_count);
  // For REQUEST_RELEASE, at a safepoint: collects the thread's own objects, and says what it found.
  void (*release_alone)(worker *w, art_cycle *cycle);
  // For a thread that is detaching or has failed to attach, or that the child of a fork does not
  // have.
  void (*leave)(worker *w);
} ownership_hooks;

typedef struct collector_class {
  const char *name;
  collector_traits traits;
  const counting_hooks *counting;    // NULL unless it counts references
  const ownership_hooks *ownership;  // NULL if threads share all objects

  // Both return NULL if the system refuses. A worker is one block from malloc.
  collector *(*create)(heap_parts *parts);
  worker *(*create_worker)(collector *c, mutator *m);
  void (*destroy)(collector *c);

  cursor_choice *choose_cursor;  // optional
  // Optional, and tried first: memory that the thread has been granted already, or NULL.
  void *(*allocate_quickly)(worker *w, size_t bytes);
  // Takes back what a thread has been granted, and returns how much that was. For the thread
  // itself, or in a pause.
  size_t (*retire_buffers)(worker *w);
  // Zeroed memory for an object, or NULL. Starts no cycle, but may block.
  void *(*allocate)(worker *w, const type_info *type, size_t bytes);
  void *(*allocate_non_moving)(worker *w, const type_info *type, size_t bytes);
  // Optional: keeps an object that the thread holds from moving, or ends that. Pins are counted.
  void (*pin)(worker *w, const void *object, bool pinned);
  heap_size (*size)(const collector *c);
  // Whether an object could be there, with the world stopped and no cycle running.
  bool (*holds)(collector *c, const void *object, size_t bytes);

  // The rest are NULL if it never collects. Deadlines are on the steering clock.

  // Starts a cycle, and takes it as far as the flip if time allows. The caller goes on to `work`.
  void (*begin)(worker *w, const cycle_plan *plan, uint64_t deadline_ns);
  // Takes steps until the deadline, or until none is to be had, and keeps no work for itself.
  // Returns whether it took any.
  bool (*work)(worker *w, uint64_t deadline_ns);
  // Gives up the work that barriers have left with the thread. Returns whether it held any.
  bool (*hand_over)(worker *w);
  // For a thread with `roots_left`, and for one with REQUEST_ROOTS.
  void (*forward_own_roots)(worker *w);
  void (*mark_own_roots)(worker *w);

  // These two are for a collector that traces.
  // From a flip until the sweep: where the object is, or NULL if the trace has not reached it.
  void *(*survivor)(const collector *c, void *object);
  // Reaches it, and returns where it is; or NULL if the trace is over. Unless it `revives`, the end
  // of the strong trace counts as that.
  void *(*keep_alive)(worker *w, void *object, bool revives);

  // Optional. Between cycles, with no other able to start: gives back the pages of side tables.
  void (*trim)(collector *c);
  // Optional: a line for each region, with the world stopped.
  void (*describe)(collector *c, FILE *out);
  // Optional. Between cycles, with no other able to start: fills in an empty map of its chunks.
  void (*map)(collector *c, region_map *map);
  // Optional: calls `act` on each lock of its own that a blocked thread can hold, outermost first.
  void (*each_lock)(collector *c, void (*act)(pthread_mutex_t *mutex));
} collector_class;

// A collector's own state begins with this.
struct collector {
  const collector_class *ops;
  heap_parts *parts;
  barriers barriers;
  const occupancy *occupancy;  // read between cycles
  _Atomic size_t gap_bytes;    // what more compaction could gain
  // It needs a cycle once less than this is free, whatever the policy.
  _Atomic size_t headroom_bytes;
  _Atomic uint64_t due_allocated_bytes;  // or once so much has been allocated in all, unless 0
  bool has_verdicts;                     // at BEFORE_SWEEP: `survivor` knows every reachable object
  _Atomic bool active;                   // a cycle has begun and has steps left
  _Atomic uint64_t work_units;           // so far in this cycle
  _Atomic uint64_t runway_start_bytes;   // allocated in all, when that work began
};

// The default comes first, and NULL last.
extern const collector_class *const all_collectors[];

// Reports a phase, and begins the next.
void collector_end_phase(collector *c, const char *name, uint64_t *began_ns, uint64_t end_ns);

// Steps that are for one worker at a time, the coordinator. Nobody waits to become it, since it may
// be waiting for them to stop.
typedef struct {
  _Atomic bool taken;
  _Atomic bool wanted;  // by a worker that was turned away
} coordination;

// Returns whether this worker took the step, and the step says that the cycle moved on.
bool try_to_coordinate(coordination *turn, bool (*step)(worker *w, uint64_t deadline_ns), worker *w,
                       uint64_t deadline_ns);

// ---- A thread of the program's, as a worker. None of these ends its stall.

// Lets others know that there may be steps to take.
void collector_wake(collector *c);

// Works for the collector until the deadline, at most. Returns whether there was anything to do.
bool worker_assist(worker *w, uint64_t deadline_ns);

// Does what other threads have asked for: stops for a pause, or answers a handshake.
void worker_safepoint(worker *w);

void worker_block(worker *w);
void worker_unblock(worker *w);

// Gives up the thread's memory and its log; and then the objects that it owns too. Retiring also
// blocks it, for good.
void worker_give_up_buffers(worker *w);
void worker_give_up_all(worker *w);
void worker_retire(worker *w);

// Calls `take`, with the thread blocked if zeroing that much, or making room for it, would keep a
// pause waiting. Counts what it gets as allocated.
void *take_patiently(worker *w, size_t bytes, void *(*take)(worker *w, size_t bytes));

// A slice too short to count as a stall, and long enough to spare the daemon most wake-ups.
#define BRIEF_SLICE_NS (5 * MICROSECOND)
