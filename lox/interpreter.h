// The loop that runs instructions.
#pragma once

#include "lox/vm.h"

// Runs the script whose closure is on top of the stack. May collect.
void lox_interpret(lox_vm *vm);
