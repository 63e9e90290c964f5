#include "art_heap/decisions.h"

#include <math.h>
#include <string.h>

#include "art_heap/heap.h"
#include "base/cancellation.h"

#define MIN_TIMER_NS MILLISECOND
#define MAX_TIMER_NS (UINT64_MAX / 2)  // so that it can be added to the clock

// ---- Bounding a plan. Nothing of a policy's reaches the heap but through here.

static double fraction_or_zero(double value) {
  return value > 0 ? MIN(value, 1) : 0;  // no comparison holds for a NaN
}

static double rate_or_zero(double value) {
  return value > 0 && isfinite(value) ? value : 0;
}

// What makes no sense becomes zero, which leaves it to the default policy. Any plan within these
// bounds is safe, since an allocation that finds no room collects by plans of its own.
static void sanitise(art_plan *plan, const art_policy_input *input) {
  size_t limit_bytes = input->limit_bytes;
  // Where the start is worked out from the target, a target without room would mean endless cycles.
  if (plan->target_bytes && !plan->start_bytes) {
    size_t least_bytes = input->live_bytes + input->settings->min_free_bytes;
    plan->target_bytes = MAX(plan->target_bytes, least_bytes);
  }
  plan->target_bytes = MIN(plan->target_bytes, limit_bytes);
  plan->start_bytes = MIN(plan->start_bytes, limit_bytes);
  plan->nursery_bytes = MIN(plan->nursery_bytes, limit_bytes);

  if ((unsigned)plan->next > ART_NEXT_YOUNG) plan->next = ART_NEXT_DEFAULT;
  if (plan->next && !input->settings->has_young_cycles) plan->next = ART_NEXT_FULL;
  if ((unsigned)plan->promotion > ART_PROMOTE_UNTRACED) plan->promotion = ART_PROMOTE_DEFAULT;
  plan->evacuate_below = fraction_or_zero(plan->evacuate_below);
  plan->copy_share = fraction_or_zero(plan->copy_share);

  // No unit of work is smaller than a byte.
  plan->expected_work_units = MIN(plan->expected_work_units, limit_bytes);
  if (plan->timer_ns) plan->timer_ns = clamp(plan->timer_ns, MIN_TIMER_NS, MAX_TIMER_NS);
  plan->young_rate = rate_or_zero(plan->young_rate);
  plan->full_rate = rate_or_zero(plan->full_rate);
}

// Reads no further than there is room, so `more` need not even end.
static void add_reason(policy_decision *decision, const char *more) {
  if (!more || !*more) return;
  char *text = decision->reason;
  size_t length = strlen(text), room = sizeof decision->reason - 1;
  for (const char *c = length ? "; " : ""; *c && length < room; c++) text[length++] = *c;
  for (; length < room && *more; more++) text[length++] = *more;
  text[length] = '\0';
}

// ---- Deciding

static void ask_policies(art_heap *heap, const art_policy_input *input) {
  cycle_control *cycles = &heap->cycles;
  policy_decision *decision = &cycles->decision;
  art_plan *plan = &decision->answer;
  *plan = (art_plan){0};
  *decision->reason = '\0';
  if (cycles->policy.decide != cycles->default_policy.decide) {
    int held = cancellation_hold();
    add_reason(decision, cycles->policy.decide(cycles->policy.state, input, plan));
    cancellation_resume(held);
    sanitise(plan, input);
  }
  if (heap->options.ignores_target) {
    plan->target_bytes = plan->start_bytes = input->limit_bytes;
    add_reason(decision, "-XX:IgnoreMaxFootprint");
  }
  add_reason(decision, cycles->default_policy.decide(cycles->default_policy.state, input, plan));
  if (heap->options.ignores_target) plan->start_bytes = SIZE_MAX;
  if (!*decision->reason) add_reason(decision, "the policy gave no reason");
}

// A period that gets longer does so from the next tick, or frequent cycles would put that off.
static void set_timer(art_heap *heap, const art_policy_input *input, uint64_t period_ns) {
  uint64_t before_ns = relaxed_load(&heap->cycles.timer_due_ns), due_ns = UINT64_MAX;
  if (period_ns) due_ns = input->now_ns + period_ns;
  if (period_ns && input->occasion != ART_ON_TIMER) due_ns = MIN(due_ns, before_ns);
  if (due_ns == before_ns) return;
  atomic_store(&heap->cycles.timer_due_ns, due_ns);
  tasks_reschedule(heap);
}

void decision_take(art_heap *heap, art_occasion occasion) {
  cycle_control *cycles = &heap->cycles;
  atomic_store(&cycles->outdated, false);
  const art_policy_input *input = gauges_read(heap, occasion);
  ask_policies(heap, input);

  policy_decision *decision = &cycles->decision;
  const art_plan *plan = &decision->answer;
  bool young = plan->next == ART_NEXT_YOUNG;
  decision->plan = (cycle_plan){
      .kind = young ? ART_YOUNG : ART_FULL,
      .untraced = young && plan->promotion == ART_PROMOTE_UNTRACED,
      .keeps_nursery = plan->promotion != ART_PROMOTE_BY_COPYING,
      .nursery_survival = input->survival_rate,
      .evacuate_below = plan->evacuate_below,
      .program_share = 1 - plan->copy_share,
  };
  decision->pace = (cycle_pace){
      .runway_bytes = plan->runway_bytes == ART_NO_ASSISTS ? 0 : plan->runway_bytes,
      .expected_units = plan->expected_work_units,
  };
  relaxed_store(&cycles->start_bytes, plan->start_bytes);
  relaxed_store(&cycles->target_bytes, plan->target_bytes);
  relaxed_store(&cycles->next_is_young, young && !heap->options.ignores_target);
  set_timer(heap, input, plan->timer_ns);
}

void decision_announce(art_heap *heap, uint64_t now_ns) {
  const cycle_control *cycles = &heap->cycles;
  if (!(heap->parts.events.kinds & EVENT_BIT(ART_EVENT_DECISION))) return;
  art_event event = {ART_EVENT_DECISION, now_ns,
                     .decision = {cycles->gauges.input, cycles->decision.answer, ""}};
  memcpy(event.decision.reason, cycles->decision.reason, sizeof event.decision.reason);
  events_emit(&heap->parts.events, &event);
}

bool decisions_init(art_heap *heap, const art_policy *own, art_error *error) {
  cycle_control *cycles = &heap->cycles;
  cycles->timer_due_ns = UINT64_MAX;
  gauges_init(heap);
  if (!policy_load(&cycles->policy, &heap->options, own, cycles->gauges.settings.parameters,
                   error) ||
      !policy_load_default(&cycles->default_policy, error)) {
    return false;
  }
  if (heap_collects(heap)) {
    decision_take(heap, ART_ON_START);
    decision_announce(heap, clock_now());
  } else {
    cycles->start_bytes = SIZE_MAX;
    cycles->target_bytes = heap_limit_bytes(heap);
  }
  return true;
}

void decisions_destroy(art_heap *heap) {
  policy_unload(&heap->cycles.default_policy);
  policy_unload(&heap->cycles.policy);
}
