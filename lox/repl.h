// The prompt.
#pragma once

#include "lox/lox.h"

// Runs each entry of standard input until it ends, whatever errors they have. On a terminal there
// are prompts, line editing and history. Returns false, with errno set, if reading fails.
bool lox_repl(lox_vm *vm);
