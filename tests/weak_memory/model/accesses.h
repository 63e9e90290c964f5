// What each access of the library's does in the model. `pc` is the address that its hook returns
// to.
#pragma once

#include "tests/weak_memory/model/machine.h"

#define CALLER __builtin_return_address(0)

typedef enum { LOAD, STORE, UPDATE, SWAP, LOCK, UNLOCK } operation;

typedef struct {
  operation operation;
  void *address;
  size_t bytes;
  int order;
  const void *pc;
} atomic_access;

// `kind` is 0 or ACCESS_WRITES.
void plain_access(const void *address, size_t bytes, unsigned kind, const void *pc);

// Lets other threads run, and then returns the newest value. Exactly one of the three below
// follows.
uint64_t atomic_begin(const atomic_access *a);
uint64_t atomic_read(atomic_access a);
void atomic_write(atomic_access a, uint64_t value);
void atomic_fail_to_swap(atomic_access a, int failure_order);

// So that a lock is named after the function that took it.
void note_call(const void *pc);
void note_return(void);

// For a thread that is alone, before it starts another.
void accesses_reset(void);
