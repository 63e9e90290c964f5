// Compare-and-swap, bulk operations on arrays, and the identity hash.
#include <string.h>

#include "art_heap/allocate.h"
#include "art_heap/heap.h"
#include "base/error.h"

// ---- Compare-and-swap

// `significant` are the bits that must match: a null pointer may be a bare tag, or zero.
static bool swap(mutator *m, void *holder, art_slot *slot, art_value expected, art_value desired,
                 art_value significant) {
  store_outcome outcome = STORE_MISMATCH;
  for (bool matches = true; matches && outcome == STORE_MISMATCH;) {
    art_value loaded = barrier_load(m, slot);
    matches = !((loaded ^ expected) & significant);
    if (matches) outcome = barrier_swap(m, holder, slot, loaded, desired);
  }
  stall_end(m);
  return outcome == STORE_DONE;
}

bool art_compare_and_swap_value(art_mutator *self, void *holder, art_slot *slot, art_value expected,
                                art_value desired) {
  mutator *m = mutator_of(self);
  check_store(m, holder, slot, desired, false, __func__);
  check_value(m, expected, __func__, "the expected value");
  return swap(m, holder, slot, expected, desired, ~(art_value)0);
}

bool art_compare_and_swap(art_mutator *self, void *holder, art_slot *slot, void *expected,
                          void *desired) {
  mutator *m = mutator_of(self);
  check_store(m, holder, slot, art_box(self, desired), true, __func__);
  check_object(m, expected, __func__, "the expected object");
  art_value kept = expected ? m->heap->parts.addresses.encoding.mask : 0;
  return swap(m, holder, slot, art_box(self, expected), art_box(self, desired),
              ART_ADDRESS_BITS | kept);
}

// ---- Arrays

// Between two polls.
#define PIECE_BYTES (8 * KIB)

static const type_info *type_of(mutator *m, const void *object) {
  return type_info_of(art_type_of(&m->fast, object));
}

static bool is_range(mutator *m, const void *array, size_t index, size_t count, const char *call) {
  check_object(m, array, call, "the array");
  if (!array || !type_of(m, array)->fast.element_size) {
    return fail(&m->error, ART_BAD_ARGUMENT, "%s: that is not an array", call);
  }
  size_t length = ((const art_array *)array)->length;
  return (index <= length && count <= length - index) ||
         fail(&m->error, ART_BAD_ARGUMENT,
              "%s: %zu elements from index %zu are not in a '%s' of length %zu", call, count, index,
              type_of(m, array)->name, length);
}

// The barrier would not see plain elements, nor tell the caller.
static bool may_change(mutator *m, const void *array, art_value source, const char *call) {
  if (!art_is_frozen(array))
    return ensure_usable(m, art_box(&m->fast, array)) && ensure_usable(m, source);
  misuse(m, ART_FROZEN, call, "the array is frozen");
  return false;
}

static char *element(const type_info *type, const void *array, size_t index) {
  return (char *)array + type->fast.elements_offset + index * type->fast.element_size;
}

// No slot ever holds bits that have not been through both barriers.
static void copy_element(mutator *m, const type_info *type, void *holder, char *to,
                         const char *from) {
  size_t done = 0;
  for (size_t i = type->fixed_field_count; i < type->field_count; i++) {
    size_t offset = type->fields[i].offset;
    if (offset > done) memmove(to + done, from + done, offset - done);
    art_value value = art_load_value(&m->fast, (const art_slot *)(from + offset));
    art_store_value(&m->fast, holder, (art_slot *)(to + offset), value);
    done = offset + sizeof(art_slot);
  }
  if (done < type->fast.element_size)
    memmove(to + done, from + done, type->fast.element_size - done);
}

static void copy_piece(mutator *m, const type_info *type, void *holder, char *to, const char *from,
                       size_t count, bool backwards) {
  size_t stride = type->fast.element_size;
  if (type->field_count == type->fixed_field_count) {
    memmove(to, from, count * stride);
    return;
  }
  for (size_t i = 0; i < count; i++) {
    size_t at = (backwards ? count - 1 - i : i) * stride;
    copy_element(m, type, holder, to + at, from + at);
  }
}

static size_t piece_length(const type_info *type) {
  return PIECE_BYTES / type->fast.element_size + 1;
}

art_status art_array_copy(art_mutator *self, void *to, size_t to_index, const void *from,
                          size_t from_index, size_t count) {
  mutator *m = mutator_of(self);
  if (!may_keep(m, 2, __func__) || !is_range(m, to, to_index, count, __func__) ||
      !is_range(m, from, from_index, count, __func__) ||
      !may_change(m, to, art_box(self, from), __func__)) {
    return m->error.status;
  }
  const type_info *type = type_of(m, to);
  if (type != type_of(m, from)) {
    fail(&m->error, ART_BAD_ARGUMENT, "%s: a '%s' cannot be copied to a '%s'", __func__,
         type_of(m, from)->name, type->name);
    return ART_BAD_ARGUMENT;
  }
  bool backwards = to == from && to_index > from_index;
  art_scope scope = art_scope_open(self);
  art_root kept_to = art_keep(self, to), kept_from = art_keep(self, (void *)from);
  for (size_t done = 0, piece; done < count; done += piece) {
    piece = MIN(count - done, piece_length(type));
    size_t at = backwards ? count - done - piece : done;
    copy_piece(m, type, art_get(kept_to), element(type, art_get(kept_to), to_index + at),
               element(type, art_get(kept_from), from_index + at), piece, backwards);
    art_poll(self);
  }
  art_scope_close(self, scope);
  return ART_OK;
}

art_status art_array_fill(art_mutator *self, void *array, size_t index, size_t count,
                          art_value value) {
  mutator *m = mutator_of(self);
  if (!may_keep(m, 2, __func__) || !is_range(m, array, index, count, __func__))
    return m->error.status;
  check_value(m, value, __func__, "the value");
  if (!may_change(m, array, value, __func__)) return m->error.status;
  const type_info *type = type_of(m, array);
  art_scope scope = art_scope_open(self);
  art_root kept_array = art_keep(self, array), kept_value = art_keep_value(self, value);
  for (size_t end = index + count; index < end; art_poll(self)) {
    array = art_get(kept_array);
    for (size_t stop = MIN(end, index + piece_length(type)); index < stop; index++) {
      for (size_t i = type->fixed_field_count; i < type->field_count; i++) {
        art_slot *slot = (art_slot *)(element(type, array, index) + type->fields[i].offset);
        art_store_value(self, array, slot, art_get_value(kept_value));
      }
    }
  }
  art_scope_close(self, scope);
  return ART_OK;
}

// ---- Identity

uint32_t art_identity_hash(art_mutator *self, void *object) {
  mutator *m = mutator_of(self);
  check_object(m, object, __func__, "the object");
  if (!object) return 0;
  uint64_t header = header_load(object);
  while (!(header >> HEADER_HASH_SHIFT)) {
    uint64_t hash = scramble((uint64_t)m->id << 48 ^ ++m->hashes_made) << HEADER_HASH_SHIFT;
    if (header_replace(object, &header, header | hash)) header |= hash;
  }
  return (uint32_t)(header >> HEADER_HASH_SHIFT);
}
