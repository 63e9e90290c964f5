// The trace: from the roots and the remembered slots, through the tracer's loop and the load
// barrier.
#include "base/check.h"
#include "base/race_points.h"
#include "collectors/engine/forward.h"
#include "mutators/roots.h"

// Between two looks at the clock: a microsecond or two from the cache, and tens from cold memory.
enum { UNITS_PER_STEP = 256, BYTES_PER_UNIT = 64 };
enum { ROOTS_PER_STEP = 128 };
#define SEEDED_NS_PER_UNIT 4

// ---- Joining and leaving

static void enter_cycle(engine_worker *w, uint64_t epoch) {
  const engine *e = w->engine;
  const heap_parts *parts = parts_of(e);
  if (w->epoch < relaxed_load(&parts->addresses.next_full_epoch) && e->steps->drop_copy_buffer) {
    e->steps->drop_copy_buffer(w);  // whose memory that cycle condemned
  }
  w->epoch = epoch;
  bool sees_all = parts->checker || e->plan.takes_census;
  w->rare_flags = sees_all ? ~(uint64_t)0 : HEADER_WEAK | HEADER_KEY;
  w->survivor_cursor = (art_cursor){0};
  w->survivor_label = e->ages ? young_label(&parts->addresses) : 0;
}

// On joining. What a second trace revives is promoted, since a finalizer that is due is no root of
// a young cycle.
static void catch_up(engine_worker *w) {
  uint64_t epoch = relaxed_load(&w->engine->epoch);
  if (w->epoch != epoch) enter_cycle(w, epoch);
  bool ages = w->survivor_label && !termination_is_reviving(&w->engine->trace.termination);
  w->newborn_bits = ages ? ART_TABLE_WANTED : 0;
}

bool engine_join(engine_worker *w) {
  if (!tracer_join(&w->tracer)) return false;
  catch_up(w);
  return true;
}

static void leave(engine_worker *w) {
  relaxed_add(&w->engine->live_bytes, w->tally.live_bytes);
  relaxed_add(&w->engine->young_live_bytes, w->tally.young_live_bytes);
  relaxed_add(&w->engine->copied_bytes, w->tally.copied_bytes);
  if (w->tally.root_bytes) relaxed_add(&w->engine->root_bytes, w->tally.root_bytes);
  w->tally = (trace_tally){0};
  remembered_set_flush(&w->engine->remembered, &w->log);
  tracer_leave(&w->tracer);
}

bool engine_hand_over(worker *self) {
  engine_worker *w = (engine_worker *)self;
  if (!w->tracer.joined) return false;
  leave(w);
  return true;
}

static void count_work(engine_worker *w, uint64_t units) {
  relaxed_add(&w->engine->collector.work_units, units);
  steering_count(&parts_of(w->engine)->clock, units * SEEDED_NS_PER_UNIT);
}

// ---- Slots

// Whether a slot that has been healed is outside the copies that stay young, and refers to one.
ALWAYS_INLINE bool leads_into_nursery(const address_space *addresses, unsigned survivor_label,
                                      const art_slot *slot, const void *object) {
  return label_of(addresses, slot) != survivor_label &&
         label_of(addresses, object) == survivor_label;
}

// The roots outside the heap's addresses are visited again anyway.
__attribute__((noinline)) static void remember_survivor(engine_worker *w, run_block **log,
                                                        art_slot *slot) {
  if (span_holds(parts_of(w->engine)->addresses.all, (uintptr_t)slot))
    remember(&w->engine->remembered, log, slot, worker_stall(w));
}

ALWAYS_INLINE void visit(engine_worker *w, const address_space *addresses, art_slot *slot,
                         bool solo) {
  uint64_t bits = __atomic_load_n(&slot->bits, ART_SLOT_LOAD_ORDER);
  unsigned label = art_table_byte(addresses->table, bits);
  if (!(label & ART_TABLE_TRACED) || ART_UNLIKELY(!is_reference(addresses, bits))) return;
  void *object = forward(w, art_unbox(bits), label, solo);
  heal(slot, bits, object, solo);
  if (w->survivor_label && leads_into_nursery(addresses, w->survivor_label, slot, object))
    remember_survivor(w, &w->log, slot);
}

