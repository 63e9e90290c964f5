// The rare cases of forwarding, kept out of the hot loop.
#include "collectors/cc/forward.h"

void cc_scan_rare(cc_worker *w, void *original, void *object, uint64_t header, size_t bytes) {
  heap_parts *parts = parts_of(w->cc);
  const type_info *type = type_for(w, header);
  if (parts->checker) parts->checker->reached(parts->checker, object, object != original);
  if (w->cc->plan.takes_census) relaxed_add(&parts->types.census[header_type_index(header)], bytes);
  if (header & HEADER_KEY) references_release_waiters(&w->tracer, original);
  if (header & HEADER_WEAK) {
    references_discover(&w->tracer, type, object);
  } else {
    object_each_run(type, object, push_run, w);
  }
}

void cc_mark_unmoved(cc_worker *w, void *object) {
  const unmoved_set *unmoved = &w->cc->spaces.unmoved;
  if (!unmoved_is_unmarked(unmoved, object) || !unmoved_mark(unmoved, object)) return;
  const unmoved_record *record = record_of(object);
  bool young = record->birth_epoch + 1 == unmoved->addresses->epoch;
  turn_grey(w, object, object, header_load(object), record->bytes, young);
}

char *cc_refill_copy_buffer(cc_worker *w, size_t bytes) {
  span fresh;
  return region_space_refill(&w->cc->spaces.regions, &w->copy_buffer, bytes, worker_stall(w),
                             &fresh);
}

void *cc_stay(cc_worker *w, void *object, uint64_t header, unsigned label) {
  if (!header_replace(object, &header, header | HEADER_STAYS)) {
    return settled_address(object, header);
  }
  region_space *regions = &w->cc->spaces.regions;
  relaxed_store(&regions->regions[region_index(regions, object)].retained, true);
  mark_in_region(w, object, header, label, false);
  return object;
}
