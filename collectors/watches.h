// Records of objects whose death calls for something: a finalizer, a destructor, or leaving the
// intern table. They live in the arena, and are sorted by age so that a young cycle visits only new
// ones.
#pragma once

#include "base/stall.h"
#include "objects/types.h"

struct worker;

typedef struct watch {
  struct watch *next;
  art_slot object;
  union {
    struct {
      art_finalizer *finalizer;
      void *context;
    };
    struct {
      struct watch *next_in_bucket;
      uint64_t hash;
    };
  };
} watch;

// Only one that is made by appending ends in NULL.
typedef struct {
  watch *first, *last;
} watch_list;

void watch_list_append(watch_list *list, watch *record);
watch *watch_list_pop(watch_list *list);  // NULL if it is empty

// Empties `from` onto the end of `list`, in constant time.
void watch_list_splice(watch_list *list, watch_list *from);

typedef struct {
  pthread_mutex_t lock;  // guards `young`; the others are the coordinator's
  watch_list young, old, condemned;
} watch_set;

// For a running thread that holds the object.
void watch_set_add(watch_set *set, watch *record, struct worker *w);

// In the pause.
void watch_set_flip(watch_set *set, bool full, bool traced);

// Follows one condemned record's object, or gives the record up in `dead`. Returns false when none
// was left.
bool watch_set_judge(watch_set *set, struct worker *w, watch **dead);

// ---- Destructors

void destructor_run(const type_info *type, void *object);

// One step after the last trace, while dead objects are still intact.
bool destructors_run_one(struct worker *w);

// For a heap that is being destroyed, with no worker at work.
struct heap_parts;
void destructors_run_all(struct heap_parts *parts);
