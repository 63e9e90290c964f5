// A tiny stack machine with NaN-boxed values: numbers, nil, pairs and interned symbols. Its program
// builds a list of (symbol . number) pairs, and then adds up the numbers that have one symbol.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "artheap.h"

// ---- Values. Whatever has neither pattern is a double.

typedef art_value value;

#define OBJECT_TAG ((value)0xFFFC000000000000)
#define NIL ((value)0x7FFC000000000000)

static value from_number(double number) {
  value bits;
  memcpy(&bits, &number, sizeof bits);
  return bits;
}

static double to_number(value bits) {
  double number;
  memcpy(&number, &bits, sizeof number);
  return number;
}

// ---- Objects

typedef struct {
  art_header header;
  art_slot head, tail;
} pair;

typedef struct {
  art_array array;
  char text[];
} symbol;

enum { STACK_VALUES = 16, REGISTERS = 3 };

typedef struct {
  art_heap *heap;
  art_mutator *m;
  const art_type *pair_type, *symbol_type;
  value stack[STACK_VALUES], *base, *top;
  value registers[REGISTERS];
  symbol *last_symbol;  // a cache, and so a root like any other
} machine;

static void *must(const machine *vm, void *result) {
  if (result) return result;
  fprintf(stderr, "%s\n", art_last_error(vm->m)->message);
  exit(1);
}

static void push(machine *vm, value v) {
  *vm->top++ = v;
}

static value pop(machine *vm) {
  return *--vm->top;
}

static void cons(machine *vm) {
  pair *p = must(vm, art_new(vm->m, vm->pair_type));  // while the operands are on the stack
  art_store_value(vm->m, p, &p->tail, pop(vm));
  art_store_value(vm->m, p, &p->head, pop(vm));
  push(vm, art_box(vm->m, p));
}

static void split(machine *vm) {
  pair *p = art_unbox(pop(vm));
  push(vm, art_load_value(vm->m, &p->head));
  push(vm, art_load_value(vm->m, &p->tail));
}

// ---- Symbols

static uint64_t hash_text(const char *text) {
  uint64_t hash = 0;
  while (*text) hash = hash * 31 + (unsigned char)*text++;
  return hash;
}

static bool has_text(art_mutator *m, const void *candidate, const void *text) {
  (void)m;
  return !strcmp(((const symbol *)candidate)->text, text);
}

// `text` must be outside the heap, since the allocation would move it.
static symbol *intern(machine *vm, const char *text) {
  uint64_t hash = hash_text(text);
  symbol *s = art_intern_find(vm->m, vm->symbol_type, hash, has_text, text);
  if (s) return s;
  size_t bytes = strlen(text) + 1;
  s = must(vm, art_new_array(vm->m, vm->symbol_type, bytes));
  memcpy(s->text, text, bytes);
  return must(vm, art_intern_add(vm->m, s, hash, NULL));
}

static void push_symbol(machine *vm, const char *text) {
  if (!vm->last_symbol || !has_text(vm->m, vm->last_symbol, text))
    vm->last_symbol = intern(vm, text);
  push(vm, art_box(vm->m, vm->last_symbol));
}

// ---- Starting

static void visit_roots(art_visitor *visitor, void *context) {
  machine *vm = context;
  art_visit_values(visitor, vm->registers, REGISTERS);
  art_visit(visitor, &vm->last_symbol);
}

static bool start(machine *vm) {
  art_config config = {.options = "-Xmx16m", .encoding = {OBJECT_TAG, OBJECT_TAG}};
  vm->heap = art_heap_create(&config, NULL);
  vm->m = vm->heap ? art_attach(vm->heap, NULL) : NULL;
  if (!vm->m) return false;

  art_field slots[] = {ART_FIELD(pair, head), ART_FIELD(pair, tail)};
  art_type_spec pairs = {.name = "pair", .size = sizeof(pair), .slots = slots, .slot_count = 2};
  art_type_spec symbols = {.name = "symbol", .size = offsetof(symbol, text), .element_size = 1};
  vm->pair_type = art_define_type(vm->heap, &pairs, NULL);
  vm->symbol_type = art_define_type(vm->heap, &symbols, NULL);
  if (!vm->pair_type || !vm->symbol_type) return false;

  vm->base = vm->top = vm->stack;
  return art_add_stack(vm->m, &vm->base, &vm->top, "value stack") &&
         art_add_roots(vm->m, visit_roots, vm, "registers");
}

// ---- Running

typedef enum { NUMBER, SYMBOL, EMPTY, GET, SET, ADD, CONS, SPLIT, JUMP_UNLESS_SAME, HALT } opcode;

typedef struct {
  opcode op;
  int operand;
} instruction;

static void run(machine *vm, const instruction *code, const char *const *names) {
  for (const instruction *next = code;;) {
    instruction i = *next++;
    switch (i.op) {
      case NUMBER:
        push(vm, from_number(i.operand));
        break;
      case SYMBOL:
        push_symbol(vm, names[i.operand]);
        break;
      case EMPTY:
        push(vm, NIL);
        break;
      case GET:
        push(vm, vm->registers[i.operand]);
        break;
      case SET:
        vm->registers[i.operand] = pop(vm);
        break;
      case ADD: {
        double right = to_number(pop(vm)), left = to_number(pop(vm));
        push(vm, from_number(left + right));
        break;
      }
      case CONS:
        cons(vm);
        break;
      case SPLIT:
        split(vm);
        break;
      case JUMP_UNLESS_SAME: {
        value right = pop(vm), left = pop(vm);
        if (left == right) break;
        next += i.operand;
        if (i.operand < 0) art_poll(vm->m);  // a loop need not allocate
        break;
      }
      case HALT:
        return;
    }
  }
}

int main(void) {
  enum { LIST, COUNT, SUM };
  enum { APPLES, PEARS };
  static const char *const names[] = {"apples", "pears"};
  // clang-format off
  static const instruction program[] = {
      {EMPTY, 0}, {SET, LIST},
      // Until count is 100: add 1 to it, and put (apples . count) and (pears . 7) on the list.
      {GET, COUNT}, {NUMBER, 1}, {ADD, 0}, {SET, COUNT},
      {SYMBOL, PEARS}, {NUMBER, 7}, {CONS, 0},
      {SYMBOL, APPLES}, {GET, COUNT}, {CONS, 0},
      {GET, LIST}, {CONS, 0}, {CONS, 0}, {SET, LIST},
      {GET, COUNT}, {NUMBER, 100}, {JUMP_UNLESS_SAME, -17},
      // Until the list is empty: take a pair off it, and add its number if it counts apples.
      {GET, LIST}, {SPLIT, 0}, {SET, LIST}, {SPLIT, 0}, {SET, COUNT},
      {SYMBOL, APPLES}, {JUMP_UNLESS_SAME, 4},
      {GET, SUM}, {GET, COUNT}, {ADD, 0}, {SET, SUM},
      {GET, LIST}, {EMPTY, 0}, {JUMP_UNLESS_SAME, -14},
      {HALT, 0},
  };
  // clang-format on
  static machine vm;  // zeroed, so each register starts as the number 0
  if (!start(&vm)) return 1;
  run(&vm, program, names);
  double sum = to_number(vm.registers[SUM]);
  printf("%g apples\n", sum);
  art_heap_destroy(vm.heap);
  return sum != 5050;
}
