// A thread's stack of roots. It is address space that is touched only as it fills, so a root never
// moves and keeping one never allocates.
#pragma once

#include "mutators/mutator.h"

// Returns false if the system refuses.
bool roots_init(mutator *m);
void roots_destroy(mutator *m);

static inline size_t roots_count(const mutator *m) {
  return (size_t)(m->fast.root_top - m->root_stack);
}

// Makes all its roots `roots_left`, and returns whether it has any.
static inline bool roots_expose(mutator *m) {
  m->roots_left = roots_count(m) + (m->owns_objects || !ring_is_empty(&m->root_sets));
  m->next_set = m->root_sets.next;
  return m->roots_left;
}

// Visits about `most` of its `roots_left`. Returns whether it has come to the end.
bool roots_visit_exposed(mutator *owner, art_visitor *visitor, size_t most);

// What art_keep_named called it, or NULL.
const char *roots_name(const mutator *m, size_t index);

// In check mode, reports a scope that is still open.
void roots_check_closed(mutator *m, const char *call);
