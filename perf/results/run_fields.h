// The fields of one run in a result file. Any may be absent, or of the wrong type; so may the run.
#pragma once

#include <jansson.h>
#include <stdbool.h>

// A `path` is a key, or keys joined by dots, such as "latency_us.p99".

// NAN if the run has no such number. A percentile or maximum of no samples is none.
double run_number(const json_t *run, const char *path);

// "" if the run has no such string.
const char *run_text(const json_t *run, const char *path);

// Whether its figures count. A run that the library wrote by itself has no status, and does.
bool run_is_ok(const json_t *run);

// A string from any bytes, such as a file's name: what is not UTF-8 becomes question marks.
json_t *run_string(const char *bytes);

// Text that is the same for equal objects or arrays, for the caller to free.
char *run_key(const json_t *fields);
