#include "barriers/barriers.h"

#include "los/los.h"
#include "mutators/ledger.h"

bool is_young(const address_space *addresses, uint64_t bits) {
  unsigned label = art_table_byte(addresses->table, bits);
  if (!(label & young_label(addresses)) || !is_reference(addresses, bits)) return false;
  return !(label & LABEL_LARGE) ||
         large_record_of((void *)(uintptr_t)bits)->birth_epoch == addresses->epoch;
}

uint64_t art_load_slow(art_mutator *self, const art_slot *slot, uint64_t bits) {
  mutator *m = mutator_of(self);
  if (!is_reference(m->barriers->addresses, bits)) return bits;
  if (barrier_is_sampled(m)) {
    uint64_t clock_cost_ns = ledger_begin_sample(m);
    bits = m->barriers->resolve(m, (art_slot *)slot, bits);
    ledger_end_sample(m, clock_cost_ns);
  } else {
    bits = m->barriers->resolve(m, (art_slot *)slot, bits);
    stall_end(m);
  }
  return bits;
}

// A young value that was in the slot was stored in this epoch, and so has been logged already. A
// from-space value, young an epoch ago, has not.
ALWAYS_INLINE void store(mutator *m, void *holder, art_slot *slot, uint64_t bits) {
  const address_space *addresses = m->barriers->addresses;
  uint64_t previous = __atomic_load_n(&slot->bits, ART_SLOT_LOAD_ORDER);
  __atomic_store_n(&slot->bits, bits, __ATOMIC_RELEASE);  // pairs with ART_SLOT_LOAD_ORDER
  if (m->barriers->remembered && is_young(addresses, bits) &&
      !is_young(addresses, (uintptr_t)holder) && !is_young(addresses, previous)) {
    remember(m->barriers->remembered, m, slot);
  }
}

void art_store_slow(art_mutator *self, void *holder, art_slot *slot, uint64_t bits) {
  mutator *m = mutator_of(self);
  if (barrier_is_sampled(m)) {
    uint64_t clock_cost_ns = ledger_begin_sample(m);
    store(m, holder, slot, bits);
    ledger_end_sample(m, clock_cost_ns);
  } else {
    store(m, holder, slot, bits);
    stall_end(m);
  }
}
