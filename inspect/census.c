#include "inspect/census.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "inspect/heap_walk.h"
#include "inspect/log_line.h"

enum { TYPES_NAMED = 3, CYCLES_NAMED = 2 };

void describe_census(const type_table *types, char *text, size_t text_bytes) {
  struct {
    size_t bytes, index;
  } top[TYPES_NAMED + 1] = {{0}};  // the last is for the one that drops out
  for (size_t index = 1; index < types->count; index++) {
    size_t bytes = relaxed_load(&types->census[index]), rank = TYPES_NAMED;
    for (; rank > 0 && top[rank - 1].bytes < bytes; rank--) top[rank] = top[rank - 1];
    top[rank].bytes = bytes;
    top[rank].index = index;
  }
  top[TYPES_NAMED].bytes = 0;
  *text = '\0';
  for (size_t rank = 0, at = 0; top[rank].bytes && at < text_bytes; rank++) {
    at += (size_t)snprintf(text + at, text_bytes - at, "%s %.48s (%s)%s",
                           rank ? "," : " Most is held by", types->types[top[rank].index].name,
                           pretty_size(top[rank].bytes).text, top[rank + 1].bytes ? "" : ".");
  }
}

void take_census(heap_parts *parts) {
  const collector *c = parts->collector;
  type_table *types = &parts->types;
  for (size_t i = 0; i < types->count; i++) relaxed_store(&types->census[i], 0);
  for (void *object = NULL; (object = c->ops->counting->next_object(c, object));) {
    size_t index = header_type_index(header_load(object));
    relaxed_add(&types->census[index], object_bytes(&types->types[index], object));
  }
}

static int by_bytes(const void *a, const void *b) {
  size_t left = ((const cycle_kind *)a)->bytes, right = ((const cycle_kind *)b)->bytes;
  return (left < right) - (left > right);
}

size_t describe_leaked_cycles(heap_parts *parts, char *text, size_t text_bytes) {
  heap_walk walk = {parts, WALK_LIVE, .meet = NULL};
  *text = '\0';
  if (heap_walk_run(&walk) && walk.cycles.count) {
    cycle_kind *kinds = walk.cycle_kinds;
    qsort(kinds, MAX_CYCLE_KINDS, sizeof *kinds, by_bytes);
    size_t at = (size_t)snprintf(
        text, text_bytes, " Strong cycles have leaked %s:", pretty_size(walk.reached_bytes).text);
    for (size_t i = 0; i < CYCLES_NAMED && kinds[i].count && at < text_bytes; i++) {
      bool is_last = i + 1 == CYCLES_NAMED || !kinds[i + 1].count;
      at += (size_t)snprintf(text + at, text_bytes - at, " %s (%zu of them, %s)%s", kinds[i].name,
                             kinds[i].count, pretty_size(kinds[i].bytes).text, is_last ? "." : ",");
    }
  }
  heap_walk_destroy(&walk);
  return strlen(text);
}
