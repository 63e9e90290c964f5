#include "tests/weak_memory/model/dependencies.h"

#include "tests/weak_memory/model/trial.h"

enum { MAX_LOADED = 256 };

typedef struct {
  uint64_t loaded;
  vector_clock follows;
} dependency;

// Only those that the thread's own clock has not caught up with.
typedef struct {
  dependency all[MAX_LOADED];
  size_t count;
} dependency_list;

static dependency_list lists[MAX_THREADS];

void dependencies_reset(void) {
  for (size_t i = 0; i < MAX_THREADS; i++) lists[i].count = 0;
}

static bool has_caught_up(const vector_clock *clock, const vector_clock *with) {
  size_t i = 0;
  while (i < MAX_THREADS && clock->times[i] >= with->times[i]) i++;
  return i == MAX_THREADS;
}

void dependencies_add(uint64_t loaded, const vector_clock *released) {
  dependency_list *list = &lists[machine_thread()];
  size_t i = 0;
  while (i < list->count && list->all[i].loaded != loaded) i++;
  if (i == MAX_LOADED) trial_fail("a thread has loaded too many values");
  if (i == list->count) list->all[list->count++] = (dependency){loaded, {{0}}};
  clock_merge(&list->all[i].follows, released);
  clock_merge(&list->all[i].follows, machine_clock());  // what the slot's own address depends on
}

vector_clock dependencies_enter(const void *address, bool releases) {
  dependency_list *list = &lists[machine_thread()];
  vector_clock own = *machine_clock();
  for (size_t i = list->count; i-- > 0;) {
    dependency *d = &list->all[i];
    if (has_caught_up(&own, &d->follows)) {
      *d = list->all[--list->count];
    } else if (releases || is_computed_from(address, d->loaded)) {
      clock_merge(machine_clock(), &d->follows);
    }
  }
  return own;
}

void dependencies_leave(const vector_clock *own) {
  vector_clock *clock = machine_clock();
  unsigned thread = machine_thread();
  size_t now = clock->times[thread];
  *clock = *own;
  clock->times[thread] = now;
}
