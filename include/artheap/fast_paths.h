// The inline halves of artheap.h's calls, the same under every collector. Each is a test and, when
// the test fails, a call. Nothing here is for an embedder to name.
//
// Atomics use the compiler's spelling of C11's operations, so that C++ can include this too.
#ifndef ARTHEAP_FAST_PATHS_H
#define ARTHEAP_FAST_PATHS_H

#ifndef ARTHEAP_H
#error "include artheap.h instead"
#endif

#define ART_ALWAYS_INLINE static inline __attribute__((always_inline, unused))
#define ART_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#if defined(__SANITIZE_THREAD__)
#define ART_UNDER_TSAN 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define ART_UNDER_TSAN 1
#endif
#endif

// A slot's load pairs with the release that stored it. Whatever is read through the reference has
// an address that depends on it, which both processors keep in order. TSan needs to be told, and
// so does the model of weak memory; otherwise compilers would make a costly acquire of it.
#ifdef ART_UNDER_TSAN
#define ART_SLOT_LOAD_ORDER __ATOMIC_CONSUME
#else
#define ART_SLOT_LOAD_ORDER __ATOMIC_RELAXED
#endif

// The barrier table has a byte of these flags for each 256 KiB of addresses. It is indexed by
// masked address bits, so any 64-bit value has a byte; the slow paths weed out the strays.
enum {
  ART_TABLE_SHIFT = 18,
  ART_TABLE_BYTES = 1 << 22,
  ART_TABLE_TRACED = 0x03,   // loading a value from here may be slow, or overwriting one
  ART_TABLE_WATCHED = 0x04,  // storing into a holder from here is slow,
  ART_TABLE_WANTED = 0x18,   // if the value is from here
};

#define ART_FIELDS(...) ((const art_field[]){__VA_ARGS__})
#define ART_COUNT_FIELDS(...) (sizeof ART_FIELDS(__VA_ARGS__) / sizeof(art_field))

enum { ART_HEADER_FROZEN = 0x80, ART_KIND_SHIFT = 8 };

#define ART_ADDRESS_BITS ((art_value)0x0000FFFFFFFFFFF8)

// Memory that one thread hands out by bumping `next`. It is zeroed, unless it is for unzeroed
// types.
typedef struct {
  char *next;
  char *end;
} art_cursor;

enum { ART_CURSORS = 55 };

struct art_mutator {
  art_slot *root_top;
  art_slot *root_end;
  const uint8_t *table;
  art_value tag;
  // From a flip until the trace has ended, each of ART_TABLE_TRACED is in at least one of these.
  uint32_t slow_to_load, slow_to_overwrite;
  uint32_t requests;  // not zero when the next poll has something to do
  // The first is always empty, for types that never go inline. The next two are for a space that
  // bumps all sizes together, and the rest are for size classes.
  art_cursor cursors[ART_CURSORS];
};

struct art_type {
  art_header header;
  size_t rounded_size;  // what art_new needs of a cursor
  size_t cursor_offset;
  size_t elements_offset;
  size_t element_size;
  size_t inline_lengths;  // arrays shorter than this bump the cursor
};

void *art_new_slow(art_mutator *m, const art_type *type);
void *art_new_array_slow(art_mutator *m, const art_type *type, size_t length);
__attribute__((cold)) uint64_t art_load_slow(art_mutator *m, const art_slot *slot, uint64_t bits);
void art_store_slow(art_mutator *m, void *holder, art_slot *slot, uint64_t bits, bool is_object);
__attribute__((cold)) art_slot *art_keep_slow(art_mutator *m, uint64_t bits, bool is_object);
__attribute__((cold)) art_slot *art_scope_open_slow(art_mutator *m);
__attribute__((cold)) void art_scope_close_slow(art_mutator *m, art_slot *top);
__attribute__((cold)) void art_poll_slow(art_mutator *m);

static inline size_t art_table_index(uint64_t bits) {
  return (bits >> ART_TABLE_SHIFT) & (ART_TABLE_BYTES - 1);
}

// Relaxed: a byte that matters was set before a flip that stopped this thread, or before the store
// that published the value from which its address is computed.
static inline unsigned art_table_byte(const uint8_t *table, uint64_t bits) {
  return __atomic_load_n(&table[art_table_index(bits)], __ATOMIC_RELAXED);
}

static inline art_cursor *art_cursor_for(art_mutator *m, const art_type *type) {
  return (art_cursor *)((char *)m + type->cursor_offset);
}

static inline bool art_cursor_fits(const art_cursor *cursor, size_t size) {
  return (uintptr_t)cursor->next + size <= (uintptr_t)cursor->end;
}

static inline void *art_cursor_bump(art_cursor *cursor, size_t size) {
  char *start = cursor->next;
  if (!start) __builtin_unreachable();  // spares the caller its own test for NULL
  cursor->next = start + size;
  return start;
}

ART_INLINE void *art_new(art_mutator *m, const art_type *type) {
  art_cursor *cursor = art_cursor_for(m, type);
  if (ART_UNLIKELY(!art_cursor_fits(cursor, type->rounded_size))) return art_new_slow(m, type);
  art_header *object = (art_header *)art_cursor_bump(cursor, type->rounded_size);
  *object = type->header;
  return object;
}

