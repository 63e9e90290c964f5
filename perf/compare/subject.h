// A workload of a comparison: a built-in one, a Lox script, or any command that links artheap.
// One that cannot be run is wrong usage, and ends the process.
#pragma once

#include "perf/compare/arena.h"
#include "perf/harness/request.h"

// What separates the options in ARTHEAP_OPTIONS.
#define OPTION_SPACES " \t\r\n"

typedef struct {
  const char *name;
  const workload *builtin;  // or NULL, and then:
  words argv;
  const char *script;  // if it is one
  words files;         // what it is made of, as far as can be told
} subject;

// The path of a file in this program's folder; NULL if there is none.
const char *subject_beside_artgc(arena *memory, const char *name);

// The program that execvp would find; NULL if there is none.
const char *subject_find_program(arena *memory, const char *name);

// A built-in workload's name, or a script's path.
subject subject_named(arena *memory, const char *name);

// Words that quotes and backslashes may group, as in a shell. Nothing is expanded.
subject subject_of_words(arena *memory, const char *text);

subject subject_of_shell_line(arena *memory, const char *text);

// Takes all that is left of the command line.
subject subject_of_rest(arena *memory, command_line *line);

// What applies to this workload, of what was asked of them all.
request subject_request(const subject *s, request common);

// Whether its work arrives by the clock, so that its wall time says nothing.
bool subject_is_scheduled(const subject *s, workload_load load);
