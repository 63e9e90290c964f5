// The C library's threads, locks, futexes and clock, on the machine. The linker sends the
// library's and the checks' calls of NAME to each __wrap_NAME that it finds in libc.c.
#pragma once

// Sets the clock back, so that a run depends on its seed alone.
void libc_begin_run(void);
