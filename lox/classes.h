// Classes, instances and shapes: what the interpreter calls when an instruction's cache misses.
//
// These work on top of the value stack, as the instruction of the same name does, and so find their
// operands again after a collection. All may collect, unless they say otherwise.
#pragma once

#include "lox/vm.h"

void lox_push_class(lox_vm *vm, lox_string *name);
void lox_inherit(lox_vm *vm);
void lox_add_method(lox_vm *vm, lox_string *name);
void lox_get_super(lox_vm *vm, const lox_string *name);

// These two take the name from the running instruction, and fill its cache.
void lox_get_property(lox_vm *vm);
void lox_set_property(lox_vm *vm);

// The same for INVOKE. Returns the method; or returns NULL, having replaced the receiver with its
// field of that name. Does not collect.
lox_closure *lox_find_invoked(lox_vm *vm, art_value *receiver);

// Fails if there is none. Does not collect.
lox_closure *lox_find_method(lox_vm *vm, const lox_class *class, const lox_string *name);

// The rest are the fast paths, and do not collect.

static inline art_value field_get(art_mutator *m, const lox_instance *instance, size_t position) {
  if (position < instance->array.length) return art_load_value(m, &instance->fields[position]);
  const art_slots *spill = art_load(m, &instance->spill);
  return art_load_value(m, &spill->at[position - instance->array.length]);
}

// A store names the object that has the slot, which is not always the instance.
static inline void field_set(art_mutator *m, lox_instance *instance, size_t position,
                             art_value value) {
  if (position < instance->array.length) {
    art_store_value(m, instance, &instance->fields[position], value);
  } else {
    art_slots *spill = art_load(m, &instance->spill);
    art_store_value(m, spill, &spill->at[position - instance->array.length], value);
  }
}

static inline lox_shape *shape_of(art_mutator *m, const lox_instance *instance) {
  art_value shape = art_load_value(m, &instance->shape);
  return is_number(shape) ? art_handle_get(m, (art_handle *)(uintptr_t)shape) : art_unbox(shape);
}

static inline void shape_set(art_mutator *m, lox_instance *instance, lox_shape *shape) {
  instance->shape_id = shape->id;
  art_store(m, instance, &instance->shape, shape);
}
