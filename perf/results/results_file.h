// Result files, as docs/results.md describes them: the one reader, and the writer that adds runs.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

// A file is held in memory as a tree of about ten times its size. The depth is Jansson's limit.
enum { RESULTS_VERSION = 1, RESULTS_MAX_MIB = 256, RESULTS_MAX_DEPTH = JSON_PARSER_MAX_DEPTH };

// A sentence that starts with the file's name.
typedef struct {
  char message[1024];
} results_error;

// Returns the file's runs, a new reference to an array of objects that may be empty; or NULL.
// The file may be a pipe. A byte-order mark, CRLF and any layout are fine.
json_t *results_read(const char *path, results_error *error);

// The same for a document in memory, which messages call `name`.
json_t *results_parse(const char *document, const char *name, results_error *error);

typedef struct {
  const char *path;
  int fd;
  off_t runs_end;  // where the closing brackets start
  bool has_runs;
  bool repaired;  // the file had been cut short in the middle of a run, which was dropped
} results_writer;

// Opens `path` to add runs, making it if it is absent or empty, and locks it against other writers.
// Returns the runs that it has already, as results_read does. A file that is not a result file is
// left alone. `path` must last until results_close.
json_t *results_open(results_writer *writer, const char *path, results_error *error);

// Adds a run, which stays the caller's. The file is whole afterwards, even if this fails.
bool results_append(results_writer *writer, const json_t *run, results_error *error);

// Discards every run.
bool results_clear(results_writer *writer, results_error *error);

// Ends the program as wrong usage if `path`, which `option` is about to overwrite, starts as a
// result file does: one that is newer or cut short too. A slip must not cost a night's
// measurements.
void results_refuse_overwrite(const char *path, const char *option);

// Whether `other` is another name of the file at `path`, which writing to it would destroy.
bool results_is_file(const char *path, const char *other);

void results_close(results_writer *writer);
