#include "perf/harness/exit_status.h"

#include <err.h>
#include <stdio.h>

exit_status exit_status_after_output(exit_status status) {
  if (fflush(stdout) != 0) {
    warn("cannot write to standard output");
  } else if (ferror(stdout)) {
    warnx("cannot write to standard output");  // errno has moved on since that write
  } else {
    return status;
  }
  return status == STATUS_OK ? STATUS_FAILED : status;
}
