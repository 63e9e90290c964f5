#include "art_heap/spelling.h"

#include <ctype.h>
#include <string.h>

#include "base/units.h"

enum { MAX_COMPARED = 64 };  // longer than any valid word

// The edit distance, without regard to case.
static size_t distance(const char *a, size_t a_length, const char *b) {
  a_length = MIN(a_length, MAX_COMPARED);
  size_t row[MAX_COMPARED + 1];
  for (size_t i = 0; i <= a_length; i++) row[i] = i;
  for (; *b; b++) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i <= a_length; i++) {
      size_t replace = diagonal + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)*b));
      diagonal = row[i];
      row[i] = MIN(replace, MIN(row[i], row[i - 1]) + 1);
    }
  }
  return row[a_length];
}

void nearest_offer(nearest_word *nearest, const char *candidate) {
  size_t d = distance(nearest->wanted, nearest->wanted_length, candidate);
  if (nearest->best && d >= nearest->best_distance) return;
  nearest->best = candidate;
  nearest->best_distance = d;
}
