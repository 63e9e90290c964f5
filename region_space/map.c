#include "region_space/map.h"

static char cell_of(const region_space *space, const region *r) {
  if (r->state == REGION_FREE) {
    bool just_chosen = r->chosen_epoch && r->chosen_epoch == space->addresses->epoch;
    return just_chosen ? CELL_EVACUATED : CELL_FREE;
  }
  if (r->in_zygote) return CELL_ZYGOTE;
  if (relaxed_load(&r->pins)) return CELL_PINNED;
  if (r->run_length) return CELL_BIG_OBJECT;
  if (r->state == REGION_YOUNG) return CELL_YOUNG;
  return cell_of_old(MIN(r->live_bytes, r->filled_bytes), REGION_BYTES);
}

void region_space_map(region_space *space, region_map *map) {
  size_t index = 0;
  for (bool more = true; more;) {
    lock(&space->lock, NULL);
    for (size_t end = MIN(index + CHUNKS_MAPPED_PER_LOCK, space->high_water); index < end;) {
      const region *r = &space->regions[index];
      char cell = cell_of(space, r);
      size_t past = index + (r->state == REGION_FREE ? 1 : region_bytes(r) / REGION_BYTES);
      for (; index < past; index++) {
        if (cell != CELL_FREE) region_map_set(map, index, cell);
      }
    }
    more = index < space->high_water;
    unlock(&space->lock);
  }
}
