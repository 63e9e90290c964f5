// Trials of threads that race with each other and with the collector, with no lock of their own. On
// a weakly ordered processor, a missing fence shows here as a damaged cell or a lost count.
#include <inttypes.h>
#include <stdatomic.h>

#include "perf/check/trial.h"
#include "perf/harness/rand.h"
#include "perf/workloads/workloads.h"

enum { THREADS = 4, COUNTERS = 512, STEPS_PER_BLOCK = 1000 };

typedef struct {
  const trial *trial;
  art_handle *counters;  // each a cell, which is replaced by one with the next value
  unsigned steps;
  atomic_uint threads;
} race;

static cell *counter(art_mutator *m, const race *r, unsigned index) {
  const art_slots *counters = art_handle_get(m, r->counters);
  cell *c = art_load(m, &counters->at[index]);
  REQUIRE(c, "a counter is gone");
  trial_expect_cell(c, c->value);
  return c;
}

// The new cell keeps the old one, and the old one lets go of its own predecessor.
static void increment(art_mutator *m, const race *r, unsigned index) {
  cell *fresh = trial_new_cell(r->trial, m, 0), *old;
  art_slots *counters = art_handle_get(m, r->counters);
  do {
    old = counter(m, r, index);
    fresh->value = old->value + 1;
    fresh->seal = cell_seal(fresh->value);
    art_store(m, fresh, &fresh->next, old);
  } while (!art_compare_and_swap(m, counters, &counters->at[index], old, fresh));
  art_store(m, old, &old->next, NULL);
}

static void inspect(art_mutator *m, const race *r, unsigned index) {
  const cell *c = counter(m, r, index), *previous = art_load(m, &c->next);
  if (previous) trial_expect_cell(previous, c->value - 1);
}

static bool run_racer(art_mutator *m, void *context, tally *unused) {
  (void)unused;
  race *r = context;
  const trial *t = r->trial;
  unsigned number = r->threads++;
  rand_state rand = {.x = number + 1};
  art_root weak = art_keep(m, NULL);
  for (unsigned step = 0; step < r->steps; step++) {
    increment(m, r, rand_below(&rand, COUNTERS));
    inspect(m, r, rand_below(&rand, COUNTERS));
    if (t->collector->collects) trial_got(m, art_new_array(m, t->bytes, rand_below(&rand, 400)));

    const cell *watched = art_get(weak) ? art_reference_get(m, art_get(weak)) : NULL;
    if (watched) trial_expect_cell(watched, watched->value);
    if (step % STEPS_PER_BLOCK) continue;
    cell *c = counter(m, r, rand_below(&rand, COUNTERS));
    art_set(weak, trial_got(m, art_reference_new(m, ART_WEAK, c, NULL, 0)));
    workload_sleep_until(m, clock_now_ns() + NS_PER_US);
    if (number == 0 && step / STEPS_PER_BLOCK % 8 == 0) {
      trial_did(m, art_collect(m, rand_below(&rand, 2) ? ART_FULL : ART_YOUNG));
    }
  }
  return true;
}

static void run_threads(const trial *t, mutator_body *body, void *context) {
  tally outcome = {0};
  art_block(t->m);
  workload_run_threads(t->heap, THREADS, body, context, &outcome);
  art_unblock(t->m);
  REQUIRE(outcome.status == STATUS_OK, "%s", outcome.failure);
}

static void run_race(const trial *t, unsigned steps) {
  enum { BALLAST_CELLS = 5000 };  // so that a cycle lasts long enough to be raced with
  art_mutator *m = t->m;
  art_root ballast = trial_new_list(t, BALLAST_CELLS);
  void *array = trial_got(m, art_new_array(m, t->slots, COUNTERS));
  race r = {
      .trial = t, .counters = trial_got(m, art_handle_new(m, array, "counters")), .steps = steps};
  art_value zero = art_box(m, trial_new_cell(t, m, 0));
  trial_did(m, art_array_fill(m, art_handle_get(m, r.counters), 0, COUNTERS, zero));

  run_threads(t, run_racer, &r);

  uint64_t sum = 0;
  for (unsigned i = 0; i < COUNTERS; i++) sum += counter(m, &r, i)->value;
  REQUIRE(sum == (uint64_t)THREADS * steps, "%u increments add up to %" PRIu64, THREADS * steps,
          sum);
  trial_expect_list(t, ballast, BALLAST_CELLS);
}

// ---- Where threads may share only what is frozen, they pass rings around through handles.

enum { MAILBOXES = 8, RING_CELLS = 3, STEPS_PER_RING = 20 };

typedef struct {
  const trial *trial;
  art_handle *mailboxes[MAILBOXES];
  unsigned rings;
  atomic_uint threads;
} relay;

static void expect_ring(art_mutator *m, const cell *first) {
  const cell *c = first;
  for (unsigned i = 0; first && i < RING_CELLS; i++, c = art_load(m, &c->next)) {
    trial_expect_cell(c, first->value);
  }
  REQUIRE(c == first, "a frozen ring is broken");
}

static void make_frozen_ring(const trial *t, art_mutator *m, art_root ring, uint64_t value) {
  art_set(ring, trial_new_cell(t, m, value));
  for (unsigned i = 1; i < RING_CELLS; i++) {
    cell *fresh = trial_new_cell(t, m, value), *first = art_get(ring);
    art_store(m, fresh, &fresh->next, i == 1 ? first : art_load(m, &first->next));
    art_store(m, first, &first->next, fresh);
  }
  trial_did(m, art_freeze(m, art_get(ring)));
}

static bool run_relayer(art_mutator *m, void *context, tally *unused) {
  (void)unused;
  relay *r = context;
  rand_state rand = {.x = ++r->threads};
  art_root own = art_keep(m, NULL), theirs = art_keep(m, NULL), weak = art_keep(m, NULL);
  for (unsigned i = 0; i < r->rings; i++) {
    art_set(theirs, art_handle_get(m, r->mailboxes[rand_below(&rand, MAILBOXES)]));
    make_frozen_ring(r->trial, m, own, i);
    art_handle_set(m, r->mailboxes[rand_below(&rand, MAILBOXES)], art_get(own));
    expect_ring(m, art_get(theirs));
    if (art_get(weak)) expect_ring(m, art_reference_get(m, art_get(weak)));
    if (i % 50) continue;
    art_set(weak, trial_got(m, art_reference_new(m, ART_WEAK, art_get(theirs), NULL, 0)));
    trial_did(m, art_collect(m, ART_FULL));
  }
  return true;
}

static void run_relay(const trial *t, unsigned steps) {
  relay r = {.trial = t, .rings = steps / STEPS_PER_RING};
  for (unsigned i = 0; i < MAILBOXES; i++)
    r.mailboxes[i] = trial_got(t->m, art_handle_new(t->m, NULL, "mailbox"));
  run_threads(t, run_relayer, &r);
}

void races_trial(const trial *t) {
  (t->collector->shares_only_frozen ? run_relay : run_race)(t, 100000);
}

void stressed_races_trial(const trial *t) {
  (t->collector->shares_only_frozen ? run_relay : run_race)(t, 2000);
}
