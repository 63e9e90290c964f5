// artgc: measures the collector. This file only finds the subcommand.
#include <signal.h>
#include <stdio.h>

#include "perf/artgc/run.h"
#include "perf/harness/command_line.h"
#include "perf/harness/exit_status.h"

typedef struct {
  const char *name;
  void (*print_help)(void);
  exit_status (*main)(command_line *line);
} subcommand;

static const subcommand subcommands[] = {
    {"run", run_print_help, run_main},
};

enum { SUBCOMMAND_COUNT = sizeof subcommands / sizeof *subcommands };

static const subcommand *take_subcommand(command_line *line) {
  for (size_t i = 0; i < SUBCOMMAND_COUNT; i++) {
    if (command_take_word(line, subcommands[i].name)) return &subcommands[i];
  }
  return NULL;
}

// For one subcommand, or for all if it is NULL.
static void print_help(const subcommand *only) {
  for (size_t i = 0; i < SUBCOMMAND_COUNT; i++) {
    if (only && only != &subcommands[i]) continue;
    subcommands[i].print_help();
    putchar('\n');
  }
  puts("Exit status: 0; 1 if the run failed; 2 for wrong usage; 3 if the heap ran out of memory.");
}

static exit_status dispatch(command_line *line) {
  const subcommand *chosen = take_subcommand(line);
  if (command_wants_help(line)) {
    print_help(chosen);
    return STATUS_OK;
  }
  if (chosen) return chosen->main(line);
  if (command_peek(line)) command_reject("unknown command '%s'", command_peek(line));
  command_reject("name a command, as in 'artgc run buffer'");
}

int main(int argc, char **argv) {
  signal(SIGPIPE, SIG_IGN);  // a closed pipe is a failed write like any other
  command_line line = command_line_of(argc, argv);
  return exit_status_after_output(dispatch(&line));
}
