// The rare cases of forwarding, kept out of the hot loop.
#include "collectors/cc/forward.h"

void cc_mark_large(cc_worker *w, void *object) {
  const large_space *large = &w->cc->spaces.large;
  if (!los_is_unmarked(large, object) || !los_mark(large, object)) return;
  const large_record *record = large_record_of(object);
  bool young = record->birth_epoch + 1 == large->addresses->epoch;
  turn_grey(w, type_for(w, header_load(object)), object, record->bytes, young);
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
