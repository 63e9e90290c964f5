// A finished contest as a table on standard output.
#pragma once

#include "perf/bench/contest.h"

void table_print(const contest *c);
