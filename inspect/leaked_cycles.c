// A search depth first: a slot that leads back to an object on the path closes a cycle.
#include "inspect/leaked_cycles.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS_NAMED = 4, STEP_BYTES = 96 };

typedef struct {
  void *object;
  size_t next_run;
  slot_run rest;
  size_t waiting;      // how far it has got among the ephemerons of which the object is the key
  const void *holder;  // of the slot that it is following: the object, or such an ephemeron
  const art_slot *slot;
} frame;

typedef struct {
  heap_walk *walk;
  walk_list path;
  object_set visited, on_path;
} search;

// ---- Naming

// Whatever its index, as in "row[].next".
static void name_step(const search *s, const frame *f, char text[STEP_BYTES]) {
  const type_info *type = walk_type_of(s->walk, f->holder);
  const art_field *field = type_slot_at(type, (size_t)((const char *)f->slot - (char *)f->holder));
  snprintf(text, STEP_BYTES, "%.44s%s%s%.44s", type->name,
           field >= type->fields + type->fixed_field_count ? "[]" : "", *field->name ? "." : "",
           field->name);
}

// Each kind of slot once, from the first in the alphabet, so that like cycles get one name.
static void name_cycle(const search *s, const frame *first, size_t length, char *text,
                       size_t text_bytes) {
  char steps[STEPS_NAMED + 1][STEP_BYTES];
  size_t start = 0, count = 0, at = 0;
  for (size_t i = 0; i < length; i++) {
    name_step(s, &first[i], steps[i > 0]);
    if (i > 0 && strcmp(steps[1], steps[0]) < 0) {
      memcpy(steps[0], steps[1], STEP_BYTES);
      start = i;
    }
  }
  for (size_t i = 0; i < length && count <= STEPS_NAMED && at < text_bytes; i++) {
    name_step(s, &first[(start + i) % length], steps[count]);
    size_t same = 0;
    while (strcmp(steps[same], steps[count]) != 0) same++;
    if (same < count) continue;
    at += (size_t)snprintf(text + at, text_bytes - at, "%s%s", count ? " -> " : "",
                           count < STEPS_NAMED ? steps[count] : "...");
    count++;
  }
}

static cycle_kind *kind_of_cycle(const search *s, const void *start) {
  const frame *end = (const frame *)s->path.items + s->path.count, *first = end - 1;
  while (first->object != start) first--;
  cycle_kind named = {0}, *kind = s->walk->cycle_kinds, *last = kind + MAX_CYCLE_KINDS - 1;
  name_cycle(s, first, (size_t)(end - first), named.name, sizeof named.name);
  while (kind < last && kind->count && strcmp(kind->name, named.name) != 0) kind++;
  if (!kind->count) *kind = kind < last ? named : (cycle_kind){.name = "others"};
  return kind;
}

// ---- Searching

// A referent is left out. But an ephemeron lets go of its value only when its key dies, so the key
// is as good as the value's holder.
static bool advance(const search *s, frame *f) {
  const type_info *type = walk_type_of(s->walk, f->object);
  while (!f->rest.count && f->next_run < type_run_count(type)) {
    f->rest = object_run(type, f->object, f->next_run);
    if (!f->next_run++ && type->weakness) slot_run_split(&f->rest, 1);
  }
  if (f->rest.count) {
    f->holder = f->object;
    f->slot = slot_run_split(&f->rest, 1).first;
    return true;
  }
  const art_ephemeron *ephemeron = walk_next_waiting(s->walk, f->object, &f->waiting);
  f->holder = ephemeron;
  if (ephemeron) f->slot = &ephemeron->value;
  return ephemeron;
}

static void enter(search *s, void *object) {
  if (object_set_has(&s->walk->reached, object) || object_set_has(&s->visited, object)) return;
  frame *f = walk_append(s->walk, &s->path, sizeof *f);
  if (!f) return;
  *f = (frame){.object = object};
  object_set_add(&s->visited, object);
  object_set_add(&s->on_path, object);
}

static void search_from(search *s, void *object,
                        void (*reach)(heap_walk *walk, void *object, cycle_kind *kind)) {
  heap_walk *walk = s->walk;
  for (enter(s, object); s->path.count && !walk->stopped;) {
    frame *f = (frame *)s->path.items + s->path.count - 1;
    if (object_set_has(&walk->reached, f->object) || !advance(s, f)) {
      object_set_remove(&s->on_path, f->object);
      s->path.count--;
    } else if (is_reference(&walk->parts->addresses, f->slot->bits)) {
      void *target = art_unbox(f->slot->bits);
      if (object_set_has(&s->on_path, target) && !object_set_has(&walk->reached, target)) {
        reach(walk, target, kind_of_cycle(s, target));
      } else {
        enter(s, target);
      }
    }
  }
}

bool find_leaked_cycles(heap_walk *walk,
                        void (*reach)(heap_walk *walk, void *object, cycle_kind *kind)) {
  const collector *c = walk->parts->collector;
  search s = {.walk = walk};
  walk->cycle_kinds = calloc(MAX_CYCLE_KINDS, sizeof *walk->cycle_kinds);
  bool has_memory = walk->cycle_kinds && object_set_init(&s.visited, &walk->parts->addresses) &&
                    object_set_init(&s.on_path, &walk->parts->addresses);
  for (void *object = NULL;
       has_memory && !walk->stopped && (object = c->ops->counting->next_object(c, object));) {
    search_from(&s, object, reach);
  }
  object_set_destroy(&s.visited);
  object_set_destroy(&s.on_path);
  free(s.path.items);
  return has_memory;
}
