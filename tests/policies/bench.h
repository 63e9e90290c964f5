// A policy on the bench: it steers a made-up heap, through the public interface alone. Each test
// runs in a process of its own, so it may change any of these.
#pragma once

#include <criterion/criterion.h>

#include "artheap/policy.h"
#include "base/units.h"

extern const art_policy paced_policy, arts_policy, fixed_policy, proportional_policy,
    membalancer_policy;

extern art_policy_settings settings;  // CC's, with the default options
extern art_policy_input heap;
extern size_t young_bytes;  // of `heap.used_bytes`; the rest counts as old
extern art_plan given;      // what the plan says before the policy is asked
extern art_plan plan;
extern const char *reason;

// In an empty heap of 256 MiB, with the parameters' defaults.
void start_policy(const art_policy *policy);
void end_policy(void);

// Set `heap.used_bytes` first.
void decide_on(art_occasion occasion);
void decide_after(art_cycle cycle, double ms);

static inline size_t bytes(double mib) {
  return (size_t)(mib * MIB);
}

#define assert_mib(value, mib) \
  cr_assert_float_eq((double)(value) / MIB, mib, 0.001, "%g MiB", (double)(value) / MIB)
