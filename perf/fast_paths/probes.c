// Each fast path alone in a function, for the script beside this file to count its instructions.
// Each ends with its fast path's call, so that the slow path is a jump and no frame is set up.
#include "artheap.h"

#define PROBE(type, name, ...) \
  type name(__VA_ARGS__);      \
  type name(__VA_ARGS__)

PROBE(void *, probe_art_new, art_mutator *m, const art_type *type) {
  return art_new(m, type);
}

PROBE(void *, probe_art_new_array, art_mutator *m, const art_type *type, size_t length) {
  return art_new_array(m, type, length);
}

PROBE(art_value, probe_art_load_value, art_mutator *m, const art_slot *slot) {
  return art_load_value(m, slot);
}

PROBE(void, probe_art_store_value, art_mutator *m, void *holder, art_slot *slot, art_value value) {
  art_store_value(m, holder, slot, value);
}

PROBE(void, probe_art_poll, art_mutator *m) {
  art_poll(m);
}

PROBE(art_slot *, probe_art_keep_value, art_mutator *m, art_value value) {
  return art_keep_value(m, value).cell;
}
