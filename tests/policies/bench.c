#include "tests/policies/bench.h"

#include <stdlib.h>
#include <string.h>

art_policy_settings settings = {
    .initial_bytes = 2 * MIB,
    .min_free_bytes = 512 * KIB,
    .target_utilization = 0.75,
    .foreground_multiplier = 3,
    .gc_threads = 1,
    .has_young_cycles = true,
    .has_read_barrier = true,
    .copies = true,
    .is_concurrent = true,
};
art_policy_input heap;
size_t young_bytes;
art_plan given, plan;
const char *reason;

static const art_policy *tested;
static void *state;

void start_policy(const art_policy *policy) {
  end_policy();
  tested = policy;
  state = calloc(1, policy->state_bytes + 1);
  if (policy->initial_state) memcpy(state, policy->initial_state, policy->state_bytes);
  for (size_t i = 0; i < ART_MAX_PARAMETERS; i++) {
    settings.parameters[i] = policy->parameters[i].default_value;
  }
  heap = (art_policy_input){.settings = &settings, .foreground = true, .survival_rate = 0.5};
  heap.limit_bytes = heap.usable_bytes = 256 * MIB;
  decide_on(ART_ON_START);
}

void end_policy(void) {
  free(state);
}

void decide_on(art_occasion occasion) {
  heap.occasion = occasion;
  heap.old_bytes = heap.used_bytes - young_bytes;
  plan = given;
  reason = tested->decide(state, &heap, &plan);
}

void decide_after(art_cycle cycle, double ms) {
  uint64_t ns = (uint64_t)(ms * MILLISECOND);
  heap.cycle = cycle;
  heap.cost = (art_cycle_cost){.duration_ns = ns, .work_ns = ns, .work_units = ns / 10};
  if (cycle.kind == ART_FULL) heap.live_bytes = cycle.live_bytes;
  decide_on(ART_ON_CYCLE);
}
