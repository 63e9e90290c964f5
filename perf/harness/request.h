// What the user asked a workload's implementation to run: `WORKLOAD [--threads N] [--json]`.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "perf/harness/catalogue.h"
#include "perf/harness/command_line.h"

enum { REQUEST_MAX_THREADS = 256 };

typedef struct {
  const workload *workload;
  unsigned threads;
  bool json;
} request;

// Reads the next argument and returns true, if it is one that only this program takes.
typedef bool request_extension(command_line *line, void *context);

// Reads the rest of the command line. `extension` may be NULL.
request request_parse(command_line *line, request_extension *extension, void *context);

// Describes the options on standard output, for a program's help.
void request_print_options(void);

// The heap limit for all the copies together.
static inline size_t request_limit_bytes(const request *r) {
  return r->workload->limit_bytes * r->threads;
}
