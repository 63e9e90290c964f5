#include "lox/text.h"

typedef struct {
  const char *chars;
  size_t length;
} span;

// Eight bytes at a time. A product's high half depends on every bit, so that is the half kept.
static uint32_t hash_of(const char *chars, size_t length) {
  const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  uint64_t hash = length, word;
  for (; length >= sizeof word; chars += sizeof word, length -= sizeof word) {
    memcpy(&word, chars, sizeof word);
    hash = (hash ^ word) * golden_ratio;
    hash ^= hash >> 32;
  }
  for (word = 0; length > 0; length--) word = word << 8 | (uint8_t)chars[length - 1];
  hash = (hash ^ word) * golden_ratio;
  return (hash ^ hash >> 32) * golden_ratio >> 32;
}

static bool matches(const lox_string *string, span text) {
  return string->array.length == text.length && memcmp(string->chars, text.chars, text.length) == 0;
}

static bool equals_span(art_mutator *m, const void *candidate, const void *key) {
  (void)m;
  return matches(candidate, *(const span *)key);
}

bool lox_string_is(const lox_string *string, const char *text) {
  return matches(string, (span){text, strlen(text)});
}

// The result may be an older string, equal byte for byte, and then this one is garbage.
static lox_string *intern(lox_vm *vm, lox_string *string) {
  return or_fail(vm, art_intern_add(vm->m, string, string->hash, NULL));
}

lox_string *lox_string_new(lox_vm *vm, const char *chars, size_t length) {
  uint32_t hash = hash_of(chars, length);
  lox_string *string =
      art_intern_find(vm->m, vm->types.string, hash, equals_span, &(span){chars, length});
  if (string) return string;
  string = new_array(vm, vm->types.string, length);
  string->hash = hash;
  memcpy(string->chars, chars, length);
  return intern(vm, string);
}

void lox_concatenate(lox_vm *vm) {
  const lox_string *left = art_unbox(vm->top[-2]), *right = art_unbox(vm->top[-1]);
  lox_string *both = new_array(vm, vm->types.string, left->array.length + right->array.length);

  // The halves may have moved. They stayed on the stack so that it could say where.
  left = art_unbox(vm->top[-2]);
  right = art_unbox(vm->top[-1]);
  memcpy(both->chars, left->chars, left->array.length);
  memcpy(both->chars + left->array.length, right->chars, right->array.length);
  both->hash = hash_of(both->chars, both->array.length);
  both = intern(vm, both);
  vm->top[-2] = from_object(KIND_STRING, both);
  vm->top--;
}
