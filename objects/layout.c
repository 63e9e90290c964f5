// The layout calculator.
#include <stdlib.h>

#include "base/error.h"
#include "base/units.h"

static size_t padding_before(const art_member *member, size_t end) {
  return -end & (member->alignment - 1);
}

// Returns false on overflow.
static bool place(art_member *member, art_layout *layout) {
  layout->alignment = MAX(layout->alignment, member->alignment);
  return !__builtin_add_overflow(layout->size, padding_before(member, layout->size),
                                 &member->offset) &&
         !__builtin_add_overflow(member->offset, member->size, &layout->size);
}

// The most aligned first, and among those, the ones that leave the least to fill after them.
static int by_preference(const void *a, const void *b) {
  const art_member *left = *(art_member *const *)a, *right = *(art_member *const *)b;
  if (left->alignment != right->alignment) return left->alignment > right->alignment ? -1 : 1;
  size_t left_gap = padding_before(left, left->size),
         right_gap = padding_before(right, right->size);
  if (left_gap != right_gap) return left_gap < right_gap ? -1 : 1;
  return (left > right) - (left < right);
}

// The members of one alignment that have no place yet.
typedef struct {
  art_member **next, **end;
} group;

static bool fits_in(const art_member *member, size_t end, size_t gap) {
  size_t padding = padding_before(member, end);
  return padding <= gap && member->size <= gap - padding;
}

// The most aligned member goes next, unless a lesser one fits in the padding before it.
static group *choose(group *groups, size_t count, size_t end) {
  group *first = NULL, *filler = NULL;
  for (group *g = groups; g < groups + count; g++) {
    if (g->next == g->end) continue;
    if (!first) {
      first = g;
    } else if (fits_in(*g->next, end, padding_before(*first->next, end)) &&
               (!filler || padding_before(*g->next, end) < padding_before(*filler->next, end))) {
      filler = g;
    }
  }
  return filler ? filler : first;
}

static bool place_reordered(art_member **sorted, size_t count, art_layout *layout) {
  qsort(sorted, count, sizeof *sorted, by_preference);
  group groups[64];  // one for each power of two
  size_t group_count = 0;
  for (size_t i = 0; i < count; i++) {
    if (!i || sorted[i]->alignment != sorted[i - 1]->alignment) {
      groups[group_count++].next = &sorted[i];
    }
    groups[group_count - 1].end = &sorted[i + 1];
  }
  for (group *g; (g = choose(groups, group_count, layout->size));) {
    if (!place(*g->next++, layout)) return false;
  }
  return true;
}

static bool place_in_order(art_member *members, size_t count, art_layout *layout) {
  *layout = (art_layout){.alignment = 1};
  for (size_t i = 0; i < count; i++) {
    if (!place(&members[i], layout)) return false;
  }
  return true;
}

static bool too_large(art_error *error) {
  return fail(error, ART_BAD_ARGUMENT, "art_lay_out: the size does not fit in a size_t");
}

// Members whose size is no multiple of their alignment make this a packing problem, in which the
// order given may by luck be the better one.
static bool reorder(art_member *members, size_t count, size_t fixed, art_layout *layout,
                    art_error *error) {
  art_member **sorted = calloc(count - fixed, sizeof *sorted);
  if (!sorted) return fail(error, ART_SYSTEM_REFUSED, "art_lay_out: no memory");
  for (size_t i = fixed; i < count; i++) sorted[i - fixed] = &members[i];
  size_t size_in_order = layout->size;
  bool better = place_in_order(members, fixed, layout) &&
                place_reordered(sorted, count - fixed, layout) && layout->size <= size_in_order;
  free(sorted);
  return better || place_in_order(members, count, layout);
}

bool art_lay_out(art_member *members, size_t count, size_t fixed, art_layout *layout,
                 art_error *error) {
  for (size_t i = 0; i < count; i++) {
    size_t alignment = members[i].alignment;
    if (!alignment || (alignment & (alignment - 1))) {
      return fail(error, ART_BAD_ARGUMENT,
                  "art_lay_out: member %zu has alignment %zu, which is not a power of two", i,
                  alignment);
    }
  }
  if (!place_in_order(members, count, layout)) return too_large(error);
  if (fixed < count && !reorder(members, count, fixed, layout, error)) return false;
  if (layout->size > SIZE_MAX - layout->alignment) return too_large(error);
  layout->stride = MAX(round_up(layout->size, layout->alignment), 1);
  return true;
}
