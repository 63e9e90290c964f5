#include "inspect/verify.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "inspect/heap_walk.h"

typedef struct {
  heap_walk walk;  // first, so that either pointer converts to the other
  collector *collector;
  const address_space *addresses;
  art_error *error;
  bool sound;
  art_value culprit;
  bool checks_logs;
  bitmap covered, logged;  // a bit for each word of the address space
  uint32_t *counted;       // for every other word: the references met so far; NULL if none count
} verifier;

static size_t word_of(const verifier *v, const void *address) {
  return (size_t)((const char *)address - v->addresses->all.start) / sizeof(art_slot);
}

static void report(verifier *v, const art_slot *slot, const char *problem) {
  char place[256];
  v->culprit = slot->bits;
  v->walk.stopped = true;
  if (v->walk.root) {
    describe_root(v->walk.root, place, sizeof place);
  } else {
    size_t offset = (size_t)((const char *)slot - (char *)v->walk.holder);
    type_name_slot(walk_type_of(&v->walk, v->walk.holder), offset, place, sizeof place);
  }
  v->sound = fail(v->error, ART_HEAP_CORRUPT, "%s holds %#" PRIx64 ", which %s", place, slot->bits,
                  problem);
}

// What is wrong with an object that has not been seen before, or NULL.
static const char *admit(verifier *v, void *object) {
  collector *c = v->collector;
  if (!c->ops->holds(c, object, sizeof(art_header)))
    return "is not in allocated memory: it may have been held across a collection without a root";
  bool in_cycle = atomic_load(&c->active);
  size_t first = word_of(v, object);
  if (bitmap_get(&v->covered, first)) return "is inside another object";
  uint64_t header = header_load(object);
  size_t index = header_type_index(header);
  if (header & HEADER_FORWARDED) return "has moved, or has no header";
  if (!index || index >= c->parts->types.count ||
      (uint32_t)(header & ~(HEADER_KEY | HEADER_FROZEN | (in_cycle ? HEADER_STAYS : 0))) !=
          walk_type_of(&v->walk, object)->fast.header.bits) {
    return "has no valid header";
  }
  const type_info *type = walk_type_of(&v->walk, object);
  if ((type->fast.element_size && ((art_array *)object)->length > type->max_length) ||
      !c->ops->holds(c, object, object_bytes(type, object))) {
    return "runs past the end of its memory";
  }
  size_t end = first + object_bytes(type, object) / sizeof(art_slot);
  if (bitmap_find(&v->covered, first, end, true) < end) return "overlaps another object";
  unsigned traced = label_of(v->addresses, object) & ART_TABLE_TRACED & ~v->addresses->old_label;
  if (traced && !in_cycle) return "is still labelled for tracing";
  if (c->has_verdicts && c->ops->survivor(c, object) != object) return "the trace has missed";
  bitmap_fill(&v->covered, first, end, true);
  return NULL;
}

static bool should_be_logged(const verifier *v, const void *object) {
  if (!v->checks_logs || !is_young(v->addresses, object)) return false;
  return v->walk.root ? v->walk.root->info.kind == ART_ROOT_HANDLE
                      : !is_young(v->addresses, v->walk.holder);
}

static bool is_counted(const verifier *v, const art_slot *slot) {
  const heap_walk *walk = &v->walk;
  if (!walk->root)
    return !walk_type_of(walk, walk->holder)->weakness ||
           slot != &((weak_object *)walk->holder)->referent;
  return !walk->root->info.thread;
}

static bool is_missing_from_count(const verifier *v, const art_slot *slot, const void *object) {
  return v->counted && is_counted(v, slot) &&
         ++v->counted[word_of(v, object) / 2] >
             v->collector->ops->counting->count_of(v->collector, object);
}

static bool check_slot(heap_walk *walk, const art_slot *slot, bool is_new) {
  verifier *v = (verifier *)walk;
  void *object = art_unbox(slot->bits);
  const char *fault = is_new ? admit(v, object) : NULL;
  if (fault) {
    report(v, slot, fault);
    return false;
  }
  char problem[192];
  if (should_be_logged(v, object) && !bitmap_get(&v->logged, word_of(v, slot))) {
    snprintf(problem, sizeof problem,
             "is a young '%s' that was stored without the barrier, art_store",
             walk_type_of(&v->walk, object)->name);
    report(v, slot, problem);
  } else if (is_missing_from_count(v, slot, object)) {
    snprintf(problem, sizeof problem,
             "is a '%s' with more references than its count: one was stored without the barrier, "
             "art_store, or put in a parked set",
             walk_type_of(&v->walk, object)->name);
    report(v, slot, problem);
  } else if (v->walk.root && v->walk.root->info.kind == ART_ROOT_PARKED) {
    if (v->walk.root->settled && v->collector->parts->generational &&
        is_young(v->addresses, object))
      report(v, slot, "was put there while the set was parked");
  }
  return true;
}

static void note_log(verifier *v, const run_block *log) {
  for (size_t i = 0; i < log->count; i++) {
    size_t first = word_of(v, log->runs[i].first);
    bitmap_fill(&v->logged, first, first + log->runs[i].count, true);
  }
}

static void note_logs(verifier *v) {
  const remembered_set *set = v->collector->barriers.remembered;
  v->checks_logs = remembered_set_is_complete(set);
  if (!v->checks_logs) return;
  for (const run_block *log = set->full.head; log; log = log->next) note_log(v, log);
  for (const mutator *m = v->collector->parts->threads.all; m; m = m->next) {
    if (m->log) note_log(v, m->log);
  }
}

bool verify_heap(collector *c, art_error *error, art_value *culprit) {
  verifier v = {.walk = {c->parts, WALK_EVERY_SLOT, .meet = check_slot},
                .collector = c,
                .addresses = &c->parts->addresses,
                .error = error,
                .sound = true};
  size_t words = v.addresses->all.bytes / sizeof(art_slot);
  bool has_memory = bitmap_init(&v.covered, words) && bitmap_init(&v.logged, words);
  size_t counted_bytes = words / 2 * sizeof *v.counted;
  if (has_memory && c->ops->counting) has_memory = (v.counted = pages_map(counted_bytes));
  if (has_memory) note_logs(&v);
  if (!has_memory || !heap_walk_run(&v.walk))
    v.sound = fail(error, ART_SYSTEM_REFUSED, "no memory to verify the heap");
  heap_walk_destroy(&v.walk);
  pages_unmap(v.counted, counted_bytes);
  bitmap_destroy(&v.covered);
  bitmap_destroy(&v.logged);
  *culprit = v.culprit;
  return v.sound;
}
