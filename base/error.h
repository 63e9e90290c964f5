// Filling in an art_error.
#pragma once

#include "artheap.h"

// Does nothing to a NULL `error`. Returns false, so that a failing function can return it.
__attribute__((format(printf, 3, 4))) bool fail(art_error *error, art_status status,
                                                const char *format, ...);
