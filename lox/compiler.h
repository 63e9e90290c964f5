// Compiles a program in one pass, with no tree.
#pragma once

#include "lox/vm.h"

// `text` comes from lox_source_text. If it has errors, reports them all and jumps back to lox_run.
// May collect.
lox_function *lox_compile(lox_vm *vm, const char *text, lox_mode mode);
