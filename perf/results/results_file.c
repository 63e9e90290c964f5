#include "perf/results/results_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perf/harness/command_line.h"
#include "perf/harness/quantity.h"
#include "perf/harness/result_json.h"

#define FORMAT "artheap-results"
#define OPENING "{\"format\":\"" FORMAT "\",\"version\":1,\"runs\":["
#define CLOSING "\n]}\n"
#define MAX_BYTES (RESULTS_MAX_MIB * BYTES_PER_MIB)

typedef struct {
  char *bytes;  // with a NUL after them
  size_t length;
} text;

__attribute__((format(printf, 3, 4))) static void *fail(results_error *error, const char *name,
                                                        const char *format, ...) {
  int used = snprintf(error->message, sizeof error->message, "%.512s: ", name);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message + used, sizeof error->message - (size_t)used, format, arguments);
  va_end(arguments);
  return NULL;
}

// ---- Reading

// Returns 0, or an error number. The bytes are the caller's to free either way.
static int read_all(int fd, text *t) {
  struct stat status;
  if (fstat(fd, &status) == 0 && (size_t)status.st_size > MAX_BYTES) return EFBIG;
  for (size_t capacity = 0;;) {
    if (t->length == capacity) {
      capacity = capacity ? 2 * capacity : BYTES_PER_MIB / 16 + 1;
      char *larger = realloc(t->bytes, capacity + 1);
      if (!larger) return ENOMEM;
      t->bytes = larger;
    }
    ssize_t count = read(fd, t->bytes + t->length, capacity - t->length);
    if (count < 0 && errno != EINTR) return errno;
    if (count > 0) t->length += (size_t)count;
    if (t->length > MAX_BYTES) return EFBIG;
    t->bytes[t->length] = '\0';
    if (count == 0) return 0;
  }
}

static bool load(int fd, const char *name, text *t, results_error *error) {
  int cause = read_all(fd, t);
  if (cause == EFBIG) {
    fail(error, name, "larger than the %d MiB that a result file may have", RESULTS_MAX_MIB);
  } else if (cause) {
    fail(error, name, "cannot read it: %s", strerror(cause));
  }
  return cause == 0;
}

static bool starts_with(const char *bytes, const char *prefix) {
  return strncmp(bytes, prefix, strlen(prefix)) == 0;
}

static void *explain_syntax(const text *t, const char *start, const json_error_t *syntax,
                            const char *name, results_error *error) {
  if (starts_with(start, "\xFF\xFE") || starts_with(start, "\xFE\xFF")) {
    return fail(error, name, "saved as UTF-16, but a result file is UTF-8");
  }
  if (starts_with(start, "\x1F\x8B"))
    return fail(error, name, "compressed with gzip; unpack it first");
  if (json_error_code(syntax) == json_error_out_of_memory) {
    return fail(error, name, "no memory to read it");
  }
  bool ours = strstr(start, "\"" FORMAT "\"") || starts_with(OPENING, start);
  if (*start != '{' || !ours) return fail(error, name, "not an artheap result file");
  if (json_error_code(syntax) == json_error_stack_overflow) {
    return fail(error, name, "nested more than %d deep, at line %d", RESULTS_MAX_DEPTH,
                syntax->line);
  }
  // A cut may fall inside a word or a character, which is then a fault of its own to the parser.
  const char *end = t->bytes + t->length;
  while (strchr(" \t\r\n", end[-1])) end--;
  bool closed = end[-1] == '}' && json_error_code(syntax) != json_error_premature_end_of_input;
  if (!closed && json_error_code(syntax) != json_error_end_of_input_expected) {
    return fail(error, name, "truncated: it ends before its last run does");
  }
  return fail(error, name, "damaged at line %d, column %d: %s", syntax->line, syntax->column,
              syntax->text);
}

