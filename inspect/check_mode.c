#include "inspect/check_mode.h"

#include <execinfo.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cancellation.h"
#include "inspect/shadow_map.h"
#include "inspect/verify.h"

typedef struct {
  checker hooks;
  shadow_map shadow;
  uint8_t *table;
} check_state;

static check_state *state_of(const mutator *m) {
  return (check_state *)m->checker;
}

static const address_space *addresses_of(const mutator *m) {
  return &state_of(m)->shadow.parts->addresses;
}

// ---- Reporting

typedef struct {
  char text[256];
} phrase;

static void print_code(const char *heading, void *const *addresses, int count) {
  fprintf(stderr, "%s\n", heading);
  fflush(stderr);
  backtrace_symbols_fd(addresses, count, STDERR_FILENO);
}

__attribute__((format(printf, 3, 4))) _Noreturn static void fatal(const char *call, void *origin,
                                                                  const char *format, ...) {
  cancellation_hold();
  fprintf(stderr, "artheap check: %s: ", call);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputs("\n", stderr);
  if (origin) print_code("It was opened at:", &origin, 1);
  void *frames[16];
  print_code("Called from (addr2line reads these):", frames, backtrace(frames, COUNT_OF(frames)));
  abort();
}

static void report(mutator *m, const char *call, const char *problem, void *origin) {
  (void)m;
  fatal(call, origin, "%s", problem);
}

static void report_overdue(const mutator *late, uint64_t waited_ns) {
  char name[16] = "?";
  pthread_getname_np(late->thread, name, sizeof name);
  fatal("a handshake", NULL,
        "thread %u, '%s', has kept the collector waiting for %" PRIu64
        " ms. It must allocate or call art_poll often, and call art_block before it waits or works "
        "in another heap",
        late->id, name, waited_ns / MILLISECOND);
}

static phrase name_slot(shadow_object holder, const void *slot) {
  phrase name;
  type_name_slot(holder.type, (size_t)((const char *)slot - holder.start), name.text,
                 sizeof name.text);
  return name;
}

// ---- Objects

// A tracer stamps an object just after it wins it, and another thread may have it in between. So
// during a cycle a bad verdict stands only once it has lasted a second.
static shadow_object find(const mutator *m, const void *address,
                          bool (*is_good)(shadow_object found, const void *address)) {
  for (unsigned waited_ms = 0;; waited_ms++) {
    bool settled = !atomic_load(&m->worker->collector->active) || waited_ms == 1000;
    shadow_object found = shadow_find(&state_of(m)->shadow, address);
    if (settled || is_good(found, address)) return found;
    int held = cancellation_hold();
    for (uint64_t due_ns = clock_now() + MILLISECOND; clock_now() < due_ns;) usleep(1000);
    cancellation_resume(held);
  }
}

static bool is_object(shadow_object found, const void *address) {
  return found.type && !found.stale && found.start == address;
}

static bool is_slot(shadow_object found, const void *address) {
  return found.type && !found.stale &&
         type_slot_at(found.type, (size_t)((const char *)address - found.start));
}

// A slot that still has the old address is one that the collector has yet to heal.
_Noreturn static void report_stale(const mutator *m, shadow_object found, const char *call,
                                   const char *role) {
  const shadow_map *map = &state_of(m)->shadow;
  bool tracing = atomic_load(&m->worker->collector->active);
  const art_slot *slot = tracing ? shadow_find_slot(map, art_box(&m->fast, found.start)) : NULL;
  if (slot) {
    fatal(call, NULL,
          "%s is a stale '%s'. It was read from %s without art_load, or held across a collection "
          "without a root",
          role, found.type->name, name_slot(shadow_find(map, slot), slot).text);
  }
  fatal(call, NULL, "%s is a stale '%s'. It was held across a collection without a root", role,
        found.type->name);
}

static void check_address(const mutator *m, const void *address, const char *call,
                          const char *role) {
  if (!span_holds(addresses_of(m)->objects, (uintptr_t)address)) {
    fatal(call, NULL, "%s, %p, is outside this heap. It is from another heap, or is no object",
          role, address);
  }
  shadow_object found = find(m, address, is_object);
  if (!found.type) fatal(call, NULL, "%s, %p, is where no object is", role, address);
  if (found.stale) report_stale(m, found, call, role);
  if (found.start != address) {
    fatal(call, NULL, "%s points into the middle of a '%s', at %s", role, found.type->name,
          name_slot(found, address).text);
  }
}

// ---- The hooks

static void check_thread_hook(mutator *m, const char *call) {
  if (!pthread_equal(m->thread, pthread_self())) {
    fatal(call, NULL, "the mutator belongs to another thread; each needs its own art_attach");
  }
  if (m->block_depth) {
    fatal(call, NULL, "thread %u is blocked, and may not touch the heap before art_unblock", m->id);
  }
  m->last_call = call;
}

