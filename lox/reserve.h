// Room in the heap that a program at the prompt cannot have. If the program fills the rest, the
// line that drops its data can still be compiled.
#pragma once

#include "lox/vm.h"

// Before a program runs. Takes what it can get, and never fails. May collect.
void lox_reserve_take(lox_vm *vm);

// After it. A heap with plenty of room keeps its reserve, which saves taking one for every line.
void lox_reserve_give_if_crowded(lox_vm *vm);