static json_t *runs_of(const json_t *document, const char *name, results_error *error) {
  const char *format = json_string_value(json_object_get(document, "format"));
  if (!format || strcmp(format, FORMAT) != 0) {
    return fail(error, name, "JSON, but not an artheap result file%s",
                json_object_get(document, "traceEvents") ? ": it is a trace"
                : json_object_get(document, "wall_s")    ? ": use --result FILE, not --json"
                                                         : "");
  }
  double version = json_number_value(json_object_get(document, "version"));
  if (version > RESULTS_VERSION) {
    return fail(error, name, "written by a newer artheap: it is version %g, and this one reads %d",
                version, RESULTS_VERSION);
  }
  if (version != RESULTS_VERSION) return fail(error, name, "damaged: it has no valid version");
  json_t *runs = json_object_get(document, "runs");
  if (!json_is_array(runs)) return fail(error, name, "damaged: it has no list of runs");
  for (size_t i = 0; i < json_array_size(runs); i++) {
    if (json_is_object(json_array_get(runs, i))) continue;
    return fail(error, name, "damaged: run %zu is not an object", i + 1);
  }
  return json_incref(runs);
}

static json_t *parse_json(const text *t, const char *name, results_error *error) {
  const char *body = t->bytes + (starts_with(t->bytes, "\xEF\xBB\xBF") ? 3 : 0);
  const char *start = body + strspn(body, " \t\r\n"), *end = t->bytes + t->length;
  if (start == end) return fail(error, name, "empty: no result was written to it");
  json_error_t syntax;
  json_t *document = json_loadb(body, (size_t)(end - body), 0, &syntax);
  return document ? document : explain_syntax(t, start, &syntax, name, error);
}

static json_t *parse(const text *t, const char *name, results_error *error) {
  json_t *document = parse_json(t, name, error);
  json_t *runs = document ? runs_of(document, name, error) : NULL;
  json_decref(document);
  return runs;
}

json_t *results_parse(const char *document, const char *name, results_error *error) {
  return parse(&(text){(char *)document, strlen(document)}, name, error);
}

json_t *results_read(const char *path, results_error *error) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return fail(error, path, "cannot open it: %s", strerror(errno));
  text t = {0};
  json_t *runs = load(fd, path, &t, error) ? parse(&t, path, error) : NULL;
  free(t.bytes);
  close(fd);
  return runs;
}

// ---- Writing

// Puts `piece` and the closing brackets in place of the old ones. It is one write, so that only a
// kill in the middle of it can leave the file cut short; results_open mends that.
static bool extend(results_writer *w, const char *separator, const char *piece,
                   results_error *error) {
  char *tail;
  int length = asprintf(&tail, "%s%s" CLOSING, separator, piece);
  if (length < 0) return fail(error, w->path, "no memory for a run");
  errno = EFBIG;
  ssize_t done = 0, count = (size_t)w->runs_end + (size_t)length <= MAX_BYTES;
  while (done < length && count > 0) {
    count = pwrite(w->fd, tail + done, (size_t)(length - done), w->runs_end + done);
    done += count;
  }
  int cause = errno;
  free(tail);
  if (done == length) {
    w->runs_end += length - (off_t)strlen(CLOSING);
    return true;
  }
  off_t closing = w->runs_end ? (off_t)strlen(CLOSING) : 0;
  bool restored = pwrite(w->fd, CLOSING, (size_t)closing, w->runs_end) == closing &&
                  ftruncate(w->fd, w->runs_end + closing) == 0;
  return fail(error, w->path, "cannot write to it: %s%s", strerror(cause),
              restored ? "" : "; its last run is cut short");
}

bool results_append(results_writer *w, const json_t *run, results_error *error) {
  char *line = json_dumps(run, JSON_COMPACT | JSON_REAL_PRECISION(RESULT_JSON_DIGITS));
  if (!line) return fail(error, w->path, "no memory for a run");
  bool written = extend(w, w->has_runs ? ",\n" : "\n", line, error);
  w->has_runs |= written;
  free(line);
  return written;
}

bool results_clear(results_writer *w, results_error *error) {
  if (ftruncate(w->fd, 0) != 0) return fail(error, w->path, "cannot empty it: %s", strerror(errno));
  *w = (results_writer){.path = w->path, .fd = w->fd};
  return extend(w, "", OPENING, error);
}

// The lock is the process's, so that a forked child does not keep it. Some file systems have none.
static bool is_taken(int fd) {
  return lockf(fd, F_TLOCK, 0) != 0 && (errno == EAGAIN || errno == EACCES);
}

// With a fourth field, the closing brackets might not be those of the runs.
static bool is_as_written(const text *t, const json_t *document) {
  return json_object_size(document) == 3 && starts_with(t->bytes, OPENING "\n") &&
         strcmp(t->bytes + t->length - strlen(CLOSING), CLOSING) == 0;
}

