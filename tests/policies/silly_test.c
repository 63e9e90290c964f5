// Policies that answer nonsense, over a nearly full heap of every collector. ARTHEAP_TEST_SEED
// picks other nonsense.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/policies/steered.h"

#define LIMIT "-Xmx8m"
enum { ENTRY_BYTES = 1000, MAX_ENTRIES = 8 * MIB / ENTRY_BYTES };
enum { FULLNESS_PERCENT = 90 };  // of what the heap holds with no gaps at all

// ---- The policy

typedef struct {
  uint64_t random;
  art_plan plan;
  unsigned changes_in_16;  // how often it draws a new plan; with 0 it sticks to the one above
} silly_state;

#define PICK(random, choices) (choices)[next_random(random) % COUNT_OF(choices)]

static art_plan draw_plan(uint64_t *random, size_t used_bytes) {
  const size_t sizes[] = {
      0,       0, 1, 4097, used_bytes, next_random(random) % (9 * MIB), SIZE_MAX / 2, SIZE_MAX - 1,
      SIZE_MAX};
  const double reals[] = {0, NAN, INFINITY, -INFINITY, -1, 1e-300, 0.5, 1, 1e300};
  const int kinds[] = {0, 1, 2, 2, 3, 3, 4, -1};
  art_plan plan;  // one at a time, since initializers run in any order
  plan.target_bytes = PICK(random, sizes);
  plan.next = PICK(random, kinds);
  plan.start_bytes = PICK(random, sizes);
  plan.nursery_bytes = PICK(random, sizes);
  plan.promotion = PICK(random, kinds);
  plan.evacuate_below = PICK(random, reals);
  plan.copy_share = PICK(random, reals);
  plan.runway_bytes = PICK(random, sizes);
  plan.expected_work_units = PICK(random, sizes);
  plan.timer_ns = PICK(random, sizes);
  plan.young_rate = plan.full_rate = PICK(random, reals);
  return plan;
}

static const char *decide(void *own_state, const art_policy_input *in, art_plan *plan) {
  silly_state *state = own_state;
  if (next_random(&state->random) % 16 < state->changes_in_16) {
    state->plan = draw_plan(&state->random, in->used_bytes);
  }
  *plan = state->plan;
  static const char *const reasons[] = {NULL, "", "%s%n"};
  return PICK(&state->random, reasons);
}

// ---- The program

typedef struct {
  char name[300];     // of the run, and how to replay it
  size_t entries;     // for each thread
  art_handle *table;  // made first, since a heap that moves nothing might find no room for it later
  bool saw_nonsense;
} trial;

static void check_plan(const art_event *event, void *context) {
  if (event->kind != ART_EVENT_DECISION) return;
  const art_plan *p = &event->decision.plan;
  bool sane = p->target_bytes && p->target_bytes <= event->decision.input.limit_bytes &&
              (p->next == ART_NEXT_FULL || p->next == ART_NEXT_YOUNG) && p->promotion &&
              (unsigned)p->promotion <= ART_PROMOTE_UNTRACED && p->evacuate_below > 0 &&
              p->evacuate_below <= 1 && p->copy_share > 0 && p->copy_share <= 1 &&
              (!p->timer_ns || p->timer_ns >= MILLISECOND) && isfinite(p->young_rate) &&
              isfinite(p->full_rate) && *event->decision.reason;
  ((trial *)context)->saw_nonsense |= !sane;
}

static bool put_entry(const fixture *f, art_mutator *m, art_root table, size_t i, uint8_t stamp) {
  art_bytes *entry = art_new_array(m, f->bytes, ENTRY_BYTES - sizeof(art_bytes));
  if (!entry) return false;
  memset(entry->at, stamp, entry->array.length);
  art_slots *holder = art_get(table);
  art_store(m, holder, &holder->at[i], entry);
  return true;
}

// Fills its part of the table and then replaces entries at random, which leaves gaps everywhere.
static void churn(fixture *f, art_mutator *m, unsigned index, void *context) {
  const trial *t = context;
  const size_t entries = t->entries, first = index * entries;
  if (!entries) abort();
  uint8_t stamps[MAX_ENTRIES] = {0};
  art_root table = art_keep(m, art_handle_get(m, t->table));
  if (!art_get(table)) {  // under KN it is its maker's alone
    cr_assert_eq(art_last_error(m)->status, ART_NOT_SHARED);
    art_set(table, art_new_array(m, f->slots, first + entries));
    cr_assert_not_null(art_get(table), "%s", t->name);
  }
  uint64_t random = index;
  for (size_t step = 0; step < 3 * entries; step++) {
    size_t i = step < entries ? step : next_random(&random) % entries;
    stamps[i] = (uint8_t)next_random(&random);
    if (put_entry(f, m, table, first + i, stamps[i])) continue;
    cr_assert_fail("%s: %s", t->name, art_last_error(m)->message);
  }
  for (size_t i = 0; i < entries; i++) {
    const art_bytes *entry = art_load(m, &((art_slots *)art_get(table))->at[first + i]);
    if (entry->at[0] == stamps[i] && entry->at[entry->array.length - 1] == stamps[i]) continue;
    cr_assert_fail("%s: entry %zu is wrong", t->name, first + i);
  }
}

