// Units of size and time, and arithmetic on them.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>  // MIN and MAX

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

#define MICROSECOND ((uint64_t)1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// `unit` is a power of two.
static inline size_t round_down(size_t value, size_t unit) {
  return value & ~(unit - 1);
}

static inline size_t round_up(size_t value, size_t unit) {
  return round_down(value + unit - 1, unit);
}

// `low` wins if the bounds cross.
static inline size_t clamp(size_t value, size_t low, size_t high) {
  return MAX(MIN(value, high), low);
}

// How far `value` exceeds `bound`, or 0.
static inline size_t excess(size_t value, size_t bound) {
  return value > bound ? value - bound : 0;
}

// Spreads every bit of a number over all 64.
static inline uint64_t scramble(uint64_t number) {
  const uint64_t golden = 0x9E3779B97F4A7C15U;  // 2^64 over the golden ratio
  number = (number ^ number >> 32) * golden;
  number = (number ^ number >> 29) * golden;
  return number ^ number >> 32;
}
