#include "region_space/condemn.h"

#include "base/check.h"
#include "base/race_points.h"
#include "objects/stays.h"

enum { REGIONS_PER_STEP = 512 };  // a microsecond or two with the space's lock held

bool reaper_init(region_reaper *reaper, region_space *space, const type_info *types, bool poisons) {
  *reaper = (region_reaper){
      .space = space,
      .types = types,
      .poisons = poisons,
      .condemned = pages_map(space->capacity * sizeof *reaper->condemned),
  };
  return reaper->condemned;
}

void reaper_destroy(region_reaper *reaper) {
  if (!reaper->space) return;
  pages_unmap(reaper->condemned, reaper->space->capacity * sizeof *reaper->condemned);
}

// ---- Choosing

void reaper_choose(region_reaper *reaper, const region_choice *choice) {
  CHECK(reaper->condemned_count == 0);
  size_t cost = (size_t)(choice->nursery_survival * REGION_BYTES);
  reaper->young_region_cost_bytes = clamp(cost + REGION_BYTES / 8, 0, REGION_BYTES);
  reaper->nursery_room_bytes = choice->keeps_nursery ? 0 : choice->room_bytes;
  reaper->expected_copy_bytes = reaper->evacuated_regions = 0;
  reaper->makes_zygote = choice->makes_zygote;
  reaper->next_young = 0;
  reaper->next_old = choice->old_regions ? 0 : SIZE_MAX;
  if (!choice->old_regions) return;

  size_t young_regions = relaxed_load(&reaper->space->nursery_bytes) / REGION_BYTES + 1;
  size_t needed = young_regions * reaper->young_region_cost_bytes;
  reaper->nursery_room_bytes = MIN(needed, reaper->nursery_room_bytes / 2);
  reaper->quotas = quotas_for(&reaper->occupancy, choice->evacuate_below,
                              choice->room_bytes - reaper->nursery_room_bytes);
  reaper->occupancy = (occupancy){0};  // the sweep counts them anew
}

// ---- Labelling, with the space's lock held

static void condemn(region_reaper *reaper, size_t index, size_t copy_bytes) {
  region_space *space = reaper->space;
  const char *start = region_start(space, index);
  region *r = &space->regions[index];
  r->state = REGION_CONDEMNED;
  if (relaxed_load(&r->pins)) copy_bytes = 0;
  if (copy_bytes) r->chosen_epoch = space->addresses->epoch + 1;
  // Watched even if it is from-space, because an object that stays is old.
  set_label(space->addresses, start,
            label_of(space->addresses, start) | space->addresses->old_label |
                (copy_bytes ? LABEL_EVACUATE : LABEL_MARK));
  reaper->condemned[reaper->condemned_count++] = (uint32_t)index;
  reaper->expected_copy_bytes += copy_bytes;
  reaper->evacuated_regions += copy_bytes > 0;
}

static void condemn_if_old(region_reaper *reaper, size_t index) {
  const region *r = &reaper->space->regions[index];
  if (r->state != REGION_OLD) return;
  bool may_move = !r->run_length && !r->in_zygote;
  condemn(reaper, index, may_move ? quotas_take(&reaper->quotas, r->live_bytes) : 0);
}

static void condemn_young(region_reaper *reaper, size_t position) {
  const region_space *space = reaper->space;
  size_t index = space->nursery[position];
  const region *r = &space->regions[index];
  size_t cost =
      position < space->survivor_count ? r->filled_bytes : reaper->young_region_cost_bytes;
  if (r->run_length || cost > reaper->nursery_room_bytes) cost = 0;
  reaper->nursery_room_bytes -= cost;
  condemn(reaper, index, cost);
}

static bool label_next(region_reaper *reaper) {
  region_space *space = reaper->space;
  if (reaper->next_old < space->high_water) {
    condemn_if_old(reaper, reaper->next_old++);
  } else if (reaper->next_young < space->nursery_count) {
    reaper->next_old = SIZE_MAX;  // no region becomes old before the flip
    condemn_young(reaper, reaper->next_young++);
  } else {
    reaper->next_old = SIZE_MAX;
    return false;
  }
  return true;
}

