// fragment: an app that keeps a few objects on every page, and then goes to the background.
#include <stdatomic.h>

#include "perf/harness/resources.h"
#include "perf/harness/sizes.h"
#include "perf/workloads/workloads.h"

typedef struct {
  art_header header;
  art_slot next;
  uint64_t words[FRAGMENT_WORDS];
} item;

static const art_type_spec item_spec = {
    .name = "item", .size = sizeof(item), ART_SLOTS(ART_FIELD(item, next))};

// All are alive at once, so that no young collection packs the survivors early.
static bool build(art_mutator *m, const workload_types *types, art_root list) {
  for (uint64_t i = 0, items = fragment_items_at(types->load.scale); i < items; i++) {
    item *added = art_new(m, types->record);
    if (!added) return false;
    for (unsigned k = 0; k < FRAGMENT_WORDS; k++) added->words[k] = i + k;
    art_store(m, added, &added->next, art_get(list));
    art_set(list, added);
  }
  return true;
}

static void thin_out(art_mutator *m, art_root list) {
  for (art_root kept = art_keep(m, art_get(list)); art_get(kept); art_poll(m)) {
    item *holder = art_get(kept), *next = holder;
    for (int i = 0; i < FRAGMENT_KEPT_ONE_IN; i++) next = art_load(m, &next->next);
    art_store(m, holder, &holder->next, next);
    art_set(kept, next);
  }
}

static bool run(art_mutator *m, const workload_types *types, tally *t) {
  (void)t;
  art_root list = art_keep(m, NULL);
  if (!build(m, types, list)) return false;
  thin_out(m, list);
  art_handle *result = art_handle_new(m, art_get(list), "result");
  size_t i = 0;
  while (result &&
         !atomic_compare_exchange_strong(&types->results[i], &(art_handle *){NULL}, result))
    i++;
  return result;
}

// Returns how many there are.
static size_t add_up(art_mutator *m, const item *list, tally *t) {
  size_t count = 0;
  for (const item *i = list; i; i = art_load(m, &i->next), count++) {
    for (unsigned k = 0; k < FRAGMENT_WORDS; k++) t->checksum += i->words[k];
  }
  return count;
}

static void finish(art_mutator *m, const workload_types *types, tally *t) {
  t->footprint.resident_before_bytes = resources_resident_bytes();
  art_set_process_state(types->heap, ART_BACKGROUND);
  while (art_has_pending_work(types->heap)) workload_sleep_until(m, clock_now_ns() + NS_PER_MS);
  t->footprint.resident_after_bytes = resources_resident_bytes();
  for (size_t i = 0; i < types->copies; i++) {
    size_t count = add_up(m, art_handle_get(m, types->results[i]), t);
    t->footprint.live_bytes += count * art_instance_size(types->record, 0);
  }
}

const heap_workload fragment_workload = {.record = &item_spec, .run = run, .finish = finish};
