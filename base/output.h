// Writing that goes on through signals. Any thread. Each returns 0 or an errno.
#pragma once

#include <stdio.h>

// A closed pipe or a limit on file sizes is a failure like any other, and raises no signal.
int write_fully(int descriptor, const void *bytes, size_t count);

// To a stream of the program's, after what that has buffered. It is flushed.
int stream_write_fully(FILE *out, const void *bytes, size_t count);
