// A partial cycle leaves the zygote's marks as they are and does not trace it. When the zygote was
// made it referred only to itself, so the objects that have been stored into since are its only
// ways out.
#include "collectors/mark_sweep/mark_sweep.h"

// A label covers the zygote's neighbours too, and one of those may since have been freed, reused
// for another size and joined the zygote. Or a full cycle may have found the object dead.
static bool is_alive_in_zygote(const ms *c, const void *object) {
  const address_space *addresses = c->runs.addresses;
  bool in_runs = span_holds(addresses->chunks, (uintptr_t)object);
  // Outside the runs, only the zygote's objects have their marks in the bitmap.
  return (!in_runs ||
          (run_is_in_zygote(&c->runs, object) && run_space_holds(&c->runs, object, 0))) &&
         is_marked(addresses->marks, object);
}

static void push_slots(slot_run slots, void *context) {
  tracer_push(context, slots);
}

bool ms_push_zygote_slots(engine_worker *w) {
  enum { CHUNKS_PER_STEP = 8 };
  ms *c = (ms *)w->engine;
  span all = w->addresses.objects;
  size_t count = all.bytes / CHUNK_BYTES;
  if (relaxed_load(&c->next_zygote_chunk) >= count) return false;
  size_t first = relaxed_add(&c->next_zygote_chunk, CHUNKS_PER_STEP);
  if (first >= count) return false;
  mark_bitmap written = c->engine.collector.barriers.written;
  for (size_t i = first; i < MIN(first + CHUNKS_PER_STEP, count); i++) {
    char *at = all.start + i * CHUNK_BYTES, *end = at + CHUNK_BYTES;
    if (!(label_of(&w->addresses, at) & LABEL_ZYGOTE)) continue;
    for (; (at = next_marked(written, at, end)) < end; at += BYTES_PER_MARK) {
      if (!is_alive_in_zygote(c, at)) continue;
      object_each_run(type_in_header(w->types, header_load(at)), at, push_slots, &w->tracer);
    }
  }
  if (first + CHUNKS_PER_STEP >= count) termination_drop_source(&c->engine.trace.termination);
  return true;
}
