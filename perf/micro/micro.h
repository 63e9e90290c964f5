// Benchmarks of one cost each. All take their heap options from ARTHEAP_OPTIONS, print their
// figures, and say why on standard error if they fail.
#pragma once

#include "perf/harness/command_line.h"
#include "perf/harness/exit_status.h"

// One thread's pauses, with each of the line's amounts of live data.
exit_status micro_pauses(command_line *line);

// Creating a heap, allocating once and destroying it.
exit_status micro_creation(command_line *line);

// One thread's stalls beside a busy one, in its heap or in another, and copying between heaps.
exit_status micro_isolates(command_line *line);
