#include "lox/closures.h"

art_value lox_closure_new(lox_vm *vm, lox_function *function) {
  art_mutator *m = vm->m;
  art_scope scope = art_scope_open(m);
  art_root kept_function = art_keep(m, function);
  lox_closure *closure = new_array(vm, vm->types.closure, function->upvalue_count);
  art_store(m, closure, &closure->function, art_get(kept_function));
  art_scope_close(m, scope);
  return from_object(KIND_CLOSURE, closure);
}

// Closures that capture one variable must share its upvalue.
static lox_upvalue *upvalue_for(lox_vm *vm, art_value *local) {
  // Allocating before the search wastes an object now and then, but nothing found needs a root.
  lox_upvalue *fresh = new_object(vm, vm->types.upvalue);

  art_mutator *m = vm->m;
  lox_upvalue *above = NULL, *below = vm->open_upvalues;
  for (; below && below->open > local; below = art_load(m, &below->next_open)) above = below;
  if (below && below->open == local) return below;

  fresh->open = local;
  art_store(m, fresh, &fresh->next_open, below);
  if (above) {
    art_store(m, above, &above->next_open, fresh);
  } else {
    vm->open_upvalues = fresh;
  }
  return fresh;
}

void lox_capture(lox_vm *vm, art_value *local, unsigned index) {
  lox_upvalue *upvalue = upvalue_for(vm, local);
  lox_closure *closure = art_unbox(vm->top[-1]);  // only now: the line above may move it
  art_store(vm->m, closure, &closure->upvalues[index], upvalue);
}

void lox_close_upvalues(lox_vm *vm, const art_value *lowest) {
  art_mutator *m = vm->m;
  while (vm->open_upvalues && vm->open_upvalues->open >= lowest) {
    lox_upvalue *upvalue = vm->open_upvalues;
    art_store_value(m, upvalue, &upvalue->closed, *upvalue->open);
    upvalue->open = NULL;
    vm->open_upvalues = art_load(m, &upvalue->next_open);
    art_store(m, upvalue, &upvalue->next_open, NULL);  // or it would keep its neighbours alive
  }
}
