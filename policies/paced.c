// The default policy. Cycles are young while they free memory faster than a full one would, and a
// full one starts early enough, and gets enough assists, to end before the room does.
//
// It also completes the plans of all other policies, so it keeps whatever a plan already says.
#include <sys/param.h>

#include "artheap/policy.h"

#define MIB ((size_t)1 << 20)
#define NS_PER_SECOND 1e9

// The nursery is the smallest, and so the most cache-friendly, whose cycles fit in one slice and
// take no more than this share of the time.
#define YOUNG_TIME_SHARE (1.0 / 64)
// A cache miss. Any more is the sweep's, which grows with the nursery and would keep a big one big.
#define MAX_NS_PER_UNIT 100
#define MIN_NURSERY_BYTES MIB
#define MAX_NURSERY_BYTES (256 * MIB)
#define PROBE_NURSERY_BYTES (4 * MIB)

// From this survival, copying the nursery is a waste: it is promoted whole, and probed now and
// then.
#define DENSE_SURVIVAL 0.8
enum { MAX_UNTRACED_IN_A_ROW = 8 };
// What is promoted by mistake stays until a full cycle has ended, and so do that cycle's births.
#define MAX_UNTRACED_SHARE 0.25      // of the room above the old generation
#define MIN_CLUSTER_BYTES (MIB / 2)  // less is quickly copied, and says little about the next time

#define HEAD_START 1.5  // times what the program allocates during a full cycle
// With no daemon the program does a full cycle itself, drawn out to this many times the work.
#define UNAIDED_STRETCH 8
#define MIN_COPY_SHARE 0.25  // of the free room
#define SMOOTHING 0.25       // the weight of the newest sample

// Young cycles cannot tell that old data has died. A full one looks now and then, for at most half
// a percent of the time, if there is enough to give back.
#define REVIEW_INTERVAL_NS 10e9
#define REVIEW_INTERVAL_IN_CYCLES 200
#define MIN_REVIEWED_BYTES (8 * MIB)

// Until a full cycle has been measured: slower than most machines, so that the first starts early.
#define GUESSED_NS_PER_BYTE 0.25
// Low, since assists catch up with too low a guess, and too high a one crowds them into a few
// frames.
#define GUESSED_UNITS_PER_BYTE (1.0 / 64)

typedef struct {
  size_t nursery_bytes;
  unsigned untraced_left, untraced_streak;
  double young_freed_bytes, young_work_ns;  // smoothed, and since the last full cycle
  double young_units_per_byte;
  bool survivors_cluster;

  size_t live_bytes;  // at the last full cycle
  size_t old_bytes;   // after it, with the gaps
  double mortality;   // the share of the old generation's growth that it found dead
  double full_ns_per_byte, full_units_per_byte;  // of live data

  // What the last trace visited, in whole mebibytes. Every cycle pays for them, so the program may
  // allocate as much again between two, however little they keep alive.
  size_t root_bytes;

  size_t target_bytes;
  uint64_t reviewed_ns;  // when the last full cycle ended, or the heap began
} paced_state;

// ---- Learning

static double smooth(double average, double sample) {
  return average == 0 ? sample : average + SMOOTHING * (sample - average);
}

static bool nursery_is_dense(const art_policy_input *in) {
  return in->settings->copies && in->survival_rate >= DENSE_SURVIVAL;
}

// The nursery may have grown far beyond a probe's size while the last cycle ran.
static bool may_skip_trace(const paced_state *state, const art_policy_input *in) {
  double young = (double)art_excess(in->used_bytes, in->old_bytes);
  return state->untraced_left &&
         young <= MAX_UNTRACED_SHARE * (double)art_excess(in->usable_bytes, in->old_bytes);
}

// As when the program is building something big: the regions that have any survivors are dense, and
// the rest are freed without a copy.
static bool survivors_cluster(const art_cycle *cycle) {
  size_t kept = art_excess(cycle->young_bytes, cycle->young_empty_bytes + cycle->freed_large_bytes);
  return cycle->young_survived_bytes >= MIN_CLUSTER_BYTES &&
         (double)cycle->young_survived_bytes >= DENSE_SURVIVAL * (double)kept;
}

