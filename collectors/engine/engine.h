// The cycle that every tracing collector runs: prepare, mark ahead if it has no load barrier, flip,
// trace, see to the dead, sweep. A collector adds its space, through `engine_steps`. cycle.c has
// the phases, premark.c the marking ahead, flip.c the pause, trace.c the trace, and forward.h what
// happens to each object. docs/cycle.md says why it is correct.
#pragma once

#include "collectors/engine/unmoved_spaces.h"
#include "collectors/tracer.h"

typedef struct engine engine;
typedef struct engine_worker engine_worker;

typedef enum {
  PREMARK_NEVER,
  PREMARK_FROM_CHECKPOINT,  // and from a second one, which is the pre-cleaning
  PREMARK_FROM_PAUSE,
} premarking;

// The coordinator calls all of these but the last five, which are for any tracer.
typedef struct {
  premarking premarks;
  uint64_t stopped_ns;  // for which the flip's pause may go on, to trace

  // At the start: names the cycle, and may change its plan and narrow its scope.
  void (*choose)(engine *e);
  // These two are short steps, and return false when none was left.
  bool (*prepare)(engine_worker *w);
  bool (*sweep)(engine_worker *w);
  // In the pause: condemns the rest of what is to be collected. Returns the nursery's size.
  size_t (*flip)(engine *e);
  void (*finish)(engine *e);  // optional

  // For a collector that evacuates. Memory that `copy_cursor` has no room for, or NULL; then the
  // object is retained. A worker drops its buffer before it first joins after a full cycle began.
  char *(*take_copy)(engine_worker *w, size_t bytes);
  void (*retain)(engine *e, const void *object);  // optional
  void (*drop_copy_buffer)(engine_worker *w);
  // The same for `survivor_cursor`, in a cycle that `ages`: young memory, or NULL.
  char *(*take_survivor)(engine_worker *w, size_t bytes);
  // For a partial cycle, where the zygote is one source of work: pushes some of the slots by which
  // it refers to other objects. Returns false when none was left.
  bool (*push_zygote_slots)(engine_worker *w);
} engine_steps;

typedef enum {
  PHASE_IDLE,
  PHASE_PREPARE,
  PHASE_ARM,  // this and the next two only when marking ahead
  PHASE_MARK,
  PHASE_PRECLEAN,
  PHASE_TRACE,
  PHASE_CLEAR_WEAK,  // this and the next only if there are finalizers, and then PHASE_TRACE again
  PHASE_REVIVE,
  PHASE_BURY,
  PHASE_SWEEP,
} cycle_phase;

// What tracing has found. Each worker keeps its own, and adds it to the cycle's before it leaves.
typedef struct {
  uint64_t live_bytes, young_live_bytes, copied_bytes, root_bytes;
} trace_tally;

// A collector's own state begins with this.
struct engine {
  collector collector;
  const engine_steps *steps;
  unmoved_spaces unmoved;
  block_pool blocks;
  remembered_set remembered;
  trace trace;
  // Loads need not mark. Only if every object that is older than the flip is under LABEL_WATCHED,
  // and its copy too.
  bool takes_snapshots;
  // Relaxed, since the opening of the trace carries the first and the second is only ever an
  // economy.
  _Atomic uint64_t epoch;  // that this cycle's flip begins
  _Atomic bool blackens;  // from the start of marking ahead until the flip: objects are born marked

  // Any worker may trace. Every other step is the coordinator's.
  _Alignas(CACHE_LINE_BYTES) coordination coordination;
  _Atomic cycle_phase phase;
  cycle_plan plan;
  cycle_scope scope;
  art_cycle cycle;
  uint64_t began_ns, phase_began_ns;  // on the real clock
  uint64_t steering_began_ns;
  bool unasked;  // the heap's own thread began it, and none of the program's waits for it
  bool may_premark, premarked;
  bool flip_was_offered;  // by a daemon, to the program's threads
  // What the strong trace copies from under a young label stays young. It must end in the pause.
  bool ages;
  uint64_t optional_ns;  // of its work, in a second pause
  bool may_revive;
  bool awaits_answers;  // the next phase cannot start before a handshake ends
  bool sweeping;

  // Relaxed: the termination and the coordination carry them to the end of the cycle.
  _Atomic uint64_t live_bytes, young_live_bytes, copied_bytes, root_bytes, work_ns;
};

// And its workers with this.
struct engine_worker {
  worker worker;
  engine *engine;
  // Copies, to spare the hot loop a pointer to follow. Only what never changes is of use.
  address_space addresses;
  const type_info *types;
  uint64_t rare_flags;  // a header with any of these needs more than its slots pushed

  art_cursor copy_cursor, survivor_cursor;
  // Both are zero unless the cycle ages: the label of the copies that stay young, and the bits of
  // which an original's must have one.
  unsigned survivor_label, newborn_bits;
  run_block *log;    // of old slots that it has left with such a copy
  uint64_t epoch;    // the engine's, when it last joined
  bool holds_world;  // it has stopped every thread
  bool has_called;   // the collector threads, to help it in this pause
  trace_tally tally;
  tracer tracer;
};

static inline heap_parts *parts_of(const engine *e) {
  return e->collector.parts;
}

static inline stall *worker_stall(const engine_worker *w) {
  return stall_of(w->worker.mutator);
}

static inline bool is_full(const engine *e) {
  return e->scope != SCOPE_YOUNG;
}

static inline sweep_rule sweep_rule_of(const engine *e) {
  return e->cycle.untraced ? KEEP_ALL : e->plan.makes_zygote ? KEEP_AS_ZYGOTE : KEEP_MARKED;
}

// ---- engine.c

// Both take zeroed memory. Returns false if the system refuses; destroying is safe even then.
bool engine_init(engine *e, const collector_class *ops, const engine_steps *steps,
                 heap_parts *parts);
void engine_init_worker(engine_worker *w, collector *c, mutator *m);
void engine_destroy(engine *e);

// Gives back the marks of every free chunk.
void engine_trim_marks(engine *e, mark_bitmap marks);

// The same for its own marks, and for its logs and work lists.
void engine_trim(engine *e);

// What this cycle's copies may take. Sets the floor that they stop short of, and if that is all the
// room there is, makes the plan one that is sure to gain.
size_t engine_room_for_copies(engine *e);

// Keeps that much, and the floor, from the program until the sweep.
void engine_promise(engine *e, size_t copy_bytes, stall *s);

// ---- flip.c

// For the coordinator, in the sweep: stops the world again for `act`, which is the phase `name`.
void engine_pause_again(engine_worker *w, const char *name, void (*act)(engine_worker *w));

// Whether the app has come back from the background, for which this cycle was begun.
bool engine_is_cancelled(const engine *e);

// ---- For a collector_class

void engine_begin(worker *w, const cycle_plan *plan, uint64_t deadline_ns);
bool engine_work(worker *w, uint64_t deadline_ns);
bool engine_hand_over(worker *w);
void engine_forward_own_roots(worker *w);
void engine_mark_own_roots(worker *w);
void *engine_survivor(const collector *c, void *object);
void *engine_keep_alive(worker *w, void *object, bool revives);

#define ENGINE_OPERATIONS                                                                 \
  .begin = engine_begin, .work = engine_work, .hand_over = engine_hand_over,              \
  .forward_own_roots = engine_forward_own_roots, .mark_own_roots = engine_mark_own_roots, \
  .survivor = engine_survivor, .keep_alive = engine_keep_alive
