// `artgc run`: one workload on one heap, with its result on standard output.
#pragma once

#include "perf/harness/command_line.h"
#include "perf/harness/exit_status.h"

void run_print_help(void);
exit_status run_main(command_line *line);
