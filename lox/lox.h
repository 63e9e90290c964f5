// artlox: a bytecode VM for Lox whose objects all live in an artheap heap.
//
// A VM has a heap of its own and shares nothing, so a process may have many, on one thread or
// several. Each is used only by the thread that opened it.
#pragma once

#include <stdio.h>

#include "artheap.h"

typedef struct lox_vm lox_vm;

// The values are artlox's exit statuses. Running out of memory is a runtime error.
typedef enum { LOX_OK = 0, LOX_COMPILE_ERROR = 65, LOX_RUNTIME_ERROR = 70 } lox_status;

// At the prompt, a last expression with no semicolon is printed, and a program that fills the heap
// leaves room to compile the next.
typedef enum { LOX_SCRIPT, LOX_PROMPT } lox_mode;

// Of one script, or one entry at the prompt.
enum { LOX_MAX_SOURCE_MIB = 64, LOX_MAX_SOURCE_BYTES = LOX_MAX_SOURCE_MIB << 20 };

// Makes a VM that prints to `out` and reports errors to `err`, or returns NULL and fills in
// `error`. The VM chooses the config's encoding itself.
lox_vm *lox_open(art_config config, FILE *out, FILE *err, art_error *error);
void lox_close(lox_vm *vm);

// Compiles and runs the bytes of a source file. Global variables last from one call to the next,
// whatever its outcome.
lox_status lox_run(lox_vm *vm, const char *source, size_t length, lox_mode mode);
