#include "base/termination.h"

#include <criterion/criterion.h>

static termination trace;

Test(termination, trace_can_be_joined_only_between_opening_and_a_confirmed_end) {
  cr_assert_eq(termination_join(&trace, false), JOIN_REFUSED);
  cr_assert_not(termination_propose(&trace));
  termination_open(&trace);
  cr_assert_not(termination_confirm(&trace));
  cr_assert(termination_propose(&trace) && termination_confirm(&trace));
  cr_assert_eq(termination_join(&trace, false), JOIN_REFUSED);
}

Test(termination, end_cannot_be_proposed_while_there_is_a_source_or_a_tracer) {
  termination_add_sources(&trace, 2);
  termination_open(&trace);
  for (int source = 0; source < 2; source++) {
    cr_assert_not(termination_propose(&trace));
    cr_assert_eq(termination_join(&trace, true), JOINED);
    termination_drop_source(&trace);
    cr_assert_not(termination_propose(&trace));
    termination_leave(&trace);
  }
  cr_assert_eq(termination_join(&trace, true), JOIN_REFUSED);
  cr_assert(termination_propose(&trace));
}

Test(termination, joining_withdraws_a_proposal_even_if_the_tracer_has_left_since) {
  termination_open(&trace);
  cr_assert(termination_propose(&trace));
  cr_assert_eq(termination_join(&trace, false), JOINED_IDLE_TRACE);
  termination_leave(&trace);
  cr_assert_not(termination_confirm(&trace));
  cr_assert(termination_propose(&trace) && termination_confirm(&trace));
}

Test(termination, leaver_learns_whether_other_tracers_hold_all_the_work) {
  termination_open(&trace);
  cr_assert_eq(termination_join(&trace, false), JOINED_IDLE_TRACE);
  for (int i = 0; i < 2; i++) cr_assert_eq(termination_join(&trace, false), JOINED);
  termination_add_sources(&trace, 1);
  cr_assert_not(termination_leave(&trace));
  termination_drop_source(&trace);
  cr_assert(termination_leave(&trace));
  cr_assert_not(termination_leave(&trace));
}

Test(termination, only_a_lone_tracer_goes_solo_and_then_nobody_joins) {
  termination_add_sources(&trace, 1);
  termination_open(&trace);
  for (int i = 0; i < 2; i++) termination_join(&trace, false);
  cr_assert_not(termination_go_solo(&trace));
  termination_leave(&trace);
  cr_assert(termination_go_solo(&trace));
  cr_assert_eq(termination_join(&trace, false), JOIN_REFUSED);
  termination_end_solo(&trace);
  cr_assert_eq(termination_join(&trace, false), JOINED);
}

Test(termination, nobody_goes_solo_in_the_second_trace) {
  termination second = {0};
  termination_open(&second);
  cr_assert(termination_propose(&second) && termination_confirm_and_revive(&second));
  cr_assert(termination_is_reviving(&second) && termination_join(&second, true) == JOINED);
  cr_assert_not(termination_go_solo(&second));
  termination_drop_source(&second);
  termination_leave(&second);
  cr_assert(termination_propose(&second) && termination_confirm(&second));
  cr_assert_eq(termination_join(&second, false), JOIN_REFUSED);
}
