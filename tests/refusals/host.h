// A host that says no. The linker's --wrap puts these files between the library, jemalloc included,
// and the C library. They refuse calls to order, and keep count of what is held.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
  MAPPING,     // mmap and mprotect
  ADVICE,      // madvise
  ALLOCATION,  // the malloc family, and the calls of the C library that may need it
  THREAD,      // pthread_create
  CALL_KINDS,
} call_kind;

// Once, before any fork.
void host_init(void);

// Refuses the `nth` call of that kind from now, counting from 1, and with `stays` every later one.
// The child of a fork goes on with a count of its own.
void host_refuse(call_kind kind, size_t nth, bool stays);

// The kernel refuses instead: the process may have only so many more addresses than it has now.
void host_limit_addresses(size_t spare_bytes);

// Undoes both.
void host_relent(void);

// Whether a call may have been refused since the host last relented.
bool host_may_have_refused(void);

// For the parent of a trial: whether any of its processes met a refusal, since this was last asked.
void host_note_refusal(void);
bool host_take_note(void);

// Names something that was taken and has not been given back, or returns NULL.
const char *host_find_leak(void);
