// Everything that artlox keeps in the heap. Each reference is an art_slot; the rest is plain data,
// which the collector copies and never looks at.
#pragma once

#include "lox/code.h"
#include "lox/lox.h"
#include "lox/value.h"

typedef struct {
  art_array array;
  uint32_t hash;
  char chars[];  // not terminated
} lox_string;

typedef struct {
  art_array array;
  art_slot name;  // NULL for a script
  uint32_t arity;
  uint32_t upvalue_count;
  instruction code[];
} lox_function;

// A captured variable. The value stack never moves, so a plain pointer into it is safe.
typedef struct {
  art_header header;
  art_value *open;     // the variable, while it is on the stack
  art_slot closed;     // the variable, afterwards
  art_slot next_open;  // the next one down the stack
} lox_upvalue;

typedef struct {
  art_array array;
  art_slot function;
  art_slot upvalues[];
} lox_closure;

typedef struct {
  art_slot key, value;
} lox_entry;

typedef struct {
  art_array array;
  size_t count;
  lox_entry entries[];
} lox_table;

typedef struct {
  art_header header;
  art_slot name;
  art_slot methods;      // a table, with the inherited ones copied in
  art_slot initializer;  // the method "init", or NULL
  art_slot empty_shape;
  uint32_t inline_fields;  // the room that a new instance gets: what earlier ones came to need
} lox_class;

// Instances of one class that gained the same fields in the same order share a shape.
typedef struct {
  art_header header;
  art_slot class;
  art_slot positions;    // a table from name to position, which longer shapes may have added to
  art_slot transitions;  // a table from name to the shape with that field added
  uint32_t id;
  uint32_t field_count;
  art_handle *handle;  // of itself, once an instance with this shape is to be frozen
} lox_shape;

typedef struct {
  art_array array;
  uint32_t shape_id;     // a copy of the shape's, so that a cache is tested without loading a slot
  uint32_t last_search;  // for what to freeze, that came by it
  art_slot shape;        // or its handle, as a number: see freezing.c
  art_slot spill;        // art_slots, for the fields that do not fit below
  art_slot fields[];
} lox_instance;

typedef struct {
  art_header header;
  art_slot receiver, method;
} lox_bound_method;

typedef struct {
  art_array array;
  art_slot next;
  char unused[];
} lox_reserve;

typedef struct {
  const art_type *string, *function, *upvalue, *closure, *table, *class, *shape, *instance,
      *bound_method, *reserve;
} lox_types;

// Describes the structs above to the heap. Returns false, and fills in `error`, if it refuses.
bool lox_define_types(art_heap *heap, lox_types *types, art_error *error);

// Writes a value as `print` shows it, and a newline. Does not collect.
void lox_print(lox_vm *vm, art_value value);