// Single slots deep in the stack are mostly from the remembered set, and scattered.
ALWAYS_INLINE void prefetch_ahead(const engine_worker *w, slot_run run) {
  enum { SLOT_LEAD = 16, OBJECT_LEAD = 8 };
  const tracer *t = &w->tracer;
  if (run.count >= WIDE_RUN_SLOTS) {
    for (size_t i = 0; i < run.count; i++) prefetch_target(w, slot_run_at(run, i));
  } else if (run.count == 1 && t->top - t->stack >= SLOT_LEAD) {
    __builtin_prefetch(t->top[-SLOT_LEAD].first);
    prefetch_target(w, t->top[-OBJECT_LEAD].first);
  }
}

ALWAYS_INLINE void drain(engine_worker *w, bool solo) {
  const address_space addresses = w->addresses;  // a copy can live in registers
  uint64_t copied_before = w->tally.copied_bytes, slots = 0, units = 0;
  while (units < UNITS_PER_STEP && !tracer_is_empty(&w->tracer)) {
    slot_run run = tracer_pop(&w->tracer);
    prefetch_ahead(w, run);
    // An object's last slot goes first, so that its first is traced first. Copies then lie in the
    // order in which most programs walk them. An array's elements stay in their own.
    bool backwards = run.count < WIDE_RUN_SLOTS;
    for (size_t i = 0; i < run.count; i++)
      visit(w, &addresses, slot_run_at(run, backwards ? run.count - 1 - i : i), solo);
    slots += run.count;
    units = slots + (w->tally.copied_bytes - copied_before) / BYTES_PER_UNIT;
  }
  count_work(w, units);
}

__attribute__((noinline)) static void drain_solo(engine_worker *w) {
  drain(w, true);
}

__attribute__((noinline)) static void drain_shared(engine_worker *w) {
  drain(w, false);
}

// ---- The load barrier, and weak reads

// An object that another thread has won is that thread's to scan, so this needs no joining.
ALWAYS_INLINE void *survivor(const engine *e, void *object, unsigned label) {
  if (label & LABEL_EVACUATE) {
    uint64_t header = header_load(object);
    return is_settled(header) ? settled_address(object, header) : NULL;
  }
  if (!(label & LABEL_MARK)) return object;
  bool reached = label & LABEL_UNMOVED ? !unmoved_is_unmarked(&e->unmoved.set, object)
                                       : is_marked_or_new(&parts_of(e)->addresses,
                                                          relaxed_load(&e->epoch), object, label);
  return reached ? object : NULL;
}

void *engine_survivor(const collector *c, void *object) {
  return survivor((const engine *)c, object, label_of(&c->parts->addresses, object));
}

uint64_t engine_resolve(mutator *m, art_slot *slot, uint64_t bits) {
  engine_worker *w = (engine_worker *)m->worker;
  unsigned label = art_table_byte(w->addresses.table, bits);
  __builtin_prefetch(art_unbox(bits));  // the program is about to use it, once its mark has come
  void *object = survivor(w->engine, art_unbox(bits), label);
  if (!object) {
    // Before the flip or after the trace, the label is early or late. In between, this thread holds
    // up the sweep, so the trace that it joins cannot be the next cycle's.
    cycle_phase phase = atomic_load(&w->engine->phase);
    if (phase < PHASE_TRACE || phase >= PHASE_BURY) return bits;
    RACE_POINT(RACE_JOIN);
    if (!engine_join(w)) return bits;
    object = forward(w, art_unbox(bits), label, false);
  }
  // A trace that revives runs behind the barrier, and the tracer will pass over a healed slot.
  const address_space *addresses = &parts_of(w->engine)->addresses;
  if (leads_into_nursery(addresses, young_label(addresses), slot, object))
    remember_survivor(w, &m->log, slot);
  return heal(slot, bits, object, false);
}

void engine_shade(mutator *m, void *object) {
  engine_worker *w = (engine_worker *)m->worker;
  CHECK(object);
  unsigned label = label_of(&w->addresses, object);
  if (survivor(w->engine, object, label)) return;
  RACE_POINT(RACE_JOIN);
  if (engine_join(w)) forward(w, object, label, false);
}

// Joining comes first. It withdraws a proposed end, so the trace cannot end between the two.
void *engine_keep_alive(worker *self, void *object, bool revives) {
  engine_worker *w = (engine_worker *)self;
  if (!engine_join(w) || (!revives && termination_is_reviving(&w->engine->trace.termination)))
    return NULL;
  unsigned label = art_table_byte(w->addresses.table, (uintptr_t)object);
  return label & ART_TABLE_TRACED ? forward(w, object, label, false) : object;
}

// ---- Roots. No other thread touches them meanwhile, but others may be after the same objects.

