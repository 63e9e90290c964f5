// A layout calculator, for types that a VM makes at run time. Part of artheap.h.
//
// The rules are Swift's: each member goes at the next offset that suits its alignment, the size
// ends with the last member, and only the stride is rounded up. For an object, make the first
// member its art_header or art_array.
#ifndef ARTHEAP_LAYOUT_H
#define ARTHEAP_LAYOUT_H

typedef struct {
  size_t size;
  size_t alignment;  // a power of two
  size_t offset;     // the result
} art_member;

typedef struct {
  size_t size;
  size_t stride;  // from one element of an array to the next; at least 1
  size_t alignment;
} art_layout;

// The first `fixed` members are placed in the order given. The rest are placed in whichever order
// leaves the least padding; the list itself is not reordered. Pass `count` to keep the whole order.
// Returns false for a bad alignment, or a size past SIZE_MAX.
bool art_lay_out(art_member *members, size_t count, size_t fixed, art_layout *layout,
                 art_error *error);

#endif
