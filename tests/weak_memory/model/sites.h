// Where in the source an instruction came from, by the program's own debugging information.
#pragma once

#include <stdbool.h>

typedef struct {
  const void *pc;
  const char *function;  // the innermost, if some were inlined; NULL if all only wrap a mutex
  char place[256];       // for people: each of those functions, with its file and line
} site;

// `pc` is a return address.
const site *site_at(const void *pc);
