// -Xgc:NoGC allocates as Concurrent Copying does and never collects: the baseline for its cost.
#include "collectors/cc/cc.h"

extern const collector_class no_gc;

static collector *create(heap_parts *parts) {
  return cc_create(&no_gc, NULL, parts, sizeof(cc));
}

const collector_class no_gc = {
    .name = "NoGC",
    .traits = {.has_large_space = true, .has_thread_buffers = true},
    .create = create,
    .destroy = cc_destroy,
    REGION_OPERATIONS,
};
