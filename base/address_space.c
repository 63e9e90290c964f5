#include "base/address_space.h"

#include "base/units.h"

#define HANDLE_BYTES (ART_MAX_HANDLES * (sizeof(art_slot) + sizeof(char *)))

// Twice the limit and a little more, so that a big object still finds adjacent addresses when the
// survivors are scattered. Addresses cost no memory.
static size_t area_bytes(size_t maximum_bytes) {
  return round_up(2 * maximum_bytes + 32 * MIB, HUGE_PAGE_BYTES);
}

static size_t mark_bytes(size_t area) {
  return 3 * area / BYTES_PER_MARK / 8;
}

static size_t birth_bytes(size_t area) {
  return area / RUN_BYTES * sizeof(uint64_t);
}

size_t address_space_bytes(size_t maximum_bytes) {
  size_t area = area_bytes(maximum_bytes);
  return ART_TABLE_BYTES + HUGE_PAGE_BYTES + 3 * area + HANDLE_BYTES + mark_bytes(area) +
         birth_bytes(area) + area / CHUNK_BYTES;
}

bool address_space_init(address_space *space, size_t maximum_bytes) {
  size_t bytes = address_space_bytes(maximum_bytes);
  char *mapping = pages_map(bytes);
  if (!mapping) return false;
  char *start = (char *)round_up((uintptr_t)mapping + ART_TABLE_BYTES, HUGE_PAGE_BYTES);
  size_t area = area_bytes(maximum_bytes);
  char *marks = start + 3 * area + HANDLE_BYTES;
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
      .marks = {(_Atomic uint64_t *)marks, start},
      .births = (_Atomic uint64_t *)(marks + mark_bytes(area)),
      .copied_from = (_Atomic bool *)(marks + mark_bytes(area) + birth_bytes(area)),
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
