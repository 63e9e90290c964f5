#include "tests/weak_memory/model/accesses.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"
#include "tests/weak_memory/model/dependencies.h"
#include "tests/weak_memory/model/shadow.h"
#include "tests/weak_memory/model/sites.h"
#include "tests/weak_memory/model/trial.h"

static const char *const operation_names[] = {"load", "store", "update", "swap", "lock", "unlock"};

// A lost release shows only until the thread's next one, so the thread lingers in between.
static bool has_lost_release[MAX_THREADS];

void accesses_reset(void) {
  memset(has_lost_release, 0, sizeof has_lost_release);
  shadow_reset();
  dependencies_reset();
}

// ---- Callers

// A ring, since a thread returns from calls that it made before anyone was watching.
static struct {
  const void *pcs[UINT8_MAX + 1];
  uint8_t top;
} callers[MAX_THREADS];

void note_call(const void *pc) {
  unsigned thread = machine_thread();
  callers[thread].pcs[++callers[thread].top] = pc;
}

void note_return(void) {
  callers[machine_thread()].top--;
}

// Past the functions that only wrap a mutex.
static const site *site_of(const atomic_access *a) {
  const site *s = site_at(a->pc);
  unsigned thread = machine_thread();
  for (uint8_t depth = callers[thread].top; !s->function; depth--) {
    s = site_at(callers[thread].pcs[depth]);
  }
  return s;
}

// ---- Weakening

static bool acquires(operation op, int order) {
  return op != STORE && order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE;
}

static bool releases(operation op, int order) {
  return op != LOAD && order >= __ATOMIC_RELEASE;
}

static bool is_weakened(const atomic_access *a, const char *function, const char *half) {
  ordering met = {.is_chosen = a->order != __ATOMIC_SEQ_CST && a->operation < LOCK};
  snprintf(met.name, sizeof met.name, "%s:%s:%s", function, operation_names[a->operation], half);
  size_t i = 0;
  while (i < outcome->ordering_count && strcmp(outcome->orderings[i].name, met.name) != 0) i++;
  if (i == MAX_ORDERINGS) trial_fail("there are too many orderings");
  if (i == outcome->ordering_count) outcome->orderings[outcome->ordering_count++] = met;
  return names_include(planned.weakened, met.name);
}

static int weaken(const atomic_access *a, const char *function) {
  bool acquiring = acquires(a->operation, a->order), releasing = releases(a->operation, a->order);
  bool loses_acquire = acquiring && is_weakened(a, function, "acquire");
  bool loses_release = releasing && is_weakened(a, function, "release");
  if (loses_acquire) return releasing ? __ATOMIC_RELEASE : __ATOMIC_RELAXED;
  if (loses_release) return acquiring ? __ATOMIC_ACQUIRE : __ATOMIC_RELAXED;
  return a->order;
}

// The order that the access has in this trial.
static int order_of(const atomic_access *a) {
  static struct {
    const site *site;
    int order;
  } recent[4096];
  if (a->order == __ATOMIC_RELAXED) return a->order;
  const site *s = site_of(a);
  size_t i = scramble((uintptr_t)s) % COUNT_OF(recent);
  if (recent[i].site != s) recent[i].order = weaken(a, s->function);
  recent[i].site = s;
  return recent[i].order;
}

// ---- Accesses

void plain_access(const void *address, size_t bytes, unsigned kind, const void *pc) {
  vector_clock own = dependencies_enter(address, false);
  shadow_access(address, bytes, kind, pc);
  dependencies_leave(&own);
}

static uint64_t in_memory(const atomic_access *a) {
  switch (a->bytes) {
    case sizeof(uint8_t):
      return *(uint8_t *)a->address;
    case sizeof(uint32_t):
      return *(uint32_t *)a->address;
    default:
      return *(uint64_t *)a->address;
  }
}

static void to_memory(const atomic_access *a, uint64_t value) {
  switch (a->bytes) {
    case sizeof(uint8_t):
      *(uint8_t *)a->address = value;
      break;
    case sizeof(uint32_t):
      *(uint32_t *)a->address = value;
      break;
    default:
      *(uint64_t *)a->address = value;
  }
}

uint64_t atomic_begin(const atomic_access *a) {
  if (!watching) return in_memory(a);
  while (has_lost_release[machine_thread()] && machine_random(4)) machine_nap();
  has_lost_release[machine_thread()] = false;
  machine_step();
  return in_memory(a);
}

static location *enter(const atomic_access *a, bool writes, vector_clock *own) {
  outcome->atomic_accesses++;
  *own = dependencies_enter(a->address, writes && releases(a->operation, a->order));
  shadow_access(a->address, a->bytes, ACCESS_ATOMIC | (writes ? ACCESS_WRITES : 0), a->pc);
  return shadow_location(a->address, in_memory(a));
}

// All that follows an acquire comes after it, and so after the loads that it depends on.
static void leave(const atomic_access *a, uint64_t value, const vector_clock *own) {
  if (a->order == __ATOMIC_CONSUME || !acquires(a->operation, a->order)) dependencies_leave(own);
  if (!planned.traces) return;
  printf("%u: %-6s %p %16" PRIx64 "%s %s\n", machine_thread(), operation_names[a->operation],
         a->address, value, value == in_memory(a) ? "" : " STALE", site_of(a)->place);
}

uint64_t atomic_read(atomic_access a) {
  if (!watching) return in_memory(&a);
  a.order = order_of(&a);
  bool consumes = a.order == __ATOMIC_CONSUME;
  vector_clock own, released;
  uint64_t value =
      location_load(enter(&a, false, &own), consumes ? __ATOMIC_RELAXED : a.order, &released);
  if (consumes) dependencies_add(value, &released);
  outcome->stale_loads += value != in_memory(&a);
  leave(&a, value, &own);
  return value;
}

void atomic_write(atomic_access a, uint64_t value) {
  if (!watching) {
    to_memory(&a, value);
    return;
  }
  bool released = releases(a.operation, a.order);
  a.order = order_of(&a);
  has_lost_release[machine_thread()] = released && !releases(a.operation, a.order);
  vector_clock own;
  location *l = enter(&a, true, &own);
  to_memory(&a, value);
  (a.operation == STORE ? location_store : location_update)(l, in_memory(&a), a.order);
  leave(&a, in_memory(&a), &own);
}

void atomic_fail_to_swap(atomic_access a, int failure_order) {
  if (!watching) return;
  a.order = acquires(SWAP, order_of(&a)) ? failure_order : __ATOMIC_RELAXED;
  vector_clock own;
  location_fail_to_update(enter(&a, false, &own), a.order);
  leave(&a, in_memory(&a), &own);
}
