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
// Delays everywhere would only slow everything alike. So a seed spares half of the points, and
// makes a quarter of the others eight times as likely to delay. Returns 0 for never.
static uint64_t one_in(race point, uint64_t character) {
  uint64_t usual = point < FIRST_RACE_PER_SLICE ? 2048 : point < FIRST_RACE_PER_CYCLE ? 128 : 16;
  return character % 2 ? 0 : character % 8 ? usual : usual / 8;
}

// Spinning lets another core get ahead; yielding and sleeping let in the threads that wait for this
// one. Now and then a sleep lasts for several whole cycles.
static void delay(uint64_t draw) {
  uint64_t kind = draw % 32, length = draw >> 32;
  if (kind < 8) {
    for (uint64_t end_ns = clock_now() + length % (30 * MICROSECOND); clock_now() < end_ns;)
      continue;
  } else if (kind < 16) {
    sched_yield();
  } else {
    usleep(length % (kind < 31 ? 200 : 3000));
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
