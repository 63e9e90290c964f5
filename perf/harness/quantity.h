// Sizes and durations: their units, and how they are written for people.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define BYTES_PER_MIB ((size_t)1 << 20)
#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

// Returned by value, so that `quantity_bytes(n).text` can be an argument to printf.
typedef struct {
  char text[32];
} quantity;

// Three significant digits in the unit that suits, such as "41.2 us" and "1.50 GiB".
quantity quantity_duration(double ns);
quantity quantity_bytes(double bytes);

// In full, such as "4,000,000".
quantity quantity_count(uint64_t count);
