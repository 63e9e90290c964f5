// The inline halves of artheap.h's calls, the same under every collector. Each is a test and, when
// the test fails, a call. Nothing here is for an embedder to name.
//
// Atomics use the compiler's spelling of C11's operations, so that C++ can include this too.
#ifndef ARTHEAP_FAST_PATHS_H
#define ARTHEAP_FAST_PATHS_H

#ifndef ARTHEAP_H
#error "include artheap.h instead"
#endif

#define ART_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#if defined(__SANITIZE_THREAD__)
#define ART_UNDER_TSAN 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define ART_UNDER_TSAN 1
#endif
#endif

// A slot's load pairs with the release that stored it. Whatever is read through the reference has
// an address that depends on it, which both processors keep in order; TSan needs to be told.
#ifdef ART_UNDER_TSAN
#define ART_SLOT_LOAD_ORDER __ATOMIC_ACQUIRE
#else
#define ART_SLOT_LOAD_ORDER __ATOMIC_RELAXED
#endif

// The barrier table has a byte of these flags for each 256 KiB of addresses. It is indexed by
// masked address bits, so any 64-bit value has a byte; the slow paths weed out the strays.
enum {
  ART_TABLE_SHIFT = 18,
  ART_TABLE_BYTES = 1 << 22,
  ART_TABLE_TRACED = 0x03,   // loading a value from here is slow
  ART_TABLE_WATCHED = 0x04,  // storing into a holder from here is slow,
  ART_TABLE_WANTED = 0x18,   // if the value is from here
};

// Zeroed memory that one thread hands out by bumping `next`.
typedef struct {
  char *next;
  char *end;
} art_cursor;

enum { ART_CURSORS = 2 };

struct art_mutator {
  art_cursor cursors[ART_CURSORS];  // the first is always empty, for types that never go inline
  art_slot *root_top;
  art_slot *root_end;
  const uint8_t *table;
  uint32_t requests;  // not zero when the next poll has something to do
};

struct art_type {
  art_header header;
  size_t rounded_size;  // of a fixed object, or an empty array
  size_t cursor_offset;
  size_t elements_offset;
  size_t element_size;
  size_t inline_lengths;  // arrays shorter than this bump the cursor
};

void *art_new_slow(art_mutator *m, const art_type *type);
void *art_new_array_slow(art_mutator *m, const art_type *type, size_t length);
__attribute__((cold)) uint64_t art_load_slow(art_mutator *m, const art_slot *slot, uint64_t bits);
void art_store_slow(art_mutator *m, void *holder, art_slot *slot, uint64_t bits);
__attribute__((cold)) art_slot *art_keep_slow(art_mutator *m);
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
  return (art_cursor *)((char *)m->cursors + type->cursor_offset);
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

ART_INLINE void *art_load(art_mutator *m, const art_slot *slot) {
  uint64_t bits = __atomic_load_n(&slot->bits, ART_SLOT_LOAD_ORDER);
  if (ART_UNLIKELY(art_table_byte(m->table, bits) & ART_TABLE_TRACED)) {
    bits = art_load_slow(m, slot, bits);
  }
  return (void *)(uintptr_t)bits;
}

ART_INLINE void art_store(art_mutator *m, void *holder, art_slot *slot, void *value) {
  uint64_t bits = (uintptr_t)value;
  if (ART_UNLIKELY(art_table_byte(m->table, (uintptr_t)holder) & ART_TABLE_WATCHED) &&
      (art_table_byte(m->table, bits) & ART_TABLE_WANTED)) {
    art_store_slow(m, holder, slot, bits);
  } else {
    __atomic_store_n(&slot->bits, bits, __ATOMIC_RELEASE);  // pairs with ART_SLOT_LOAD_ORDER
  }
}

ART_INLINE art_scope art_scope_open(art_mutator *m) {
  art_scope scope = {m->root_top};
  return scope;
}

ART_INLINE void art_scope_close(art_mutator *m, art_scope scope) {
  m->root_top = scope.top;
}

ART_INLINE art_root art_keep(art_mutator *m, void *object) {
  art_root root = {m->root_top};
  if (ART_UNLIKELY(root.cell >= m->root_end)) {
    root.cell = art_keep_slow(m);
  } else {
    root.cell->bits = (uintptr_t)object;
    m->root_top = root.cell + 1;
  }
  return root;
}

ART_INLINE void *art_get(art_root root) {
  return (void *)(uintptr_t)root.cell->bits;
}

ART_INLINE void art_set(art_root root, void *object) {
  root.cell->bits = (uintptr_t)object;
}

// Relaxed: the slow path takes the lock under which the request was made.
ART_INLINE void art_poll(art_mutator *m) {
  if (ART_UNLIKELY(__atomic_load_n(&m->requests, __ATOMIC_RELAXED))) art_poll_slow(m);
}

#endif
