// The default policy. Cycles are young while they free memory faster than a full one would, and a
// full one starts early enough, and gets enough assists, to end before the room does.
#include "policies/policy.h"

// The nursery is the smallest, and so the most cache-friendly, whose cycles fit in one slice.
#define MIN_NURSERY_BYTES MIB
#define MAX_NURSERY_BYTES (64 * MIB)
#define PROBE_NURSERY_BYTES (4 * MIB)

// From this survival, tracing the nursery is a waste: it is promoted whole, and probed now and
// then.
#define DENSE_SURVIVAL 0.8
enum { MAX_UNTRACED_IN_A_ROW = 8 };

#define HEAD_START 1.5  // times what the program allocates during a full cycle
#define SMOOTHING 0.25  // the weight of the newest sample

// Until a full cycle has been measured: slower than most machines, so that the first starts early.
#define GUESSED_NS_PER_BYTE 0.25
// Low, since assists catch up with too low a guess, and too high a one crowds them into a few
// frames.
#define GUESSED_UNITS_PER_BYTE (1.0 / 64)

typedef struct {
  size_t nursery_bytes;
  double survival;
  unsigned untraced_left, untraced_streak;
  double young_freed_bytes, young_work_ns;  // smoothed, and since the last full cycle
  double young_units_per_byte;

  size_t live_bytes;  // at the last full cycle
  size_t old_bytes;   // after it, with the gaps
  double mortality;   // the share of the old generation's growth that it found dead
  double full_ns_per_byte, full_units_per_byte;  // of live data

  double allocation_rate;  // bytes a nanosecond
  uint64_t sampled_ns, sampled_bytes;
} paced_state;

// ---- Learning

static double smooth(double average, double sample) {
  return average == 0 ? sample : average + SMOOTHING * (sample - average);
}

static size_t old_bytes(const heap_figures *heap) {
  return excess(heap->used_bytes, heap->young_bytes);
}

static void learn_allocation_rate(paced_state *state, const heap_figures *heap) {
  uint64_t elapsed_ns = heap->now_ns - state->sampled_ns;
  if (elapsed_ns < MILLISECOND) return;
  double bytes = (double)excess(heap->allocated_bytes, state->sampled_bytes);
  state->allocation_rate = smooth(state->allocation_rate, bytes / (double)elapsed_ns);
  state->sampled_ns = heap->now_ns;
  state->sampled_bytes = heap->allocated_bytes;
}

static void learn_from_young(paced_state *state, const cycle_figures *ended) {
  const art_cycle *cycle = &ended->cycle;
  if (cycle->untraced) {
    state->untraced_left -= state->untraced_left > 0;
    return;
  }
  double freed = (double)(cycle->freed_bytes + cycle->freed_large_bytes);
  state->young_freed_bytes = smooth(state->young_freed_bytes, freed);
  state->young_work_ns = smooth(state->young_work_ns, (double)ended->work_ns + 1);
  state->young_units_per_byte = (double)ended->work_units / (double)(cycle->young_bytes + 1);
  state->survival = nursery_survival(cycle);

  if (ended->work_ns > SLICE_NS) {
    state->nursery_bytes = MIN(2 * state->nursery_bytes, MAX_NURSERY_BYTES);
  } else if (ended->work_ns < SLICE_NS / 4) {
    state->nursery_bytes = MAX(state->nursery_bytes / 2, MIN_NURSERY_BYTES);
  }
  bool dense = state->survival >= DENSE_SURVIVAL && cycle->young_bytes >= PROBE_NURSERY_BYTES / 2;
  state->untraced_streak = dense ? clamp(2 * state->untraced_streak, 1, MAX_UNTRACED_IN_A_ROW) : 0;
  state->untraced_left = state->untraced_streak;
}

static void learn_from_full(paced_state *state, const heap_figures *heap,
                            const cycle_figures *ended) {
  const art_cycle *cycle = &ended->cycle;
  size_t growth = excess(cycle->before_bytes, state->old_bytes);
  if (growth >= MIN_NURSERY_BYTES) {
    size_t kept = MIN(excess(cycle->live_bytes, state->live_bytes), growth);
    state->mortality = 1 - (double)kept / (double)growth;
  }
  double live = (double)MAX(cycle->live_bytes, MIN_NURSERY_BYTES);
  state->full_ns_per_byte = (double)(ended->work_ns + 1) / live;
  state->full_units_per_byte = (double)ended->work_units / live;
  state->live_bytes = cycle->live_bytes;
  state->old_bytes = old_bytes(heap);
  if (cycle->young_bytes >= MIN_NURSERY_BYTES) state->survival = nursery_survival(cycle);
  // Young cycles get a fresh trial.
  state->young_freed_bytes = state->young_work_ns = 0;
  state->untraced_left = 0;
}

// ---- Forecasting

// The tighter the heap, the fuller a region can be and still be worth copying.
static double sparse_occupancy(const paced_state *state, const heap_figures *heap) {
  double fullness = (double)state->live_bytes / (double)heap->usable_bytes;
  return MAX(SPARSE_OCCUPANCY, MIN((1 + fullness) / 2, 0.97));
}

typedef struct {
  size_t live_bytes;
  double work_ns;
  double rate;  // bytes freed a second
} full_forecast;

// What a full cycle would do if it ran now.
static full_forecast forecast_full(const paced_state *state, const heap_figures *heap,
                                   size_t gap_bytes) {
  double growth = (double)excess(old_bytes(heap), state->old_bytes);
  double live = (double)state->live_bytes + growth * (1 - state->mortality);
  double work_ns = MAX(live, MIN_NURSERY_BYTES) * state->full_ns_per_byte;
  double freed = growth * state->mortality + (double)gap_bytes;
  return (full_forecast){(size_t)live, work_ns, freed / work_ns * SECOND};
}

