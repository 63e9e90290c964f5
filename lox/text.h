// Strings. Equal ones are one object, by way of the heap's intern table, which is weak: a string
// that nothing else refers to dies.
#pragma once

#include "lox/vm.h"

// `chars` must be outside the heap. May collect.
lox_string *lox_string_new(lox_vm *vm, const char *chars, size_t length);

// Replaces the two strings on top of the stack with their concatenation. May collect.
void lox_concatenate(lox_vm *vm);

bool lox_string_is(const lox_string *string, const char *text);
