// What the program's threads do under a collector that counts.
#include "collectors/counting/counting.h"

#include <string.h>

#include "collectors/allowance.h"

static counting *counting_of(const worker *w) {
  return (counting *)w->collector;
}

// ---- The life cycle

bool counting_init(counting *c, const collector_class *ops, heap_parts *parts,
                   slot_exchange *exchange) {
  static const occupancy nothing_measured;
  c->collector = (collector){
      .ops = ops,
      .parts = parts,
      .barriers = {&parts->addresses, .remembered = &c->no_logs, .exchange = exchange},
      .occupancy = &nothing_measured,
  };
  remembered_set_init(&c->no_logs, NULL, 0);
  c->lock = LOCK_INITIALIZER;
  releaser_init(&c->releaser, parts, &c->space, &c->dependents);
  if (c->locals) c->releaser.hooks = c->locals->releaser;
  counting_schedule(c);
  // Even a store of null or of a number may overwrite a reference, and any bits have a byte.
  memset(parts->addresses.table, LABEL_WATCHED | ART_TABLE_WANTED, ART_TABLE_BYTES);
  return counted_space_init(&c->space, parts->addresses.arena, parts->arena,
                            c->locals ? c->locals->prefix_bytes : sizeof(count_record)) &&
         dependents_init(&c->dependents, parts->maximum_bytes);
}

void counting_destroy(counting *c) {
  const releaser *r = &c->releaser;
  const void *destructed = r->stage == DEATH_DROPS_SLOTS && r->next_run ? r->dying : NULL;
  const type_table *types = &r->parts->types;
  bool any = false;
  for (size_t i = 0; i < types->count; i++) any |= types->types[i].destructor != NULL;
  for (void *object = NULL; any && (object = counted_space_next(&c->space, object));) {
    const type_info *type = type_in_header(types->types, header_load(object));
    if (type->destructor && object != destructed) destructor_run(type, object);
  }
  dependents_destroy(&c->dependents);
  counted_space_destroy(&c->space);
}

worker *counting_create_worker(collector *c, mutator *m) {
  counting_worker *w = allocate_aligned(sizeof *w);
  if (!w) return NULL;
  w->worker = (worker){c, m};
  return &w->worker;
}

// ---- Allocation

void *counting_take(worker *w, size_t bytes) {
  return counted_space_take(&counting_of(w)->space, bytes, &w->mutator->stall);
}

// No slot refers to it yet, so it starts as a candidate.
static void *list_new(worker *w, void *object) {
  if (!object) return NULL;
  relaxed_store(&count_record_of(object)->state,
                COUNT_LISTED | relaxed_load(&counting_of(w)->stamp));
  count_list_push(&((counting_worker *)w)->zeroes, object);
  return object;
}

void *counting_allocate_quickly(worker *w, size_t bytes) {
  return list_new(
      w, take_from_allowance(w, &((counting_worker *)w)->allowance_bytes, bytes, counting_take));
}

void *counting_allocate(worker *w, const type_info *type, size_t bytes) {
  (void)type;
  return list_new(w, take_and_renew_allowance(w, &((counting_worker *)w)->allowance_bytes, bytes,
                                              counting_take));
}

size_t counting_retire_allowance(worker *w) {
  return end_allowance(&((counting_worker *)w)->allowance_bytes);
}

heap_size counting_size(const collector *c) {
  return arena_heap_size(c->parts, relaxed_load(&((const counting *)c)->allocated_at_start));
}

bool counting_holds(collector *c, const void *object, size_t bytes) {
  return counted_space_holds(&((counting *)c)->space, object, bytes);
}

// ---- Candidates

// Verifying at each release point would take time in proportion to the square of the heap.
void counting_schedule(counting *c) {
  const heap_parts *parts = c->collector.parts;
  if (c->locals) return;  // new objects are their threads' to release
  size_t interval = counting_interval_bytes(relaxed_load(&c->root_bytes));
  if (parts->checker || parts->inspect) interval += pool_used_bytes(&parts->pool);
  relaxed_store(&c->collector.due_allocated_bytes, relaxed_load(&c->allocated_at_start) + interval);
}

