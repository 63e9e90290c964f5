// The record before each object of a collector that counts references. Any thread.
//
//   bits 63-30  how many counted slots refer to it     bit 3  awaited: it has, or had, dependents
//   bits 29-8   the last release point to spare it     bit 2  disowned: its finalizers are next
//   bit 7       the collector's own, and 6 if local    bit 1  dying
//   bit 6       cyclic: it leads a cycle, whose inner references are not counted
//   bit 5       member: its leader counts for it       bit 0  listed: `next` is in use
//   bit 4       local: one thread changes the word, without atomic operations, and it has no stamp
//
// Threads' roots are not counted, so a count of zero only makes an object a candidate. It dies in a
// release point whose stamp it does not have. docs/counting.md says who stamps it, and why.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/atomics.h"

typedef struct count_record {
  _Atomic uint64_t state;
  union {
    // For whoever set COUNT_LISTED, and then for the owner of the list. A member's is its leader's.
    struct count_record *next;
    size_t tally;  // for the owner of a local object that is not listed
  };
} count_record;

enum {
  COUNT_LISTED = 1,
  COUNT_DYING = 2,
  COUNT_DISOWNED = 4,
  COUNT_AWAITED = 8,
  COUNT_LOCAL = 16,
  COUNT_MEMBER = 32,
  COUNT_CYCLIC = 64,
};

// There is room to count every slot of the largest heap. A stamp that has come round again only
// spares its object until the next release point.
#define STAMP_ONE ((uint64_t)1 << 8)
#define COUNT_ONE ((uint64_t)1 << 30)
#define STAMP_BITS (COUNT_ONE - STAMP_ONE)

// For a change that leaves the stamp alone.
#define NO_STAMP UINT64_MAX

static inline count_record *count_record_of(const void *object) {
  return (count_record *)object - 1;
}

static inline uint64_t count_state(const void *object) {
  return relaxed_load(&count_record_of(object)->state);
}

// The object that is counted, stamped and awaited in this one's place: itself, unless it is a
// member.
static inline const void *count_leader(const void *object) {
  return count_state(object) & COUNT_MEMBER ? count_record_of(object)->next + 1 : object;
}

// On failure, loads the current state into `expected`.
static inline bool count_replace(const void *object, uint64_t *expected, uint64_t desired) {
  _Atomic uint64_t *state = &count_record_of(object)->state;
  if (!(desired & COUNT_LOCAL)) return atomic_compare_exchange_strong(state, expected, desired);
  relaxed_store(state, desired);
  return true;
}

static inline uint64_t with_stamp(uint64_t state, uint64_t stamp) {
  return stamp == NO_STAMP || (state & COUNT_LOCAL) ? state : (state & ~STAMP_BITS) | stamp;
}

// ---- Candidates. A list is for one thread at a time, and never runs out of room.

typedef struct {
  count_record *first, *last;
} count_list;

static inline void count_list_push(count_list *list, const void *object) {
  count_record *record = count_record_of(object);
  record->next = list->first;
  if (!list->first) list->last = record;
  list->first = record;
}

// Writes no link that is right already, so a list that is passed on in order dirties no page.
static inline void count_list_append(count_list *list, const void *object) {
  count_record *record = count_record_of(object);
  count_record **link = list->first ? &list->last->next : &list->first;
  if (*link != record) *link = record;
  list->last = record;
}

// NULL if it is empty.
static inline void *count_list_pop(count_list *list) {
  count_record *record = list->first;
  if (record) list->first = record == list->last ? NULL : record->next;
  return record ? record + 1 : NULL;
}

// Empties `from` onto the front of `list`, in constant time.
static inline void count_list_splice(count_list *list, count_list *from) {
  if (!from->first) return;
  from->last->next = list->first;
  *list = (count_list){from->first, list->first ? list->last : from->last};
  *from = (count_list){0};
}

// ---- Counting

// Relaxed: the store of the reference, or the thread's next answer, carries it to whoever could
// take the count back to zero.
static inline void count_up(const void *object) {
  count_record *record = count_record_of(count_leader(object));
  uint64_t state = relaxed_load(&record->state);
  if (state & COUNT_LOCAL) {
    relaxed_store(&record->state, state + COUNT_ONE);
  } else {
    relaxed_add(&record->state, COUNT_ONE);
  }
}

// Returns whether that made the object a candidate, which is then on `zeroes`.
static inline bool count_down(const void *object, uint64_t stamp, count_list *zeroes) {
  object = count_leader(object);
  uint64_t state = count_state(object), next;
  do {
    next = with_stamp(state - COUNT_ONE, stamp);
    if (next < COUNT_ONE) next |= COUNT_LISTED;
  } while (!count_replace(object, &state, next));
  bool is_new = next & ~state & COUNT_LISTED;
  if (is_new) count_list_push(zeroes, object);
  return is_new;
}

// Stamps the object and returns true, unless it has one of the flags in `too_late`.
static inline bool count_spare(const void *object, uint64_t stamp, uint64_t too_late) {
  object = count_leader(object);
  uint64_t state = count_state(object);
  while (!(state & too_late)) {
    uint64_t next = with_stamp(state, stamp);
    if (next == state || count_replace(object, &state, next)) return true;
  }
  return false;
}

static inline void count_set_flag(const void *object, uint64_t flag, bool is_set) {
  uint64_t state = count_state(object);
  while (!count_replace(object, &state, is_set ? state | flag : state & ~flag)) continue;
}
