#include "region_space/slide.h"

#include <string.h>

#include "base/asan.h"

enum { WORDS_PER_REGION = REGION_BYTES / BYTES_PER_MARK_WORD };
_Static_assert(REGION_BYTES / BYTES_PER_MARK <= UINT16_MAX,
               "a region's marks are counted in 16 bits");

static span counts_of(const slider *s, size_t regions) {
  return (span){(char *)s->marks_before, regions * WORDS_PER_REGION * sizeof *s->marks_before};
}

bool slider_init(slider *s, region_space *space, const type_info *types) {
  *s = (slider){.space = space, .types = types};
  s->routes = pages_map(space->capacity * sizeof *s->routes);
  s->marks_before = pages_map(counts_of(s, space->capacity).bytes);
  return s->routes && s->marks_before;
}

void slider_destroy(slider *s) {
  if (!s->space) return;
  pages_unmap(s->routes, s->space->capacity * sizeof *s->routes);
  pages_unmap(s->marks_before, counts_of(s, s->space->capacity).bytes);
}

static size_t bytes_of(const slider *s, const void *object) {
  return object_bytes(type_in_header(s->types, header_load(object)), object);
}

// Fills in the region's counts too, unless they are NULL.
static size_t count_marked_bytes(const slider *s, const char *start, uint16_t *counts) {
  const _Atomic uint64_t *words = mark_word(s->space->marks, start);
  size_t marks = 0;
  for (size_t i = 0; i < WORDS_PER_REGION; i++) {
    if (counts) counts[i] = (uint16_t)marks;
    marks += marks_in_word(relaxed_load(&words[i]));
  }
  return marks * BYTES_PER_MARK;
}

// ---- The survey

// An empty region takes part too, so that those which end up free are together.
static bool takes_part(const slider *s, const region *r) {
  return !r->run_length && !r->in_zygote && !relaxed_load(&r->pins) &&
         r->live_bytes < s->below * REGION_BYTES;
}

void slider_begin_survey(slider *s, double below) {
  s->below = below;
  s->end = s->space->high_water;
  s->next = s->empty_bytes = s->moved_bytes = s->gap_bytes = 0;
  s->has_holes = false;
}

// By its label, since a free region's state is for whoever takes it.
static bool is_condemned(const slider *s, size_t index) {
  return label_of(s->space->addresses, region_start(s->space, index)) & LABEL_MARK;
}

bool slider_survey(slider *s) {
  while (s->next < s->end && !is_condemned(s, s->next)) s->next++;
  if (s->next == s->end) return false;
  region *r = &s->space->regions[s->next];
  char *start = region_start(s->space, s->next++), *end = start + REGION_BYTES;
  size_t marked = count_marked_bytes(s, start, NULL);
  r->live_bytes = (uint32_t)region_live_bytes(r, marked);
  if (!marked) s->empty_bytes += region_bytes(r);
  if (!marked || !takes_part(s, r)) return true;
  s->moved_bytes += marked;
  s->gap_bytes += REGION_BYTES - r->live_bytes;
  s->has_holes |= next_marked(s->space->marks, start + marked, end) < end;
  return true;
}

// ---- The plan

static size_t live_bytes_before(const slider *s, const void *address) {
  size_t bit = mark_index(s->space->marks, address);
  uint64_t below = relaxed_load(&s->space->marks.words[bit / 64]) & (((uint64_t)1 << bit % 64) - 1);
  return (s->marks_before[bit / 64] + (size_t)__builtin_popcountll(below)) * BYTES_PER_MARK;
}

// Of the region's first objects, which do not all fit. It reads only those after the last gap.
static size_t bytes_that_fit(const slider *s, char *start, size_t room_bytes) {
  mark_bitmap marks = s->space->marks;
  char *at = start, *end = start + REGION_BYTES;
  for (char *word = start, *next;
       (next = word + BYTES_PER_MARK_WORD) < end && live_bytes_before(s, next) <= room_bytes;
       word = next) {
    uint64_t unmarked = ~relaxed_load(mark_word(marks, word));
    if (unmarked) at = word + (size_t)__builtin_ctzll(unmarked) * BYTES_PER_MARK;
  }
  for (;; at += bytes_of(s, at)) {
    at = next_marked(marks, at, end);
    size_t before = live_bytes_before(s, at);
    if (before + bytes_of(s, at) > room_bytes) return before;
  }
}

static size_t next_taking_part(const slider *s, size_t index) {
  while (index < s->end && !(is_condemned(s, index) && takes_part(s, &s->space->regions[index])))
    index++;
  return index;
}

