// Runs a program in a process of its own, and takes the JSON that it prints.
#pragma once

#include <jansson.h>

// `argv` starts with the program's path and ends with NULL. Returns a new reference; or NULL, with
// the reason on standard error, unless the program printed JSON and exited with status 0.
json_t *child_json(const char *const *argv);
