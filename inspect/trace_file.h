// The trace, in Chrome's JSON format. For one thread at a time.
//
// A regular file is a whole document once it is open and after every write, so a program that
// crashes leaves a trace.
#pragma once

#include <sys/types.h>

#include "base/json_text.h"
#include "inspect/trace_queue.h"

typedef struct {
  int descriptor;
  bool is_regular;
  int error;           // the errno of the write that failed, after which there is none
  off_t events_bytes;  // of the file, up to its ending
  pid_t process;
  uint64_t began_ns;
  json_text text;
  char reason[sizeof((kept_decision *)0)->reason];
  size_t reason_length;
} trace_file;

// Returns 0 or an errno, which is EWOULDBLOCK if another heap is writing that file.
int trace_file_open(trace_file *file, const char *path, trace_queue *q, uint64_t began_ns);

// Writes what is in the queue.
void trace_file_write(trace_file *file, trace_queue *q);

// Writes the rest, and closes it. Returns 0, or the errno of the first write that failed.
int trace_file_close(trace_file *file, trace_queue *q);

// Closes it without a write, as the child of a fork must.
void trace_file_forget(trace_file *file);
