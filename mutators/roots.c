#include "mutators/roots.h"

#include <string.h>

#include "mutators/checks.h"
#include "mutators/root_sets.h"

// All the roots that do not fit share one spare cell.
#define STACK_BYTES ((ART_MAX_ROOTS + 1) * sizeof(art_slot))

// Cells that describe the ones after them. As addresses they are in no heap, under any encoding.
#define NAME_MARK ((uint64_t)0xA27A00000000D5C9)  // then the name, then the root
#define SCOPE_MARK ((uint64_t)0xD5D1)             // under a serial number; then where it was opened
#define SERIAL_BITS ((uint64_t)0xFFFF << 48)

bool roots_init(mutator *m) {
  m->root_stack = pages_map(STACK_BYTES);
  if (!m->root_stack) return false;
  m->fast.root_top = m->root_stack;
  m->fast.root_end = m->checker ? m->root_stack : m->root_stack + ART_MAX_ROOTS;
  ring_init(&m->root_sets);
  return true;
}

void roots_destroy(mutator *m) {
  pages_unmap(m->root_stack, STACK_BYTES);
}

bool roots_visit_exposed(mutator *owner, art_visitor *visitor, size_t most) {
  if (owner->roots_left > roots_count(owner)) {
    if (!root_sets_visit_owned(owner, visitor, most)) return false;
    owner->roots_left--;
  }
  size_t count = MIN(owner->roots_left, most);
  owner->roots_left -= count;
  visitor->visit(visitor, owner->root_stack + owner->roots_left, count);
  return !owner->roots_left;
}

static art_slot *push(mutator *m, uint64_t bits) {
  art_slot *cell = m->fast.root_top;
  if (roots_count(m) >= ART_MAX_ROOTS) {
    // So that the next allocation goes slow, and fails.
    memset(m->fast.cursors, 0, sizeof m->fast.cursors);
    cell = m->root_stack + ART_MAX_ROOTS;
    bits = 0;
  }
  cell->bits = bits;
  m->fast.root_top = cell + 1;
  return cell;
}

art_slot *art_keep_slow(art_mutator *self, uint64_t bits, bool is_object) {
  mutator *m = mutator_of(self);
  if (m->checker) {
    m->checker->value(m, bits, is_object, is_object ? "art_keep" : "art_keep_value", "the value");
  }
  return push(m, bits);
}

art_root art_keep_named(art_mutator *self, void *object, const char *name) {
  push(mutator_of(self), NAME_MARK);
  push(mutator_of(self), (uintptr_t)name);
  return art_keep(self, object);
}

const char *roots_name(const mutator *m, size_t index) {
  const art_slot *cell = &m->root_stack[index];
  return index >= 2 && cell[-2].bits == NAME_MARK ? (const char *)(uintptr_t)cell[-1].bits : NULL;
}

// ---- Scopes. In check mode each leaves a mark, and carries its serial number in the top bits of
// its address, which also sends its closing down the slow path.

art_slot *art_scope_open_slow(art_mutator *self) {
  mutator *m = mutator_of(self);
  if (!m->checker || roots_count(m) + 2 > ART_MAX_ROOTS) return self->root_top;
  check_thread(m, "art_scope_open");
  uint64_t serial = (uint64_t)(++m->scopes_opened % 0x7FFF + 1) << 48;
  art_slot *mark = push(m, serial | SCOPE_MARK);
  push(m, (uintptr_t)__builtin_return_address(0));
  return (art_slot *)((uintptr_t)mark | serial);
}

void art_scope_close_slow(art_mutator *self, art_slot *top) {
  mutator *m = mutator_of(self);
  check_thread(m, "art_scope_close");
  uint64_t serial = (uintptr_t)top & SERIAL_BITS;
  art_slot *mark = (art_slot *)((uintptr_t)top - serial);
  span open = {(char *)m->root_stack, roots_count(m) * sizeof *mark};
  if (span_holds(open, (uintptr_t)mark) && mark->bits == (serial | SCOPE_MARK)) {
    self->root_top = mark;
  } else {
    misuse(m, ART_BAD_STATE, "art_scope_close",
           "unbalanced scope: it is closed already, by itself or with an outer one, or it is "
           "another thread's");
  }
}

void roots_check_closed(mutator *m, const char *call) {
  for (size_t i = 0; m->checker && i + 1 < roots_count(m); i++) {
    const art_slot *cell = &m->root_stack[i];
    if ((cell->bits & ~SERIAL_BITS) == SCOPE_MARK && cell->bits != SCOPE_MARK) {
      m->checker->report(m, call, "unbalanced scope: it was opened and never closed",
                         (void *)(uintptr_t)cell[1].bits);
    }
  }
}
