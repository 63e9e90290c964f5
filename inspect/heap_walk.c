#include "inspect/heap_walk.h"

#include <stdlib.h>

#include "inspect/leaked_cycles.h"

// Without a trail, more unscanned objects than this wait in a bitmap, so that the walk's memory
// does not depend on the shape of the heap.
enum { MAX_UNSCANNED = 1 << 15 };

// A soft reference or an ephemeron, with a slot that cannot be followed yet.
typedef struct {
  void *holder;
  size_t holder_arrival;
  size_t next;  // in its bucket, plus one
} deferred;

// Stops the walk unless the system has granted the memory.
static bool granted(heap_walk *walk, bool has_memory) {
  if (!has_memory) walk->stopped = walk->lacked_memory = true;
  return has_memory;
}

void *walk_append(heap_walk *walk, walk_list *list, size_t item_bytes) {
  if (list->count == list->capacity) {
    size_t capacity = MAX(2 * list->capacity, 1024);
    void *larger = reallocarray(list->items, capacity, item_bytes);
    if (!granted(walk, larger)) return NULL;
    *list = (walk_list){larger, list->count, capacity};
  }
  return (char *)list->items + list->count++ * item_bytes;
}

// ---- Reaching an object

static bool needs_scan(const heap_walk *walk, const void *object) {
  return type_has_slots(walk_type_of(walk, object)) || (header_load(object) & HEADER_KEY);
}

// Check mode walks a small heap at every allocation, so what few walks need is mapped late.
static void overflow(heap_walk *walk, void *object) {
  object_set *set = &walk->overflow;
  if (!granted(walk, set->start || object_set_init(set, &walk->parts->addresses))) return;
  object_set_add(set, object);
  walk->overflowed = true;
}

static void arrive(heap_walk *walk, void *object, const art_slot *slot) {
  arrival how = {object, slot, walk->holder_arrival};
  if (walk->kind != WALK_SHORTEST) {
    if (!needs_scan(walk, object)) return;
    if (walk->arrivals.count == MAX_UNSCANNED) {
      overflow(walk, object);
      return;
    }
  } else if (walk->root) {
    how = (arrival){object, NULL, walk->trail_roots.count};
    found_root *root = walk_append(walk, &walk->trail_roots, sizeof *root);
    if (root) *root = *walk->root;
  }
  arrival *last = walk_append(walk, &walk->arrivals, sizeof *last);
  if (last) *last = how;
}

static void follow(heap_walk *walk, const art_slot *slot) {
  if (walk->stopped || !is_reference(&walk->parts->addresses, slot->bits)) return;
  void *object = art_unbox(slot->bits);
  bool is_new = !object_set_has(&walk->reached, object);
  if ((walk->meet && !walk->meet(walk, slot, is_new)) || !is_new) return;
  object_set_add(&walk->reached, object);
  if (walk->cycles.count) walk->reached_bytes += object_bytes(walk_type_of(walk, object), object);
  arrive(walk, object, slot);
}

static void follow_run(slot_run run, void *context) {
  for (size_t i = 0; i < run.count; i++) follow(context, slot_run_at(run, i));
}

// ---- References and ephemerons

static void defer(heap_walk *walk, walk_list *list, size_t next) {
  deferred *last = walk_append(walk, list, sizeof *last);
  if (last) *last = (deferred){walk->holder, walk->holder_arrival, next};
}

static void follow_deferred(heap_walk *walk, deferred d, const art_slot *slot) {
  walk->holder = d.holder;
  walk->holder_arrival = d.holder_arrival;
  follow(walk, slot);
}

static size_t buckets_bytes(const heap_walk *walk) {
  return walk->parts->references.bucket_count * sizeof *walk->waiting_by_key;
}

static size_t *bucket_of(const heap_walk *walk, const void *key) {
  return &walk->waiting_by_key[scramble((uintptr_t)key) % walk->parts->references.bucket_count];
}

static void scan_ephemeron(heap_walk *walk, const art_ephemeron *ephemeron) {
  const art_slot *key = &ephemeron->weak.referent;
  if (walk_target(walk, key)) {
    follow(walk, &ephemeron->value);
  } else if (key->bits) {
    if (!walk->waiting_by_key) walk->waiting_by_key = pages_map(buckets_bytes(walk));
    if (!granted(walk, walk->waiting_by_key)) return;
    size_t *bucket = bucket_of(walk, art_unbox(key->bits));
    defer(walk, &walk->waiting, *bucket);
    *bucket = walk->waiting.count;
  }
}

static void release_waiting(heap_walk *walk, const void *key) {
  for (size_t *link = bucket_of(walk, key); *link;) {
    deferred *d = (deferred *)walk->waiting.items + (*link - 1);
    const art_ephemeron *ephemeron = d->holder;
    if (art_unbox(ephemeron->weak.referent.bits) == key) {
      *link = d->next;
      follow_deferred(walk, *d, &ephemeron->value);
    } else {
      link = &d->next;
    }
  }
}

