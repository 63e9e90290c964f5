// `artgc run` for a Lox script or a command: one run, made as a comparison makes each of its own.
#pragma once

#include "perf/artgc/measurement.h"
#include "perf/compare/subject.h"

// Prints the result, and gives the caller the run for a result file, however it ended. Of the
// setup's request only `json` counts. Wrong usage ends the process.
exit_status outside_run(arena *memory, const subject *s, const measurement_setup *setup,
                        json_t **run);
