// `artgc check`: tests every collector on this machine, with nothing but artgc itself.
#pragma once

#include "perf/check/trial.h"

int check_command(int argc, char **argv);

// Ends with a NULL name.
extern const checked_collector checked_collectors[];

// For a command that takes these collectors by name, and heap options besides. It comes before any
// run, so that a mistake is named once and not as the collectors' fault.
void check_refuse_bad_options(const char *command, const char *const *options, size_t count);
