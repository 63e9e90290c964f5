// freeze(): instances and strings that never change again.
#pragma once

#include "lox/vm.h"

// Freezes the value at `root` and all that its fields reach, or fails and freezes none. May
// collect.
void lox_freeze(lox_vm *vm, const art_value *root);
