// Expressions, by precedence climbing. `assignable` says that nothing stands to the left of the
// operand, so that a following `=` may make it a target.
#include <stdlib.h>

#include "lox/parser.h"

// The code could hold more; this is the limit that Lox's test suite asks for.
enum { MAX_LITERALS = 256 };

enum { ANY_STRENGTH = 0, UNARY_STRENGTH = 7 };

typedef struct {
  int token, strength;
  opcode op;
} binary_operator;

static const binary_operator OPERATORS[] = {
    {TOKEN_OR, 1, OP_OR},       {TOKEN_AND, 2, OP_AND},
    {TOKEN_EQUAL, 3, OP_EQUAL}, {TOKEN_NOT_EQUAL, 3, OP_NOT_EQUAL},
    {'<', 4, OP_LESS},          {TOKEN_LESS_EQUAL, 4, OP_LESS_EQUAL},
    {'>', 4, OP_GREATER},       {TOKEN_GREATER_EQUAL, 4, OP_GREATER_EQUAL},
    {'+', 5, OP_ADD},           {'-', 5, OP_SUBTRACT},
    {'*', 6, OP_MULTIPLY},      {'/', 6, OP_DIVIDE},
};

static const binary_operator *operator_for(int token) {
  for (size_t i = 0; i < sizeof OPERATORS / sizeof *OPERATORS; i++) {
    if (OPERATORS[i].token == token) return &OPERATORS[i];
  }
  return NULL;
}

static bool accept_assignment(lox_parser *p, bool assignable) {
  if (!assignable || !lox_accept(p, '=')) return false;
  lox_expression(p);
  return true;
}

// After the opening parenthesis. Returns how many.
static unsigned arguments(lox_parser *p) {
  unsigned count = 0;
  for (bool more = p->next.type != ')'; more; more = lox_accept(p, ',')) {
    lox_expression(p);
    if (++count > MAX_ARGUMENTS) lox_error_at(p, p->taken, "Can't have more than 255 arguments.");
  }
  lox_expect(p, ')', "Expect ')' after arguments.");
  return count;
}

static void literal(lox_parser *p, lox_token token) {
  if (p->unit->literal_count++ == MAX_LITERALS) {
    lox_error_at(p, token, "Too many constants in one chunk.");
  }
  if (token.type == TOKEN_NUMBER) {
    // strtod would read on into an exponent, but no valid program can use such a number.
    lox_emit(p, (instruction){.op = OP_CONSTANT}, from_number(strtod(token.text, NULL)));
  } else {
    lox_emit_named(p, (instruction){.op = OP_STRING},
                   (lox_token){.text = token.text + 1, .length = token.length - 2});
  }
}

// `super` is a hidden variable around the class's methods, which they capture like any other.
static void super_access(lox_parser *p, lox_token super) {
  if (p->class == NO_CLASS) lox_error_at(p, super, "Can't use 'super' outside of a class.");
  if (p->class == BASE_CLASS) {
    lox_error_at(p, super, "Can't use 'super' in a class with no superclass.");
  }
  lox_expect(p, '.', "Expect '.' after 'super'.");
  lox_expect(p, TOKEN_NAME, "Expect superclass method name.");
  lox_token name = p->taken;
  lox_emit_variable(p, word("this"), false);
  instruction access = {.op = OP_GET_SUPER};
  if (lox_accept(p, '(')) access = (instruction){.op = OP_INVOKE_SUPER, .small = arguments(p)};
  lox_emit_variable(p, super, false);
  lox_emit_named(p, access, name);
}

static void property(lox_parser *p, bool assignable) {
  lox_expect(p, TOKEN_NAME, "Expect property name after '.'.");
  lox_token name = p->taken;
  instruction access = {.op = OP_GET_PROPERTY};
  if (accept_assignment(p, assignable)) {
    access.op = OP_SET_PROPERTY;
  } else if (lox_accept(p, '(')) {
    access = (instruction){.op = OP_INVOKE, .small = arguments(p)};
  }
  lox_emit_named(p, access, name);
}

static void climb(lox_parser *p, int strength);

// Returns false if no expression starts here.
static bool operand(lox_parser *p, bool assignable) {
  lox_advance(p);
  lox_token token = p->taken;
  switch (token.type) {
    case TOKEN_NUMBER:
    case TOKEN_STRING:
      literal(p, token);
      return true;
    case TOKEN_NIL:
    case TOKEN_TRUE:
    case TOKEN_FALSE:
      lox_emit(p, (instruction){.op = OP_CONSTANT},
               token.type == TOKEN_NIL ? NIL : from_bool(token.type == TOKEN_TRUE));
      return true;
    case TOKEN_NAME:
      lox_emit_variable(p, token, accept_assignment(p, assignable));
      return true;
    case TOKEN_THIS:
      if (p->class == NO_CLASS) lox_error_at(p, token, "Can't use 'this' outside of a class.");
      lox_emit_variable(p, token, false);
      return true;
    case TOKEN_SUPER:
      super_access(p, token);
      return true;
    case '(':
      lox_expression(p);
      lox_expect(p, ')', "Expect ')' after expression.");
      return true;
    case '-':
    case '!':
      climb(p, UNARY_STRENGTH);
      lox_emit_op(p, token.type == '-' ? OP_NEGATE : OP_NOT);
      return true;
    default:
      lox_error_at(p, token, "Expect expression.");
      return false;
  }
}

// Compiles one call, property or binary operator onto what came before, if one follows.
static bool suffix(lox_parser *p, int strength) {
  const binary_operator *binary = operator_for(p->next.type);
  if (lox_accept(p, '(')) {
    lox_emit(p, (instruction){.op = OP_CALL, .small = arguments(p)}, 0);
  } else if (lox_accept(p, '.')) {
    property(p, strength == ANY_STRENGTH);
  } else if (!binary || binary->strength <= strength) {
    return false;
  } else if (lox_accept(p, TOKEN_AND) || lox_accept(p, TOKEN_OR)) {
    size_t decided = lox_emit_jump(p, binary->op);
    climb(p, binary->strength);
    lox_land(p, decided);
  } else {
    lox_advance(p);
    climb(p, binary->strength);
    lox_emit_op(p, binary->op);
  }
  return true;
}

// An expression whose operators all bind more tightly than `strength`.
static void climb(lox_parser *p, int strength) {
  bool assignable = strength == ANY_STRENGTH;
  lox_nest(p, 1);
  if (operand(p, assignable)) {
    while (suffix(p, strength)) continue;
    if (assignable && lox_accept(p, '=')) lox_error_at(p, p->taken, "Invalid assignment target.");
  }
  lox_nest(p, -1);
}

void lox_expression(lox_parser *p) {
  climb(p, ANY_STRENGTH);
}