// The runs before the last line of a file that this writer left unfinished; or NULL.
static json_t *whole_runs(const text *t) {
  if (!starts_with(t->bytes, OPENING "\n")) return NULL;
  // A crash can leave zeros in the middle of a file, and the runs after them must not be dropped.
  const char *last_break = memrchr(t->bytes, '\n', t->length);
  if (last_break[-1] == ',') last_break--;
  size_t kept = (size_t)(last_break - t->bytes);
  text mended = {malloc(kept + sizeof CLOSING), kept + strlen(CLOSING)};
  if (!mended.bytes) return NULL;
  memcpy(mempcpy(mended.bytes, t->bytes, kept), CLOSING, sizeof CLOSING);
  results_error ignored;
  json_t *runs = parse(&mended, "", &ignored);
  free(mended.bytes);
  return runs;
}

// Writes the runs afresh beside the file, and only then replaces it.
static bool rewrite(results_writer *w, const json_t *runs, results_error *error) {
  char real[PATH_MAX], temporary[PATH_MAX + sizeof ".XXXXXX"];
  struct stat status;
  results_writer fresh = {.path = w->path, .fd = -1};
  if (realpath(w->path, real) && fstat(w->fd, &status) == 0) {
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", real);
    fresh.fd = mkostemp(temporary, O_CLOEXEC);
  }
  if (fresh.fd < 0) return fail(error, w->path, "cannot rewrite it: %s", strerror(errno));
  fchmod(fresh.fd, status.st_mode & ACCESSPERMS);
  bool written = !is_taken(fresh.fd) && extend(&fresh, "", OPENING, error);
  for (size_t i = 0; written && i < json_array_size(runs); i++) {
    written = results_append(&fresh, json_array_get(runs, i), error);
  }
  if (written && rename(temporary, real) != 0) {
    written = fail(error, w->path, "cannot replace it: %s", strerror(errno));
  }
  if (!written) unlink(temporary);
  close(written ? w->fd : fresh.fd);
  fresh.repaired = w->repaired;
  if (written) *w = fresh;
  return written;
}

static json_t *take_over(results_writer *w, text *t, results_error *error) {
  if (t->length == 0) return extend(w, "", OPENING, error) ? json_array() : NULL;
  json_t *document = parse_json(t, w->path, error);
  json_t *runs = document ? runs_of(document, w->path, error) : NULL;
  bool can_extend = runs && is_as_written(t, document);
  json_decref(document);
  if (!runs) {
    runs = whole_runs(t);
    if (!runs) return NULL;
    w->repaired = true;
  }
  if (can_extend) {
    w->runs_end = (off_t)(t->length - strlen(CLOSING));
    w->has_runs = json_array_size(runs) > 0;
  } else if (!rewrite(w, runs, error)) {
    json_decref(runs);
    return NULL;
  }
  return runs;
}

json_t *results_open(results_writer *w, const char *path, results_error *error) {
  *w = (results_writer){.path = path, .fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)};
  if (w->fd < 0) return fail(error, path, "cannot open it: %s", strerror(errno));
  json_t *runs = NULL;
  text t = {0};
  struct stat status;
  if (fstat(w->fd, &status) != 0 || !S_ISREG(status.st_mode)) {
    fail(error, path, "results go in a regular file, and this is not one");
  } else if (is_taken(w->fd)) {
    fail(error, path, "another process is writing to it");
  } else if (load(w->fd, path, &t, error)) {
    runs = take_over(w, &t, error);
  }
  free(t.bytes);
  if (!runs) results_close(w);
  return runs;
}

void results_refuse_overwrite(const char *path, const char *option) {
  struct stat status;
  int fd =
      stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (fd < 0) return;
  char head[256] = "";
  bool ours = read(fd, head, sizeof head - 1) > 0 && strstr(head, "\"format\"") &&
              strstr(head, "\"" FORMAT "\"");
  close(fd);
  if (ours) command_reject("%s holds results, which %s would overwrite", path, option);
}

bool results_is_file(const char *path, const char *other) {
  struct stat first, second;
  return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

void results_close(results_writer *w) {
  if (w->fd >= 0) close(w->fd);
  w->fd = -1;
}
