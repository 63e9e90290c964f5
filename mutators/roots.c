#include "mutators/roots.h"

// All the roots that do not fit share one spare cell.
#define STACK_BYTES ((ART_MAX_ROOTS + 1) * sizeof(art_slot))

bool roots_init(mutator *m) {
  m->root_stack = pages_map(STACK_BYTES);
  if (!m->root_stack) return false;
  m->fast.root_top = m->root_stack;
  m->fast.root_end = m->root_stack + ART_MAX_ROOTS;
  return true;
}

void roots_destroy(mutator *m) {
  pages_unmap(m->root_stack, STACK_BYTES);
}

art_slot *art_keep_slow(art_mutator *m) {
  mutator_retire_buffer(mutator_of(m));  // so that the next allocation goes slow, and fails
  m->root_top = m->root_end + 1;
  m->root_end->bits = 0;
  return m->root_end;
}
