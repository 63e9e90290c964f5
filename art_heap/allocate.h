// The allocation slow path.
#pragma once

#include "collectors/watches.h"
#include "mutators/mutator.h"

// Whether the library may keep that many roots for the thread. If not, its error says why.
bool may_keep(mutator *m, size_t roots, const char *call);

// A record from the arena that names `*object`, which is kept up to date. May collect, and fails as
// art_new does.
watch *allocate_watch_for(mutator *m, void **object, const char *call);
