// Check mode's hooks. In that mode every fast path goes slow, and each call of the API passes what
// it was given through these. A hook that finds a mistake reports it and aborts. Without check mode
// each costs one test.
#pragma once

#include "mutators/mutator.h"

typedef struct checker checker;

struct checker {
  // The thread is running, and is the mutator's own.
  void (*thread)(mutator *m, const char *call);
  // `role` is the argument's name. `is_object` says that it was a pointer, and so cannot be a
  // number.
  void (*value)(mutator *m, art_value value, bool is_object, const char *call, const char *role);
  // `holder` is NULL if the call does not name it.
  void (*slot)(mutator *m, const void *holder, const art_slot *slot, const char *call);
  void (*stored)(mutator *m, const art_slot *slot, art_value value, bool is_object,
                 const char *call);
  // `origin` is an address in the program's code, or NULL.
  void (*report)(mutator *m, const char *call, const char *problem, void *origin);

  void (*born)(checker *c, const void *object);
  void (*reached)(checker *c, const void *object, bool copied);
  void (*died)(checker *c, const void *object);  // where no trace would tell
};

static inline void check_thread(mutator *m, const char *call) {
  if (m->checker) m->checker->thread(m, call);
}

static inline void check_value(mutator *m, art_value value, const char *call, const char *role) {
  if (m->checker) m->checker->value(m, value, false, call, role);
}

static inline void check_object(mutator *m, const void *object, const char *call,
                                const char *role) {
  if (m->checker) m->checker->value(m, art_box(&m->fast, object), true, call, role);
}

static inline void check_store(mutator *m, const void *holder, const art_slot *slot,
                               art_value value, bool is_object, const char *call) {
  if (!m->checker) return;
  m->checker->slot(m, holder, slot, call);
  m->checker->stored(m, slot, value, is_object, call);
}

// Sets the thread's error and returns its status, or in check mode aborts.
art_status misuse(mutator *m, art_status status, const char *call, const char *problem);
