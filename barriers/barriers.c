#include "barriers/barriers.h"

#include "base/race_points.h"
#include "mutators/checks.h"
#include "mutators/ledger.h"
#include "objects/unmoved.h"

ALWAYS_INLINE bool born_since_flip(const address_space *addresses, const void *object) {
  unsigned label = label_of(addresses, object);
  if (label & LABEL_MIXED) {
    // The smaller table first, which spares most old objects a cache miss.
    return relaxed_load(birth_of(addresses, object)) == addresses->epoch &&
           !is_marked(addresses->marks, object);
  }
  return (label & young_label(addresses)) &&
         (!(label & LABEL_UNMOVED) || record_of(object)->birth_epoch == addresses->epoch);
}

bool is_young(const address_space *addresses, const void *object) {
  return born_since_flip(addresses, object);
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
ALWAYS_INLINE bool needs_logging(const address_space *addresses, const void *holder,
                                 uint64_t previous, const void *object) {
  return !(holder && born_since_flip(addresses, holder)) && born_since_flip(addresses, object) &&
         !(is_reference(addresses, previous) && born_since_flip(addresses, art_unbox(previous)));
}

// Whether a thread may have loaded it from an object without marking it. Relaxed, as inline.
ALWAYS_INLINE bool is_in_snapshot(const mutator *m, uint64_t bits) {
  const address_space *addresses = m->barriers->addresses;
  unsigned labels = __atomic_load_n(&m->fast.slow_to_overwrite, __ATOMIC_RELAXED);
  return (art_table_byte(addresses->table, bits) & labels) && is_reference(addresses, bits);
}

// This comes before the store, and `previous` is loaded with acquire. So if the thread that stored
// that value found the set sealed and logged nothing, this one finds it sealed too.
ALWAYS_INLINE void before_store(mutator *m, const void *holder, art_slot *slot, uint64_t previous,
                                uint64_t bits) {
  const barriers *b = m->barriers;
  if (holder && is_in_snapshot(m, previous)) b->shade(m, art_unbox(previous));
  if (!is_reference(b->addresses, bits)) return;
  if (holder) note_if_zygote(b, holder);
  remembered_state state = remembered_set_state(b->remembered);
  if (state == SET_COMPLETE) {
    if (!needs_logging(b->addresses, holder, previous, art_unbox(bits)) ||
        remember(b->remembered, &m->log, slot, &m->stall)) {
      return;
    }
    state = remembered_set_state(b->remembered);
  }
  if (state == SET_SEALED) b->shade(m, art_unbox(bits));
}

ALWAYS_INLINE void store(mutator *m, const void *holder, art_slot *slot, art_value value) {
  if (ART_UNLIKELY(m->barriers->exchange)) {
    m->barriers->exchange(m, holder, slot, NULL, value);
    return;
  }
  before_store(m, holder, slot, __atomic_load_n(&slot->bits, __ATOMIC_ACQUIRE), value);
  RACE_POINT(RACE_STORE);
  __atomic_store_n(&slot->bits, value, __ATOMIC_RELEASE);  // pairs with ART_SLOT_LOAD_ORDER
}

void barrier_store(mutator *m, const void *holder, art_slot *slot, art_value value) {
  store(m, holder, slot, value);
}

store_outcome barrier_swap(mutator *m, const void *holder, art_slot *slot, art_value loaded,
                           art_value desired) {
  if (m->barriers->exchange) return m->barriers->exchange(m, holder, slot, &loaded, desired);
  if (__atomic_load_n(&slot->bits, __ATOMIC_ACQUIRE) != loaded) return STORE_MISMATCH;
  before_store(m, holder, slot, loaded, desired);
  RACE_POINT(RACE_STORE);
  bool swapped = __atomic_compare_exchange_n(&slot->bits, &loaded, desired, false, __ATOMIC_SEQ_CST,
                                             __ATOMIC_SEQ_CST);
  return swapped ? STORE_DONE : STORE_MISMATCH;
}

void barrier_note(const barriers *b, const void *holder, art_slot *slot, uint64_t bits, stall *s) {
  if (remembered_set_state(b->remembered) != SET_COMPLETE || !is_reference(b->addresses, bits) ||
      !needs_logging(b->addresses, holder, 0, art_unbox(bits))) {
    return;
  }
  run_block *log = NULL;
  remember(b->remembered, &log, slot, s);
  remembered_set_flush(b->remembered, &log);
}

void art_store_slow(art_mutator *self, void *holder, art_slot *slot, uint64_t bits,
                    bool is_object) {
  mutator *m = mutator_of(self);
  check_store(m, holder, slot, bits, is_object, is_object ? "art_store" : "art_store_value");
  timing t = begin_timing(m);
  store(m, holder, slot, bits);
  end_timing(m, t);
}
