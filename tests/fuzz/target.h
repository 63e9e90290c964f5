// What the libFuzzer targets share. scripts/fuzz builds and runs them, from the root.
#pragma once

#include <stddef.h>
#include <stdint.h>

// A target defines both: the first is called once, and the second for each input.
void target_start(void);
void target_try(const char *bytes, size_t count);

// Ends the run as a crash does, so that the fuzzer keeps the input.
#define REQUIRE(promise) ((promise) ? (void)0 : target_fail(__FILE__ ": " #promise))
_Noreturn void target_fail(const char *promise);

// Puts the bytes in the process's one scratch file, in place of what it held, and returns its path.
char *target_file(const char *bytes, size_t count);
