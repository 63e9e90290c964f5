// Statements, declarations and the program as a whole.
#include "lox/compiler.h"

#include "lox/parser.h"
#include "lox/text.h"

// A function counts as this many levels of nesting, for the C stack that its lox_unit takes.
enum { FUNCTION_LEVELS = 15 };

static void declaration(lox_parser *p);
static void statement(lox_parser *p);

// After the opening brace.
static void block(lox_parser *p) {
  while (p->next.type != '}' && p->next.type != TOKEN_END) declaration(p);
  lox_expect(p, '}', "Expect '}' after block.");
}

// ---- Functions

// Keeps a root in the caller's scope.
static void open_unit(lox_parser *p, lox_unit *unit, lox_function_kind kind) {
  unit->outer = p->unit;
  unit->kind = kind;
  unit->block_depth = unit->literal_count = unit->upvalue_count = 0;
  bool is_method = kind == IN_METHOD || kind == IN_INITIALIZER;
  unit->locals[0] = (lox_local){.name = word(is_method ? "this" : ""), .initialized = true};
  unit->local_count = 1;
  lox_emitter_start(p->vm, &unit->emitter);
  p->unit = unit;
}

static void emit_plain_return(lox_parser *p) {
  if (p->unit->kind == IN_INITIALIZER) {
    lox_emit_variable(p, word("this"), false);
  } else {
    lox_emit(p, (instruction){.op = OP_CONSTANT}, NIL);
  }
  lox_emit_op(p, OP_RETURN);
}

// Returns how many.
static unsigned parameters(lox_parser *p) {
  unsigned count = 0;
  lox_expect(p, '(', "Expect '(' after function name.");
  for (bool more = p->next.type != ')'; more; more = lox_accept(p, ',')) {
    if (++count > MAX_ARGUMENTS) lox_error_at(p, p->next, "Can't have more than 255 parameters.");
    lox_expect(p, TOKEN_NAME, "Expect parameter name.");
    lox_declare(p, p->taken);
    lox_define(p, p->taken);
  }
  lox_expect(p, ')', "Expect ')' after parameters.");
  return count;
}

// From the parameters on. Leaves a closure on the stack. Not inlined, or every level of nesting
// would pay for the lox_unit.
static __attribute__((noinline)) void function(lox_parser *p, lox_token name,
                                               lox_function_kind kind) {
  art_mutator *m = p->vm->m;
  art_scope scope = art_scope_open(m);
  art_root kept_name = art_keep(m, lox_string_new(p->vm, name.text, name.length));
  lox_unit unit;
  lox_nest(p, FUNCTION_LEVELS);
  open_unit(p, &unit, kind);
  lox_open_block(p);
  unsigned arity = parameters(p);
  lox_expect(p, '{', "Expect '{' before function body.");
  block(p);
  emit_plain_return(p);
  p->unit = unit.outer;
  lox_nest(p, -FUNCTION_LEVELS);

  lox_function *compiled = lox_emitter_finish(p->vm, &unit.emitter);
  compiled->arity = arity;
  compiled->upvalue_count = unit.upvalue_count;
  art_store(m, compiled, &compiled->name, art_get(kept_name));
  lox_emit(p, (instruction){.op = OP_CLOSURE}, art_box(m, compiled));
  art_scope_close(m, scope);  // the outer function's code holds it now

  for (int i = 0; i < unit.upvalue_count; i++) {
    instruction capture = {.op = unit.upvalues[i].op, .small = unit.upvalues[i].source, .index = i};
    lox_emit(p, capture, 0);
  }
}

// ---- Declarations, each from after its keyword

static lox_token declared_name(lox_parser *p, const char *message) {
  lox_expect(p, TOKEN_NAME, message);
  lox_declare(p, p->taken);
  return p->taken;
}

static void variable_declaration(lox_parser *p) {
  lox_token name = declared_name(p, "Expect variable name.");
  if (lox_accept(p, '=')) {
    lox_expression(p);
  } else {
    lox_emit(p, (instruction){.op = OP_CONSTANT}, NIL);
  }
  lox_expect(p, ';', "Expect ';' after variable declaration.");
  lox_define(p, name);
}

static void function_declaration(lox_parser *p) {
  lox_token name = declared_name(p, "Expect function name.");
  function(p, name, IN_FUNCTION);
  lox_define(p, name);
}

static void class_declaration(lox_parser *p) {
  lox_token name = declared_name(p, "Expect class name.");
  lox_emit_named(p, (instruction){.op = OP_CLASS}, name);
  lox_define(p, name);

  lox_class_kind outer = p->class;
  p->class = lox_accept(p, '<') ? SUBCLASS : BASE_CLASS;
  lox_open_block(p);
  if (p->class == SUBCLASS) {
    lox_expect(p, TOKEN_NAME, "Expect superclass name.");
    if (same_text(p->taken, name)) lox_error_at(p, p->taken, "A class can't inherit from itself.");
    lox_emit_variable(p, p->taken, false);
    lox_token super = word("super");
    super.line = p->taken.line;
    lox_declare(p, super);
    lox_define(p, super);
  }
  lox_emit_variable(p, name, false);
  if (p->class == SUBCLASS) lox_emit_op(p, OP_INHERIT);

  lox_expect(p, '{', "Expect '{' before class body.");
  while (p->next.type != '}' && p->next.type != TOKEN_END) {
    lox_expect(p, TOKEN_NAME, "Expect method name.");
    lox_token method = p->taken;
    function(p, method, same_text(method, word("init")) ? IN_INITIALIZER : IN_METHOD);
    lox_emit_named(p, (instruction){.op = OP_METHOD}, method);
  }
  lox_expect(p, '}', "Expect '}' after class body.");
  lox_emit_op(p, OP_POP);
  lox_close_block(p);
  p->class = outer;
}

