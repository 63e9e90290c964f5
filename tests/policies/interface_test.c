// What a policy is told, what the heap does with its answer, and how one is chosen.
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/policies/steered.h"

// A policy that answers what the test tells it to, and a listener that takes notes.
typedef struct {
  art_plan answer;
  const char *reason;
  _Atomic unsigned calls[ART_ON_CHANGE + 1], background_cycles;
  art_policy_input seen;
  art_decision announced;
  art_cycle cycle;
  unsigned unannounced;
} script;

static script s;

static const char *follow_script(void *state, const art_policy_input *in, art_plan *plan) {
  script *own = *(script **)state;
  own->seen = *in;
  own->unannounced++;
  *plan = own->answer;
  own->calls[in->occasion]++;
  return own->reason;
}

static const art_policy scripted = {
    .version = ART_POLICY_VERSION,
    .name = "scripted",
    .decide = follow_script,
    .state_bytes = sizeof(script *),
    .initial_state = &(script *const){&s},
    .parameters = {{"share", 0.5, .least = 0, .most = 1},
                   {"room", 4096, .least = 1024, .most = 0x1p30, .is_size = true}},
};

static void take_notes(const art_event *event, void *context) {
  (void)context;
  if (event->kind == ART_EVENT_CYCLE) {
    s.cycle = event->cycle;
    s.background_cycles += event->cycle.cause == ART_CAUSE_BACKGROUND;
  }
  if (event->kind == ART_EVENT_DECISION) {
    s.announced = event->decision;
    s.unannounced--;
  }
}

static fixture *open_scripted(const char *options) {
  return steered_open(&scripted, options, take_notes, NULL);
}

#define MANUAL "-Xmx64m -XX:GcThreads=0 "

// Keeps one object of a KiB in `one_in`.
static void allocate_and_keep(fixture *f, size_t total_bytes, size_t one_in) {
  art_root table = art_keep(f->m, art_new_array(f->m, f->slots, total_bytes / KIB / one_in + 1));
  for (size_t i = 0; i < total_bytes / KIB; i++) {
    void *object = art_new_array(f->m, f->bytes, KIB - sizeof(art_bytes));
    art_slots *holder = art_get(table);
    art_store(f->m, holder, &holder->at[i / one_in], object);
  }
}

// ---- Choosing one

static void expect_refusal(const art_policy *policy, const char *options, art_status status,
                           const char *words) {
  setenv("ARTHEAP_OPTIONS", "-Xmx8m",
         true);  // qemu-user is slow to reserve the default's addresses
  art_error error;
  cr_assert_null(art_heap_create(&(art_config){.options = options, .policy = policy}, &error), "%s",
                 options);
  cr_assert(error.status == status && strstr(error.message, words), "%s", error.message);
}

Test(policy_interface, option_wins_over_the_programs_own_policy) {
  fixture *f = open_scripted(MANUAL);
  cr_assert_str_eq(stats_of(f).policy, "scripted");
  fixture_close(f);
  f = open_scripted(MANUAL "-XX:GcPolicy=fixed -XX:GcPolicyArg=size=24m");
  cr_assert(strcmp(stats_of(f).policy, "fixed") == 0 && stats_of(f).target_bytes == 24 * MIB);
  cr_assert_eq(s.calls[ART_ON_START], 1);
  fixture_close(f);
}

Test(policy_interface, parameters_have_defaults_and_the_last_value_wins) {
  fixture *f = open_scripted(MANUAL);
  cr_assert(s.seen.settings->parameters[0] == 0.5 && s.seen.settings->parameters[1] == 4096);
  fixture_close(f);
  f = open_scripted("-XX:GcPolicyArg=room=1k -XX:GcPolicyArg=share=0 -XX:GcPolicyArg=room=3m");
  cr_assert(s.seen.settings->parameters[0] == 0 && s.seen.settings->parameters[1] == 3 * MIB);
  fixture_close(f);
}

