#include "lox/natives.h"

#include <time.h>

#include "lox/freezing.h"
#include "lox/text.h"

// Not CPU time, which would count the collector's threads.
static double now_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static art_value seconds_open(lox_vm *vm, const art_value *arguments) {
  (void)arguments;
  return from_number(now_s() - vm->opened_s);
}

static art_value collect(lox_vm *vm, const art_value *arguments) {
  (void)arguments;
  art_collect(vm->m, ART_FULL);
  return NIL;
}

static art_value heap_stat(lox_vm *vm, const art_value *arguments) {
  art_stats stats;
  art_heap_stats(vm->heap, &stats);
  const struct {
    const char *name;
    double value;
  } figures[] = {
      {"usedBytes", stats.used_bytes},           {"limitBytes", stats.limit_bytes},
      {"allocatedBytes", stats.allocated_bytes}, {"copiedBytes", stats.copied_bytes},
      {"youngCycles", stats.young_cycles},       {"fullCycles", stats.full_cycles},
      {"gcSeconds", stats.gc_cpu_ns / 1e9},      {"maxStallSeconds", stats.stalls.max_ns / 1e9},
  };
  char names[256] = "";
  size_t length = 0;
  for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
    if (has_kind(arguments[0], KIND_STRING) &&
        lox_string_is(art_unbox(arguments[0]), figures[i].name)) {
      return from_number(figures[i].value);
    }
    length += snprintf(names + length, sizeof names - length, " \"%s\"", figures[i].name);
  }
  lox_fail(vm, "heapStat() takes one of%s.", names);
}

// The heap's own reference object is the Lox value. It gives back a bare pointer, so the referent's
// kind goes in its note.
static art_value weak_ref(lox_vm *vm, const art_value *arguments) {
  value_kind kind = kind_of(arguments[0]);
  if (kind == KIND_INTERNAL || kind == KIND_NATIVE) {
    lox_fail(vm, "weakRef() takes an object in the heap.");
  }
  art_reference *reference =
      art_reference_new(vm->m, ART_WEAK, art_unbox(arguments[0]), NULL, from_number(kind));
  return from_object(KIND_WEAK_REFERENCE, or_fail(vm, reference));
}

static art_value weak_get(lox_vm *vm, const art_value *arguments) {
  if (!has_kind(arguments[0], KIND_WEAK_REFERENCE)) {
    lox_fail(vm, "weakGet() takes a weak reference.");
  }
  art_reference *reference = art_unbox(arguments[0]);
  value_kind kind = (value_kind)as_number(art_reference_note(vm->m, reference));
  void *referent = art_reference_get(vm->m, reference);
  return referent ? from_object(kind, referent) : NIL;
}

static art_value freeze(lox_vm *vm, const art_value *arguments) {
  lox_freeze(vm, &arguments[0]);
  return arguments[0];
}

// A string never changes, whether or not the heap has been told.
static art_value is_frozen(lox_vm *vm, const art_value *arguments) {
  (void)vm;
  value_kind kind = kind_of(arguments[0]);
  return from_bool(kind == KIND_INSTANCE ? art_is_frozen(art_unbox(arguments[0]))
                                         : kind == KIND_INTERNAL || kind == KIND_STRING);
}

static const lox_native NATIVES[] = {
    {"clock", 0, seconds_open}, {"gc", 0, collect},       {"heapStat", 1, heap_stat},
    {"weakRef", 1, weak_ref},   {"weakGet", 1, weak_get}, {"freeze", 1, freeze},
    {"isFrozen", 1, is_frozen},
};

void lox_define_natives(lox_vm *vm) {
  vm->opened_s = now_s();
  for (size_t i = 0; i < sizeof NATIVES / sizeof *NATIVES; i++) {
    int index = lox_global_index(vm, lox_string_new(vm, NATIVES[i].name, strlen(NATIVES[i].name)));
    vm->globals[index] = from_object(KIND_NATIVE, &NATIVES[i]);
  }
}
