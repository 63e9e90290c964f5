#include "art_heap/pace.h"

#include <criterion/criterion.h>

static bool is_behind(double done, size_t used_percent, bool has_daemons) {
  return pace_is_behind(
      (cycle_progress){done, 1000, used_percent << 20, (100 - used_percent) << 20, has_daemons});
}

// Otherwise the program would run out of room, and wait for the rest of the cycle.
Test(pace, threads_assist_before_the_runway_ends_however_wrong_the_forecast) {
  for (int done = 0; done < 10000; done += 5) {
    cr_assert(is_behind(done, 97, false) && is_behind(done, 97, true), "with %d done", done);
  }
}

Test(pace, small_overrun_keeps_the_planned_pace) {
  cr_assert_not(is_behind(1100, 87, false));
  cr_assert(is_behind(1100, 89, false));
}

Test(pace, daemon_may_be_an_eighth_behind) {
  cr_assert(is_behind(380, 40, false) && is_behind(370, 40, true));
  cr_assert_not(is_behind(380, 40, true));
}