Test(policy_interface, bad_name_or_parameter_is_refused_by_name) {
  static const char *const options_and_words[][2] = {
      {"-XX:GcPolicy=membalance", "did you mean 'membalancer'"},
      {"-XX:GcPolicyArg=rom=1m",
       "'-XX:GcPolicyArg=rom=1m': unknown parameter 'rom'; did you mean 'room'"},
      {"-XX:GcPolicyArg=rooms=1m", "did you mean 'room'"},
      {"-XX:GcPolicyArg=roo=1m", "did you mean 'room'"},
      {"-XX:GcPolicyArg=room=2g", "'-XX:GcPolicyArg=room=2g': expected a size"},
      {"-XX:GcPolicyArg=room=1.5m", "expected a size"},
      {"-XX:GcPolicyArg=share=1.01", "expected a number from 0 to 1"},
      {"-XX:GcPolicyArg=share=nan", "expected a number"},
      {"-XX:GcPolicyArg=share=", "expected a number"},
      {"-XX:GcPolicy=paced -XX:GcPolicyArg=share=1", "'paced' has no parameters"},
      {"-Xgc:NoGC -XX:GcPolicyArg=shade=1", "did you mean 'share'"},
  };
  for (size_t i = 0; i < COUNT_OF(options_and_words); i++) {
    expect_refusal(&scripted, options_and_words[i][0], ART_BAD_OPTION, options_and_words[i][1]);
  }
}

Test(policy_interface, struct_that_cannot_run_is_refused) {
  art_policy broken[] = {scripted, scripted, scripted};
  broken[0].version = 0;
  broken[1].decide = NULL;
  broken[2].name = NULL;
  expect_refusal(&broken[0], "", ART_BAD_ARGUMENT, "ART_POLICY_VERSION");
  expect_refusal(&broken[1], "", ART_BAD_ARGUMENT, "no decide function");
  expect_refusal(&broken[2], "", ART_BAD_ARGUMENT, "no name");
}

// ---- What it sees

Test(policy_interface, policy_sees_survival_costs_and_occupancy) {
  s.answer = (art_plan){.start_bytes = SIZE_MAX};
  fixture *f = open_scripted(MANUAL "-XX:GcSeed=1");
  allocate_and_keep(f, 16 * MIB, 4);
  art_collect(f->m, ART_YOUNG);
  const art_policy_input *in = &s.seen;
  cr_assert(in->occasion == ART_ON_CYCLE && in->cycle.kind == ART_YOUNG && !in->live_bytes);
  cr_assert_float_eq(in->survival_rate, 0.25, 0.01);
  cr_assert_float_eq(in->allocation_rate * (double)in->now_ns / SECOND / MIB, 16, 0.5);
  uint64_t phases_ns = 0;
  for (size_t i = 0; i < in->cost.phase_count; i++) phases_ns += in->cost.phases[i].duration_ns;
  cr_assert(in->cost.phase_count > 1 && phases_ns > 0 && phases_ns == in->cost.duration_ns);

  s.answer = (art_plan){.next = ART_NEXT_FULL,
                        .start_bytes = 12 * MIB,
                        .promotion = ART_PROMOTE_IN_PLACE,
                        .evacuate_below = 0.1};
  art_collect(f->m, ART_YOUNG);
  allocate_and_keep(f, 16 * MIB, 4);
  cr_assert(in->cycle.kind == ART_FULL && in->live_bytes > 5 * MIB);
  cr_assert_geq(in->occupancy.regions[32], 20, "regions that are a quarter live");

  s.answer.evacuate_below = 0.3;
  allocate_and_keep(f, 4 * MIB, 4096);
  cr_assert_lt(in->occupancy.regions[32], 5, "and have now been evacuated");
  fixture_close(f);
}

