#include "lox/interpreter.h"

#include "lox/classes.h"
#include "lox/closures.h"
#include "lox/natives.h"
#include "lox/text.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// ---- Calls. `base` is the callee's place on the stack, with `count` arguments above it.

static inline void check_arity(lox_vm *vm, unsigned arity, unsigned count) {
  if (count != arity) lox_fail(vm, "Expected %u arguments but got %u.", arity, count);
}

// Returns the first instruction, and leaves the new frame's ip for the next SAVE to set.
static inline instruction *push_frame(lox_vm *vm, lox_closure *closure, art_value *base,
                                      unsigned count) {
  lox_function *function = art_load(vm->m, &closure->function);
  check_arity(vm, function->arity, count);
  if (base >= vm->stack + MAX_STACK) lox_fail(vm, "Stack overflow.");
  lox_frame *frame = ++vm->frame;
  frame->closure = closure;
  frame->function = function;
  frame->base = base;
  return function->code;
}

// Replaces the class with a new instance, and returns its initializer or NULL. May collect.
static inline lox_closure *instantiate(lox_vm *vm, art_value *base) {
  art_mutator *m = vm->m;
  const lox_class *class = art_unbox(*base);
  lox_instance *instance = new_array(vm, vm->types.instance, class->inline_fields);
  class = art_unbox(*base);  // again, since it may have moved
  shape_set(m, instance, art_load(m, &class->empty_shape));
  *base = from_object(KIND_INSTANCE, instance);
  return art_load(m, &class->initializer);
}

// Calls what is not a closure. Returns the closure that must now run, or NULL if the result is
// already at `base`. May collect.
static inline lox_closure *begin_call(lox_vm *vm, art_value *base, unsigned count) {
  if (has_kind(*base, KIND_CLASS)) {
    lox_closure *initializer = instantiate(vm, base);
    if (!initializer) check_arity(vm, 0, count);
    return initializer;
  }
  if (has_kind(*base, KIND_BOUND_METHOD)) {
    const lox_bound_method *bound = art_unbox(*base);
    *base = art_load_value(vm->m, &bound->receiver);
    return art_load(vm->m, &bound->method);
  }
  if (!has_kind(*base, KIND_NATIVE)) lox_fail(vm, "Can only call functions and classes.");
  const lox_native *native = art_unbox(*base);
  check_arity(vm, native->arity, count);
  *base = native->call(vm, base + 1);
  return NULL;
}

// ---- Caches. `site` is an instruction that has one.

static inline bool cache_hits(const instruction *site, art_value receiver) {
  return has_kind(receiver, KIND_INSTANCE) &&
         ((const lox_instance *)art_unbox(receiver))->shape_id == site[1].shape_id;
}

// Returns false, having done nothing, if it would take a search or an allocation, or is an error.
static inline __attribute__((always_inline)) bool set_cached(art_mutator *m,
                                                             const instruction *site,
                                                             art_value receiver, art_value value) {
  if (UNLIKELY(!cache_hits(site, receiver) || art_is_frozen(art_unbox(receiver)))) return false;
  lox_instance *instance = art_unbox(receiver);
  lox_shape *longer = art_load(m, &site[1].operand);
  if (longer) {
    if (UNLIKELY(site->index >= instance->array.length)) return false;
    shape_set(m, instance, longer);
  }
  field_set(m, instance, site->index, value);
  return true;
}

// ---- The loop
//
// `ip` and `top` are kept in registers, where the collector cannot see them, and `ip` points into
// an object that moves. So whatever may collect goes inside MAY_COLLECT, which puts both where the
// roots are and takes them back afterwards. Nothing else outlives an instruction: `base` points
// into the stack, which stays put.

#define SAVE() (vm->frame->ip = ip, vm->top = top)
#define MAY_COLLECT(action) (SAVE(), (action), ip = vm->frame->ip, top = vm->top)
#define FAIL(...) (SAVE(), lox_fail(vm, __VA_ARGS__))

#define NEXT() goto *handlers[(ip++)->op]       // NOLINT(bugprone-macro-parentheses): a statement
#define CONSTANT_OPERAND() ip[-1].operand.bits  // never a reference, so it needs no barrier
#define OBJECT_OPERAND() art_load(m, &ip[-1].operand)

