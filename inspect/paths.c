#include "inspect/paths.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/cancellation.h"
#include "inspect/heap_walk.h"

// ---- Building and printing

static bool is_same_slot(const art_step *a, const art_step *b) {
  return a->type == b->type && a->field == b->field && a->link == b->link && a->index == b->index;
}

void art_path_prepend(art_path *path, art_step step) {
  if (path->step_count && is_same_slot(&step, path->steps)) {
    step.repeats += path->steps->repeats;
  } else if (path->step_count < ART_MAX_STEPS) {
    memmove(path->steps + 1, path->steps, path->step_count++ * sizeof step);
  } else {
    size_t dropped = ART_MAX_STEPS / 2 - 1;
    path->omitted += path->steps[dropped].repeats;
    memmove(path->steps + 1, path->steps, dropped * sizeof step);
  }
  path->steps[0] = step;
}

static void end_line(uint64_t address, FILE *out) {
  if (address) fprintf(out, "  @%#" PRIx64, address);
  fputc('\n', out);
}

static void print_step(const art_step *step, FILE *out) {
  fprintf(out, "  -> %s", step->type);
  if (step->link == ART_LINK_ELEMENT) fprintf(out, "[%zu]", step->index);
  if (*step->field) fprintf(out, ".%s", step->field);
  if (step->repeats > 1) fprintf(out, ", %zu times", step->repeats);
  if (step->link == ART_LINK_SOFT) fputs(" (until memory runs out)", out);
  if (step->link == ART_LINK_EPHEMERON) fputs(" (while its key is alive)", out);
  end_line(step->address, out);
}

static void print_path(const art_path *path, FILE *out) {
  if (!path->type || path->hold == ART_NOT_HELD) {
    fputs("nothing keeps it alive\n", out);
    return;
  }
  fprintf(out, "%s\n", path->root);
  for (size_t i = 0; i < path->step_count; i++) {
    if (path->omitted && i == ART_MAX_STEPS / 2) fprintf(out, "  ... %zu more\n", path->omitted);
    print_step(&path->steps[i], out);
  }
  fprintf(out, "  -> %s", path->type);
  end_line(path->address, out);
}

void art_path_print(const art_path *path, FILE *out) {
  int held = cancellation_hold();
  print_path(path, out);
  cancellation_resume(held);
}

// ---- Searching

typedef struct {
  const void *object;
  art_hold hold;
  size_t arrival;
} target;

typedef struct {
  heap_walk walk;  // first, so that either pointer converts to the other
  target *targets;
  size_t count, unreached;
} search;

static int by_address(const void *a, const void *b) {
  uintptr_t left = (uintptr_t)((const target *)a)->object;
  uintptr_t right = (uintptr_t)((const target *)b)->object;
  return (left > right) - (left < right);
}

// Always the same one of several for one object.
static target *find_target(const search *s, const void *object) {
  return bsearch(&(target){.object = object}, s->targets, s->count, sizeof(target), by_address);
}

static bool note_target(heap_walk *walk, const art_slot *slot, bool is_new) {
  search *s = (search *)walk;
  target *found = is_new ? find_target(s, art_unbox(slot->bits)) : NULL;
  if (found) {
    found->hold = walk->hold;
    found->arrival = walk->arrivals.count;
    walk->stopped = --s->unreached == 0;
  }
  return true;
}

static art_step step_through(const type_info *type, size_t offset) {
  const art_field *field = type_slot_at(type, offset);
  art_step step = {.type = type->name, .field = field->name, .repeats = 1};
  if (field >= type->fields + type->fixed_field_count) {
    step.link = ART_LINK_ELEMENT;
    step.index = (offset - type->fast.elements_offset) / type->fast.element_size;
  } else if (type->weakness == WEAKNESS_EPHEMERON) {
    step.link = ART_LINK_EPHEMERON;
  } else if (type->weakness && offset == offsetof(weak_object, referent)) {
    step.link = ART_LINK_SOFT;
  }
  return step;
}

static void retrace(const heap_walk *walk, const target *found, art_path *path) {
  const arrival *trail = walk->arrivals.items, *at = &trail[found->arrival];
  *path = (art_path){.hold = found->hold, .type = walk_type_of(walk, found->object)->name};
  for (; at->slot; at = &trail[at->from]) {
    const char *holder = trail[at->from].object;
    size_t offset = (size_t)((const char *)at->slot - holder);
    art_path_prepend(path, step_through(walk_type_of(walk, holder), offset));
  }
  const found_root *root = (const found_root *)walk->trail_roots.items + at->from;
  path->root_kind = root->info.kind;
  describe_root(root, path->root, sizeof path->root);
}

bool find_paths(heap_parts *parts, path_query *queries, size_t count) {
  search s = {{parts, WALK_SHORTEST, .meet = note_target},
              .targets = calloc(count, sizeof(target))};
  if (!s.targets) return !count;
  for (size_t i = 0; i < count; i++) {
    if (queries[i].object) s.targets[s.count++] = (target){queries[i].object, ART_NOT_HELD, 0};
  }
  qsort(s.targets, s.count, sizeof(target), by_address);
  s.unreached = s.count;
  s.walk.stopped = !s.count;
  bool walked = heap_walk_run(&s.walk);
  for (size_t i = 0; walked && i < count; i++) {
    const target *found = find_target(&s, queries[i].object);
    queries[i].hold = found ? found->hold : ART_NOT_HELD;
    if (found && found->hold != ART_NOT_HELD) retrace(&s.walk, found, queries[i].path);
  }
  heap_walk_destroy(&s.walk);
  free(s.targets);
  return walked;
}
