#include "art_heap/dump.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "art_heap/collect.h"
#include "art_heap/heap.h"
#include "art_heap/recording_files.h"
#include "base/cancellation.h"
#include "base/error.h"
#include "inspect/hprof.h"

#define NAME_WITH(process) "artheap_pid" process ".hprof"

// Opening and closing may wait for a disk or a pipe, and no other thread need wait with them.
static bool dump(mutator *m, const char *path, art_error *error) {
  int held = cancellation_hold();
  whole_file file;
  worker_block(m->worker);
  whole_file_open(&file, path, S_IRUSR | S_IWUSR);  // it has the program's data
  worker_unblock(m->worker);
  art_error cause = {.status = ART_SYSTEM_REFUSED};
  bool fits = true;
  if (!file.problem) {
    heap_halt(m);
    fits = hprof_write(&m->heap->parts, &file, &cause);
    heap_resume(m);
  }
  worker_block(m->worker);
  int problem = whole_file_close(&file);
  worker_unblock(m->worker);
  stall_forget(m);
  cancellation_resume(held);
  return !problem || fail(error, cause.status, "Cannot dump the heap to '%.200s': %s", path,
                          fits ? strerror(problem) : cause.message);
}

art_status art_dump_heap(art_mutator *self, const char *path) {
  mutator *m = mutator_of(self);
  if (!ensure_running(m, __func__)) return m->error.status;
  if (!path) return misuse(m, ART_BAD_ARGUMENT, __func__, "it needs a path");
  return dump(m, path, &m->error) ? ART_OK : m->error.status;
}

// Returns 0 or an errno.
static int choose_path(const char *given, char path[PATH_MAX]) {
  int problem = pattern_expand(*given ? given : NAME_WITH("%p"), path);
  struct stat status;
  if (problem || stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) return problem;
  size_t length = strlen(path), room = PATH_MAX - length;
  return (size_t)snprintf(path + length, room, "/" NAME_WITH("%d"), getpid()) < room ? 0
                                                                                     : ENAMETOOLONG;
}

void dump_at_out_of_memory(mutator *m) {
  const heap_options *options = &m->heap->options;
  if (!options->dumps_at_out_of_memory && !*options->dump_path) return;
  if (atomic_exchange(&m->heap->dumped_by, getpid()) == getpid()) return;
  stall_end(m);
  art_error before = m->error, outcome;
  char path[PATH_MAX];
  int problem = choose_path(options->dump_path, path);
  if (problem) {
    fail(&outcome, ART_SYSTEM_REFUSED, "Cannot dump the heap: %s", strerror(problem));
  } else if (dump(m, path, &outcome)) {
    fail(&outcome, ART_OK, "The heap is dumped in '%.300s'", path);
  }
  // If both do not fit, the end of the first matters least.
  size_t length =
      MIN(strlen(before.message), sizeof before.message - strlen(outcome.message) - sizeof ". .");
  if (before.message[length - 1] == '.') length--;
  fail(&m->error, before.status, "%.*s. %s.", (int)length, before.message, outcome.message);
}