Test(policy_interface, every_decision_is_an_event_with_its_input_and_a_copy_of_its_reason) {
  char *endless = memset(malloc(127), 'x', 127);
  s.reason = "because";
  fixture *f = open_scripted(MANUAL);
  cr_assert_str_eq(s.announced.reason, "because; young cycles are on trial");
  cr_assert_eq(s.announced.input.occasion, ART_ON_START);
  s.reason = endless;
  art_collect(f->m, ART_FULL);
  cr_assert(strlen(s.announced.reason) == 127 && strspn(s.announced.reason, "x") == 127);
  cr_assert(s.announced.input.now_ns == s.seen.now_ns && s.announced.input.cycle.kind == ART_FULL);
  s.reason = NULL;
  s.answer.next = ART_NEXT_FULL;
  art_set_process_state(f->heap, ART_BACKGROUND);
  cr_assert(s.announced.input.occasion == ART_ON_CHANGE && !s.announced.input.foreground);
  cr_assert_str_eq(s.announced.reason, "the policy gave no reason");
  fixture_close(f);
  cr_assert_eq(s.unannounced, 0);
  free(endless);
}

Test(policy_interface, change_during_a_cycle_reaches_the_policy_at_its_end) {
  fixture *f = open_scripted(MANUAL);
  allocate_and_keep(f, 512 * KIB, 1);
  begin_cycle(f, ART_FULL);
  art_set_process_state(f->heap, ART_BACKGROUND);
  cr_assert(s.seen.foreground);
  finish_cycle(f);
  cr_assert_not(s.seen.foreground);
  fixture_close(f);
}

// ---- What the heap does with its answer

Test(policy_interface, target_alone_is_enough_under_every_collector) {
  option_line line;
  s.answer.target_bytes = 16 * MIB;
  for (size_t index = 0; next_collector(&index, "-Xmx256m -XX:GcSeed=1", &line);) {
    fixture *f = open_scripted(line.text);
    for (int round = 0; round < 40; round++) {
      art_scope scope = art_scope_open(f->m);
      allocate_and_keep(f, 8 * MIB, 2);
      art_scope_close(f->m, scope);
      cr_assert_leq(stats_of(f).used_bytes, 24 * MIB, "%s", line.text);
    }
    art_stats stats = stats_of(f);
    if (all_collectors[index - 1]->traits.counts_references) {  // it releases unasked, and often
      cr_assert_gt(stats.full_cycles + stats.young_cycles, 60, "%s", line.text);
    } else {
      cr_assert(stats.full_cycles > 1 && stats.full_cycles < 60, "%s: %lu", line.text,
                stats.full_cycles);
      cr_assert_eq(stats.young_cycles > 0, s.seen.settings->has_young_cycles, "%s", line.text);
    }
    fixture_close(f);
  }
}

Test(policy_interface, nursery_and_promotion_are_followed) {
  for (art_promotion how = ART_PROMOTE_BY_COPYING; how <= ART_PROMOTE_UNTRACED; how++) {
    s.answer = (art_plan){.target_bytes = SIZE_MAX,
                          .next = ART_NEXT_YOUNG,
                          .nursery_bytes = 5 * MIB,
                          .promotion = how};
    fixture *f = open_scripted(MANUAL);
    allocate_and_keep(f, 6 * MIB, 4);
    finish_cycle(f);
    cr_assert(cycles_of(f) == 1 && s.cycle.kind == ART_YOUNG);
    cr_assert_float_eq((double)s.cycle.young_bytes / MIB, 5, 0.3);
    cr_assert_eq(s.cycle.copied_bytes > 0, how == ART_PROMOTE_BY_COPYING);
    cr_assert_eq(s.cycle.untraced, how == ART_PROMOTE_UNTRACED);
    fixture_close(f);
  }
}