static void learn_from_young(paced_state *state, const art_policy_input *in) {
  const art_cycle *cycle = &in->cycle;
  if (cycle->untraced) {
    state->untraced_left -= state->untraced_left > 0;
    return;
  }
  double freed = (double)(cycle->freed_bytes + cycle->freed_large_bytes);
  state->young_freed_bytes = smooth(state->young_freed_bytes, freed);
  state->young_work_ns = smooth(state->young_work_ns, (double)in->cost.work_ns + 1);
  state->young_units_per_byte = (double)in->cost.work_units / (double)(cycle->young_bytes + 1);
  state->survivors_cluster = in->settings->copies && survivors_cluster(cycle);

  double period_ns = (double)cycle->young_bytes / MAX(in->allocation_rate, 1) * NS_PER_SECOND;
  double allowed_ns = MIN(YOUNG_TIME_SHARE * period_ns, ART_SLICE_NS);
  double work_ns = MIN((double)in->cost.work_ns, MAX_NS_PER_UNIT * (double)in->cost.work_units);
  if (work_ns > allowed_ns) {
    state->nursery_bytes = MIN(2 * state->nursery_bytes, MAX_NURSERY_BYTES);
  } else if (work_ns < allowed_ns / 4) {
    state->nursery_bytes = MAX(state->nursery_bytes / 2, MIN_NURSERY_BYTES);
  }
  bool dense = nursery_is_dense(in) && cycle->young_bytes >= PROBE_NURSERY_BYTES / 2;
  unsigned longer = MAX(MIN(2 * state->untraced_streak, MAX_UNTRACED_IN_A_ROW), 1);
  state->untraced_left = state->untraced_streak = dense ? longer : 0;
}

static void learn_from_full(paced_state *state, const art_policy_input *in) {
  size_t growth = art_excess(in->cycle.before_bytes, state->old_bytes);
  if (growth >= MIN_NURSERY_BYTES) {
    size_t kept = MIN(art_excess(in->live_bytes, state->live_bytes), growth);
    state->mortality = 1 - (double)kept / (double)growth;
  }
  double live = (double)MAX(in->live_bytes, MIN_NURSERY_BYTES);
  state->full_ns_per_byte = (double)(in->cost.work_ns + 1) / live;
  state->full_units_per_byte = (double)in->cost.work_units / live;
  state->live_bytes = in->live_bytes;
  state->old_bytes = in->old_bytes;
  state->reviewed_ns = in->now_ns;
  // Young cycles get a fresh trial.
  state->young_freed_bytes = state->young_work_ns = 0;
  state->untraced_left = 0;
}

// ---- Forecasting

// The tighter the heap, the fuller a region can be and still be worth copying.
static double sparse_occupancy(const art_policy_input *in) {
  double fullness = (double)in->live_bytes / (double)in->usable_bytes;
  return MAX(ART_SPARSE_OCCUPANCY, MIN((1 + fullness) / 2, 0.99));
}

// With the default options, twice the live data: the collectors without a read barrier get the 1
// that ART adds to the multiplier, too.
static size_t target_bytes(const art_policy_input *in, size_t needed_bytes) {
  const art_policy_settings *settings = in->settings;
  double added = !settings->has_read_barrier && !settings->low_memory_mode;
  double multiplier = in->foreground ? settings->foreground_multiplier + added : 1;
  double room = (double)art_growth_bytes(settings, needed_bytes, in->usable_bytes) * multiplier;
  return MIN(MAX(needed_bytes + (size_t)room, settings->initial_bytes), in->usable_bytes);
}

static bool must_end_by_target(const art_policy_input *in) {
  return in->settings->is_concurrent && in->settings->blocks_at_target;
}

// A longer cycle starts earlier and so comes more often, which a tight heap cannot afford.
static double stretch(const art_policy_input *in, size_t room_bytes) {
  if (in->settings->gc_threads) return 1;
  double roominess = MIN((double)room_bytes / (double)(in->live_bytes + 1), 1);
  return MAX(UNAIDED_STRETCH * roominess, 1);
}

// What a full cycle would do if it ran now, and when one should.
typedef struct {
  size_t gap_bytes, live_bytes;
  double work_ns;
  double rate;        // bytes freed a second
  size_t room_bytes;  // between the live data and the target
  size_t head_start_bytes;
  size_t start_bytes;
} full_forecast;

