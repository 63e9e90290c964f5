#include "inspect/root_walk.h"

#include <stdio.h>

#include "mutators/roots.h"

typedef struct {
  art_visitor visitor;
  heap_parts *parts;
  void (*found)(const found_root *root, void *context);
  void *context;
  found_root root;
} walker;

static void offer(walker *w, const art_slot *slot) {
  if (is_reference(&w->parts->addresses, slot->bits)) {
    w->root.info.object = art_unbox(slot->bits);
    w->root.slot = slot;
    w->found(&w->root, w->context);
  }
  w->root.index++;
}

static void offer_cells(art_visitor *visitor, art_slot *cells, size_t count) {
  for (size_t i = 0; i < count; i++) offer((walker *)visitor, &cells[i]);
}

static void walk_sets(walker *w, const ring *sets, unsigned thread) {
  for (const ring *link = sets->next; link != sets; link = link->next) {
    const art_roots *set = (const art_roots *)link;
    art_root_kind owned_kind = set->callback ? ART_ROOT_CALLBACK : ART_ROOT_STACK;
    w->root =
        (found_root){.info = {thread ? owned_kind : ART_ROOT_PARKED, set->name, thread, NULL}};
    w->root.settled = sets == &w->parts->root_sets.settled;
    root_set_visit(set, &w->visitor);
  }
}

static void walk_thread(walker *w, const mutator *m) {
  w->root = (found_root){.info = {.kind = ART_ROOT_SCOPE, .thread = m->id}};
  for (size_t i = 0; i < roots_count(m); i++) {
    w->root.info.name = roots_name(m, i);
    offer(w, &m->root_stack[i]);
  }
  walk_sets(w, &m->root_sets, m->id);
}

static void walk_handles(walker *w) {
  const handle_table *handles = &w->parts->handles;
  for (size_t i = 0; i < handles->count; i++) {
    const char *name = *handle_name(handles, &handles->slots[i]);
    w->root = (found_root){.info = {.kind = ART_ROOT_HANDLE, .name = name}};
    if (name == pin_name) w->root.info = (art_root_info){.kind = ART_ROOT_PIN};
    offer(w, &handles->slots[i]);
  }
}

void walk_roots(heap_parts *parts, void (*found)(const found_root *root, void *context),
                void *context) {
  walker w = {{offer_cells, parts->addresses.encoding.tag}, parts, found, context, {.index = 0}};
  for (const mutator *m = parts->threads.all; m; m = m->next) walk_thread(&w, m);
  walk_sets(&w, &parts->root_sets.fresh, 0);
  walk_sets(&w, &parts->root_sets.settled, 0);
  walk_handles(&w);
  w.root = (found_root){.info = {.kind = ART_ROOT_FINALIZER}};
  for (const watch *due = parts->finalizers.due.first; due; due = due->next) {
    offer(&w, &due->object);
  }
}

void describe_root(const found_root *root, char *text, size_t text_bytes) {
  char named[160] = "";
  if (root->info.name) snprintf(named, sizeof named, " '%s'", root->info.name);
  switch (root->info.kind) {
    case ART_ROOT_SCOPE:
      snprintf(text, text_bytes, "root %zu%s of thread %u", root->index, named, root->info.thread);
      break;
    case ART_ROOT_HANDLE:
      snprintf(text, text_bytes, "a handle%s", named);
      break;
    case ART_ROOT_PIN:
      snprintf(text, text_bytes, "a pin");
      break;
    case ART_ROOT_STACK:
      snprintf(text, text_bytes, "value %zu of the stack%s", root->index, named);
      break;
    case ART_ROOT_CALLBACK:
      snprintf(text, text_bytes, "root %zu of the callback%s", root->index, named);
      break;
    case ART_ROOT_PARKED:
      snprintf(text, text_bytes, "root %zu of the parked set%s", root->index, named);
      break;
    case ART_ROOT_FINALIZER:
      snprintf(text, text_bytes, "a finalizer that is due");
      break;
    case ART_ROOT_CYCLE:
      snprintf(text, text_bytes, "a leaked cycle%s", named);
      break;
  }
}
