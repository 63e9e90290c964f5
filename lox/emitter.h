// Builds one function's code, in the heap from the start, so that its constants are never unrooted.
// The function grows and moves, so instructions are named by position.
#pragma once

#include "lox/vm.h"

typedef struct {
  art_root draft;  // a lox_function with room to spare
  size_t count;
  size_t last;    // the position of the newest instruction
  bool may_fuse;  // there is one, and no jump lands just after it
} lox_emitter;

// Keeps a root in the caller's scope. May collect.
void lox_emitter_start(lox_vm *vm, lox_emitter *emitter);

// Appends an instruction, or fuses it with the one before. May collect.
void lox_emitter_add(lox_vm *vm, lox_emitter *emitter, instruction next, art_value operand);

// The position of the next instruction, for a jump to land on.
size_t lox_emitter_label(lox_emitter *emitter);

// Good until the next call that may collect.
instruction *lox_emitter_at(const lox_emitter *emitter, size_t position);

// A function of exactly the code so far. May collect.
lox_function *lox_emitter_finish(lox_vm *vm, lox_emitter *emitter);
