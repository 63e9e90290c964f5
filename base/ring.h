// A doubly linked list that is threaded through its members. One can leave without knowing which
// list it is on, and whole lists join in constant time. For whoever guards it.
#pragma once

#include <stdbool.h>

typedef struct ring {
  struct ring *next, *previous;
} ring;

static inline void ring_init(ring *r) {
  r->next = r->previous = r;
}

static inline bool ring_is_empty(const ring *list) {
  return list->next == list;
}

static inline void ring_remove(ring *member) {
  member->previous->next = member->next;
  member->next->previous = member->previous;
  ring_init(member);
}

// The member must be on a list, or have been through ring_init.
static inline void ring_move(ring *member, ring *list) {
  ring_remove(member);
  *member = (ring){list->next, list};
  list->next->previous = member;
  list->next = member;
}

// Empties `from` onto the front of `list`.
static inline void ring_splice(ring *list, ring *from) {
  if (ring_is_empty(from)) return;
  from->previous->next = list->next;
  list->next->previous = from->previous;
  list->next = from->next;
  list->next->previous = list;
  ring_init(from);
}