bool reaper_label(region_reaper *reaper, stall *s) {
  bool more = true;
  lock(&reaper->space->lock, s);
  for (size_t i = 0; more && i < REGIONS_PER_STEP; i++) more = label_next(reaper);
  unlock(&reaper->space->lock);
  return more;
}

size_t reaper_flip(region_reaper *reaper, bool old_regions) {
  region_space *space = reaper->space;
  lock(&space->lock, NULL);
  while (label_next(reaper)) continue;
  size_t young_bytes = relaxed_load(&space->nursery_bytes) - relaxed_load(&space->unused_bytes);
  // Without a young label, their objects are promoted.
  for (size_t i = 0; i < space->survivor_count; i++) {
    const char *start = region_start(space, space->nursery[i]);
    set_label(space->addresses, start, label_of(space->addresses, start) & ~ART_TABLE_WANTED);
  }
  space->nursery_count = space->survivor_count = 0;
  relaxed_store(&space->nursery_bytes, 0);
  relaxed_store(&space->unused_bytes, 0);
  space->open[YOUNG_REGIONS] = space->open[SURVIVOR_REGIONS] = (art_cursor){0};
  if (old_regions) space->open[OLD_REGIONS] = (art_cursor){0};
  unlock(&space->lock);
  return young_bytes;
}

// ---- Sweeping. A condemned region is the reaper's own, so none of this needs the space's lock.

static size_t count_live_bytes(const region_reaper *reaper, region *r, char *start) {
  span memory = {start, r->run_length ? BYTES_PER_MARK_WORD : REGION_BYTES};
  if (label_of(reaper->space->addresses, start) & LABEL_EVACUATE) {
    if (!relaxed_load(&r->retained)) return 0;
    relaxed_store(&r->retained, false);
    clear_stays_flags(reaper->types, reaper->space->marks, memory);
  }
  if (!r->run_length) forbid_unmarked(reaper->space->marks, memory);
  size_t marked = collect_marks(reaper->space->marks, memory);
  return region_live_bytes(r, marked);
}

// Returns whether the region's objects are all dead, rather than moved.
static bool had_no_survivor(const region_space *space, const region *r, const char *start) {
  _Atomic bool *noted = copied_from(space->addresses, start);
  if (!relaxed_load(noted)) return !r->live_bytes;
  relaxed_store(noted, false);
  return false;
}

bool reaper_sweep(region_reaper *reaper, art_cycle *cycle, stall *s) {
  if (!reaper->condemned_count) return false;
  region_space *space = reaper->space;
  size_t index = reaper->condemned[--reaper->condemned_count];
  region *r = &space->regions[index];
  char *start = region_start(space, index);

  if (!cycle->untraced) r->live_bytes = (uint32_t)count_live_bytes(reaper, r, start);
  if (had_no_survivor(space, r, start) && (label_of(space->addresses, start) & ART_TABLE_WANTED))
    cycle->young_empty_bytes += r->run_length ? region_bytes(r) : r->filled_bytes;
  r->in_zygote |= reaper->makes_zygote && r->live_bytes;
  if (r->in_zygote) r->live_bytes = REGION_BYTES;
  if (r->live_bytes) {
    r->state = REGION_OLD;
    set_label(space->addresses, start,
              space->addresses->old_label | (r->in_zygote ? LABEL_ZYGOTE : 0));
    reaper->occupancy.regions[r->live_bytes / GRADE_BYTES]++;
    return true;
  }
  size_t bytes = region_bytes(r);
  if (reaper->poisons) poison(start, r->run_length ? REGION_BYTES : r->filled_bytes);
  r->state = REGION_FREE;
  set_label(space->addresses, start, 0);
  RACE_POINT(RACE_SWEEP);
  pool_give(space->pool, start, bytes / REGION_BYTES, s);
  relaxed_sub(&space->regions_in_use, bytes / REGION_BYTES);
  cycle->freed_bytes += bytes;
  return true;
}
