// The instruction set of a stack machine. An instruction carries its constant in a slot of its own,
// so a function is one array of structs, and the interpreter has one pointer into the heap to mind.
#pragma once

#include "artheap.h"

// Beside each: the fields that it uses, and what it does to the top of the stack.
// clang-format off
#define LOX_OPCODES(X)                                                                 \
  X(CONSTANT)                 /* operand             -> value                       */ \
  X(STRING)                   /* operand             -> string                      */ \
  X(POP)                      /*                     value ->                       */ \
  X(GET_LOCAL)                /* small               -> value                       */ \
  X(SET_LOCAL)                /* small               value -> value                 */ \
  X(GET_UPVALUE)              /* small               -> value                       */ \
  X(SET_UPVALUE)              /* small               value -> value                 */ \
  X(GET_GLOBAL)               /* index, name         -> value                       */ \
  X(SET_GLOBAL)               /* index, name         value -> value                 */ \
  X(DEFINE_GLOBAL)            /* index               value ->                       */ \
  X(GET_PROPERTY)             /* name, cache         instance -> value              */ \
  X(SET_PROPERTY)             /* name, cache         instance value -> value        */ \
  X(GET_SUPER)                /* name                this class -> method           */ \
  X(EQUAL) X(NOT_EQUAL)       /*                     a b -> truth                   */ \
  X(LESS) X(LESS_EQUAL)       /*                     a b -> truth                   */ \
  X(GREATER) X(GREATER_EQUAL) /*                     a b -> truth                   */ \
  X(ADD) X(SUBTRACT)          /*                     a b -> result                  */ \
  X(MULTIPLY) X(DIVIDE)       /*                     a b -> result                  */ \
  X(NOT) X(NEGATE)            /*                     a -> result                    */ \
  X(PRINT)                    /*                     value ->                       */ \
  X(JUMP) X(LOOP)             /* index               ->                             */ \
  X(JUMP_UNLESS)              /* index               condition ->                   */ \
  X(AND) X(OR)                /* index               a -> a, if it jumps            */ \
  X(CALL)                     /* small               callee arguments -> result     */ \
  X(INVOKE)                   /* small, name, cache  this arguments -> result       */ \
  X(INVOKE_SUPER)             /* small, name         this arguments class -> result */ \
  X(RETURN)                   /*                     result ->                      */ \
  X(HALT)                     /*                     ->                             */ \
  X(CLOSURE)                  /* operand             -> closure                     */ \
  X(CAPTURE_LOCAL)            /* small, index        closure -> closure             */ \
  X(CAPTURE_UPVALUE)          /* small, index        closure -> closure             */ \
  X(CLOSE_UPVALUE)            /*                     local ->                       */ \
  X(CLASS)                    /* name                -> class                       */ \
  X(INHERIT)                  /*                     super class -> super class     */ \
  X(METHOD)                   /* name                class closure -> class         */ \
  /* Pairs of the above, which emitter.c fuses. */                                     \
  X(SET_LOCAL_POP) X(SET_GLOBAL_POP) X(SET_PROPERTY_POP) X(GET_LOCAL_PROPERTY)         \
  X(ADD_CONSTANT) X(SUBTRACT_CONSTANT) X(RETURN_CONSTANT)                              \
  X(JUMP_UNLESS_EQUAL) X(JUMP_UNLESS_LESS) X(JUMP_UNLESS_GREATER)
// clang-format on

#define LOX_OPCODE_NAME(name) OP_##name,
typedef enum { LOX_OPCODES(LOX_OPCODE_NAME) } opcode;

// An instruction with a cache is followed by a second element, which remembers the shape that it
// last met. A field's position is then in the first element's `index`, and a method or the shape
// that adding the field leads to is in the second's `operand`.
typedef struct {
  union {
    struct {
      uint8_t op;
      uint8_t small;   // a local, an upvalue, or a number of arguments
      uint16_t index;  // a global, a field, or how far to jump from the next instruction
    };
    uint32_t shape_id;  // in a cache; 0 until it is filled
  };
  uint32_t line;
  art_slot operand;  // a string or a name; or a constant, which is never an object
} instruction;

static inline bool has_cache(opcode op) {
  return op == OP_GET_PROPERTY || op == OP_SET_PROPERTY || op == OP_INVOKE;
}
