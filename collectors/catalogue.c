// The collectors that an option can name.
#include "collectors/collector.h"

extern const collector_class concurrent_copying, concurrent_mark_sweep, mark_sweep, semi_space,
    dalvik, dart, arc, kotlin_native, no_gc;

const collector_class *const all_collectors[] = {&concurrent_copying,
                                                 &concurrent_mark_sweep,
                                                 &mark_sweep,
                                                 &semi_space,
                                                 &dalvik,
                                                 &dart,
                                                 &arc,
                                                 &kotlin_native,
                                                 &no_gc,
                                                 NULL};
