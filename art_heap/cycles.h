// One cycle at a time: who starts it, how threads wait for it, and what the policy says at its end.
// Functions that take a mutator are for its thread, running, and may collect.
#pragma once

#include "art_heap/gauges.h"
#include "art_heap/policy_loader.h"
#include "mutators/mutator.h"

// A thread that allocates assists whenever the share of the runway that has been used is ahead of
// the share of the work that has been done.
typedef struct {
  size_t runway_bytes;  // 0 for no assists
  uint64_t expected_units;
} cycle_pace;

typedef struct {
  art_plan answer;  // complete, and within bounds
  char reason[sizeof((art_decision *)0)->reason];
  cycle_plan plan;  // the same, for the collector and the pacer
  cycle_pace pace;
} policy_decision;

typedef struct {
  // Whoever sets this owns the next four, and hands them to the worker that ends the cycle.
  _Atomic bool claimed;
  loaded_policy policy;
  loaded_policy default_policy;  // completes its plans
  heap_gauges gauges;
  policy_decision decision;

  _Atomic uint64_t releases;  // of the claim
  _Atomic unsigned queued;    // threads that wait for it; the policy's cycles give way to them

  // For any thread to steer by.
  _Atomic size_t start_bytes, target_bytes;
  _Atomic bool next_is_young;
  _Atomic size_t runway_bytes;
  _Atomic uint64_t expected_units;
  _Atomic uint64_t slice_seed;
  _Atomic uint64_t timer_due_ns;
  _Atomic uint64_t timer_retry_ns;  // for a tick that found the claim taken
  _Atomic bool outdated;            // the heap's circumstances have changed since the decision
} cycle_control;

// Asks the policy for its first decision. Destroying is safe after a failure.
bool cycles_init(art_heap *heap, const art_config *config, art_error *error);
void cycles_destroy(art_heap *heap);

const char *cycles_policy_name(const art_heap *heap);

// The room above the threshold that memory outside the heap may take before it calls for a cycle.
size_t cycles_external_allowance_bytes(const art_heap *heap);

// Call it after changing the foreground or the limit. Consults the policy at once if the claim is
// free; otherwise its holder does, on releasing it. Never waits, and starts no cycle. Any thread.
void cycles_reconsider(art_heap *heap);

// When the policy's timer is next due, on the steering clock, or UINT64_MAX. Any thread.
uint64_t cycles_timer_due_ns(const art_heap *heap);

// If the timer is due: consults the policy, and starts the cycle if that is now due, but does not
// see it through. While a cycle runs it puts off the time above. Does not end the thread's
// stall.
void cycles_tick(mutator *m);

bool cycles_try_claim(art_heap *heap);
void cycles_claim(mutator *m);
void cycles_release(art_heap *heap);  // without having started a cycle

// With the claim: the policy's plan, for a cycle of that kind; and a pace for one that it did not
// plan.
cycle_plan cycles_plan(const art_heap *heap, art_cycle_kind kind, art_cycle_cause cause);
cycle_pace cycles_unplanned_pace(const art_heap *heap);

// With the claim, which the cycle's end releases. Works on it until the deadline; in check mode,
// leaves it until the next safepoint.
void cycles_start(mutator *m, const cycle_plan *plan, cycle_pace pace, uint64_t deadline_ns);

// With the claim: starts a cycle and sees it through.
void cycles_run(mutator *m, const cycle_plan *plan);

// Helps with the cycle that is running, if any, until it ends.
void cycles_finish(mutator *m);

// Works for the collector, or sleeps, until `done`. Whoever makes that true rings the waiters'
// bell.
void cycles_help_until(mutator *m, bool (*done)(art_heap *heap, uint64_t argument),
                       uint64_t argument);

// Works until the deadline, or sleeps for `sleep_ns` at most if there is nothing to do.
void cycles_help(mutator *m, uint32_t ticket, uint64_t deadline_ns, uint64_t sleep_ns);

// When a slice of work that starts now should end.
uint64_t slice_deadline(art_heap *heap);