Test(policy_interface, ignore_max_footprint_collects_only_at_the_limit_under_any_policy) {
  s.answer = (art_plan){.target_bytes = 1, .start_bytes = 1, .timer_ns = 1};
  static const char *const options[] = {MANUAL "-XX:IgnoreMaxFootprint",
                                        MANUAL "-XX:IgnoreMaxFootprint -XX:GcPolicy=paced",
                                        MANUAL "-XX:IgnoreMaxFootprint -XX:GcPolicy=art"};
  for (size_t i = 0; i < COUNT_OF(options); i++) {
    fixture *f = open_scripted(options[i]);
    make_garbage(f, f->m, 200 * MIB);
    cr_assert(cycles_of(f) >= 3 && !s.background_cycles && stats_of(f).target_bytes == 64 * MIB);
    fixture_close(f);
  }
}

// ---- The timer

static void stay_quiet_until(fixture *f, _Atomic unsigned *count, unsigned least) {
  art_block(f->m);
  for (int ms = 0; ms < 60000 && *count < least; ms++) usleep(1000);
  art_unblock(f->m);
  cr_assert_geq(*count, least);
}

Test(policy_interface, timer_starts_cycles_in_a_quiet_program) {
  static const char *const options[] = {MANUAL, "-Xmx64m -XX:GcThreads=1"};
  for (size_t i = 0; i < COUNT_OF(options); i++) {
    s.answer = (art_plan){.start_bytes = 1, .timer_ns = MILLISECOND};
    fixture *f = open_scripted(options[i]);
    allocate_and_keep(f, 16 * KIB, 1);
    stay_quiet_until(f, &s.background_cycles, s.background_cycles + 5);
    fixture_close(f);
  }
}

Test(policy_interface, timer_outlasts_a_cycle_that_a_quiet_program_has_left_without_a_daemon) {
  s.answer = (art_plan){.start_bytes = SIZE_MAX, .timer_ns = MILLISECOND};
  fixture *f = open_scripted(MANUAL);
  allocate_and_keep(f, 8 * MIB, 1);
  begin_cycle(f, ART_FULL);
  stay_quiet_until(f, &s.calls[ART_ON_TIMER], s.calls[ART_ON_TIMER] + 2);
  fixture_close(f);
}

Test(policy_interface, timer_keeps_its_period_among_frequent_cycles_and_zero_stops_it) {
  s.answer = (art_plan){.nursery_bytes = MIB, .timer_ns = 2 * MILLISECOND};
  fixture *f = open_scripted(MANUAL "-XX:GcSeed=1");
  make_garbage(f, f->m, 400 * MIB);
  unsigned ticks = s.calls[ART_ON_TIMER], periods = s.seen.now_ns / s.answer.timer_ns;
  cr_assert_gt(s.calls[ART_ON_CYCLE], 5 * periods);
  cr_assert(ticks <= periods && ticks >= periods * 3 / 4 && ticks > 10, "%u of %u", ticks, periods);
  s.answer.timer_ns = 0;
  art_collect(f->m, ART_YOUNG);
  ticks = s.calls[ART_ON_TIMER];
  make_garbage(f, f->m, 100 * MIB);
  cr_assert_eq(s.calls[ART_ON_TIMER], ticks);
  fixture_close(f);
}

Test(policy_interface, membalancer_collects_a_program_that_has_gone_quiet) {
  fixture *f = open_scripted(
      "-Xmx256m -XX:GcPolicy=membalancer -XX:GcPolicyArg=heartbeat_ms=2 "
      "-XX:HeapTrimDelayMs=600000");
  art_scope scope = art_scope_open(f->m);
  allocate_and_keep(f, 32 * MIB, 1);
  art_collect(f->m, ART_FULL);
  allocate_and_keep(f, 8 * MIB, 1);
  art_scope_close(f->m, scope);
  art_block(f->m);
  for (int ms = 0; ms < 60000 && stats_of(f).used_bytes > 36 * MIB; ms++) usleep(1000);
  art_unblock(f->m);
  cr_assert_leq(stats_of(f).used_bytes, 36 * MIB);
  fixture_close(f);
}