static void check_value_hook(mutator *m, art_value value, bool is_pointer, const char *call,
                             const char *role) {
  check_thread_hook(m, call);
  if (is_pointer && value != m->fast.tag) {
    check_address(m, (void *)(uintptr_t)(value ^ m->fast.tag), call, role);
  } else if (is_reference(addresses_of(m), value)) {
    check_address(m, art_unbox(value), call, role);
  }
}

// Such as "art_store at pair.tail".
static phrase name_access(const mutator *m, const art_slot *slot, const char *call) {
  shadow_object holder = {0};
  if (span_holds(addresses_of(m)->objects, (uintptr_t)slot))
    holder = shadow_find(&state_of(m)->shadow, slot);
  phrase name;
  if (holder.type) {
    snprintf(name.text, sizeof name.text, "%.40s at %.200s", call, name_slot(holder, slot).text);
  } else {
    snprintf(name.text, sizeof name.text, "%s", call);
  }
  return name;
}

static bool is_running_here(const mutator *m) {
  return !m->block_depth && pthread_equal(m->thread, pthread_self());
}

// Naming the field takes far longer than checking it, so that waits until something is wrong.
static void check_slot_hook(mutator *m, const void *holder, const art_slot *slot,
                            const char *call) {
  m->last_call = call;
  bool inside = span_holds(addresses_of(m)->objects, (uintptr_t)slot);
  shadow_object found = inside && is_running_here(m) ? find(m, slot, is_slot) : (shadow_object){0};
  bool is_proper = is_slot(found, slot) && (!holder || holder == found.start);
  if (is_proper && !(holder && art_is_frozen(holder))) return;

  phrase access = name_access(m, slot, call);
  check_thread_hook(m, access.text);
  if (is_proper) fatal(access.text, NULL, "the holder is frozen");
  if (!inside) {
    fatal(call, NULL,
          "the slot, at %p, is outside this heap. It is in another heap, or in no object",
          (const void *)slot);
  }
  if (!found.type) fatal(call, NULL, "the slot, at %p, is where no object is", (const void *)slot);
  if (found.stale) report_stale(m, found, access.text, "the holder");
  if (!is_slot(found, slot)) {
    fatal(access.text, NULL, "type '%s' does not list that field among its slots",
          found.type->name);
  }
  fatal(access.text, NULL, "the slot is not in the object that was given as its holder");
}

static void check_stored_hook(mutator *m, const art_slot *slot, art_value value, bool is_pointer,
                              const char *call) {
  if (is_reference(addresses_of(m), value)) {
    if (is_object(shadow_find(&state_of(m)->shadow, art_unbox(value)), art_unbox(value))) return;
  } else if (!is_pointer || value == m->fast.tag) {
    return;
  }
  check_value_hook(m, value, is_pointer, name_access(m, slot, call).text, "the value");
  m->last_call = call;
}

static void stamp_born(checker *c, const void *object) {
  shadow_stamp(&((check_state *)c)->shadow, object, true, true);
}

static void stamp_reached(checker *c, const void *object, bool copied) {
  shadow_map *map = &((check_state *)c)->shadow;
  shadow_stamp(map, object, copied && is_young(&map->parts->addresses, object), copied);
}

static void stamp_dead(checker *c, const void *object) {
  shadow_stamp_dead(&((check_state *)c)->shadow, object);
}

// ---- The mode

bool check_mode_start(heap_parts *parts, uint64_t patience_ns) {
  check_state *state = calloc(1, sizeof *state);
  if (!state) return false;
  state->hooks =
      (checker){check_thread_hook, check_value_hook, check_slot_hook, check_stored_hook, report,
                stamp_born,        stamp_reached,    stamp_dead};
  parts->checker = &state->hooks;
  parts->threads.patience_ns = patience_ns;
  parts->threads.overdue = report_overdue;
  state->table = pages_map(ART_TABLE_BYTES);
  if (state->table) memset(state->table, 0xFF, ART_TABLE_BYTES);
  return shadow_init(&state->shadow, parts) && state->table;
}

void check_mode_stop(heap_parts *parts) {
  check_state *state = (check_state *)parts->checker;
  if (!state) return;
  shadow_destroy(&state->shadow);
  pages_unmap(state->table, ART_TABLE_BYTES);
  free(state);
}

const uint8_t *check_mode_table(const checker *c) {
  return ((const check_state *)c)->table;
}

void check_mode_verify(collector *c, mutator *m) {
  art_error error;
  threads_stop(&c->parts->threads, m);
  art_value culprit;
  if (!verify_heap(c, &error, &culprit) && error.status == ART_HEAP_CORRUPT) {
    shadow_object found = shadow_find(&state_of(m)->shadow, art_unbox(culprit));
    phrase was = {""};
    if (found.stale) snprintf(was.text, sizeof was.text, ". It is a stale '%s'", found.type->name);
    fatal(m->last_call, NULL, "a collection is about to start, and %s%s", error.message, was.text);
  }
  threads_resume(&c->parts->threads);
}
