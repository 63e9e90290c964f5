// Forwarding one reference: copying its object out of from-space, or marking it where it is. The
// tracer's loop, the load barrier and the roots all come through here, with a worker that has
// joined.
//
// `solo` is a constant, and says that no other thread can touch the heap.
#pragma once

#include <string.h>

#include "base/race_points.h"
#include "collectors/engine/phases.h"

// A thread that loses the race for an object may still be reading it when the winner has flagged it
// to stay and begun to write. As under a sequence lock, the failed swap of the header throws that
// copy away unseen. TSan cannot know that, so it is not shown these reads. To keep the loser out
// would take a second swap for every copy, or a barrier that waits for another thread.
__attribute__((no_sanitize("thread"), unused)) static inline uint64_t read_unvalidated(
    const char *from) {
  uint64_t word;
  __builtin_memcpy(&word, from, sizeof word);
  return word;
}

// The winner of a copy makes them again in TSan's sight, so only those that are thrown away escape.
ALWAYS_INLINE void show_reads_to_tsan(const char *from, size_t bytes) {
#ifdef ART_UNDER_TSAN
  for (size_t at = sizeof(art_header); at < bytes; at += sizeof(uint64_t)) {
    __asm__ volatile("" : : "r"(*(const volatile uint64_t *)(from + at)));
  }
#endif
  (void)from, (void)bytes;
}

ALWAYS_INLINE void copy_body(char *to, const char *from, size_t bytes) {
#ifndef ART_UNDER_TSAN
  if (bytes > 8 * sizeof(uint64_t)) {
    memcpy(to + sizeof(art_header), from + sizeof(art_header), bytes - sizeof(art_header));
    return;
  }
#endif
  for (size_t at = sizeof(art_header); at < bytes; at += sizeof(uint64_t)) {
    uint64_t word = read_unvalidated(from + at);
    __asm__("" : "+r"(word));  // or the compiler makes the loop a call, which is slower
    memcpy(to + at, &word, sizeof word);
  }
}

ALWAYS_INLINE const type_info *type_for(const engine_worker *w, uint64_t header) {
  return type_in_header(w->types, header);
}

// Starts the cache misses that visiting the slot will take. Returns whether it needs a visit.
ALWAYS_INLINE bool prefetch_target(const engine_worker *w, const art_slot *slot) {
  uint64_t bits = __atomic_load_n(&slot->bits, __ATOMIC_RELAXED);
  unsigned label = art_table_byte(w->addresses.table, bits);
  if (!(label & ART_TABLE_TRACED)) return false;
  __builtin_prefetch((void *)(uintptr_t)bits);
  if (label & LABEL_MARK) {
    prefetch_mark(w->addresses.marks, bits);
  } else {
    __builtin_prefetch((void *)(uintptr_t)(bits + 64));  // most objects end by the next line
  }
  return true;
}

// A run this long is prefetched when it is popped, and a shorter one when it is pushed.
enum { WIDE_RUN_SLOTS = 4 };

ALWAYS_INLINE void push_run(slot_run run, void *context) {
  engine_worker *w = context;
  bool needed = run.count >= WIDE_RUN_SLOTS;
  if (!needed) {
    for (size_t i = 0; i < run.count; i++) needed |= prefetch_target(w, slot_run_at(run, i));
  }
  if (needed) tracer_push(&w->tracer, run);
}

void scan_rare(engine_worker *w, void *original, void *object, uint64_t header, size_t bytes);

// For the one thread that won the object. `original` is where it was at the flip.
ALWAYS_INLINE void turn_grey(engine_worker *w, void *original, void *object, uint64_t header,
                             size_t bytes, bool young) {
  RACE_POINT(RACE_WON);
  w->tally.live_bytes += bytes;
  w->tally.young_live_bytes += young ? bytes : 0;
  if (ART_UNLIKELY(header & w->rare_flags)) {
    scan_rare(w, original, object, header, bytes);
  } else {
    object_each_run(type_for(w, header), object, push_run, w);
  }
}

