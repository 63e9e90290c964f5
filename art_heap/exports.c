// A function in the library for each inline fast path, for callers that cannot include the header.
#define ART_INLINE
#include "artheap.h"
