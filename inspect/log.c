#include "inspect/log.h"

#include <errno.h>
#include <stdio.h>

#include "base/cancellation.h"
#include "base/output.h"
#include "base/units.h"

static void write_line(const gc_log *log, log_line line) {
  int held = cancellation_hold(), saved = errno;  // an embedder may read it after art_unblock
  if (log->logger) {
    log->logger(line.text, log->logger_context);
  } else {
    char ended[sizeof line.text + 1];
    stream_write_fully(stderr, ended, (size_t)snprintf(ended, sizeof ended, "%s\n", line.text));
  }
  errno = saved;
  cancellation_resume(held);
}

// A cycle for an allocation is a pause to the thread that needs the memory.
static bool is_slow(const gc_log *log, const art_event *event) {
  const art_cycle *cycle = &event->cycle;
  return MAX(cycle->root_pause_ns, cycle->pause_ns - cycle->root_pause_ns) >= log->long_pause_ns ||
         event->duration_ns > log->long_cycle_ns ||
         (cycle->cause == ART_CAUSE_ALLOC && event->duration_ns > log->long_pause_ns);
}

static bool is_notable(const gc_log *log, const art_event *event, bool foreground) {
  return (log->logs_explicit && is_explicit(event->cycle.cause)) ||
         (foreground && is_slow(log, event));
}

void log_cycle(const gc_log *log, const art_event *event, bool foreground) {
  if (log->logs_everything || (log->logs_notable && is_notable(log, event, foreground))) {
    write_line(log, log->format->cycle(event));
  }
}

void log_wait(const gc_log *log, const cycle_wait *wait) {
  if ((log->logs_everything || log->logs_notable) && wait->duration_ns > log->long_wait_ns) {
    write_line(log, log->format->wait(wait));
  }
}

void log_failure(const gc_log *log, const char *message) {
  log_line line;
  snprintf(line.text, sizeof line.text, "artheap: %s", message);
  write_line(log, line);
}
