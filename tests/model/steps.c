#include "tests/model/steps.h"

step_mix draw_mix(uint64_t seed, unsigned features) {
  static const step *const tables[] = {graph_steps, weak_steps, root_steps, heap_steps};
  static const unsigned factors[] = {0, 1, 1, 1, 1, 1, 1, 6};
  step_mix mix = {0};
  for (size_t i = 0; i < COUNT_OF(tables); i++) {
    for (const step *kind = tables[i]; kind->take; kind++) {
      if (kind->needs & ~features) continue;
      cr_assert_lt(mix.count, MAX_STEP_KINDS);
      step *s = &mix.steps[mix.count++];
      *s = *kind;
      if (s->take != allocate) s->weight *= factors[next_random(&seed) % COUNT_OF(factors)];
      mix.total_weight += s->weight;
    }
  }
  return mix;
}

void take_step(actor *a) {
  const step *s = a->mix->steps;
  for (size_t draw = pick(a, a->mix->total_weight); draw >= s->weight; s++) draw -= s->weight;
  s->take(a);
}
