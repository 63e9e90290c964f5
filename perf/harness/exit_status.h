// How the programs in perf/ end.
#pragma once

typedef enum {
  STATUS_OK = 0,
  STATUS_FAILED = 1,
  STATUS_USAGE = 2,
  STATUS_OUT_OF_MEMORY = 3,
} exit_status;

// Flushes standard output and returns `status`. If any output was lost it says so, and turns
// success into STATUS_FAILED.
exit_status exit_status_after_output(exit_status status);
