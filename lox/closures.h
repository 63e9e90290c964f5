// Closures, and the variables that they capture.
#pragma once

#include "lox/vm.h"

// A closure whose upvalues are yet to be filled in. May collect.
art_value lox_closure_new(lox_vm *vm, lox_function *function);

// Gives the closure on top of the stack a local variable as its upvalue `index`. May collect.
void lox_capture(lox_vm *vm, art_value *local, unsigned index);

// Moves the captured variables at `lowest` and above into the heap. Does not collect.
void lox_close_upvalues(lox_vm *vm, const art_value *lowest);

static inline art_value upvalue_get(art_mutator *m, const lox_closure *closure, unsigned index) {
  const lox_upvalue *upvalue = art_load(m, &closure->upvalues[index]);
  return upvalue->open ? *upvalue->open : art_load_value(m, &upvalue->closed);
}

// The stack is a root and needs no barrier; the same variable, once closed, does.
static inline void upvalue_set(art_mutator *m, const lox_closure *closure, unsigned index,
                               art_value value) {
  lox_upvalue *upvalue = art_load(m, &closure->upvalues[index]);
  if (upvalue->open) {
    *upvalue->open = value;
  } else {
    art_store_value(m, upvalue, &upvalue->closed, value);
  }
}
