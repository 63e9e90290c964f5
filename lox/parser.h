// What the parts of the compiler share. It names things by tokens, which point into the source, and
// makes a string only as it emits it. So its only roots are the unfinished functions, although
// anything that emits may collect.
#pragma once

#include "lox/emitter.h"
#include "lox/scanner.h"

enum { MAX_LOCALS = 256, MAX_UPVALUES = 256, MAX_ARGUMENTS = 255, MAX_ERRORS = 100 };

typedef enum { IN_SCRIPT, IN_FUNCTION, IN_METHOD, IN_INITIALIZER } lox_function_kind;
typedef enum { NO_CLASS, BASE_CLASS, SUBCLASS } lox_class_kind;

typedef struct {
  lox_token name;
  int block_depth;
  bool initialized, captured;
} lox_local;

// A function that is being compiled.
typedef struct lox_unit {
  struct lox_unit *outer;
  lox_function_kind kind;
  lox_emitter emitter;
  int block_depth, literal_count, local_count, upvalue_count;
  lox_local locals[MAX_LOCALS];
  struct {
    uint8_t op, source;  // the CAPTURE instruction that fetches it from the outer function
  } upvalues[MAX_UPVALUES];
} lox_unit;

typedef struct {
  lox_vm *vm;
  lox_mode mode;
  lox_scanner scanner;
  lox_token taken, next;
  lox_unit *unit;
  lox_class_kind class;  // the innermost one around the code
  int nesting;
  int error_count;
  bool lost;  // since the last error, whose echoes are not worth reporting
} lox_parser;

// ---- parser.c: tokens, errors and instructions

void lox_advance(lox_parser *p);
bool lox_accept(lox_parser *p, int type);
void lox_expect(lox_parser *p, int type, const char *message);
void lox_error_at(lox_parser *p, lox_token token, const char *message);

// Adds to the nesting, or takes from it. Gives up on the program before the C stack overflows.
void lox_nest(lox_parser *p, int levels);

// An instruction with no line gets that of the token last taken.
void lox_emit(lox_parser *p, instruction next, art_value operand);
void lox_emit_op(lox_parser *p, opcode op);
void lox_emit_named(lox_parser *p, instruction next, lox_token name);

// A forward jump is emitted first, and later made to land on the next instruction.
size_t lox_emit_jump(lox_parser *p, opcode op);
void lox_land(lox_parser *p, size_t jump);
void lox_emit_loop(lox_parser *p, size_t label);

static inline lox_token word(const char *text) {
  return (lox_token){.type = TOKEN_NAME, .text = text, .length = strlen(text)};
}

static inline bool same_text(lox_token a, lox_token b) {
  return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

// ---- variables.c

// A variable is declared before its initial value is compiled, and defined after.
void lox_declare(lox_parser *p, lox_token name);
void lox_define(lox_parser *p, lox_token name);
void lox_emit_variable(lox_parser *p, lox_token name, bool assign);
void lox_open_block(lox_parser *p);
void lox_close_block(lox_parser *p);

// ---- expressions.c

void lox_expression(lox_parser *p);