// For the statistics. Old objects in a run that was filled up count too.
ALWAYS_INLINE bool was_young(const engine_worker *w, const void *object, unsigned label) {
  if (label & LABEL_MIXED) return relaxed_load(birth_of(&w->addresses, object)) + 1 == w->epoch;
  return label & ART_TABLE_WANTED;
}

// Whether an object that is under LABEL_MARK is known to survive the cycle whose flip begins
// `epoch`.
ALWAYS_INLINE bool is_marked_or_new(const address_space *addresses, uint64_t epoch,
                                    const void *object, unsigned label) {
  return is_marked(addresses->marks, object) ||
         ((label & LABEL_MIXED) && relaxed_load(birth_of(addresses, object)) == epoch);
}

ALWAYS_INLINE void mark_in_place(engine_worker *w, void *object, uint64_t header, unsigned label,
                                 bool solo) {
  const type_info *type = type_for(w, header);
  size_t bytes = object_bytes(type, object);
  size_t extent = bytes > MAX_MARKED_BYTES ? BYTES_PER_MARK : bytes;
  if (mark_extent(w->addresses.marks, object, extent, solo)) {
    turn_grey(w, object, object, header, bytes, was_young(w, object, label));
  }
}

void mark_unmoved(engine_worker *w, void *object);

// For a copy that the cursor has no room for. Returns NULL if there is none anywhere.
char *take_room_for_copy(engine_worker *w, const art_cursor *cursor, size_t bytes);

// Leaves a from-space object where it is, unless another thread copies it first.
void *stay(engine_worker *w, void *object, uint64_t header, unsigned label);

// No thread holds a from-space reference, so the object does not change while it is copied.
ALWAYS_INLINE void *evacuate(engine_worker *w, void *object, unsigned label, bool solo) {
  uint64_t header = header_load(object);
  if (is_settled(header)) return settled_address(object, header);
  const type_info *type = type_for(w, header);
  size_t bytes = object_bytes(type, object);
  art_cursor *cursor = label & w->newborn_bits ? &w->survivor_cursor : &w->copy_cursor;
  char *copy = art_cursor_fits(cursor, bytes) ? art_cursor_bump(cursor, bytes)
                                              : take_room_for_copy(w, cursor, bytes);
  if (ART_UNLIKELY(!copy)) return stay(w, object, header, label);

  // To-space is cold, and the swap below waits for every store before it.
  __builtin_prefetch((void *)((uintptr_t)copy + KIB), 1);
  copy_body(copy, object, bytes);
  ((art_header *)copy)->bits = header;
  RACE_POINT(RACE_COPIED);
  if (solo) {
    ((art_header *)object)->bits = header_forwarding_to(copy);
  } else if (ART_UNLIKELY(!header_replace(object, &header, header_forwarding_to(copy)))) {
    // A piece of its own may end just where the buffer's region begins.
    if (cursor->next == copy + bytes && (uintptr_t)(copy + bytes) % CHUNK_BYTES)
      cursor->next = copy;
    return settled_address(object, header);
  }
  show_reads_to_tsan(object, bytes);
  _Atomic bool *noted = copied_from(&w->addresses, object);
  if (!relaxed_load(noted)) relaxed_store(noted, true);  // tested, since tracers share the line
  w->tally.copied_bytes += bytes;
  turn_grey(w, object, copy, header, bytes, was_young(w, object, label));
  return copy;
}

// `label` is the object's, and has one of ART_TABLE_TRACED.
ALWAYS_INLINE void *forward(engine_worker *w, void *object, unsigned label, bool solo) {
  if (label & LABEL_EVACUATE) return evacuate(w, object, label, solo);
  if (ART_UNLIKELY(label & LABEL_UNMOVED)) {
    mark_unmoved(w, object);
  } else if (!is_marked_or_new(&w->addresses, w->epoch, object, label)) {
    mark_in_place(w, object, header_load(object), label, solo);
  }
  return object;
}
