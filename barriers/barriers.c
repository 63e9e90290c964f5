#include "barriers/barriers.h"

#include "mutators/checks.h"
#include "mutators/ledger.h"
#include "objects/unmoved.h"

bool is_young(const address_space *addresses, const void *object) {
  unsigned label = label_of(addresses, object);
  return (label & young_label(addresses)) &&
         (!(label & LABEL_UNMOVED) || record_of(object)->birth_epoch == addresses->epoch);
}

static bool refers_to_young(const address_space *addresses, uint64_t bits) {
  return is_reference(addresses, bits) && is_young(addresses, art_unbox(bits));
}

// Every slow path is between these two.
typedef struct {
  bool is_sampled;
  uint64_t clock_cost_ns;
} timing;

ALWAYS_INLINE timing begin_timing(mutator *m) {
  return barrier_is_sampled(m) ? (timing){true, ledger_begin_sample(m)} : (timing){0};
}

ALWAYS_INLINE void end_timing(mutator *m, timing t) {
  if (t.is_sampled) ledger_end_sample(m, t.clock_cost_ns);
  stall_end(m);
}

// ---- Loads

art_value barrier_load(mutator *m, const art_slot *slot) {
  const address_space *addresses = m->barriers->addresses;
  uint64_t bits = __atomic_load_n(&slot->bits, ART_SLOT_LOAD_ORDER);
  if (!is_traced(addresses, bits)) return bits;
  return m->barriers->resolve(m, (art_slot *)slot, bits);
}

uint64_t art_load_slow(art_mutator *self, const art_slot *slot, uint64_t bits) {
  mutator *m = mutator_of(self);
  if (m->checker) m->checker->slot(m, NULL, slot, "art_load");
  timing t = begin_timing(m);
  if (is_traced(m->barriers->addresses, bits))
    bits = m->barriers->resolve(m, (art_slot *)slot, bits);
  end_timing(m, t);
  if (m->checker) m->checker->stored(m, slot, bits, false, "art_load");
  return bits;
}

// ---- Stores

// A young value that was in the slot was stored in this epoch, and so has been logged already. A
// from-space value, young an epoch ago, has not.
ALWAYS_INLINE void log_if_needed(mutator *m, const void *holder, art_slot *slot, uint64_t previous,
                                 uint64_t bits) {
  const address_space *addresses = m->barriers->addresses;
  if (m->barriers->remembered && refers_to_young(addresses, bits) &&
      !(holder && is_young(addresses, holder)) && !refers_to_young(addresses, previous)) {
    remember(m->barriers->remembered, m, slot);
  }
}

void barrier_store(mutator *m, const void *holder, art_slot *slot, art_value value) {
  uint64_t previous = __atomic_load_n(&slot->bits, ART_SLOT_LOAD_ORDER);
  __atomic_store_n(&slot->bits, value, __ATOMIC_RELEASE);  // pairs with ART_SLOT_LOAD_ORDER
  log_if_needed(m, holder, slot, previous, value);
}

bool barrier_swap(mutator *m, const void *holder, art_slot *slot, art_value loaded,
                  art_value desired) {
  bool swapped = __atomic_compare_exchange_n(&slot->bits, &loaded, desired, false, __ATOMIC_SEQ_CST,
                                             __ATOMIC_SEQ_CST);
  if (swapped) log_if_needed(m, holder, slot, loaded, desired);
  return swapped;
}

void art_store_slow(art_mutator *self, void *holder, art_slot *slot, uint64_t bits,
                    bool is_object) {
  mutator *m = mutator_of(self);
  check_store(m, holder, slot, bits, is_object, is_object ? "art_store" : "art_store_value");
  timing t = begin_timing(m);
  barrier_store(m, holder, slot, bits);
  end_timing(m, t);
}
