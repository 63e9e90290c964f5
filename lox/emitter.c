#include "lox/emitter.h"

enum { FIRST_CAPACITY = 16, WIDEST_INSTRUCTION = 2 };

// Common pairs that take one dispatch. The halves of each use different fields.
static const struct {
  opcode first, second, fused;
} PAIRS[] = {
    {OP_SET_LOCAL, OP_POP, OP_SET_LOCAL_POP},
    {OP_SET_GLOBAL, OP_POP, OP_SET_GLOBAL_POP},
    {OP_SET_PROPERTY, OP_POP, OP_SET_PROPERTY_POP},
    {OP_GET_LOCAL, OP_GET_PROPERTY, OP_GET_LOCAL_PROPERTY},
    {OP_CONSTANT, OP_ADD, OP_ADD_CONSTANT},
    {OP_CONSTANT, OP_SUBTRACT, OP_SUBTRACT_CONSTANT},
    {OP_CONSTANT, OP_RETURN, OP_RETURN_CONSTANT},
    {OP_EQUAL, OP_JUMP_UNLESS, OP_JUMP_UNLESS_EQUAL},
    {OP_LESS, OP_JUMP_UNLESS, OP_JUMP_UNLESS_LESS},
    {OP_GREATER, OP_JUMP_UNLESS, OP_JUMP_UNLESS_GREATER},
};

static bool fuse(instruction *last, instruction next) {
  for (size_t i = 0; i < sizeof PAIRS / sizeof *PAIRS; i++) {
    if (PAIRS[i].first != last->op || PAIRS[i].second != next.op) continue;
    // An error must be blamed on the half that can fail.
    if (last->op == OP_CONSTANT || last->op == OP_GET_LOCAL) last->line = next.line;
    last->op = PAIRS[i].fused;
    return true;
  }
  return false;
}

// art_array_copy applies the barriers to each element's slot. It may collect as well, which is why
// the copy is in the root before it is filled.
static void resize(lox_vm *vm, lox_emitter *emitter, size_t capacity) {
  lox_function *resized = new_array(vm, vm->types.function, capacity);
  const lox_function *old = art_get(emitter->draft);
  art_set(emitter->draft, resized);
  if (old) art_array_copy(vm->m, resized, 0, old, 0, emitter->count);
}

void lox_emitter_start(lox_vm *vm, lox_emitter *emitter) {
  *emitter = (lox_emitter){.draft = art_keep(vm->m, NULL)};
  resize(vm, emitter, FIRST_CAPACITY);
}

void lox_emitter_add(lox_vm *vm, lox_emitter *emitter, instruction next, art_value operand) {
  lox_function *draft = art_get(emitter->draft);
  if (!emitter->may_fuse || !fuse(&draft->code[emitter->last], next)) {
    emitter->last = emitter->count++;
    // Field by field: assigning the struct would write its slot behind the barrier's back.
    instruction *added = &draft->code[emitter->last];
    added->op = next.op;
    added->small = next.small;
    added->index = next.index;
    added->line = next.line;
  }
  // A new slot is zero already, and zero must not overwrite the first half's operand.
  if (operand) art_store_value(vm->m, draft, &draft->code[emitter->last].operand, operand);
  if (has_cache(next.op)) draft->code[emitter->count++].line = next.line;
  emitter->may_fuse = true;

  // Growing after the store, and not before it, saves rooting the operand.
  if (emitter->count + WIDEST_INSTRUCTION > draft->array.length) {
    resize(vm, emitter, 2 * draft->array.length);
  }
}

size_t lox_emitter_label(lox_emitter *emitter) {
  emitter->may_fuse = false;
  return emitter->count;
}

instruction *lox_emitter_at(const lox_emitter *emitter, size_t position) {
  return &((lox_function *)art_get(emitter->draft))->code[position];
}

lox_function *lox_emitter_finish(lox_vm *vm, lox_emitter *emitter) {
  resize(vm, emitter, emitter->count);
  return art_get(emitter->draft);
}
