// The heap freezes all that an object reaches, and an instance reaches its shape, its class and
// their code, whose tables and caches must go on changing. So each instance first trades its
// reference to its shape for a handle, which the heap does not follow.
#include "lox/freezing.h"

#include <stdlib.h>

#include "lox/classes.h"

// Plain pointers, since nothing collects while it is in use.
typedef struct {
  lox_instance **at;
  size_t count, capacity;
} work_list;

// Each returns what is wrong, or NULL.

static const char *reach(lox_vm *vm, work_list *work, art_value value) {
  if (kind_of(value) == KIND_INTERNAL || has_kind(value, KIND_STRING)) return NULL;
  if (!has_kind(value, KIND_INSTANCE)) return "Only instances and strings can be frozen.";
  lox_instance *instance = art_unbox(value);
  if (art_is_frozen(instance) || instance->last_search == vm->searches) return NULL;
  if (work->count == work->capacity) {
    work->capacity = 2 * work->capacity + 16;
    lox_instance **longer = realloc(work->at, work->capacity * sizeof(lox_instance *));
    if (!longer) return "Out of memory.";
    work->at = longer;
  }
  instance->last_search = vm->searches;
  work->at[work->count++] = instance;
  return NULL;
}

static const char *cut_loose(lox_vm *vm, work_list *work, lox_instance *instance) {
  art_mutator *m = vm->m;
  lox_shape *shape = shape_of(m, instance);
  if (!shape->handle) shape->handle = art_handle_new(m, shape, "shape of frozen instances");
  if (!shape->handle) return art_last_error(m)->message;
  art_store_value(m, instance, &instance->shape, (uintptr_t)shape->handle);
  const char *problem = NULL;
  for (size_t i = 0; !problem && i < shape->field_count; i++) {
    problem = reach(vm, work, field_get(m, instance, i));
  }
  return problem;
}

void lox_freeze(lox_vm *vm, const art_value *root) {
  vm->searches = vm->searches % UINT32_MAX + 1;  // a new instance has 0
  work_list work = {0};
  const char *problem = reach(vm, &work, *root);
  while (!problem && work.count) problem = cut_loose(vm, &work, work.at[--work.count]);
  free(work.at);
  if (problem) lox_fail(vm, "%s", problem);
  if (kind_of(*root) != KIND_INTERNAL && art_freeze(vm->m, art_unbox(*root)) != ART_OK) {
    or_fail(vm, NULL);
  }
}
