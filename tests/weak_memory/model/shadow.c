#include "tests/weak_memory/model/shadow.h"

#include <string.h>

#include "base/units.h"
#include "tests/weak_memory/model/sites.h"
#include "tests/weak_memory/model/trial.h"

enum { WORD_BYTES = 8, LINE_BYTES = 32 * WORD_BYTES, BUCKETS = 4096 };

// The latest of its kind, by one thread to some bytes of a word.
typedef struct access_record {
  struct access_record *next;
  const void *pc;
  size_t time;
  uint8_t thread, kind, byte_mask;
} access_record;

typedef struct atomic {
  struct atomic *next;
  const void *address;
  location *location;
} atomic;

typedef struct {
  access_record *accesses;
  atomic *atomics;
} word;

typedef struct line {
  struct line *next;
  uintptr_t start;
  word words[LINE_BYTES / WORD_BYTES];
} line;

static line *buckets[BUCKETS];
static _Alignas(max_align_t) char storage[64 * MIB];
static size_t used_bytes;

static void *take(size_t bytes) {
  void *memory = storage + used_bytes;
  used_bytes += round_up(bytes, _Alignof(max_align_t));
  if (used_bytes > sizeof storage) trial_fail("the run touches too much memory to shadow");
  return memset(memory, 0, bytes);
}

void shadow_reset(void) {
  memset(buckets, 0, sizeof buckets);
  used_bytes = 0;
}

static word *word_at(uintptr_t address) {
  uintptr_t start = round_down(address, LINE_BYTES);
  line **bucket = &buckets[scramble(start) % BUCKETS], *l = *bucket;
  while (l && l->start != start) l = l->next;
  if (!l) {
    l = take(sizeof *l);
    l->next = *bucket;
    l->start = start;
    *bucket = l;
  }
  return &l->words[(address - start) / WORD_BYTES];
}

static bool conflict(const access_record *a, const access_record *b) {
  return (a->byte_mask & b->byte_mask) && ((a->kind | b->kind) & ACCESS_WRITES) &&
         !(a->kind & b->kind & ACCESS_ATOMIC);
}

static void report_race(const access_record *now, const access_record *earlier) {
  static const char *const kinds[] = {"read", "write", "atomic read", "atomic write"};
  trial_fail("data race\n  thread %u's %s in %s\n  is not ordered after\n  thread %u's %s in %s",
             now->thread, kinds[now->kind], site_at(now->pc)->place, earlier->thread,
             kinds[earlier->kind], site_at(earlier->pc)->place);
}

static void access_word(word *w, access_record now, const vector_clock *clock) {
  access_record *own = NULL;
  for (access_record *a = w->accesses; a; a = a->next) {
    if (a->thread != now.thread) {
      if (a->time > clock->times[a->thread] && conflict(a, &now)) report_race(&now, a);
    } else if (a->kind == now.kind && a->byte_mask == now.byte_mask) {
      own = a;
    }
  }
  now.next = own ? own->next : w->accesses;
  if (!own) own = w->accesses = take(sizeof *own);
  *own = now;

  // A plain write follows every store that it does not race with, and comes before every load.
  for (atomic **link = &w->atomics; now.kind == ACCESS_WRITES && *link;) {
    if (now.byte_mask >> (uintptr_t)(*link)->address % WORD_BYTES & 1) {
      *link = (*link)->next;
    } else {
      link = &(*link)->next;
    }
  }
}

static access_record access_now(unsigned kind, const void *pc) {
  unsigned thread = machine_thread();
  // The thread's next release has this time, or a later one.
  return (access_record){NULL, pc, machine_clock()->times[thread] + 1, thread, kind, UINT8_MAX};
}

void shadow_access(const void *address, size_t bytes, unsigned kind, const void *pc) {
  access_record now = access_now(kind, pc);
  for (uintptr_t at = (uintptr_t)address, end = at + bytes, count; at < end; at += count) {
    count = MIN(end - at, WORD_BYTES - at % WORD_BYTES);
    now.byte_mask = ((1U << count) - 1) << at % WORD_BYTES;
    access_word(word_at(at), now, machine_clock());
  }
}

location *shadow_location(const void *address, uint64_t value) {
  word *w = word_at((uintptr_t)address);
  atomic *a = w->atomics;
  while (a && a->address != address) a = a->next;
  if (!a) {
    a = take(sizeof *a);
    *a = (atomic){w->atomics, address, NULL};
    w->atomics = a;
  }
  // The kernel's writes are unseen, and so are those of a short memset that gcc has expanded.
  if (!a->location || location_newest(a->location) != value) {
    a->location = location_init(take(location_bytes()), value);
  }
  return a->location;
}

void shadow_free(const void *address, size_t bytes, const void *pc) {
  uintptr_t from = (uintptr_t)address, to = from + bytes;
  for (size_t i = 0; i < BUCKETS; i++) {
    for (line *l = buckets[i]; l; l = l->next) {
      for (uintptr_t at = MAX(from, l->start); at < MIN(to, l->start + LINE_BYTES);
           at += WORD_BYTES) {
        word *w = &l->words[(at - l->start) / WORD_BYTES];
        access_word(w, access_now(ACCESS_WRITES, pc), machine_clock());
        *w = (word){0};
      }
    }
  }
}
