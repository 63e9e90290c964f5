// microbench: the costs that no workload shows by itself.
#include <stdio.h>

#include "perf/micro/micro.h"

static exit_status run(command_line *line) {
  if (command_wants_help(line)) {
    puts(
        "Usage: microbench pauses [--live MIB]...\n"
        "       microbench creation [--rounds N]\n"
        "       microbench isolates [--ticks N]\n"
        "pauses times one thread's pauses with so much live, by default 64, 256, 1024 and 4096\n"
        "MiB, in a heap 1.5 times as large. creation times creating a heap, allocating once and\n"
        "destroying it. isolates counts a thread's stalls over N milliseconds beside a busy one,\n"
        "and times a copy between heaps. Heap options come from ARTHEAP_OPTIONS.\n"
        "\n"
        "Example:\n"
        "  microbench pauses --live 64 --live 512");
    return STATUS_OK;
  }
  if (command_take_word(line, "pauses")) return micro_pauses(line);
  if (command_take_word(line, "creation")) return micro_creation(line);
  if (command_take_word(line, "isolates")) return micro_isolates(line);
  command_reject("name a benchmark: pauses, creation or isolates");
}

int main(int argc, char **argv) {
  command_line line = command_line_of(argc, argv);
  return exit_status_after_output(run(&line));
}
