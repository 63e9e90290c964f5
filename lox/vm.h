// The VM's own state, which is outside the heap, and how it allocates and fails.
//
// Throughout lox/, a function that "may collect" leaves every plain pointer to an object stale,
// the caller's too. It keeps its own arguments safe, and may leave by lox_fail instead of
// returning.
#pragma once

#include <setjmp.h>

#include "lox/objects.h"

enum {
  MAX_GLOBALS = UINT16_MAX + 1,
  MAX_NESTING = 1024,  // of statements and expressions, which the compiler parses recursively
  // A call overflows when this many values are below it. Each frame has at least one.
  MAX_STACK = 1 << 18,
  // Above that is room for the most that one frame can push: its locals, and a full list of
  // arguments at each level of nesting. So a push needs no test.
  STACK_SLACK = (MAX_NESTING + 2) * 512,
};

typedef struct {
  lox_closure *closure;
  lox_function *function;
  instruction *ip;  // into `function`, just past the instruction that is running
  art_value *base;  // the callee or receiver, followed by the arguments and the locals
} lox_frame;

struct lox_vm {
  art_mutator *m;
  art_heap *heap;
  lox_types types;

  // Two stacks to the heap, which reads and updates the values below their tops.
  art_value *stack, *top;
  art_value *globals, *globals_top;

  // The other roots, for visit_roots in vm.c.
  lox_frame *frames, *frame;  // frames[0] is unused, and is current when nothing runs
  lox_upvalue *open_upvalues;
  lox_table *global_indexes;
  lox_reserve *reserve;

  uint32_t last_shape_id;
  uint32_t searches;  // for what to freeze
  double opened_s;
  FILE *out, *err;
  jmp_buf failure;
};

// Reports a runtime error with a stack trace, and jumps back to lox_run.
__attribute__((cold, format(printf, 2, 3))) _Noreturn void lox_fail(lox_vm *vm, const char *format,
                                                                    ...);

// The arguments of "%.*s".
#define STRING_ARGUMENTS(string) (int)(string)->array.length, (string)->chars

// Passes on what an allocation returned, or fails with the heap's explanation.
static inline void *or_fail(lox_vm *vm, void *object) {
  if (!object) lox_fail(vm, "Out of memory: %s", art_last_error(vm->m)->message);
  return object;
}

// Both may collect, and never return NULL.
static inline void *new_object(lox_vm *vm, const art_type *type) {
  return or_fail(vm, art_new(vm->m, type));
}

static inline void *new_array(lox_vm *vm, const art_type *type, size_t length) {
  return or_fail(vm, art_new_array(vm->m, type, length));
}

// The index of a global variable, which is undefined when it is new; -1 if there is no room for it.
// May collect.
int lox_global_index(lox_vm *vm, lox_string *name);
