// Shorthand for atomics that carry no data: counters, hints, and figures that only steer.
#pragma once

#include <stdatomic.h>

#define relaxed_load(object) atomic_load_explicit(object, memory_order_relaxed)
#define relaxed_store(object, value) atomic_store_explicit(object, value, memory_order_relaxed)
#define relaxed_add(object, value) atomic_fetch_add_explicit(object, value, memory_order_relaxed)
#define relaxed_sub(object, value) atomic_fetch_sub_explicit(object, value, memory_order_relaxed)

#define ALWAYS_INLINE static inline __attribute__((always_inline, unused))
