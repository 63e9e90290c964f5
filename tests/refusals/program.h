// The program that the host says no to. It makes a heap, takes it through the API a step at a time,
// and destroys it. A step may fail with ART_SYSTEM_REFUSED after a refusal, and must then succeed
// once the host has relented. No object may be lost, and nothing left behind.
#pragma once

#include <stddef.h>

// Runs in the current folder, which is empty before and after. Calls `before_step`, unless that is
// NULL, with each step's number. Prints what has gone wrong, and ends the process with status 1.
void run_program(const char *options, void (*before_step)(size_t step));

size_t program_step_count(void);
