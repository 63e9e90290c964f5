// Holds threads up at the library's race points (base/race_points.h), so that a window of a few
// instructions is open for as long as another thread needs to get into it. Checked builds only.
//
// ARTHEAP_TEST_DELAYS=SEED does this to any test. A seed fixes which points delay, how often and
// for how long; the system's scheduler still has its say, so a replay is likely and not certain.
#pragma once

#include <stdint.h>

#include "base/race_points.h"

#ifdef ART_CHECKED
#define HAS_RACE_POINTS 1
#else
#define HAS_RACE_POINTS 0
#endif

// From now on, in every heap of the process. Zero turns the delays off.
void delays_seed(uint64_t seed);

// How often threads have come to the point while there was a seed, and been delayed there.
uint64_t delays_arrivals(race point);
uint64_t delays_made(race point);

// The next thread to reach the point runs `action` there. One such ambush at a time.
void ambush(race point, void (*action)(void *context), void *context);
