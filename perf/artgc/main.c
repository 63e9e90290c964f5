// artgc: measures the collector. This file only finds the command.
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "perf/artgc/run.h"
#include "perf/board/board.h"
#include "perf/check/check.h"
#include "perf/compare/compare.h"
#include "perf/harness/command_line.h"
#include "perf/harness/exit_status.h"
#include "perf/heap/heap.h"
#include "perf/report/report.h"
#include "perf/shapes/shapes.h"

static const struct {
  const char *name;
  int (*main)(int argc, char **argv);  // argv[0] is the command's name
  const char *summary;
} commands[] = {
    {"run", run_command, "run one workload, and say what the collector cost it"},
    {"compare", compare_command, "compare collectors, policies and options, with intervals"},
    {"report", report_command, "draw results as one page of charts"},
    {"check", check_command, "test every collector on this machine"},
    {"shapes", shapes_command, "show how time, memory and pauses grow with awkward data"},
    {"board", board_command, "check, measure and report, at a scale that suits this machine"},
    {"heap", heap_command, "find what retains the memory in a heap dump, or compare two"},
};

enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static exit_status print_help(void) {
  puts(
      "Usage: artgc COMMAND [ARGUMENT...]\n"
      "Measures artheap's collectors and policies. 'artgc COMMAND --help' describes a command.\n"
      "\n"
      "Example:\n"
      "  artgc compare buffer --collectors CC,CMS -o results.json\n"
      "  artgc report results.json -o report.html\n"
      "\n"
      "Commands:");
  for (size_t i = 0; i < COMMAND_COUNT; i++) {
    printf("  %-7s  %s\n", commands[i].name, commands[i].summary);
  }
  puts(
      "\nExit status: 0; 1 if the run failed; 2 for wrong usage; 3 if the heap ran out of memory.");
  return STATUS_OK;
}

static exit_status dispatch(int argc, char **argv) {
  if (argc < 2) command_reject("name a command, as in 'artgc run buffer'");
  for (size_t i = 0; i < COMMAND_COUNT; i++) {
    if (strcmp(argv[1], commands[i].name) != 0) continue;
    command_name_subcommand(commands[i].name);
    return (exit_status)commands[i].main(argc - 1, argv + 1);
  }
  command_line line = command_line_of(argc, argv);
  if (!command_wants_help(&line)) command_reject("unknown command '%s'", argv[1]);
  return print_help();
}

int main(int argc, char **argv) {
  signal(SIGPIPE, SIG_IGN);  // a closed pipe is a failed write like any other
  return exit_status_after_output(dispatch(argc, argv));
}
