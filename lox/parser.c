#include "lox/parser.h"

#include "lox/text.h"

// ---- Tokens and errors

void lox_error_at(lox_parser *p, lox_token token, const char *message) {
  if (p->lost) return;
  p->lost = true;
  FILE *err = p->vm->err;
  fprintf(err, "[line %u] Error", token.line);
  if (token.type == TOKEN_END) {
    fputs(" at end", err);
  } else if (token.type != TOKEN_ERROR) {
    fprintf(err, " at '%.*s'", (int)token.length, token.text);
  }
  fprintf(err, ": %s\n", message);
  if (++p->error_count < MAX_ERRORS) return;
  fputs("Too many errors.\n", err);
  longjmp(p->vm->failure, LOX_COMPILE_ERROR);
}

void lox_advance(lox_parser *p) {
  p->taken = p->next;
  while ((p->next = lox_scan(&p->scanner)).type == TOKEN_ERROR) {
    lox_error_at(p, p->next, p->next.text);
  }
}

bool lox_accept(lox_parser *p, int type) {
  bool found = p->next.type == type;
  if (found) lox_advance(p);
  return found;
}

void lox_expect(lox_parser *p, int type, const char *message) {
  if (!lox_accept(p, type)) lox_error_at(p, p->next, message);
}

void lox_nest(lox_parser *p, int levels) {
  p->nesting += levels;
  if (p->nesting <= MAX_NESTING) return;
  lox_error_at(p, p->next, "Too deeply nested.");
  longjmp(p->vm->failure, LOX_COMPILE_ERROR);
}

// ---- Instructions

void lox_emit(lox_parser *p, instruction next, art_value operand) {
  if (!next.line) next.line = p->taken.line;
  lox_emitter_add(p->vm, &p->unit->emitter, next, operand);
}

void lox_emit_op(lox_parser *p, opcode op) {
  lox_emit(p, (instruction){.op = op}, 0);
}

void lox_emit_named(lox_parser *p, instruction next, lox_token name) {
  lox_emit(p, next, from_object(KIND_STRING, lox_string_new(p->vm, name.text, name.length)));
}

size_t lox_emit_jump(lox_parser *p, opcode op) {
  lox_emit_op(p, op);
  return p->unit->emitter.last;
}

void lox_land(lox_parser *p, size_t jump) {
  size_t distance = lox_emitter_label(&p->unit->emitter) - (jump + 1);
  if (distance > UINT16_MAX) lox_error_at(p, p->taken, "Too much code to jump over.");
  lox_emitter_at(&p->unit->emitter, jump)->index = distance;
}

void lox_emit_loop(lox_parser *p, size_t label) {
  size_t distance = p->unit->emitter.count + 1 - label;
  if (distance > UINT16_MAX) lox_error_at(p, p->taken, "Loop body too large.");
  lox_emit(p, (instruction){.op = OP_LOOP, .index = distance}, 0);
}