// Pops two numbers into `a` and `b`.
#define POP_NUMBERS()                                                                \
  if (!is_number(top[-2]) || !is_number(top[-1])) FAIL("Operands must be numbers."); \
  top -= 2, a = as_number(top[0]), b = as_number(top[1])

#define BINARY(result) \
  POP_NUMBERS();       \
  *top++ = (result);   \
  NEXT()

#define JUMP_UNLESS(condition)          \
  if (!(condition)) ip += ip[-1].index; \
  NEXT()

#define HANDLER_ADDRESS(name) &&name,  // NOLINT(bugprone-macro-parentheses): a label

void lox_interpret(lox_vm *vm) {
  static const void *const handlers[] = {LOX_OPCODES(HANDLER_ADDRESS)};
  art_mutator *const m = vm->m;
  art_value *top = vm->top, *base = top - 1;
  instruction *ip = push_frame(vm, art_unbox(*base), base, 0);
  lox_closure *callee;
  unsigned count;
  art_value value;
  double a, b;
  NEXT();

  // ---- Variables
CONSTANT:
  *top++ = CONSTANT_OPERAND();
  NEXT();
STRING:
  *top++ = art_load_value(m, &ip[-1].operand);
  NEXT();
POP:
  top--;
  NEXT();
GET_LOCAL:
  *top++ = base[ip[-1].small];
  NEXT();
SET_LOCAL:
  base[ip[-1].small] = top[-1];
  NEXT();
SET_LOCAL_POP:
  base[ip[-1].small] = *--top;
  NEXT();
GET_UPVALUE:
  *top++ = upvalue_get(m, vm->frame->closure, ip[-1].small);
  NEXT();
SET_UPVALUE:
  upvalue_set(m, vm->frame->closure, ip[-1].small, top[-1]);
  NEXT();
GET_GLOBAL:
  value = vm->globals[ip[-1].index];
  if (value == UNDEFINED) goto undefined_variable;
  *top++ = value;
  NEXT();
SET_GLOBAL:
  if (vm->globals[ip[-1].index] == UNDEFINED) goto undefined_variable;
  vm->globals[ip[-1].index] = top[-1];
  NEXT();
SET_GLOBAL_POP:
  if (vm->globals[ip[-1].index] == UNDEFINED) goto undefined_variable;
DEFINE_GLOBAL:
  vm->globals[ip[-1].index] = *--top;
  NEXT();
undefined_variable:
  FAIL("Undefined variable '%.*s'.", STRING_ARGUMENTS((lox_string *)OBJECT_OPERAND()));

  // ---- Properties. Each first steps over its cache.
GET_LOCAL_PROPERTY:
  value = base[ip[-1].small];
  top++;
  goto get_property;
GET_PROPERTY:
  value = top[-1];
get_property:
  ip++;
  if (UNLIKELY(!cache_hits(ip - 2, value))) {
    top[-1] = value;
    MAY_COLLECT(lox_get_property(vm));
    NEXT();
  }
  top[-1] = field_get(m, art_unbox(value), ip[-2].index);
  NEXT();
SET_PROPERTY:
  ip++;
  if (set_cached(m, ip - 2, top[-2], top[-1])) {
    top--;
    top[-1] = top[0];
  } else {
    MAY_COLLECT(lox_set_property(vm));
  }
  NEXT();
SET_PROPERTY_POP:
  ip++;
  if (set_cached(m, ip - 2, top[-2], top[-1])) {
    top -= 2;
    NEXT();
  }
  MAY_COLLECT(lox_set_property(vm));
  goto POP;
GET_SUPER:
  MAY_COLLECT(lox_get_super(vm, OBJECT_OPERAND()));
  NEXT();

  // ---- Operators
EQUAL:
  top--;
  top[-1] = from_bool(are_equal(top[-1], top[0]));
  NEXT();
NOT_EQUAL:
  top--;
  top[-1] = from_bool(!are_equal(top[-1], top[0]));
  NEXT();
LESS:
  BINARY(from_bool(a < b));
LESS_EQUAL:
  BINARY(from_bool(a <= b));
GREATER:
  BINARY(from_bool(a > b));
GREATER_EQUAL:
  BINARY(from_bool(a >= b));
ADD_CONSTANT:
  value = CONSTANT_OPERAND();
  goto add;
ADD:
  value = *--top;
add:
  if (UNLIKELY(!is_number(top[-1]) || !is_number(value))) {
    if (!has_kind(top[-1], KIND_STRING) || !has_kind(value, KIND_STRING)) {
      FAIL("Operands must be two numbers or two strings.");
    }
    *top++ = value;
    MAY_COLLECT(lox_concatenate(vm));
    NEXT();
  }
  top[-1] = from_number(as_number(top[-1]) + as_number(value));
  NEXT();
SUBTRACT_CONSTANT:
  *top++ = CONSTANT_OPERAND();
SUBTRACT:
  BINARY(from_number(a - b));
MULTIPLY:
  BINARY(from_number(a * b));
DIVIDE:
  BINARY(from_number(a / b));
NOT:
  top[-1] = from_bool(is_falsey(top[-1]));
  NEXT();
NEGATE:
  if (!is_number(top[-1])) FAIL("Operand must be a number.");
  top[-1] = from_number(-as_number(top[-1]));
  NEXT();
PRINT:
  lox_print(vm, *--top);
  NEXT();

  // ---- Jumps
JUMP:
  ip += ip[-1].index;
  NEXT();
JUMP_UNLESS:
  top--;
  JUMP_UNLESS(!is_falsey(top[0]));
JUMP_UNLESS_EQUAL:
  top -= 2;
  JUMP_UNLESS(are_equal(top[0], top[1]));
JUMP_UNLESS_LESS:
  POP_NUMBERS();
  JUMP_UNLESS(a < b);
JUMP_UNLESS_GREATER:
  POP_NUMBERS();
  JUMP_UNLESS(a > b);
AND:
  if (is_falsey(top[-1])) goto JUMP;
  goto POP;
OR:
  if (!is_falsey(top[-1])) goto JUMP;
  goto POP;
LOOP:
  // A program cannot run for long without looping or returning, so those two poll.
  MAY_COLLECT(art_poll(m));
  ip -= ip[-1].index;
  NEXT();

  // ---- Calls
CALL:
  count = ip[-1].small;
call:
  value = *(top - count - 1);
  callee = art_unbox(value);
  if (!has_kind(value, KIND_CLOSURE)) {
    MAY_COLLECT(callee = begin_call(vm, top - count - 1, count));
    if (!callee) {
      top -= count;
      NEXT();
    }
  }
enter:
  vm->frame->ip = ip;
  base = top - count - 1;
  ip = push_frame(vm, callee, base, count);
  NEXT();
INVOKE:
  count = (ip++)[-1].small;
  if (UNLIKELY(!cache_hits(ip - 2, *(top - count - 1)))) {
    SAVE();
    callee = lox_find_invoked(vm, top - count - 1);
    if (!callee) goto call;
    goto enter;
  }
  callee = OBJECT_OPERAND();
  goto enter;
INVOKE_SUPER:
  count = ip[-1].small;
  SAVE();
  callee = lox_find_method(vm, art_unbox(*--top), OBJECT_OPERAND());
  goto enter;
RETURN_CONSTANT:
  value = CONSTANT_OPERAND();
  goto leave;
RETURN:
  value = top[-1];
leave:
  if (UNLIKELY(vm->open_upvalues)) lox_close_upvalues(vm, base);
  *base = value;
  vm->top = top = base + 1;
  vm->frame--;
  art_poll(m);  // the caller's ip is still in its frame, and is read only afterwards
  ip = vm->frame->ip;
  base = vm->frame->base;
  NEXT();
HALT:
  return;

  // ---- Declarations
CLOSURE:
  MAY_COLLECT(value = lox_closure_new(vm, OBJECT_OPERAND()));
  *top++ = value;
  NEXT();
CAPTURE_LOCAL:
  MAY_COLLECT(lox_capture(vm, base + ip[-1].small, ip[-1].index));
  NEXT();
CAPTURE_UPVALUE:
  callee = art_unbox(top[-1]);
  art_store(m, callee, &callee->upvalues[ip[-1].index],
            art_load(m, &vm->frame->closure->upvalues[ip[-1].small]));
  NEXT();
CLOSE_UPVALUE:
  lox_close_upvalues(vm, --top);
  NEXT();
CLASS:
  MAY_COLLECT(lox_push_class(vm, OBJECT_OPERAND()));
  NEXT();
INHERIT:
  MAY_COLLECT(lox_inherit(vm));
  NEXT();
METHOD:
  MAY_COLLECT(lox_add_method(vm, OBJECT_OPERAND()));
  NEXT();
}