static full_forecast forecast_full(const paced_state *state, const art_policy_input *in,
                                   size_t target_bytes, size_t gap_bytes) {
  double growth = (double)art_excess(in->old_bytes, state->old_bytes);
  double live = (double)in->live_bytes + growth * (1 - state->mortality);
  double work_ns = MAX(live, MIN_NURSERY_BYTES) * state->full_ns_per_byte;
  double freed = growth * state->mortality + (double)gap_bytes;
  size_t room = art_excess(MIN(target_bytes, in->usable_bytes), in->live_bytes);

  // The head start is for what the program allocates while the cycle runs, and for the copies.
  // Unless threads block at the target, a cycle may run past that by as much.
  double rate = in->settings->is_concurrent ? in->allocation_rate / NS_PER_SECOND : 0;
  double duration_ns = work_ns * stretch(in, room);
  size_t head_start = (size_t)MIN(HEAD_START * rate * duration_ns, (double)room) + room / 8;
  head_start = MIN(head_start, room / 2);
  size_t wall = MIN(must_end_by_target(in) ? target_bytes : SIZE_MAX, in->usable_bytes);
  return (full_forecast){
      .gap_bytes = gap_bytes,
      .live_bytes = (size_t)live,
      .work_ns = work_ns,
      .rate = freed / work_ns * NS_PER_SECOND,
      .room_bytes = room,
      .head_start_bytes = head_start,
      .start_bytes = MIN(target_bytes, wall - head_start),
  };
}

// ---- Deciding

static const char *choose(art_plan *plan, art_next_cycle next, const char *reason) {
  plan->next = next;
  return reason;
}

static const char *choose_kind(const paced_state *state, const art_policy_input *in,
                               const full_forecast *full, art_plan *plan) {
  plan->young_rate = state->young_freed_bytes / MAX(state->young_work_ns, 1) * NS_PER_SECOND;
  plan->full_rate = full->rate;
  if (!in->settings->has_young_cycles) {
    return choose(plan, ART_NEXT_FULL, "the collector has no young cycles");
  }
  if (state->young_work_ns > 0 && plan->young_rate < plan->full_rate) {
    return choose(plan, ART_NEXT_FULL, "young throughput fell below a full cycle's");
  }
  // The nursery that it would like may be far more than the heap has ever had room for.
  size_t nursery = plan->nursery_bytes ? 0 : MIN(state->nursery_bytes, full->room_bytes);
  if (art_excess(full->start_bytes, in->old_bytes) < MAX(nursery / 16, MIN_NURSERY_BYTES / 2)) {
    return choose(plan, ART_NEXT_FULL, "the old generation has filled its room");
  }
  double interval_ns = MAX(REVIEW_INTERVAL_NS, REVIEW_INTERVAL_IN_CYCLES * full->work_ns);
  if ((double)(in->now_ns - state->reviewed_ns) > interval_ns &&
      in->old_bytes > MIN_REVIEWED_BYTES) {
    if (!plan->start_bytes) plan->start_bytes = in->old_bytes + MIN_NURSERY_BYTES / 2;
    return choose(plan, ART_NEXT_FULL, "the old generation has not been traced for a long time");
  }
  return choose(plan, ART_NEXT_YOUNG,
                may_skip_trace(state, in) && !plan->promotion ? "nearly everything young survives"
                : state->young_work_ns                        ? "young throughput holds"
                                                              : "young cycles are on trial");
}

static size_t nursery_bytes(const paced_state *state, const art_policy_input *in,
                            const full_forecast *full, const art_plan *plan) {
  size_t wanted = plan->nursery_bytes ? plan->nursery_bytes : state->nursery_bytes;
  if (!plan->nursery_bytes && state->untraced_streak) wanted = MIN(wanted, PROBE_NURSERY_BYTES);
  if (!plan->nursery_bytes) wanted = MAX(wanted, state->root_bytes);
  // Another policy may ask for a young cycle where there is no room for one.
  size_t room = MAX(art_excess(full->start_bytes, in->old_bytes), MIN_NURSERY_BYTES / 2);
  return MIN(wanted, MIN(room, art_excess(in->usable_bytes, in->old_bytes) / 3));
}

