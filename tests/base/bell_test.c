// A broken promise here is a sleep that never ends, which the runner's time limit reports.
#include "base/bell.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <pthread.h>

#include "base/clock.h"

Test(bell, ring_between_the_ticket_and_the_wait_is_not_lost) {
  bell b = {0};
  uint32_t ticket = bell_ticket(&b);
  bell_ring(&b);
  bell_wait(&b, ticket, 0, BELL_FOREVER);
  bell_wait(&b, ticket, 3600 * SECOND, 0);
}

Test(bell, wait_that_times_out_keeps_errno) {
  bell b = {0};
  errno = EDOM;
  bell_wait(&b, bell_ticket(&b), 0, MICROSECOND);
  cr_assert_eq(errno, EDOM);
}

enum { PLAYERS = 3, TURNS = 3000 };
static bell turn_bell;
static _Atomic size_t turn;

static void *take_turns(void *first) {
  for (size_t mine = (size_t)first; mine < TURNS; mine += PLAYERS) {
    for (;;) {
      uint32_t ticket = bell_ticket(&turn_bell);
      if (turn == mine) break;
      bell_wait(&turn_bell, ticket, 0, BELL_FOREVER);
    }
    turn++;
    bell_ring(&turn_bell);
  }
  return NULL;
}

Test(bell, ring_wakes_every_sleeper) {
  pthread_t players[PLAYERS];
  for (size_t i = 0; i < PLAYERS; i++) {
    cr_assert_eq(pthread_create(&players[i], NULL, take_turns, (void *)i), 0);
  }
  for (size_t i = 0; i < PLAYERS; i++) pthread_join(players[i], NULL);
  cr_assert_eq(turn_bell.sleepers, 0);
}

Test(bell, nobody_spins_where_another_sleeps) {
  bell b = {.sleepers = 1};
  bell_wait(&b, bell_ticket(&b), 3600 * SECOND, 0);
  cr_assert_eq(bell_sleepers(&b), 1);
}
