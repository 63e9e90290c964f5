#include "base/address_space.h"

#include "base/units.h"

#define HANDLE_BYTES (ART_MAX_HANDLES * (sizeof(art_slot) + sizeof(char *)))

// Twice the limit and a little more, so that a big object still finds adjacent addresses when the
// survivors are scattered. Addresses cost no memory.
static size_t area_bytes(size_t maximum_bytes) {
  return round_up(2 * maximum_bytes + 32 * MIB, HUGE_PAGE_BYTES);
}

size_t address_space_bytes(size_t maximum_bytes) {
  return ART_TABLE_BYTES + HUGE_PAGE_BYTES + 3 * area_bytes(maximum_bytes) + HANDLE_BYTES;
}

bool address_space_init(address_space *space, size_t maximum_bytes) {
  size_t bytes = address_space_bytes(maximum_bytes);
  char *mapping = pages_map(bytes);
  if (!mapping) return false;
  char *start = (char *)round_up((uintptr_t)mapping + ART_TABLE_BYTES, HUGE_PAGE_BYTES);
  size_t area = area_bytes(maximum_bytes);
  *space = (address_space){
      .all = {start, 3 * area + HANDLE_BYTES},
      .chunks = {start, area},
      .pages = {start + area, area},
      .arena = {start + 2 * area, area},
      .handles = {start + 3 * area, HANDLE_BYTES},
      .objects = {start, 3 * area},
      .encoding = {.mask = ~ART_ADDRESS_BITS},
      .mapping = {mapping, bytes},
      .table = (uint8_t *)mapping,
  };
  return true;
}

void address_space_destroy(address_space *space) {
  pages_unmap(space->mapping.start, space->mapping.bytes);
}

bool address_space_set_encoding(address_space *space, art_encoding encoding) {
  if ((encoding.mask & ART_ADDRESS_BITS) || (encoding.tag & ~encoding.mask)) return false;
  const art_value low = sizeof(art_slot) - 1, high = ~(ART_ADDRESS_BITS | low);
  if (!(encoding.mask & low)) encoding.mask |= low;
  if (!(encoding.mask & high)) encoding.mask |= high;
  space->encoding = encoding;
  return true;
}