static void plan_young(const paced_state *state, const art_policy_input *in,
                       const full_forecast *full, art_plan *plan) {
  if (!plan->start_bytes) plan->start_bytes = in->old_bytes + nursery_bytes(state, in, full, plan);
  size_t nursery = plan->nursery_bytes = art_excess(plan->start_bytes, in->old_bytes);
  if (!plan->promotion && may_skip_trace(state, in)) plan->promotion = ART_PROMOTE_UNTRACED;
  if (plan->runway_bytes) return;
  size_t room = MAX(art_excess(plan->target_bytes, plan->start_bytes), nursery);
  plan->runway_bytes = in->settings->gc_threads ? room : nursery / 2;
  plan->expected_work_units = (uint64_t)(state->young_units_per_byte * (double)nursery);
}

static void plan_full(const paced_state *state, const art_policy_input *in,
                      const full_forecast *full, art_plan *plan) {
  // Cycles run back to back only while there are gaps enough to close. Between cycles the distance
  // counts from the last full one, so that a target that falls is met without more allocation.
  size_t room = full->room_bytes, distance = full->gap_bytes >= room / 8 ? 0 : room / 8;
  size_t last = in->occasion == ART_ON_CYCLE ? in->old_bytes : state->old_bytes;
  if (!plan->start_bytes) plan->start_bytes = MAX(full->start_bytes, last + distance);
  if (plan->runway_bytes) return;
  size_t traced = MAX(full->live_bytes, in->live_bytes ? 0 : full->start_bytes);
  plan->runway_bytes = 1 + (must_end_by_target(in) ? full->head_start_bytes : room / 2);
  plan->expected_work_units = (uint64_t)(state->full_units_per_byte * (double)traced);
}

static double copy_share(const art_policy_input *in, const full_forecast *full,
                         const art_plan *plan) {
  // What compaction gains grows with its room, so it gets more while the gaps outweigh that.
  double share = full->gap_bytes > art_excess(in->usable_bytes, in->used_bytes) ? 0.75 : 0.5;
  if (plan->next != ART_NEXT_FULL || !in->settings->is_concurrent || !in->settings->gc_threads)
    return share;
  // It leaves what the program will allocate meanwhile, which spares it the assists; unless the
  // program would leave it so little that they are better had now than in many more cycles.
  size_t room = art_excess(in->usable_bytes, MAX(plan->start_bytes, in->used_bytes));
  double spare = 1 - in->allocation_rate * full->work_ns / NS_PER_SECOND / (double)(room + 1);
  return spare >= MIN_COPY_SHARE ? MIN(share, spare) : share;
}

static const char *decide(void *own_state, const art_policy_input *in, art_plan *plan) {
  paced_state *state = own_state;
  if (in->occasion == ART_ON_START) state->reviewed_ns = in->now_ns;
  bool after_young = in->occasion == ART_ON_CYCLE && in->cycle.kind == ART_YOUNG;
  if (in->occasion == ART_ON_CYCLE) (after_young ? learn_from_young : learn_from_full)(state, in);
  if (!in->cycle.untraced) state->root_bytes = in->cycle.root_bytes / MIB * MIB;

  if (!plan->evacuate_below) plan->evacuate_below = sparse_occupancy(in);
  size_t gaps = art_gap_bytes(&in->occupancy, plan->evacuate_below);
  if (!after_young && in->occasion != ART_ON_TIMER) {
    state->target_bytes = target_bytes(in, art_excess(state->old_bytes, gaps));
  }
  if (!plan->target_bytes) {
    plan->target_bytes = MIN(state->target_bytes + state->root_bytes, in->usable_bytes);
  }

  full_forecast full = forecast_full(state, in, plan->target_bytes, gaps);
  const char *reason = plan->next ? NULL : choose_kind(state, in, &full, plan);
  (plan->next == ART_NEXT_YOUNG ? plan_young : plan_full)(state, in, &full, plan);
  if (!plan->copy_share) plan->copy_share = copy_share(in, &full, plan);
  if (!plan->promotion) {
    bool in_place = nursery_is_dense(in) || state->survivors_cluster;
    plan->promotion = in_place ? ART_PROMOTE_IN_PLACE : ART_PROMOTE_BY_COPYING;
  }
  return reason;
}

const art_policy paced_policy = {
    .version = ART_POLICY_VERSION,
    .name = "paced",
    .decide = decide,
    .state_bytes = sizeof(paced_state),
    .initial_state = &(const paced_state){.nursery_bytes = MIN_NURSERY_BYTES,
                                          .full_ns_per_byte = GUESSED_NS_PER_BYTE,
                                          .full_units_per_byte = GUESSED_UNITS_PER_BYTE},
};