const art_ephemeron *walk_next_waiting(const heap_walk *walk, const void *key, size_t *place) {
  if (!walk->waiting.count || !(header_load(key) & HEADER_KEY)) return NULL;
  const deferred *all = walk->waiting.items;
  for (size_t next = *place ? all[*place - 1].next : *bucket_of(walk, key); next;
       next = all[next - 1].next) {
    const art_ephemeron *ephemeron = all[next - 1].holder;
    *place = next;
    if (art_unbox(ephemeron->weak.referent.bits) == key) return ephemeron;
  }
  return NULL;
}

static void scan_reference(heap_walk *walk, const art_reference *reference, bool is_soft) {
  follow(walk, &reference->queue);
  follow(walk, &reference->next_queued);
  follow(walk, &reference->note);
  if (is_soft && walk->kind == WALK_SHORTEST && walk->hold == ART_HELD_STRONGLY) {
    defer(walk, &walk->soft, 0);
  } else if (is_soft) {
    follow(walk, &reference->weak.referent);
  }
}

// ---- Scanning

static void scan(heap_walk *walk, void *object) {
  const type_info *type = walk_type_of(walk, object);
  walk->holder = object;
  if (walk->kind == WALK_EVERY_SLOT || !type->weakness) {
    object_each_run(type, object, follow_run, walk);
  } else if (type->weakness == WEAKNESS_EPHEMERON) {
    scan_ephemeron(walk, object);
  } else {
    scan_reference(walk, object, type->weakness == WEAKNESS_SOFT);
  }
  if (walk->waiting.count && (header_load(object) & HEADER_KEY)) release_waiting(walk, object);
}

static void scan_arrivals(heap_walk *walk) {
  while (!walk->stopped && walk->scanned < walk->arrivals.count) {
    walk->holder_arrival = walk->kind == WALK_SHORTEST ? walk->scanned++ : --walk->arrivals.count;
    scan(walk, ((arrival *)walk->arrivals.items)[walk->holder_arrival].object);
  }
}

static void drain(heap_walk *walk) {
  scan_arrivals(walk);
  while (walk->overflowed && !walk->stopped) {
    walk->overflowed = false;
    for (void *object = NULL; (object = object_set_next(&walk->overflow, object));) {
      object_set_remove(&walk->overflow, object);
      scan(walk, object);
      scan_arrivals(walk);
    }
  }
}

// ---- Roots

static void follow_root(const found_root *root, void *context) {
  heap_walk *walk = context;
  walk->root = root;
  follow(walk, root->slot);
  walk->root = NULL;
}

static void follow_if_named(const found_root *root, void *context) {
  if (root->info.name) follow_root(root, context);
}

static void follow_if_strong(const found_root *root, void *context) {
  if (root->info.kind != ART_ROOT_FINALIZER) follow_root(root, context);
}

static void follow_soft(heap_walk *walk, size_t first) {
  walk->hold = ART_HELD_SOFTLY;
  for (size_t i = first; i < walk->soft.count; i++) {
    deferred d = ((deferred *)walk->soft.items)[i];
    follow_deferred(walk, d, &((weak_object *)d.holder)->referent);
  }
  drain(walk);
}

// Strongest first, so that an object's first path is the one to blame. Of two roots that hold the
// same object, one with a name tells more.
static void walk_by_strength(heap_walk *walk) {
  walk_roots(walk->parts, follow_if_named, walk);
  walk_roots(walk->parts, follow_if_strong, walk);
  drain(walk);
  follow_soft(walk, 0);
  walk->hold = ART_HELD_FOR_FINALIZER;
}

static void follow_cycle(heap_walk *walk, void *object, cycle_kind *kind) {
  found_root *kept = walk_append(walk, &walk->cycles, sizeof *kept);
  if (!kept) return;
  *kept = (found_root){.info = {ART_ROOT_CYCLE, kind->name, 0, object}};
  found_root root = *kept;
  root.slot = &(art_slot){(uintptr_t)object | walk->parts->addresses.encoding.tag};
  size_t before = walk->reached_bytes;
  follow_root(&root, walk);
  drain(walk);
  kind->count++;
  kind->bytes += walk->reached_bytes - before;
}

static void walk_cycles(heap_walk *walk) {
  size_t soft_count = walk->soft.count;
  walk->hold = ART_HELD_STRONGLY;
  granted(walk, find_leaked_cycles(walk, follow_cycle));
  follow_soft(walk, soft_count);
}

bool heap_walk_run(heap_walk *walk) {
  if (!object_set_init(&walk->reached, &walk->parts->addresses)) return false;
  if (walk->kind == WALK_SHORTEST) walk_by_strength(walk);
  walk_roots(walk->parts, follow_root, walk);
  drain(walk);
  if (walk->kind != WALK_EVERY_SLOT && walk->parts->collector->ops->traits.leaks_cycles)
    walk_cycles(walk);
  return !walk->lacked_memory;
}

void heap_walk_destroy(heap_walk *walk) {
  object_set_destroy(&walk->reached);
  object_set_destroy(&walk->overflow);
  pages_unmap(walk->waiting_by_key, buckets_bytes(walk));
  free(walk->arrivals.items);
  free(walk->trail_roots.items);
  free(walk->cycles.items);
  free(walk->cycle_kinds);
  free(walk->soft.items);
  free(walk->waiting.items);
}
