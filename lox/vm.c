// A VM's life: its heap and roots, running a source, and recovering from an error.
#include "lox/vm.h"

#include <stdarg.h>
#include <stdlib.h>

#include "lox/closures.h"
#include "lox/compiler.h"
#include "lox/interpreter.h"
#include "lox/natives.h"
#include "lox/reserve.h"
#include "lox/scanner.h"
#include "lox/table.h"

enum { TRACE_ENDS = 10 };  // frames shown at each end of a long stack trace

// ---- Roots

// The heap knows only pointers to the start of an object. An ip points into one, so it is moved by
// hand, as far as its function has moved.
static void visit_roots(art_visitor *visitor, void *context) {
  lox_vm *vm = context;
  art_visit(visitor, &vm->open_upvalues);
  art_visit(visitor, &vm->global_indexes);
  art_visit(visitor, &vm->reserve);
  for (lox_frame *frame = vm->frame; frame > vm->frames; frame--) {
    ptrdiff_t offset = frame->ip - frame->function->code;
    art_visit(visitor, &frame->closure);
    art_visit(visitor, &frame->function);
    frame->ip = frame->function->code + offset;
  }
}

static bool add_roots(lox_vm *vm) {
  // Large, but a page costs nothing until it is touched.
  vm->top = vm->stack = malloc((MAX_STACK + STACK_SLACK) * sizeof *vm->stack);
  vm->globals_top = vm->globals = malloc(MAX_GLOBALS * sizeof *vm->globals);
  vm->frame = vm->frames = malloc((MAX_STACK + 2) * sizeof *vm->frames);
  return vm->stack && vm->globals && vm->frames &&
         art_add_stack(vm->m, &vm->stack, &vm->top, "value stack") &&
         art_add_stack(vm->m, &vm->globals, &vm->globals_top, "global variables") &&
         art_add_roots(vm->m, visit_roots, vm, "call frames");
}

int lox_global_index(lox_vm *vm, lox_string *name) {
  art_value known = lox_table_get(vm->m, vm->global_indexes, name);
  if (known != UNDEFINED) return (int)as_number(known);
  int index = (int)(vm->globals_top - vm->globals);
  if (index == MAX_GLOBALS) return -1;
  vm->global_indexes = lox_table_put(vm, vm->global_indexes, name, from_number(index));
  *vm->globals_top++ = UNDEFINED;
  return index;
}

// ---- Errors

static void report_frame(lox_vm *vm, const lox_frame *frame) {
  const lox_string *name = art_load(vm->m, &frame->function->name);
  fprintf(vm->err, "[line %u] in ", frame->ip[-1].line);
  if (name) {
    fprintf(vm->err, "%.*s()\n", STRING_ARGUMENTS(name));
  } else {
    fputs("script\n", vm->err);
  }
}

// Allocates nothing, so it works when the heap is full.
void lox_fail(lox_vm *vm, const char *format, ...) {
  fflush(vm->out);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(vm->err, format, arguments);
  va_end(arguments);
  fputc('\n', vm->err);

  for (const lox_frame *frame = vm->frame; frame > vm->frames; frame--) {
    ptrdiff_t skipped = frame - vm->frames - TRACE_ENDS;
    if (vm->frame - frame == TRACE_ENDS && skipped > 1) {
      fprintf(vm->err, "... %td more calls\n", skipped);
      frame -= skipped;
    }
    report_frame(vm, frame);
  }
  longjmp(vm->failure, LOX_RUNTIME_ERROR);
}

// ---- Opening and closing

static bool start(lox_vm *vm, const art_config *config, art_error *error) {
  vm->heap = art_heap_create(config, error);
  if (!vm->heap) return false;
  vm->m = art_attach(vm->heap, error);
  if (!vm->m || !lox_define_types(vm->heap, &vm->types, error)) return false;
  if (!add_roots(vm)) {
    *error = (art_error){ART_SYSTEM_REFUSED, "no memory for the VM's stacks"};
    return false;
  }
  if (setjmp(vm->failure)) {
    *error = *art_last_error(vm->m);
    return false;
  }
  lox_define_natives(vm);
  return true;
}

// Outside lox_run the thread stays blocked, so that it may wait for input or run another VM while
// this heap finishes a cycle.
lox_vm *lox_open(art_config config, FILE *out, FILE *err, art_error *error) {
  lox_vm *vm = calloc(1, sizeof *vm);
  if (!vm) {
    *error = (art_error){ART_SYSTEM_REFUSED, "no memory for a VM"};
    return NULL;
  }
  vm->out = out;
  vm->err = err;
  config.encoding = VALUE_ENCODING;
  if (!start(vm, &config, error)) {
    lox_close(vm);
    return NULL;
  }
  art_block(vm->m);
  return vm;
}

// The heap goes first: until then a collector thread may be visiting the roots.
void lox_close(lox_vm *vm) {
  if (vm->heap) art_heap_destroy(vm->heap);
  free(vm->stack);
  free(vm->globals);
  free(vm->frames);
  free(vm);
}

// ---- Running

static lox_status compile_and_run(lox_vm *vm, const char *text, lox_mode mode) {
  switch (setjmp(vm->failure)) {
    case LOX_COMPILE_ERROR:
      return LOX_COMPILE_ERROR;
    case LOX_RUNTIME_ERROR:
      return LOX_RUNTIME_ERROR;
  }
  // Two statements, because vm->top must not cover the value before it exists.
  art_value script = lox_closure_new(vm, lox_compile(vm, text, mode));
  *vm->top++ = script;
  if (mode == LOX_PROMPT) lox_reserve_take(vm);
  lox_interpret(vm);
  return LOX_OK;
}

lox_status lox_run(lox_vm *vm, const char *source, size_t length, lox_mode mode) {
  char *text = lox_source_text(source, length, vm->err);
  if (!text) return LOX_COMPILE_ERROR;

  art_unblock(vm->m);
  // Closing this scope also closes all those that an error has jumped out of.
  art_scope scope = art_scope_open(vm->m);
  lox_status status = compile_and_run(vm, text, mode);
  art_scope_close(vm->m, scope);

  // After an error, a global may hold a closure whose variables are still on the stack.
  lox_close_upvalues(vm, vm->stack);
  vm->top = vm->stack;
  vm->frame = vm->frames;
  lox_reserve_give_if_crowded(vm);
  art_block(vm->m);
  free(text);
  return status;
}