// ---- Statements, each from after its keyword

static void expression_statement(lox_parser *p) {
  lox_expression(p);
  if (p->mode == LOX_PROMPT && p->nesting == 1 && p->next.type == TOKEN_END) {
    lox_emit_op(p, OP_PRINT);
    return;
  }
  lox_expect(p, ';', "Expect ';' after expression.");
  lox_emit_op(p, OP_POP);
}

// Returns the jump that is taken when it is false.
static size_t condition(lox_parser *p, const char *no_parenthesis) {
  lox_expect(p, '(', no_parenthesis);
  lox_expression(p);
  lox_expect(p, ')', "Expect ')' after condition.");
  return lox_emit_jump(p, OP_JUMP_UNLESS);
}

static void if_statement(lox_parser *p) {
  size_t skip = condition(p, "Expect '(' after 'if'.");
  statement(p);
  if (lox_accept(p, TOKEN_ELSE)) {
    size_t skip_else = lox_emit_jump(p, OP_JUMP);
    lox_land(p, skip);
    statement(p);
    skip = skip_else;
  }
  lox_land(p, skip);
}

static void while_statement(lox_parser *p) {
  size_t again = lox_emitter_label(&p->unit->emitter);
  size_t done = condition(p, "Expect '(' after 'while'.");
  statement(p);
  lox_emit_loop(p, again);
  lox_land(p, done);
}

static void for_statement(lox_parser *p) {
  lox_open_block(p);
  lox_expect(p, '(', "Expect '(' after 'for'.");
  if (lox_accept(p, TOKEN_VAR)) {
    variable_declaration(p);
  } else if (!lox_accept(p, ';')) {
    expression_statement(p);
  }

  size_t test = lox_emitter_label(&p->unit->emitter);
  if (p->next.type == ';') {
    lox_emit(p, (instruction){.op = OP_CONSTANT}, TRUE);
  } else {
    lox_expression(p);
  }
  lox_expect(p, ';', "Expect ';' after loop condition.");
  size_t done = lox_emit_jump(p, OP_JUMP_UNLESS);

  // The step is compiled before the body, but runs after it.
  size_t to_body = lox_emit_jump(p, OP_JUMP);
  size_t step = lox_emitter_label(&p->unit->emitter);
  if (p->next.type != ')') {
    lox_expression(p);
    lox_emit_op(p, OP_POP);
  }
  lox_expect(p, ')', "Expect ')' after for clauses.");
  lox_emit_loop(p, test);

  lox_land(p, to_body);
  statement(p);
  lox_emit_loop(p, step);
  lox_land(p, done);
  lox_close_block(p);
}

static void return_statement(lox_parser *p) {
  if (p->unit->kind == IN_SCRIPT) lox_error_at(p, p->taken, "Can't return from top-level code.");
  if (lox_accept(p, ';')) {
    emit_plain_return(p);
    return;
  }
  if (p->unit->kind == IN_INITIALIZER) {
    lox_error_at(p, p->taken, "Can't return a value from an initializer.");
  }
  lox_expression(p);
  lox_expect(p, ';', "Expect ';' after return value.");
  lox_emit_op(p, OP_RETURN);
}

static void statement(lox_parser *p) {
  lox_nest(p, 1);
  if (lox_accept(p, TOKEN_IF)) {
    if_statement(p);
  } else if (lox_accept(p, TOKEN_WHILE)) {
    while_statement(p);
  } else if (lox_accept(p, TOKEN_FOR)) {
    for_statement(p);
  } else if (lox_accept(p, TOKEN_RETURN)) {
    return_statement(p);
  } else if (lox_accept(p, TOKEN_PRINT)) {
    lox_expression(p);
    lox_expect(p, ';', "Expect ';' after value.");
    lox_emit_op(p, OP_PRINT);
  } else if (lox_accept(p, '{')) {
    lox_open_block(p);
    block(p);
    lox_close_block(p);
  } else {
    expression_statement(p);
  }
  lox_nest(p, -1);
}

// ---- Programs

static bool is_between_statements(const lox_parser *p) {
  int next = p->next.type;
  return p->taken.type == ';' || next == TOKEN_END || next == TOKEN_CLASS || next == TOKEN_FUN ||
         next == TOKEN_VAR || next == TOKEN_FOR || next == TOKEN_IF || next == TOKEN_WHILE ||
         next == TOKEN_PRINT || next == TOKEN_RETURN;
}

static void declaration(lox_parser *p) {
  if (lox_accept(p, TOKEN_CLASS)) {
    class_declaration(p);
  } else if (lox_accept(p, TOKEN_FUN)) {
    function_declaration(p);
  } else if (lox_accept(p, TOKEN_VAR)) {
    variable_declaration(p);
  } else {
    statement(p);
  }
  if (!p->lost) return;
  while (!is_between_statements(p)) lox_advance(p);
  p->lost = false;
}

lox_function *lox_compile(lox_vm *vm, const char *text, lox_mode mode) {
  lox_parser p = {.vm = vm, .mode = mode, .scanner = {text, 1}, .next = word("")};
  lox_unit unit;
  art_scope scope = art_scope_open(vm->m);
  open_unit(&p, &unit, IN_SCRIPT);
  lox_advance(&p);
  while (p.next.type != TOKEN_END) declaration(&p);
  if (p.error_count) longjmp(vm->failure, LOX_COMPILE_ERROR);
  lox_emit_op(&p, OP_HALT);
  lox_function *script = lox_emitter_finish(vm, &unit.emitter);
  art_scope_close(vm->m, scope);
  return script;
}
