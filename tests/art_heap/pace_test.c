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

static double affordable(double done, size_t left_bytes) {
  return pace_affordable_bytes((cycle_progress){done, 1e6, 1 << 20, left_bytes, true}, 1000);
}

Test(pace, allocation_is_spread_over_the_work_that_is_left_with_no_jump_at_the_forecast) {
  cr_assert_float_eq(affordable(0.25e6, 1000000), 1000, 1);
  cr_assert_float_eq(affordable(1e6, 1000000), 4000, 1);
  cr_assert_float_eq(affordable(3e6, 1000000), 333, 1);
  cr_assert_eq(affordable(1e6, 0), 0);
  for (int done = 0; done < 4000000; done += 10000) {
    cr_assert_gt(affordable(done + 10000, 1000000), 0.9 * affordable(done, 1000000));
  }
}

Test(pace, daemon_may_be_an_eighth_behind) {
  cr_assert(is_behind(380, 40, false) && is_behind(370, 40, true));
  cr_assert_not(is_behind(380, 40, true));
}
