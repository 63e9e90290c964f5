// Benchmarks of one cost each. Both take their heap options from ARTHEAP_OPTIONS, print their
// figures, and say why on standard error if they fail.
#pragma once

#include "perf/harness/command_line.h"
#include "perf/harness/exit_status.h"

// One thread's pauses, with each of the line's amounts of live data.
exit_status micro_pauses(command_line *line);

// Creating a heap, allocating once and destroying it.
exit_status micro_creation(command_line *line);
