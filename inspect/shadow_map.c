#include "inspect/shadow_map.h"

// An entry is for an object's first word, and has its type and an epoch; or it is for a later word,
// and has the distance back. Entries are relaxed: they travel with the objects that they describe.
#define INTERIOR ((uint32_t)1 << 31)
#define YOUNG ((uint32_t)1 << 30)
enum { EPOCH_SHIFT = 16, EPOCH_MASK = (1 << 14) - 1 };

static size_t map_bytes(const shadow_map *map) {
  return map->parts->addresses.objects.bytes / sizeof(art_slot) * sizeof *map->entries;
}

bool shadow_init(shadow_map *map, heap_parts *parts) {
  map->parts = parts;
  map->entries = pages_map(map_bytes(map));
  return map->entries;
}

void shadow_destroy(shadow_map *map) {
  pages_unmap(map->entries, map_bytes(map));
}

static _Atomic uint32_t *entry_for(const shadow_map *map, const void *address) {
  return &map->entries[((const char *)address - map->parts->addresses.objects.start) / 8];
}

static uint32_t stamp_of(uint64_t epoch) {
  return (uint32_t)(epoch & EPOCH_MASK) << EPOCH_SHIFT;
}

// A young object is good until the next flip, and an old one until the next full flip. One that a
// full cycle reaches ahead of its flip is good on both sides of it.
static uint32_t current_stamp(const shadow_map *map, bool young) {
  const address_space *addresses = &map->parts->addresses;
  return young ? YOUNG | stamp_of(addresses->epoch)
               : stamp_of(relaxed_load(&addresses->next_full_epoch));
}

void shadow_stamp(shadow_map *map, const void *object, bool young, bool placed) {
  uint64_t header = header_load(object);
  _Atomic uint32_t *entry = entry_for(map, object);
  size_t bytes = object_bytes(type_in_header(map->parts->types.types, header), object);
  for (size_t i = 1; placed && i < bytes / sizeof(art_slot); i++) {
    relaxed_store(&entry[i], INTERIOR | (uint32_t)MIN(i, INTERIOR - 1));
  }
  relaxed_store(entry, current_stamp(map, young) | (uint32_t)header_type_index(header));
}

// As if it had last been seen before the last full flip.
void shadow_stamp_dead(shadow_map *map, const void *object) {
  relaxed_store(entry_for(map, object), stamp_of(map->parts->addresses.last_full_epoch - 1) |
                                            (uint32_t)header_type_index(header_load(object)));
}

static bool is_stale(const shadow_map *map, uint32_t entry) {
  const address_space *addresses = &map->parts->addresses;
  bool promoted_unseen = addresses->last_untraced_epoch > addresses->last_full_epoch;
  if ((entry & YOUNG) && promoted_unseen) return false;
  uint32_t stamp = entry & ~(uint32_t)(MAX_TYPES - 1);
  return stamp != current_stamp(map, entry & YOUNG) &&
         stamp != stamp_of(addresses->last_full_epoch);
}

shadow_object shadow_find(const shadow_map *map, const void *address) {
  const _Atomic uint32_t *at = entry_for(map, address);
  uint32_t entry;
  while ((entry = relaxed_load(at)) & INTERIOR) at -= entry - INTERIOR;
  if (!entry) return (shadow_object){0};
  shadow_object found = {
      .type = &map->parts->types.types[entry & (MAX_TYPES - 1)],
      .start = map->parts->addresses.objects.start + (at - map->entries) * sizeof(art_slot),
      .stale = is_stale(map, entry),
  };
  // What is left of an older, longer object leads back to the start of a newer one.
  if (!found.stale &&
      (const char *)address >= found.start + object_bytes(found.type, found.start)) {
    return (shadow_object){0};
  }
  return found;
}

const art_slot *shadow_find_slot(const shadow_map *map, art_value value) {
  const address_space *addresses = &map->parts->addresses;
  for (size_t chunk = 0; chunk < addresses->objects.bytes; chunk += CHUNK_BYTES) {
    const art_slot *slot = (art_slot *)(addresses->objects.start + chunk);
    if (!relaxed_load(entry_for(map, slot)) && !label_of(addresses, slot)) continue;
    for (const art_slot *end = slot + CHUNK_BYTES / sizeof *slot; slot < end; slot++) {
      shadow_object holder = shadow_find(map, slot);
      if (holder.type && !holder.stale &&
          type_slot_at(holder.type, (size_t)((char *)slot - holder.start)) &&
          __atomic_load_n(&slot->bits, __ATOMIC_RELAXED) == value) {
        return slot;
      }
    }
  }
  return NULL;
}