ART_INLINE void *art_new_array(art_mutator *m, const art_type *type, size_t length) {
  art_cursor *cursor = art_cursor_for(m, type);
  size_t size = (type->elements_offset + length * type->element_size + 7) & ~(size_t)7;
  if (ART_UNLIKELY(length >= type->inline_lengths || !art_cursor_fits(cursor, size))) {
    return art_new_array_slow(m, type, length);
  }
  art_array *array = (art_array *)art_cursor_bump(cursor, size);
  array->header = type->header;
  array->length = length;
  return array;
}

// Relaxed: these bits never change, though others in the word may.
ART_INLINE unsigned art_kind(const void *object) {
  return (uint8_t)(__atomic_load_n(&((const art_header *)object)->bits, __ATOMIC_RELAXED) >>
                   ART_KIND_SHIFT);
}

// Relaxed: a frozen object reaches another thread as any object does.
ART_INLINE bool art_is_frozen(const void *object) {
  return __atomic_load_n(&((const art_header *)object)->bits, __ATOMIC_RELAXED) & ART_HEADER_FROZEN;
}

ART_INLINE art_value art_box(const art_mutator *m, const void *object) {
  return (uintptr_t)object | m->tag;
}

ART_INLINE void *art_unbox(art_value reference) {
  return (void *)(uintptr_t)(reference & ART_ADDRESS_BITS);
}

// The labels come first because their test need not wait for the slot. Work that waits for a cache
// miss keeps the processor from starting the next one. Relaxed: they are set while this thread is
// stopped.
ART_INLINE art_value art_load_value(art_mutator *m, const art_slot *slot) {
  uint64_t bits = __atomic_load_n(&slot->bits, ART_SLOT_LOAD_ORDER);
  unsigned labels = __atomic_load_n(&m->slow_to_load, __ATOMIC_RELAXED);
  if (ART_UNLIKELY(labels) && (art_table_byte(m->table, bits) & labels)) {
    bits = art_load_slow(m, slot, bits);
  }
  return bits;
}

ART_INLINE void *art_load(art_mutator *m, const art_slot *slot) {
  return art_unbox(art_load_value(m, slot));
}

// Relaxed, as for a load: the value is only tested.
ART_ALWAYS_INLINE bool art_overwrites_traced(const art_mutator *m, const art_slot *slot) {
  unsigned labels = __atomic_load_n(&m->slow_to_overwrite, __ATOMIC_RELAXED);
  return ART_UNLIKELY(labels) &&
         (art_table_byte(m->table, __atomic_load_n(&slot->bits, __ATOMIC_RELAXED)) & labels);
}

// `is_object` tells check mode that the bits came from a pointer.
ART_ALWAYS_INLINE void art_store_bits(art_mutator *m, void *holder, art_slot *slot, uint64_t bits,
                                      bool is_object) {
  if (ART_UNLIKELY(art_table_byte(m->table, (uintptr_t)holder) & ART_TABLE_WATCHED) &&
      ((art_table_byte(m->table, bits) & ART_TABLE_WANTED) || art_overwrites_traced(m, slot))) {
    art_store_slow(m, holder, slot, bits, is_object);
  } else {
    __atomic_store_n(&slot->bits, bits, __ATOMIC_RELEASE);  // pairs with ART_SLOT_LOAD_ORDER
  }
}

ART_INLINE void art_store_value(art_mutator *m, void *holder, art_slot *slot, art_value value) {
  art_store_bits(m, holder, slot, value, false);
}

ART_INLINE void art_store(art_mutator *m, void *holder, art_slot *slot, void *object) {
  art_store_bits(m, holder, slot, art_box(m, object), true);
}

// The test is the one that art_keep is about to make, so the compiler makes it once.
ART_INLINE art_scope art_scope_open(art_mutator *m) {
  art_scope scope = {m->root_top};
  if (ART_UNLIKELY(scope.top >= m->root_end)) scope.top = art_scope_open_slow(m);
  return scope;
}

ART_INLINE void art_scope_close(art_mutator *m, art_scope scope) {
  if (ART_UNLIKELY(scope.top > m->root_top)) {
    art_scope_close_slow(m, scope.top);
  } else {
    m->root_top = scope.top;
  }
}

ART_ALWAYS_INLINE art_root art_keep_bits(art_mutator *m, uint64_t bits, bool is_object) {
  art_root root = {m->root_top, m->tag};
  if (ART_UNLIKELY(root.cell >= m->root_end)) {
    root.cell = art_keep_slow(m, bits, is_object);
  } else {
    root.cell->bits = bits;
    m->root_top = root.cell + 1;
  }
  return root;
}

ART_INLINE art_root art_keep_value(art_mutator *m, art_value value) {
  return art_keep_bits(m, value, false);
}

ART_INLINE art_root art_keep(art_mutator *m, void *object) {
  return art_keep_bits(m, art_box(m, object), true);
}

ART_INLINE art_value art_get_value(art_root root) {
  return root.cell->bits;
}

ART_INLINE void *art_get(art_root root) {
  return art_unbox(root.cell->bits);
}

ART_INLINE void art_set_value(art_root root, art_value value) {
  root.cell->bits = value;
}

ART_INLINE void art_set(art_root root, void *object) {
  root.cell->bits = (uintptr_t)object | root.tag;
}

// Relaxed: the slow path takes the lock under which the request was made.
ART_INLINE void art_poll(art_mutator *m) {
  if (ART_UNLIKELY(__atomic_load_n(&m->requests, __ATOMIC_RELAXED))) art_poll_slow(m);
}

#endif