// With the default options, twice the live data.
static size_t target_bytes(const policy_settings *settings, const heap_figures *heap,
                           size_t needed_bytes) {
  size_t max_free = settings->max_free_bytes ? settings->max_free_bytes : heap->usable_bytes;
  double room =
      (double)growth_bytes(settings, needed_bytes, max_free) * growth_multiplier(settings, heap);
  size_t target = MAX(needed_bytes + (size_t)room, settings->start_bytes);
  return MIN(target, heap->usable_bytes);
}

// Room for what the program allocates while the cycle runs, and for the copies.
static size_t head_start_bytes(const paced_state *state, const full_forecast *full,
                               size_t room_bytes) {
  size_t allocation = (size_t)(HEAD_START * state->allocation_rate * full->work_ns);
  return MIN(allocation + room_bytes / 8, room_bytes / 2);
}

// ---- Deciding

static const char *reason_for_full(const paced_state *state, const policy_settings *settings,
                                   const policy_decision *decision, size_t young_room_bytes) {
  if (!settings->generational) return "the collector has no young cycles";
  if (state->young_work_ns > 0 && decision->young_rate < decision->full_rate) {
    return "young throughput fell below a full cycle's";
  }
  return young_room_bytes < MAX(state->nursery_bytes / 16, MIN_NURSERY_BYTES / 2)
             ? "the old generation has filled its room"
             : NULL;
}

static void plan_young(const paced_state *state, const policy_settings *settings,
                       const heap_figures *heap, size_t young_room_bytes,
                       policy_decision *decision) {
  size_t old = old_bytes(heap), free = excess(heap->usable_bytes, old);
  size_t nursery = MIN(state->nursery_bytes, MIN(young_room_bytes, free / 3));
  if (state->untraced_streak) nursery = MIN(nursery, PROBE_NURSERY_BYTES);
  decision->plan.kind = ART_YOUNG;
  decision->plan.untraced = state->untraced_left;
  decision->reason = state->untraced_left   ? "nearly everything young survives"
                     : state->young_work_ns ? "young throughput holds"
                                            : "young cycles are on trial";
  decision->start_bytes = old + nursery;
  size_t room = MAX(excess(decision->target_bytes, decision->start_bytes), nursery);
  decision->pace = (cycle_pace){
      .runway_bytes = settings->concurrent ? room : nursery / 2,
      .expected_units = (uint64_t)(state->young_units_per_byte * (double)nursery),
  };
}

static void decide(void *state_memory, const policy_settings *settings, const heap_figures *heap,
                   const cycle_figures *ended, policy_decision *decision) {
  paced_state *state = state_memory;
  if (!decision->reason) {
    *state = (paced_state){
        .nursery_bytes = MIN_NURSERY_BYTES,
        .survival = 0.5,
        .full_ns_per_byte = GUESSED_NS_PER_BYTE,
        .full_units_per_byte = GUESSED_UNITS_PER_BYTE,
        .sampled_ns = heap->now_ns,
    };
  }
  learn_allocation_rate(state, heap);
  if (ended && ended->cycle.kind == ART_FULL) learn_from_full(state, heap, ended);
  if (ended && ended->cycle.kind == ART_YOUNG) learn_from_young(state, ended);

  double evacuate_below = sparse_occupancy(state, heap);
  size_t gaps = occupancy_gain_bytes(heap->occupancy, evacuate_below);
  full_forecast full = forecast_full(state, heap, gaps);
  if (!ended || ended->cycle.kind == ART_FULL) {
    decision->target_bytes = target_bytes(settings, heap, excess(state->old_bytes, gaps));
  }
  decision->young_rate = state->young_freed_bytes / MAX(state->young_work_ns, 1) * SECOND;
  decision->full_rate = full.rate;
  decision->plan = (cycle_plan){
      .kind = ART_FULL,
      .keeps_nursery = state->survival >= DENSE_SURVIVAL,
      .nursery_survival = state->survival,
      .evacuate_below = evacuate_below,
      // What compaction gains grows with its room, so it gets more while the gaps outweigh that.
      .program_share = gaps > excess(heap->usable_bytes, heap->used_bytes) ? 0.25 : 0.5,
  };

  // Below the limit the target is soft, and a cycle may run past it by its head start.
  size_t room = excess(decision->target_bytes, state->live_bytes);
  size_t head_start = head_start_bytes(state, &full, room);
  size_t full_at = MIN(decision->target_bytes, heap->usable_bytes - head_start);
  size_t young_room = excess(full_at, old_bytes(heap));
  decision->reason = reason_for_full(state, settings, decision, young_room);
  if (!decision->reason) {
    plan_young(state, settings, heap, young_room, decision);
    return;
  }
  // Full cycles run back to back only while there are gaps enough to close.
  bool worth_compacting = gaps >= room / 8;
  decision->start_bytes = MAX(full_at, old_bytes(heap) + (worth_compacting ? 0 : room / 8));
  size_t traced = MAX(full.live_bytes, state->live_bytes ? 0 : full_at);
  decision->pace = (cycle_pace){
      .runway_bytes = MAX(head_start, room / 2) + 1,
      .expected_units = (uint64_t)(state->full_units_per_byte * (double)traced),
  };
}

const policy_class paced_policy = {"paced", sizeof(paced_state), decide};
