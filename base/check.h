// Invariants of the library's own, tested in checked builds only. Never for an embedder's mistake.
#pragma once

#ifdef ART_CHECKED
#include <assert.h>
#define CHECK(condition) assert(condition)
#else
#define CHECK(condition) ((void)sizeof(condition))
#endif