// A region's objects go no higher than where they are, so its own is the last that they can need.
void slider_plan(slider *s) {
  region_space *space = s->space;
  size_t filling = next_taking_part(s, 0);
  for (size_t index = filling; index < s->end; index = next_taking_part(s, index + 1)) {
    char *start = region_start(space, index);
    size_t bytes = count_marked_bytes(s, start, s->marks_before + index * WORDS_PER_REGION);
    space->regions[index].filled_bytes = 0;
    asan_allow((span){start, REGION_BYTES});

    uint32_t *filled = &space->regions[filling].filled_bytes;
    size_t room = REGION_BYTES - *filled;
    slide_route *route = &s->routes[index];
    route->to = region_start(space, filling) + *filled;
    route->first_bytes = bytes <= room ? bytes : bytes_that_fit(s, start, room);
    *filled += (uint32_t)route->first_bytes;
    if (bytes <= room) continue;
    filling = next_taking_part(s, filling + 1);
    route->rest_to = region_start(space, filling);
    space->regions[filling].filled_bytes = (uint32_t)(bytes - route->first_bytes);
  }
}

// ---- Mending

ALWAYS_INLINE char *follow(const slide_route *route, size_t bytes_before) {
  return bytes_before < route->first_bytes ? route->to + bytes_before
                                           : route->rest_to + (bytes_before - route->first_bytes);
}

ALWAYS_INLINE void *destination(const slider *s, const void *address) {
  if (!span_holds(s->space->addresses->chunks, (uintptr_t)address)) return (void *)address;
  const slide_route *route = &s->routes[region_index(s->space, address)];
  return route->to ? follow(route, live_bytes_before(s, address)) : (void *)address;
}

ALWAYS_INLINE art_value mended(const slider *s, art_value bits) {
  if (!is_reference(s->space->addresses, bits)) return bits;
  return (bits & ~ART_ADDRESS_BITS) | (uintptr_t)destination(s, art_unbox(bits));
}

void *slider_destination(const slider *s, const void *address) {
  return destination(s, address);
}

// It writes only what changes, so a zygote's pages stay shared.
ALWAYS_INLINE void mend_run(slot_run slots, void *context) {
  for (size_t i = 0; i < slots.count; i++) {
    art_slot *slot = slot_run_at(slots, i);
    art_value bits = mended(context, slot->bits);
    if (bits != slot->bits) slot->bits = bits;
  }
}

void slider_mend_slots(const slider *s, slot_run slots) {
  mend_run(slots, (void *)s);
}

ALWAYS_INLINE size_t mend_and_measure(const slider *s, void *object) {
  const type_info *type = type_in_header(s->types, header_load(object));
  object_each_run(type, object, mend_run, (void *)s);
  return object_bytes(type, object);
}

void slider_mend_object(const slider *s, void *object) {
  mend_and_measure(s, object);
}

// ---- Moving

// What has been allocated since the flip has no marks, but whatever is no object there is zero.
static void mend_young_region(const slider *s, size_t index) {
  const region *r = &s->space->regions[index];
  char *at = region_start(s->space, index);
  for (char *end = at + (r->run_length ? sizeof(art_header) : r->filled_bytes); at < end;) {
    at += header_load(at) ? mend_and_measure(s, at) : sizeof(art_header);
  }
}

static size_t move_region(const slider *s, size_t index) {
  const slide_route *route = &s->routes[index];
  char *at = region_start(s->space, index), *end = at + REGION_BYTES;
  size_t before = 0, moved = 0;
  for (size_t bytes; (at = next_marked(s->space->marks, at, end)) < end; at += bytes) {
    __builtin_prefetch((void *)((uintptr_t)at + KIB));
    bytes = mend_and_measure(s, at);
    char *to = route->to ? follow(route, before) : at;
    before += bytes;
    if (to == at) continue;
    memmove(to, at, bytes);
    moved += bytes;
  }
  return moved;
}

size_t slider_move(slider *s) {
  size_t moved = 0;
  for (size_t index = 0; index < s->space->high_water; index++) {
    region_state state = s->space->regions[index].state;
    if (state == REGION_YOUNG) mend_young_region(s, index);
    if (state == REGION_CONDEMNED) moved += move_region(s, index);
  }
  return moved;
}

void slider_finish(slider *s) {
  region_space *space = s->space;
  for (size_t index = 0; index < s->end; index++) {
    if (!s->routes[index].to) continue;
    s->routes[index].to = NULL;
    char *start = region_start(space, index);
    size_t filled = space->regions[index].filled_bytes;
    mark_stretch(space->marks, (span){start, filled}, true);
    mark_stretch(space->marks, (span){start + filled, REGION_BYTES - filled}, false);
  }
  span counts = counts_of(s, s->end);
  pages_release((span){counts.start, round_up(counts.bytes, page_bytes())});
}
