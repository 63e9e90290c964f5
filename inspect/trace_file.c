#include "inspect/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/output.h"
#include "base/whole_file.h"
#include "inspect/log_line.h"
#include "inspect/result.h"

// A program's thread has the track of its number. A cycle's steps run on any thread, so the
// collector's tracks are not threads'.
enum { CYCLE_TRACK = 1000000000, PAUSE_TRACK, POLICY_TRACK };

enum { ITEMS_PER_WRITE = 512 };

// Readers add a slice's microseconds as doubles, and drop one that then ends after its neighbour
// has begun. Eighths add exactly.
enum { TICK_NS = 125 };

// ---- Events

static uint64_t time_in_file_ns(const trace_file *file, uint64_t clock_ns) {
  return excess(clock_ns, file->began_ns) / TICK_NS * TICK_NS;
}

static void begin_event(trace_file *file, const char *type, const char *name, unsigned track) {
  json_text *j = &file->text;
  json_begin_line(j);
  json_put_text(j, "ph", type);
  json_put_text(j, "name", name);
  json_put_count(j, "pid", (uint64_t)file->process);
  json_put_count(j, "tid", track);
}

static void begin_timed(trace_file *file, const char *type, const char *category, const char *name,
                        unsigned track, uint64_t start_ns) {
  begin_event(file, type, name, track);
  json_put_text(&file->text, "cat", category);
  json_put_microseconds(&file->text, "ts", time_in_file_ns(file, start_ns));
}

static void begin_slice(trace_file *file, const char *category, const char *name, unsigned track,
                        uint64_t start_ns, uint64_t duration_ns) {
  begin_timed(file, "X", category, name, track, start_ns);
  uint64_t end_ns = time_in_file_ns(file, start_ns + duration_ns);
  json_put_microseconds(&file->text, "dur", end_ns - time_in_file_ns(file, start_ns));
}

static void end_with_arguments(json_text *j) {
  json_end(j, '}');
  json_end(j, '}');
}

static void put_name(trace_file *file, const char *of_what, unsigned track, const char *name) {
  begin_event(file, "M", of_what, track);
  json_begin(&file->text, "args", '{');
  json_put_text(&file->text, "name", name);
  end_with_arguments(&file->text);
}

static void put_cycle(trace_file *file, const traced *t) {
  json_text *j = &file->text;
  begin_slice(file, "cycle", t->cycle.name, t->cycle.thread ? t->cycle.thread : CYCLE_TRACK,
              t->start_ns, t->duration_ns);
  json_begin(j, "args", '{');
  json_put_count(j, "cycle", t->cycle.number);
  json_put_text(j, "kind", result_kind_name(t->cycle.kind));
  json_put_text(j, "cause", cycle_cause_name(t->cycle.cause));
  json_put_count(j, "before_bytes", t->cycle.before_bytes);
  json_put_count(j, "after_bytes", t->cycle.after_bytes);
  json_put_count(j, "copied_bytes", t->cycle.copied_bytes);
  end_with_arguments(j);
}

static void put_pause(trace_file *file, const traced *t) {
  begin_slice(file, "pause", "pause", PAUSE_TRACK, t->start_ns, t->duration_ns);
  json_end(&file->text, '}');
  if (!t->pause.safepoint_ns) return;
  begin_slice(file, "safepoint", "time to safepoint", PAUSE_TRACK, t->start_ns,
              t->pause.safepoint_ns);
  json_end(&file->text, '}');
}

// It is named for the cause that had most of its time.
static void put_stall(trace_file *file, const traced *t) {
  const uint64_t *times_ns = t->stall.times.ns;
  unsigned chief = 0;
  for (unsigned i = 1; i < ART_STALL_CAUSES; i++) {
    if (times_ns[i] > times_ns[chief]) chief = i;
  }
  char name[32];
  snprintf(name, sizeof name, "stall: %s", art_stall_cause_name(chief));
  begin_slice(file, "stall", name, t->stall.thread, t->start_ns, t->duration_ns);
  json_begin(&file->text, "args", '{');
  result_put_causes(&file->text, &t->stall.times);
  end_with_arguments(&file->text);
}

static void put_size(trace_file *file, const traced *t) {
  json_text *j = &file->text;
  begin_timed(file, "C", "heap", "heap", CYCLE_TRACK, t->start_ns);
  json_begin(j, "args", '{');
  json_put_count(j, "used_bytes", t->size.used_bytes);
  json_put_count(j, "committed_bytes", t->size.committed_bytes);
  json_put_count(j, "target_bytes", t->size.target_bytes);
  end_with_arguments(j);
}

static void put_decision(trace_file *file, const traced *t) {
  json_text *j = &file->text;
  begin_timed(file, "i", "decision", file->reason, POLICY_TRACK, t->start_ns);
  json_put_text(j, "s", "t");
  json_begin(j, "args", '{');
  json_put_text(j, "next", result_kind_name(t->decision.next_is_young ? ART_YOUNG : ART_FULL));
  json_put_count(j, "start_bytes", t->decision.start_bytes);
  json_put_count(j, "target_bytes", t->decision.target_bytes);
  end_with_arguments(j);
  file->reason_length = 0;
}

