#include "tests/support/staging.h"

#include "art_heap/heap.h"

void begin_plan(fixture *f, cycle_plan plan) {
  mutator *m = mutator_of(f->m);
  cycles_claim(m);
  f->heap->collector->ops->begin(m->worker, &plan, UINT64_MAX);
  stall_end(m);
}

cycle_phase current_phase(const fixture *f) {
  return ((engine *)f->heap->collector)->phase;
}

collector_class *own_operations(fixture *f) {
  static collector_class operations;
  operations = *f->heap->collector->ops;
  f->heap->collector->ops = &operations;
  return &operations;
}

engine_steps *own_steps(fixture *f) {
  static engine_steps steps;
  engine *e = (engine *)f->heap->collector;
  steps = *e->steps;
  e->steps = &steps;
  return &steps;
}
