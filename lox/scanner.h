// From a file's bytes to tokens. Nothing here touches the heap.
#pragma once

#include <stdint.h>
#include <stdio.h>

// A token of one character has that character as its type.
enum {
  TOKEN_END = 0,
  TOKEN_ERROR = 128,  // its text is the message
  TOKEN_NAME,
  TOKEN_NUMBER,
  TOKEN_STRING,
  TOKEN_EQUAL,
  TOKEN_NOT_EQUAL,
  TOKEN_LESS_EQUAL,
  TOKEN_GREATER_EQUAL,
  TOKEN_AND,
  TOKEN_CLASS,
  TOKEN_ELSE,
  TOKEN_FALSE,
  TOKEN_FOR,
  TOKEN_FUN,
  TOKEN_IF,
  TOKEN_NIL,
  TOKEN_OR,
  TOKEN_PRINT,
  TOKEN_RETURN,
  TOKEN_SUPER,
  TOKEN_THIS,
  TOKEN_TRUE,
  TOKEN_VAR,
  TOKEN_WHILE,
};

typedef struct {
  int type;
  uint32_t line;
  const char *text;
  size_t length;
} lox_token;

typedef struct {
  const char *next;
  uint32_t line;
} lox_scanner;

// Like getdelim, but it stops a byte past the most that a source may have. Returns bytes for the
// caller to free, with a NUL after them, or NULL with errno set.
char *lox_read_until(char last, FILE *file, size_t *length);

// A terminated copy for the caller to free, with no byte-order mark and with "\n" for every line
// end. Returns NULL, and says why on `err`, if the bytes are not text that Lox can read.
char *lox_source_text(const char *bytes, size_t length, FILE *err);

lox_token lox_scan(lox_scanner *scanner);