static void put_item(trace_file *file, const traced *t) {
  switch (t->kind) {
    case TRACED_CYCLE:
      put_cycle(file, t);
      break;
    case TRACED_PHASE:
      begin_slice(file, "phase", t->phase, CYCLE_TRACK, t->start_ns, t->duration_ns);
      json_end(&file->text, '}');
      break;
    case TRACED_PAUSE:
      put_pause(file, t);
      break;
    case TRACED_STALL:
      put_stall(file, t);
      break;
    case TRACED_SIZE:
      put_size(file, t);
      break;
    case TRACED_THREAD:
      put_name(file, "thread_name", t->thread.number, t->thread.name);
      break;
    case TRACED_REASON:
      memcpy(file->reason + file->reason_length, t->reason, REASON_PIECE_BYTES);
      file->reason_length += REASON_PIECE_BYTES;
      break;
    case TRACED_DECISION:
      put_decision(file, t);
      break;
  }
}

// ---- The file

// It never gets shorter, so each covers the one before.
static void put_ending(json_text *j, const trace_queue *q) {
  json_append(j, "\n],\"displayTimeUnit\":\"ns\"");
  json_begin(j, "otherData", '{');
  json_put_count(j, "cycles_without_detail", relaxed_load(&q->brief_cycles));
  json_put_count(j, "dropped_events", relaxed_load(&q->dropped));
  json_end(j, '}');
  json_append(j, "}\n");
}

static int write_text(const trace_file *file) {
  const json_text *j = &file->text;
  if (j->incomplete) return ENOMEM;
  if (file->is_regular && lseek(file->descriptor, file->events_bytes, SEEK_SET) < 0) return errno;
  return write_fully(file->descriptor, j->bytes, j->length);
}

// After a failure: drops the write that was cut short, and ends the document where it ended before.
static void mend(trace_file *file) {
  if (ftruncate(file->descriptor, file->events_bytes) != 0 || !file->events_bytes) return;
  file->text.length = 0;
  file->text.incomplete = false;
  json_append(&file->text, "\n],\"otherData\":{\"cut_short\":true}}\n");
  write_text(file);
}

static void flush(trace_file *file, const trace_queue *q, bool is_last) {
  size_t events_bytes = file->text.length;
  if (file->is_regular || is_last) put_ending(&file->text, q);
  file->error = write_text(file);
  if (file->error && file->is_regular) mend(file);
  file->events_bytes += (off_t)events_bytes;
  file->text.length = 0;
}

// A device or a pipe is neither locked nor emptied. Nor is a file on a system that has no locks.
static int claim(trace_file *file) {
  struct stat status;
  if (fstat(file->descriptor, &status) != 0) return errno;
  file->is_regular = S_ISREG(status.st_mode);
  if (!file->is_regular) return 0;
  if (flock(file->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return errno;
  return ftruncate(file->descriptor, 0) == 0 ? 0 : errno;
}

// The program's own output is written as a pipe is, whatever it was redirected to.
static int open_descriptor(trace_file *file, const char *path) {
  int stream = standard_stream_at(path);
  if (stream >= 0) return (file->descriptor = fcntl(stream, F_DUPFD_CLOEXEC, 0)) < 0 ? errno : 0;
  // A pipe that nobody reads is refused, and not waited for.
  file->descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
  if (file->descriptor < 0) return errno;
  int error = fcntl(file->descriptor, F_SETFL, 0) == 0 ? claim(file) : errno;
  if (error) close(file->descriptor);
  return error;
}

int trace_file_open(trace_file *file, const char *path, trace_queue *q, uint64_t began_ns) {
  *file = (trace_file){.process = getpid(), .began_ns = began_ns};
  int error = open_descriptor(file, path);
  if (error) return error;
  json_append(&file->text, "{\"traceEvents\":[");
  put_name(file, "process_name", CYCLE_TRACK, program_invocation_short_name);
  put_name(file, "thread_name", CYCLE_TRACK, "Collector");
  put_name(file, "thread_name", PAUSE_TRACK, "Pauses");
  put_name(file, "thread_name", POLICY_TRACK, "Policy");
  if (file->is_regular) flush(file, q, false);  // the program may end before the next write
  return file->error ? trace_file_close(file, q) : 0;
}

// It stops after a queue's worth, so that it ends however fast items come.
void trace_file_write(trace_file *file, trace_queue *q) {
  traced items[ITEMS_PER_WRITE];
  size_t count = ITEMS_PER_WRITE;
  for (size_t taken = 0; count == ITEMS_PER_WRITE && taken < TRACE_QUEUE_ITEMS; taken += count) {
    count = trace_take(q, items, ITEMS_PER_WRITE);
    if (file->error) continue;
    for (size_t i = 0; i < count; i++) put_item(file, &items[i]);
    if (file->text.length) flush(file, q, false);
  }
}

int trace_file_close(trace_file *file, trace_queue *q) {
  trace_file_write(file, q);
  if (!file->error) flush(file, q, true);
  // Closing would not unlock it while a child has it open.
  if (file->is_regular) flock(file->descriptor, LOCK_UN);
  if (close(file->descriptor) != 0 && !file->error) file->error = errno;
  free(file->text.bytes);
  return file->error;
}

// The parent's writer may have been moving the text as the fork came, so that is left alone.
void trace_file_forget(trace_file *file) {
  close(file->descriptor);
}