// What the heap holds under the default policy.
static size_t capacity(const char *options) {
  fixture *f = steered_open(NULL, options, NULL, NULL);
  art_root table = art_keep(f->m, art_new_array(f->m, f->slots, MAX_ENTRIES));
  size_t entries = 0;
  while (put_entry(f, f->m, table, entries, 0)) entries++;
  fixture_close(f);
  cr_assert_gt(entries, MAX_ENTRIES / 3, "%s", options);
  return entries;
}

static uint64_t first_seed(void) {
  const char *text = getenv("ARTHEAP_TEST_SEED");
  return text ? strtoull(text, NULL, 10) : 1;
}

static void survive(const char *options, unsigned threads, const silly_state *states,
                    size_t count) {
  option_line line;
  for (size_t index = 0; next_collector(&index, options, &line);) {
    size_t entries = capacity(line.text) * FULLNESS_PERCENT / 100 / threads;
    size_t stride = is_brief() ? 4 : 1;  // the collectors then share the policies out
    for (size_t i = index % stride; i < count; i += stride) {
      trial t = {.entries = entries};
      snprintf(t.name, sizeof t.name,
               "policy %zu under %s (ARTHEAP_TEST_SEED=%lu unit-tests --filter 'silly_policy/*')",
               i, line.text, first_seed());
      art_policy policy = {
          .version = ART_POLICY_VERSION, "silly", decide, sizeof *states, &states[i]};
      fixture *f = steered_open(&policy, line.text, check_plan, &t);
      t.table = art_handle_new(f->m, art_new_array(f->m, f->slots, MAX_ENTRIES), NULL);
      run_threads(f, threads, churn, &t);
      fixture_close(f);
      cr_assert_not(t.saw_nonsense, "%s: the heap followed nonsense", t.name);
    }
  }
}

TestSuite(silly_policy, .timeout = 600);  // only a hang reaches it

#ifndef ART_UNDER_TSAN  // which would take minutes, and has the tests with several threads
Test(silly_policy, that_never_changes_its_mind_is_only_slow) {
  static const silly_state stubborn[] = {
      {.plan = {0}},
      {.plan = {.target_bytes = 1}},
      {.plan = {.target_bytes = SIZE_MAX, .start_bytes = SIZE_MAX}},
      {.plan = {.next = ART_NEXT_YOUNG, .start_bytes = 1}},
      {.plan = {.next = ART_NEXT_YOUNG, .promotion = ART_PROMOTE_UNTRACED, .nursery_bytes = 1}},
      {.plan = {.promotion = ART_PROMOTE_IN_PLACE, .evacuate_below = 1e-9, .copy_share = 1e-9}},
      {.plan = {.promotion = ART_PROMOTE_BY_COPYING, .evacuate_below = 1, .copy_share = 1}},
      {.plan = {.target_bytes = 1, .next = ART_NEXT_FULL, .start_bytes = 1, .timer_ns = 1}},
      {.plan = {.runway_bytes = 1, .expected_work_units = UINT64_MAX}},
      {.plan = {.runway_bytes = ART_NO_ASSISTS, .timer_ns = UINT64_MAX}},
  };
  survive(LIMIT, 1, stubborn, COUNT_OF(stubborn));
}
#endif

static void survive_random_plans(const char *options, unsigned threads) {
  static const unsigned changes_in_16[] = {0, 1, 16};
  silly_state states[9];
  for (size_t i = 0; i < COUNT_OF(states); i++) {
    states[i].random = scramble(first_seed() * 1000 + i) + strlen(options);
    states[i].plan = draw_plan(&states[i].random, 0);
    states[i].changes_in_16 = changes_in_16[i % COUNT_OF(changes_in_16)];
  }
  survive(options, threads, states, COUNT_OF(states));
}

Test(silly_policy, at_random_is_only_slow_on_three_threads) {
  survive_random_plans(LIMIT, 3);
}

Test(silly_policy, at_random_is_only_slow_without_a_daemon) {
  survive_random_plans(LIMIT " -XX:GcThreads=0", 2);
}

#ifndef ART_UNDER_TSAN  // one thread
Test(silly_policy, at_random_is_only_slow_with_seeded_slices) {
  survive_random_plans(LIMIT " -XX:GcSeed=3", 1);
}
#endif
