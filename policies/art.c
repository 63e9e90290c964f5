// ART's policy as of Android 12, down to its truncations. A young cycle is followed by another
// while it frees memory at least twice as fast as full cycles have on average. There is no pacing.
#include "policies/policy.h"

#define MIN_LEAD_BYTES (128 * KIB)  // how long before the target a cycle starts
#define MAX_LEAD_BYTES (512 * KIB)
#define YOUNG_HANDICAP 0.5

typedef struct {
  uint64_t full_cycles, full_freed_bytes, full_ns;
  size_t foreground_target_bytes;  // what the last growth would have been in the foreground
} art_state;

static double bytes_per_second(uint64_t bytes, uint64_t duration_ns) {
  uint64_t whole = bytes * 1000 / (duration_ns / MILLISECOND + 1);
  return (double)whole;
}

static void choose(policy_decision *decision, art_cycle_kind kind, const char *reason) {
  decision->plan.kind = kind;
  decision->reason = reason;
}

static void choose_after_young(const art_state *state, const heap_figures *heap,
                               policy_decision *decision) {
  if (!state->full_cycles) {
    choose(decision, ART_FULL, "no full cycle has run yet");
  } else if (decision->young_rate * YOUNG_HANDICAP < decision->full_rate) {
    choose(decision, ART_FULL, "young throughput is too low");
  } else if (heap->used_bytes > decision->start_bytes) {
    choose(decision, ART_FULL, "the young cycle left the heap above its threshold");
  } else {
    choose(decision, ART_YOUNG, "young throughput holds");
  }
}

static size_t grown(size_t used_bytes, size_t growth, double multiplier) {
  return used_bytes + (size_t)((double)growth * multiplier);
}

static void resize(art_state *state, const policy_settings *settings, const heap_figures *heap,
                   const art_cycle *cycle, policy_decision *decision) {
  size_t used = heap->used_bytes, target = decision->target_bytes, growth = 0;
  size_t max_free = arts_max_free_bytes(settings);
  double multiplier = growth_multiplier(settings, heap);
  if (cycle->kind == ART_FULL) {
    growth = growth_bytes(settings, used, max_free);
  } else if (grown(used, max_free, multiplier) < target) {
    growth = max_free;
  }
  target = growth ? grown(used, growth, multiplier) : target;
  target = clamp(target, used, settings->limit_bytes);
  state->foreground_target_bytes =
      multiplier <= 1 && growth ? grown(used, growth, settings->foreground_multiplier) : 0;

  size_t meanwhile =
      excess(used + cycle->freed_bytes + cycle->freed_large_bytes, cycle->before_bytes);
  size_t lead = clamp(meanwhile, MIN_LEAD_BYTES, MAX_LEAD_BYTES);
  if (lead > target) lead = MIN(MIN_LEAD_BYTES, target);
  decision->target_bytes = target;
  decision->start_bytes = MAX(target - lead, used);
}

static void decide(void *state_memory, const policy_settings *settings, const heap_figures *heap,
                   const cycle_figures *ended, policy_decision *decision) {
  art_state *state = state_memory;
  if (!decision->reason) {
    decision->target_bytes = settings->start_bytes;
    decision->start_bytes = excess(settings->start_bytes, MIN_LEAD_BYTES);
    decision->plan.evacuate_below = SPARSE_OCCUPANCY;
    decision->plan.nursery_survival = 1;
    decision->plan.program_share = 0.5;
    choose(decision, ART_FULL, "the first cycle is full");
  }
  if (!ended) {
    size_t raised = heap->foreground ? state->foreground_target_bytes : 0;
    decision->target_bytes = MAX(decision->target_bytes, MIN(raised, settings->limit_bytes));
    return;
  }

  const art_cycle *cycle = &ended->cycle;
  if (cycle->kind == ART_FULL) {
    state->full_cycles++;
    state->full_freed_bytes += cycle->freed_bytes + cycle->freed_large_bytes;
    state->full_ns += ended->duration_ns;
    decision->full_rate = bytes_per_second(state->full_freed_bytes, state->full_ns);
    if (settings->generational) {
      choose(decision, ART_YOUNG, "a young cycle follows a full one");
    } else {
      choose(decision, ART_FULL, "the collector has no young cycles");
    }
  } else {
    decision->young_rate = bytes_per_second(cycle->freed_bytes, ended->duration_ns);
    choose_after_young(state, heap, decision);
  }
  decision->plan.nursery_survival = nursery_survival(cycle);
  resize(state, settings, heap, cycle, decision);
}

const policy_class art_policy = {"art", sizeof(art_state), decide};
