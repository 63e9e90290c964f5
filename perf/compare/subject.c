#include "perf/compare/subject.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_file(const char *path, int permission) {
  struct stat status;
  if (stat(path, &status) != 0) return false;
  errno = EISDIR;
  return !S_ISDIR(status.st_mode) && access(path, permission) == 0;
}

const char *subject_find_program(arena *memory, const char *name) {
  if (strchr(name, '/')) return is_file(name, X_OK) ? name : NULL;
  const char *search_path = getenv("PATH");
  words folders = words_split(memory, search_path ? search_path : "/bin:/usr/bin", ":");
  for (size_t i = 0; i < folders.count; i++) {
    const char *path = arena_format(memory, "%s/%s", folders.at[i], name);
    if (is_file(path, X_OK)) return path;
  }
  errno = ENOENT;
  return NULL;
}

const char *subject_beside_artgc(arena *memory, const char *name) {
  char self[PATH_MAX];
  if (!realpath("/proc/self/exe", self)) return NULL;
  const char *path = arena_format(memory, "%s/%s", dirname(self), name);
  return is_file(path, F_OK) ? path : NULL;
}

static const char *find_artlox(arena *memory) {
  const char *found = subject_beside_artgc(memory, "artlox");
  if (!found) found = subject_find_program(memory, "artlox");
  if (!found) command_reject("a Lox script needs artlox, beside artgc or on the PATH");
  return found;
}

subject subject_named(arena *memory, const char *name) {
  const workload *builtin = catalogue_find(name);
  if (builtin) return (subject){.name = builtin->name, .builtin = builtin};
  if (*name == '-') command_reject("unknown option '%s'", name);
  const char *extension = strrchr(name, '.');
  if (!extension || strcasecmp(extension, ".lox") != 0) {
    command_reject(
        "unknown workload '%s': a script's name ends in .lox, and a program goes after --", name);
  }
  if (!is_file(name, R_OK)) command_reject("cannot read %s: %s", name, strerror(errno));
  words argv = words_with(memory, words_with(memory, (words){0}, find_artlox(memory)), name);
  return (subject){
      .name = arena_printable(memory, name), .argv = argv, .script = name, .files = argv};
}

static subject of_command(arena *memory, const char *name, words argv) {
  if (argv.count == 0) command_reject("the command is empty");
  const char *program = subject_find_program(memory, argv.at[0]);
  if (!program) command_reject("cannot run %s: %s", argv.at[0], strerror(errno));
  // Its arguments may name files that it writes, so they are not counted.
  return (subject){.name = arena_printable(memory, name),
                   .argv = argv,
                   .files = words_with(memory, (words){0}, program)};
}

// Copies one word to `out`, and returns where it ended.
static const char *read_word(const char *text, char *out) {
  char quote = 0;
  for (; *text && (quote || !strchr(OPTION_SPACES, *text)); text++) {
    if (*text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\", text[1])))) {
      *out++ = *++text;
    } else if (quote ? *text == quote : *text == '\'' || *text == '"') {
      quote = quote ? 0 : *text;
    } else if (!quote && strchr("|&;<>", *text)) {
      command_reject("--command runs no shell: quote the '%c', or use --shell", *text);
    } else {
      *out++ = *text;
    }
  }
  if (quote) command_reject("--command has a %c that is never closed", quote);
  return text;
}

subject subject_of_words(arena *memory, const char *text) {
  words argv = {.at = arena_alloc(memory, strlen(text) / 2 + 2, sizeof *argv.at)};
  char *room = arena_alloc(memory, strlen(text) + 1, 1);
  for (const char *rest = text; *(rest += strspn(rest, OPTION_SPACES)); room += strlen(room) + 1) {
    rest = read_word(rest, room);
    argv.at[argv.count++] = room;
  }
  return of_command(memory, text, argv);
}

subject subject_of_shell_line(arena *memory, const char *text) {
  return of_command(memory, text, words_with(memory, words_split(memory, "/bin/sh -c", " "), text));
}

subject subject_of_rest(arena *memory, command_line *line) {
  words given = {.at = (const char **)line->rest};
  for (; command_peek(line); command_take(line)) given.count++;
  return of_command(memory, words_join(memory, given, " "), given);
}

request subject_request(const subject *s, request common) {
  common.workload = s->builtin;
  bool unpaces_frames =
      s->builtin == &catalogue[WORKLOAD_FRAMES] && common.load.rate_per_s == RATE_UNPACED;
  if (s->builtin != &catalogue[WORKLOAD_SERVER] && !unpaces_frames) common.load.rate_per_s = 0;
  return common;
}

bool subject_is_scheduled(const subject *s, workload_load load) {
  bool has_schedule =
      s->builtin == &catalogue[WORKLOAD_FRAMES] || s->builtin == &catalogue[WORKLOAD_SERVER];
  return has_schedule && load.rate_per_s != RATE_UNPACED;
}