void counting_release(mutator *m, art_value value) {
  if (!is_reference(m->barriers->addresses, value)) return;
  counting_worker *w = (counting_worker *)m->worker;
  counting *c = counting_of(m->worker);
  if (c->locals && c->locals->release(m->worker, art_unbox(value))) return;
  if (count_down(art_unbox(value), relaxed_load(&c->stamp), &w->zeroes) &&
      ++w->dropped % MOST_DROPPED == 0) {
    mutator_request(m, REQUEST_CYCLE);
  }
}

void counting_take_over(counting *c, count_list *zeroes, stall *s) {
  if (!zeroes->first) return;
  lock(&c->lock, s);
  count_list_splice(&c->handed_over, zeroes);
  unlock(&c->lock);
}

bool counting_hand_over(worker *w) {
  counting_take_over(counting_of(w), &((counting_worker *)w)->zeroes, stall_of(w->mutator));
  return false;  // they are no work until a release point asks for them
}

// ---- For the API

static void add_watch(worker *w, watch *record, bool is_finalizer) {
  dependents_add_watch(&counting_of(w)->dependents, record,
                       is_finalizer ? AWAITS_FINALIZER : AWAITS_INTERNED, &w->mutator->stall);
}

static void weaken(worker *w, weak_object *object, weakness kind) {
  art_value referent = object->referent.bits;
  if (!referent) return;
  counting *c = counting_of(w);
  soft_rings *soft =
      c->locals ? c->locals->soft_rings_for(w, art_unbox(referent)) : &c->dependents.soft;
  if (!dependents_add_weak(&c->dependents, object, kind, soft, &w->mutator->stall)) {
    counting_release(w->mutator, referent);
  }
}

static void *read_referent(worker *w, art_slot *slot, weak_read how) {
  counting *c = counting_of(w);
  void *object =
      dependents_read(&c->dependents, slot, how, relaxed_load(&c->stamp), &w->mutator->stall);
  // Only an intern entry can be another thread's.
  return object && how == READ_REVIVING && c->locals && !c->locals->may_read(w, object) ? NULL
                                                                                        : object;
}

static void clear(worker *w, art_reference *reference) {
  mutator *m = w->mutator;
  dependent_table *table = &counting_of(w)->dependents;
  counting_release(m, __atomic_exchange_n(&reference->queue.bits, 0, __ATOMIC_SEQ_CST));
  lock(&table->lock, &m->stall);
  void *counted = dependents_sever(table, &reference->weak);
  unlock(&table->lock);
  counting_release(m, art_box(&m->fast, counted));
}

typedef struct {
  art_visitor visitor;
  mutator *mutator;
  bool is_parked;
} set_counter;

static void count_cells(art_visitor *visitor, art_slot *cells, size_t count) {
  const set_counter *counter = (set_counter *)visitor;
  for (size_t i = 0; i < count; i++) {
    if (counter->is_parked) {
      counting_retain(counter->mutator, cells[i].bits);
    } else {
      counting_release(counter->mutator, cells[i].bits);
    }
  }
}

static void count_parked(worker *w, const art_roots *set, bool is_parked) {
  root_set_visit(
      set, &(set_counter){{count_cells, w->mutator->fast.tag}, w->mutator, is_parked}.visitor);
}

static void *next_object(const collector *c, const void *previous) {
  return counted_space_next(&((const counting *)c)->space, previous);
}

static size_t count_of(const collector *c, const void *object) {
  (void)c;
  uint64_t state = count_state(object);
  return state & (COUNT_MEMBER | COUNT_CYCLIC) ? SIZE_MAX : state / COUNT_ONE;
}

const counting_hooks counting_api = {
    .weak_object_room = sizeof(weak_dependent),
    .watch_room = sizeof(dependent),
    .add_watch = add_watch,
    .weaken = weaken,
    .read_weakly = read_referent,
    .clear = clear,
    .count_parked = count_parked,
    .next_object = next_object,
    .count_of = count_of,
};
