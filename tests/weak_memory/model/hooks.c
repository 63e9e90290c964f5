// What gcc calls at each access of code that it compiled with -fsanitize=thread. These take the
// place of ThreadSanitizer's runtime, so the library's objects run on Relacy as they are.
#include "base/race_points.h"
#include "tests/weak_memory/model/accesses.h"
#include "tests/weak_memory/model/shadow.h"
#include "tests/weak_memory/model/trial.h"

void art_race_point(race point) {
  (void)point;
  if (watching && !machine_random(8)) machine_nap();
}

void __tsan_init(void) {}

void __tsan_func_entry(const void *pc) {
  if (watching) note_call(pc);
}

void __tsan_func_exit(void) {
  if (watching) note_return();
}

void __tsan_read_range(const void *address, size_t bytes) {
  if (watching) plain_access(address, bytes, 0, CALLER);
}

void __tsan_write_range(const void *address, size_t bytes) {
  if (watching) plain_access(address, bytes, ACCESS_WRITES, CALLER);
}

#define PLAIN_HOOKS(bytes)                                             \
  void __tsan_read##bytes(const void *address) {                       \
    if (watching) plain_access(address, bytes, 0, CALLER);             \
  }                                                                    \
  void __tsan_write##bytes(const void *address) {                      \
    if (watching) plain_access(address, bytes, ACCESS_WRITES, CALLER); \
  }

PLAIN_HOOKS(1)
PLAIN_HOOKS(2)
PLAIN_HOOKS(4)
PLAIN_HOOKS(8)
PLAIN_HOOKS(16)

#define WORD(bits) uint##bits##_t
#define ACCESS(operation, bits) \
  { operation, address, sizeof(WORD(bits)), order, CALLER }

#define UPDATE_HOOK(bits, name, result)                                                   \
  WORD(bits) __tsan_atomic##bits##_##name(void *address, WORD(bits) operand, int order) { \
    atomic_access a = ACCESS(UPDATE, bits);                                               \
    uint64_t old = atomic_begin(&a);                                                      \
    atomic_write(a, result);                                                              \
    return old;                                                                           \
  }

#define SWAP_HOOK(bits, strength, fails_anyway)                                                 \
  bool __tsan_atomic##bits##_compare_exchange_##strength(                                       \
      void *address, WORD(bits) * expected, WORD(bits) desired, int order, int failure_order) { \
    atomic_access a = ACCESS(SWAP, bits);                                                       \
    uint64_t old = atomic_begin(&a);                                                            \
    if (old == *expected && !(fails_anyway)) {                                                  \
      atomic_write(a, desired);                                                                 \
      return true;                                                                              \
    }                                                                                           \
    atomic_fail_to_swap(a, failure_order);                                                      \
    *expected = old;                                                                            \
    return false;                                                                               \
  }

#define ATOMIC_HOOKS(bits)                                                       \
  WORD(bits) __tsan_atomic##bits##_load(void *address, int order) {              \
    atomic_access a = ACCESS(LOAD, bits);                                        \
    atomic_begin(&a);                                                            \
    return atomic_read(a);                                                       \
  }                                                                              \
  void __tsan_atomic##bits##_store(void *address, WORD(bits) value, int order) { \
    atomic_access a = ACCESS(STORE, bits);                                       \
    atomic_begin(&a);                                                            \
    atomic_write(a, value);                                                      \
  }                                                                              \
  UPDATE_HOOK(bits, exchange, operand)                                           \
  UPDATE_HOOK(bits, fetch_add, old + operand)                                    \
  UPDATE_HOOK(bits, fetch_sub, old - operand)                                    \
  UPDATE_HOOK(bits, fetch_and, (old & operand))                                  \
  UPDATE_HOOK(bits, fetch_or, old | operand)                                     \
  SWAP_HOOK(bits, strong, false)                                                 \
  SWAP_HOOK(bits, weak, watching && !machine_random(8))

ATOMIC_HOOKS(8)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)
