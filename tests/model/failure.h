// However the random test fails, by a difference, a crash or a hang, it says how to run it again.
#pragma once

#include <stdbool.h>

// From now on a failure prints this test's command, and what it was playing.
void failure_describe(const char *playing);

// Some thread must call this every so often, or the test has hung.
void note_progress(void);

_Noreturn void model_fail(const char *what);

static inline void expect(bool holds, const char *otherwise) {
  if (!holds) model_fail(otherwise);
}
