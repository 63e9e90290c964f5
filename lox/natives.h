// Functions written in C. They are constants outside the heap, which passes over their addresses.
#pragma once

#include "lox/vm.h"

typedef struct {
  const char *name;
  unsigned arity;
  // May collect. The arguments are on the value stack, so reading them again gives fresh values.
  art_value (*call)(lox_vm *vm, const art_value *arguments);
} lox_native;

// Makes each a global variable. May collect.
void lox_define_natives(lox_vm *vm);
