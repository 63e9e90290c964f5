// A Lox value in 64 bits: a double, or a NaN that no arithmetic produces.
//
//   1111 1111 1111 1 | kind: 3 bits | address: 48 bits
//
// The heap is told that the first 13 bits mark a reference. It keeps the kind when it moves an
// object, so a type test reads no memory. It also ignores any address that is not its own, which
// lets nil, the booleans and pointers to natives share the tag.
#pragma once

#include <string.h>

#include "artheap.h"

#define BOXED ((art_value)0xFFF8000000000000)
#define VALUE_ENCODING ((art_encoding){.tag = BOXED, .mask = BOXED})

#define UNDEFINED (BOXED | 0x08)  // no such variable or entry; a program never sees it
#define NIL (BOXED | 0x10)
#define FALSE (BOXED | 0x18)
#define TRUE (BOXED | 0x20)

typedef enum {
  KIND_INTERNAL,  // what art_store and art_keep give: functions, upvalues, shapes and tables
  KIND_STRING,
  KIND_CLOSURE,
  KIND_CLASS,
  KIND_INSTANCE,
  KIND_BOUND_METHOD,
  KIND_WEAK_REFERENCE,
  KIND_NATIVE,
} value_kind;

enum { KIND_SHIFT = 48 };

// BOXED itself is x86's own NaN.
static inline bool is_number(art_value value) {
  return value <= BOXED;
}

static inline double as_number(art_value value) {
  double number;
  memcpy(&number, &value, sizeof number);
  return number;
}

static inline art_value from_number(double number) {
  art_value value;
  memcpy(&value, &number, sizeof value);
  return value;
}

static inline art_value from_bool(bool truth) {
  return truth ? TRUE : FALSE;
}

// art_unbox goes the other way.
static inline art_value from_object(value_kind kind, const void *object) {
  return BOXED | (art_value)kind << KIND_SHIFT | (uintptr_t)object;
}

static inline bool has_kind(art_value value, value_kind kind) {
  return value >> KIND_SHIFT == (BOXED >> KIND_SHIFT | kind);
}

static inline value_kind kind_of(art_value value) {
  return is_number(value) ? KIND_INTERNAL : (value_kind)(value >> KIND_SHIFT & 7);
}

static inline bool is_falsey(art_value value) {
  return value == NIL || value == FALSE;
}

// Comparing addresses is sound even in the middle of a cycle: a root or a load never yields an
// object's old copy. Strings are interned, so it compares them too.
static inline bool are_equal(art_value a, art_value b) {
  return is_number(a) ? as_number(a) == as_number(b) : a == b;
}
