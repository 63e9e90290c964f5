// Resolves each name, as it is compiled, to a local, an upvalue or a global.
#include "lox/parser.h"
#include "lox/text.h"

enum { NOT_FOUND = -1 };

static int find_local(const lox_unit *unit, lox_token name) {
  int i = unit->local_count - 1;
  while (i >= 0 && !same_text(unit->locals[i].name, name)) i--;
  return i;
}

// Threads the variable through every function between its own and this one.
static int find_upvalue(lox_parser *p, lox_unit *unit, lox_token name) {
  if (!unit->outer) return NOT_FOUND;
  opcode op = OP_CAPTURE_LOCAL;
  int source = find_local(unit->outer, name);
  if (source != NOT_FOUND) {
    unit->outer->locals[source].captured = true;
  } else {
    op = OP_CAPTURE_UPVALUE;
    source = find_upvalue(p, unit->outer, name);
    if (source == NOT_FOUND) return NOT_FOUND;
  }

  int i = 0;
  for (; i < unit->upvalue_count; i++) {
    if (unit->upvalues[i].op == op && unit->upvalues[i].source == source) return i;
  }
  if (i == MAX_UPVALUES) {
    lox_error_at(p, name, "Too many closure variables in function.");
    return 0;
  }
  unit->upvalues[i].op = op;
  unit->upvalues[i].source = source;
  return unit->upvalue_count++;
}

// The name is looked up twice, which is simpler than a root across lox_global_index.
static void emit_global(lox_parser *p, opcode op, lox_token name) {
  int index = lox_global_index(p->vm, lox_string_new(p->vm, name.text, name.length));
  if (index < 0) lox_error_at(p, name, "Too many global variables.");
  lox_emit_named(p, (instruction){.op = op, .index = index, .line = name.line}, name);
}

void lox_emit_variable(lox_parser *p, lox_token name, bool assign) {
  int local = find_local(p->unit, name);
  if (local != NOT_FOUND) {
    if (!p->unit->locals[local].initialized) {
      lox_error_at(p, name, "Can't read local variable in its own initializer.");
    }
    lox_emit(p, (instruction){.op = assign ? OP_SET_LOCAL : OP_GET_LOCAL, .small = local}, 0);
    return;
  }
  int upvalue = find_upvalue(p, p->unit, name);
  if (upvalue != NOT_FOUND) {
    lox_emit(p, (instruction){.op = assign ? OP_SET_UPVALUE : OP_GET_UPVALUE, .small = upvalue}, 0);
  } else {
    emit_global(p, assign ? OP_SET_GLOBAL : OP_GET_GLOBAL, name);
  }
}

void lox_declare(lox_parser *p, lox_token name) {
  lox_unit *unit = p->unit;
  if (unit->block_depth == 0) return;
  int same = find_local(unit, name);
  if (same != NOT_FOUND && unit->locals[same].block_depth == unit->block_depth) {
    lox_error_at(p, name, "Already a variable with this name in this scope.");
  }
  if (unit->local_count == MAX_LOCALS) {
    lox_error_at(p, name, "Too many local variables in function.");
  } else {
    unit->locals[unit->local_count++] = (lox_local){.name = name, .block_depth = unit->block_depth};
  }
}

// A local's value just stays where it is on the stack.
void lox_define(lox_parser *p, lox_token name) {
  if (p->unit->block_depth == 0) {
    emit_global(p, OP_DEFINE_GLOBAL, name);
  } else {
    p->unit->locals[p->unit->local_count - 1].initialized = true;
  }
}

void lox_open_block(lox_parser *p) {
  p->unit->block_depth++;
}

// locals[0], the callee or receiver, has depth 0 and ends the loop.
void lox_close_block(lox_parser *p) {
  lox_unit *unit = p->unit;
  while (unit->locals[unit->local_count - 1].block_depth == unit->block_depth) {
    lox_emit_op(p, unit->locals[--unit->local_count].captured ? OP_CLOSE_UPVALUE : OP_POP);
  }
  unit->block_depth--;
}
