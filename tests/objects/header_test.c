#include "objects/header.h"

#include <criterion/criterion.h>

Test(object_header, loser_of_a_race_to_copy_learns_the_winners_copy) {
  art_header object = header_of_type(7), copies[2] = {object, object};
  uint64_t winner = header_load(&object), loser = winner;
  cr_assert(header_replace(&object, &winner, header_forwarding_to(&copies[0])));
  cr_assert_not(header_replace(&object, &loser, header_forwarding_to(&copies[1])));
  cr_assert(loser & HEADER_FORWARDED);
  cr_assert_eq(header_forwardee(loser), &copies[0]);
}
