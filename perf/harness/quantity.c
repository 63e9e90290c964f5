#include "perf/harness/quantity.h"

#include <inttypes.h>
#include <stdio.h>

// `units` ends with NULL, and the first is indivisible.
static quantity in_best_unit(double value, double step, const char *const *units) {
  const char *const *unit = units;
  for (; value >= step - 0.5 && unit[1]; unit++) value /= step;
  int decimals = 0;
  if (unit != units && value < 99.95) decimals = value < 9.995 ? 2 : 1;
  quantity q;
  snprintf(q.text, sizeof q.text, "%.*f %s", decimals, value, *unit);
  return q;
}

quantity quantity_duration(double ns) {
  static const char *const units[] = {"ns", "us", "ms", "s", NULL};
  return in_best_unit(ns, 1000, units);
}

quantity quantity_bytes(double bytes) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", NULL};
  return in_best_unit(bytes, 1024, units);
}

quantity quantity_count(uint64_t count) {
  char digits[sizeof "18446744073709551615"];
  int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
  quantity q = {0};
  char *out = q.text;
  for (int i = 0; i < length; i++) {
    if (i > 0 && (length - i) % 3 == 0) *out++ = ',';
    *out++ = digits[i];
  }
  return q;
}
