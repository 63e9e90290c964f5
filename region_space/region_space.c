#include "region_space/region_space.h"

#include <string.h>

#include "base/asan.h"
#include "base/check.h"

// The regions and the nursery, in one mapping.
static size_t table_bytes(const region_space *space) {
  return space->capacity * (sizeof *space->regions + sizeof *space->nursery);
}

bool region_space_init(region_space *space, address_space *addresses, pool *p) {
  *space = (region_space){
      .addresses = addresses,
      .pool = p,
      .marks = addresses->marks,
      .capacity = addresses->chunks.bytes / REGION_BYTES,
      .lock = LOCK_INITIALIZER,
  };
  space->regions = pages_map(table_bytes(space));
  if (space->regions) space->nursery = (uint32_t *)(space->regions + space->capacity);
  return space->regions;
}

void region_space_destroy(region_space *space) {
  pages_unmap(space->regions, table_bytes(space));
}

// With the lock held.
static region *enlist(region_space *space, const char *start, region_age age, size_t run_length) {
  size_t index = region_index(space, start);
  region *r = &space->regions[index];
  CHECK(r->state == REGION_FREE && !is_marked(space->marks, start));
  touch_marks(space->marks, start);
  r->run_length = (uint32_t)run_length;
  r->live_bytes = REGION_BYTES;
  r->filled_bytes = 0;
  relaxed_add(&space->regions_in_use, MAX(run_length, 1));
  space->high_water = MAX(space->high_water, index + 1);
  if (age != OLD_REGIONS) {
    r->state = REGION_YOUNG;
    set_label(space->addresses, start, young_label(space->addresses));
    space->nursery[space->nursery_count++] = (uint32_t)index;
    space->survivor_count += age == SURVIVOR_REGIONS;
    if (age == YOUNG_REGIONS) relaxed_add(&space->nursery_bytes, region_bytes(r));
  } else {
    r->state = REGION_OLD;
    set_label(space->addresses, start, space->addresses->old_label);
  }
  return r;
}

static bool open_new_region(region_space *space, region_age age, stall *s) {
  bool dirty;
  char *start =
      pool_take(space->pool, 1, age == YOUNG_REGIONS ? FOR_PROGRAM : FOR_COPIES, s, &dirty);
  if (!start) return false;
  asan_forbid((span){start, REGION_BYTES});
  enlist(space, start, age, 0);
  space->open[age] = (art_cursor){start, start + REGION_BYTES};
  return true;
}

// As much of `bytes` as the open region has.
static span cut_piece(region_space *space, region_age age, size_t bytes) {
  art_cursor *open = &space->open[age];
  span piece = {open->next, MIN(bytes, cursor_room(open))};
  open->next += piece.bytes;
  asan_allow(piece);
  space->regions[region_index(space, piece.start)].filled_bytes += (uint32_t)piece.bytes;
  if (age == YOUNG_REGIONS) relaxed_store(&space->unused_bytes, cursor_room(open));
  return piece;
}

// With the lock held.
static void *refill(region_space *space, region_buffer *buffer, size_t bytes, stall *s,
                    span *fresh) {
  art_cursor *cursor = buffer->cursor, *open = &space->open[buffer->age];
  size_t left = cursor_room(cursor);
  bool extends = cursor->end == open->next && left + cursor_room(open) >= bytes;
  if (!extends && cursor_room(open) < bytes && !open_new_region(space, buffer->age, s)) return NULL;

  if (!extends && left > buffer->piece_bytes / 16) {  // too much to throw away
    *fresh = cut_piece(space, buffer->age, bytes);
    return fresh->start;
  }
  *fresh = cut_piece(space, buffer->age, MAX(extends ? bytes - left : bytes, buffer->piece_bytes));
  char *object = extends ? cursor->next : fresh->start;
  *cursor = (art_cursor){object + bytes, fresh->start + fresh->bytes};
  return object;
}

void *region_space_refill(region_space *space, region_buffer *buffer, size_t bytes, stall *s,
                          span *fresh) {
  CHECK(bytes <= MAX_SHARING_BYTES && bytes > cursor_room(buffer->cursor));
  lock(&space->lock, s);
  void *object = refill(space, buffer, bytes, s, fresh);
  unlock(&space->lock);
  buffer->piece_bytes = MIN(2 * buffer->piece_bytes, MAX_PIECE_BYTES);
  return object;
}

static size_t run_length_for(size_t bytes) {
  return round_up(bytes, REGION_BYTES) / REGION_BYTES;
}

void *region_space_take_run(region_space *space, size_t bytes, stall *s) {
  bool dirty;
  char *run = pool_take(space->pool, run_length_for(bytes), FOR_PROGRAM, s, &dirty);
  if (run && dirty) memset(run, 0, bytes);
  return run;
}

void region_space_adopt_run(region_space *space, void *run, size_t bytes, stall *s) {
  lock(&space->lock, s);
  enlist(space, run, YOUNG_REGIONS, run_length_for(bytes));
  unlock(&space->lock);
}

// A region that was chosen before this epoch's flip has not been copied from, so it is not too
// late. After the flip, a thread holds nothing that can move until the next.
void region_space_pin(region_space *space, const void *object, stall *s) {
  region *r = &space->regions[region_index(space, object)];
  lock(&space->lock, s);
  relaxed_add(&r->pins, 1);
  if (r->chosen_epoch == space->addresses->epoch + 1) {
    unsigned label = label_of(space->addresses, object);
    set_label(space->addresses, object, (label & ~LABEL_EVACUATE) | LABEL_MARK);
  }
  unlock(&space->lock);
}

void region_space_unpin(region_space *space, const void *object) {
  relaxed_sub(&space->regions[region_index(space, object)].pins, 1);
}

void region_space_describe(const region_space *space, FILE *out) {
  for (size_t index = 0; index < space->high_water; index++) {
    const region *r = &space->regions[index];
    if (r->state == REGION_FREE) continue;
    char *start = region_start(space, index), *end = start + region_bytes(r);
    fprintf(out, "Region[%zu]=%p-%p-%p state=%s live_bytes=%lld is_newly_allocated=%s\n", index,
            (void *)start, (void *)(r->run_length ? end : start + r->filled_bytes), (void *)end,
            r->run_length ? "RegionStateLarge" : "RegionStateAllocated",
            r->live_bytes == REGION_BYTES ? -1LL : r->live_bytes,
            r->state == REGION_YOUNG ? "true" : "false");
  }
}

bool region_space_holds(const region_space *space, const void *object, size_t bytes) {
  size_t index = region_index(space, object);
  const region *r = &space->regions[index];
  size_t offset = (size_t)((const char *)object - region_start(space, index));
  if (r->state == REGION_FREE) return false;
  if (r->run_length) return offset == 0 && bytes <= region_bytes(r);
  return offset + bytes <= r->filled_bytes;
}
