#include "tests/support/delays.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/atomics.h"
#include "base/clock.h"
#include "base/units.h"

// All relaxed but the ambush, or TSan would take them for an order that the library lacks.
static _Atomic uint64_t current_seed, arrivals[RACE_POINT_COUNT], made[RACE_POINT_COUNT];

static struct {
  _Atomic race point;
  void (*action)(void *context);
  void *context;
} waiting = {.point = RACE_POINT_COUNT};

void delays_seed(uint64_t seed) {
  relaxed_store(&current_seed, seed);
}

__attribute__((constructor)) static void seed_from_environment(void) {
  const char *text = getenv("ARTHEAP_TEST_DELAYS");
  if (text) delays_seed(strtoull(text, NULL, 10));
}

uint64_t delays_arrivals(race point) {
  return relaxed_load(&arrivals[point]);
}

uint64_t delays_made(race point) {
  return relaxed_load(&made[point]);
}

void ambush(race point, void (*action)(void *context), void *context) {
  waiting.action = action;
  waiting.context = context;
  atomic_store(&waiting.point, point);
}

#if HAS_RACE_POINTS
// Delays everywhere would only slow everything alike. So a seed spares half of the points, and has
// most others delay once in sixteen pauses and a few once in two, however often threads come there.
// Returns 0 for never.
static uint64_t one_in(race point, uint64_t character) {
  if (character % 2) return 0;
  uint64_t pauses = character % 8 ? 16 : 2;
  return 2 + pauses * delays_arrivals(point) / (1 + delays_arrivals(RACE_STOP));
}

static uint64_t all_arrivals(void) {
  uint64_t count = 0;
  for (race point = 0; point < RACE_POINT_COUNT; point++) count += delays_arrivals(point);
  return count;
}

// On a busy machine a sleep may pass with no other thread having run, so this goes by their work.
// They may all be waiting for this one, so it gives up after a few naps in which they do nothing.
static void let_others_reach(uint64_t points) {
  enum { NAP_US = 100, IDLE_NAPS = 8 };
  uint64_t seen = all_arrivals(), goal = seen + points;
  for (unsigned idle_naps = 0; seen < goal && idle_naps < IDLE_NAPS;) {
    usleep(NAP_US);
    uint64_t now = all_arrivals();
    idle_naps += now == seen;
    seen = now;
  }
}

// Spinning lets another core get ahead, and yielding lets in a thread that waits for this one. The
// longest delays outlast a whole trace.
static void delay(uint64_t draw) {
  uint64_t kind = draw % 4, length = draw >> 32;
  if (kind == 0) {
    uint64_t end_ns = clock_now() + length % (30 * MICROSECOND);
    while (clock_now() < end_ns) continue;
  } else if (kind == 1) {
    sched_yield();
  } else {
    let_others_reach(1 + length % (kind == 2 ? 50 : 5000));
  }
}

void art_race_point(race point) {
  if (relaxed_load(&waiting.point) == point &&
      atomic_compare_exchange_strong(&waiting.point, &(race){point}, RACE_POINT_COUNT)) {
    waiting.action(waiting.context);
  }
  uint64_t seed = relaxed_load(&current_seed);
  if (!seed) return;
  uint64_t character = scramble(scramble(seed) + point), odds = one_in(point, character);
  uint64_t draw = scramble(character + relaxed_add(&arrivals[point], 1));
  if (!odds || draw % odds) return;
  int saved = errno;
  relaxed_add(&made[point], 1);
  delay(scramble(draw));
  errno = saved;
}
#endif