typedef struct {
  art_visitor visitor;
  engine_worker *worker;
} root_visitor;

static void forward_cells(art_visitor *visitor, art_slot *cells, size_t count) {
  engine_worker *w = ((root_visitor *)visitor)->worker;
  for (size_t i = 0; i < count; i++) visit(w, &w->addresses, cells + i, false);
  w->tally.root_bytes += count * sizeof *cells;
  count_work(w, count);
}

static root_visitor visitor_for(engine_worker *w) {
  return (root_visitor){{forward_cells, w->addresses.encoding.tag}, w};
}

void forward_roots(engine_worker *w, mutator *owner, size_t most) {
  root_visitor v = visitor_for(w);
  if (roots_visit_exposed(owner, &v.visitor, most))
    termination_drop_source(&w->engine->trace.termination);
}

void engine_forward_own_roots(worker *self) {
  engine_worker *w = (engine_worker *)self;
  engine_join(
      w);  // cannot fail: these roots hold the trace open, and a solo tracer lets no thread run
  forward_roots(w, self->mutator, SIZE_MAX);
}

// The flip is still to come, so the trace is open and cannot end.
void engine_mark_own_roots(worker *self) {
  engine *e = ((engine_worker *)self)->engine;
  remembered_set_flush(&e->remembered, &self->mutator->log);
  if (!roots_expose(self->mutator)) return;
  termination_add_sources(&e->trace.termination, 1);
  engine_forward_own_roots(self);
}

static bool forward_blocked_roots(engine_worker *w) {
  thread_list *threads = &parts_of(w->engine)->threads;
  mutator *self = w->worker.mutator, *owner = threads_claim_roots(threads, self);
  if (!owner) return false;
  RACE_POINT(RACE_CLAIMED);
  forward_roots(w, owner, ROOTS_PER_STEP);
  threads_release_roots(threads, owner, self);
  return true;
}

static bool forward_parked_roots(engine_worker *w) {
  root_visitor v = visitor_for(w);
  bool was_last = false;
  bool any = root_sets_visit_pending(&parts_of(w->engine)->root_sets, &v.visitor, ROOTS_PER_STEP,
                                     w->epoch, &was_last, worker_stall(w));
  if (was_last) termination_drop_source(&w->engine->trace.termination);
  return any || was_last;
}

static bool find_work(engine_worker *w) {
  return !tracer_is_empty(&w->tracer) || tracer_refill(&w->tracer) || forward_blocked_roots(w) ||
         forward_parked_roots(w) || references_push_released(&w->tracer) ||
         (w->engine->scope == SCOPE_PARTIAL && w->engine->steps->push_zygote_slots(w));
}

// ---- A slice of tracing

// Copying costs a third as much without its two compare-and-swaps.
static bool go_solo(engine_worker *w) {
  mutator *self = w->worker.mutator;
  thread_list *threads = &parts_of(w->engine)->threads;
  if (w->holds_world) {
    return !w->has_called && termination_go_solo(&w->engine->trace.termination);
  }
  // In this order: a barrier that found the trace closed to it would mark nothing.
  if (!self || !threads_go_exclusive(threads, self)) return false;
  if (termination_go_solo(&w->engine->trace.termination)) return true;
  threads_end_exclusive(threads, self);
  return false;
}

static void end_solo(engine_worker *w) {
  termination_end_solo(&w->engine->trace.termination);
  if (!w->holds_world) threads_end_exclusive(&parts_of(w->engine)->threads, w->worker.mutator);
}

bool engine_trace(engine_worker *w, uint64_t deadline_ns) {
  bool worked = w->tracer.joined;
  if (!tracer_join_for_work(&w->tracer)) return false;
  RACE_POINT(RACE_JOINED);
  // Nothing may be scanned while a thread can still store into it unseen.
  if (atomic_load(&w->engine->phase) == PHASE_ARM) {
    leave(w);
    return false;
  }
  catch_up(w);
  const steering_clock *clock = &parts_of(w->engine)->clock;
  uint64_t start_ns = steering_now(clock), now_ns = start_ns;
  bool solo = go_solo(w);
  do {
    if (!find_work(w)) break;
    worked = true;
    if (solo) {
      drain_solo(w);
    } else {
      drain_shared(w);
      tracer_feed_others(&w->tracer);
    }
    now_ns = steering_now(clock);
  } while (now_ns < deadline_ns);
  if (solo) end_solo(w);
  relaxed_add(&w->engine->work_ns, now_ns - start_ns);
  leave(w);
  return worked;
}
