#include "lox/classes.h"

#include "lox/table.h"
#include "lox/text.h"

enum {
  MAX_INLINE_FIELDS = 32,  // so that one huge instance does not bloat all that follow
  MIN_SPILL = 4,
  NO_FIELD = -1,
};

// Every shape gets this id once the others have run out, and no cache takes it.
#define UNCACHED_SHAPE UINT32_MAX

// ---- Shapes

static lox_shape *new_shape(lox_vm *vm) {
  lox_shape *shape = new_object(vm, vm->types.shape);
  if (vm->last_shape_id < UNCACHED_SHAPE) vm->last_shape_id++;
  shape->id = vm->last_shape_id;
  return shape;
}

static long position_of(art_mutator *m, const lox_shape *shape, const lox_string *name) {
  art_value found = lox_table_get(m, art_load(m, &shape->positions), name);
  return found != UNDEFINED && as_number(found) < shape->field_count ? (long)as_number(found)
                                                                     : NO_FIELD;
}

// A table of positions that a longer shape can add to. The first such shape takes over this one's,
// so that a run of n fields costs O(n) and not O(n * n); the others start again.
static lox_table *positions_to_extend(lox_vm *vm, const lox_shape *shape) {
  art_mutator *m = vm->m;
  lox_table *shared = art_load(m, &shape->positions), *own = NULL;
  uint32_t field_count = shape->field_count;
  if (!shared || shared->count == field_count) return shared;

  // `own` needs no root: each call that may collect takes it and gives it back.
  art_scope scope = art_scope_open(m);
  art_root kept_shared = art_keep(m, shared);
  for (size_t i = 0; i < shared->array.length; i++) {
    lox_string *name = art_load(m, &shared->entries[i].key);
    art_value position = art_load_value(m, &shared->entries[i].value);
    if (name && as_number(position) < field_count) own = lox_table_put(vm, own, name, position);
    shared = art_get(kept_shared);
  }
  art_scope_close(m, scope);
  return own;
}

// The shape with one more field. Each step that may collect is a statement of its own: in
// f(art_get(root), allocate()), C is free to read the root first.
static lox_shape *shape_with(lox_vm *vm, lox_shape *from, lox_string *name) {
  art_mutator *m = vm->m;
  art_value known = lox_table_get(m, art_load(m, &from->transitions), name);
  if (known != UNDEFINED) return art_unbox(known);

  uint32_t position = from->field_count;
  art_scope scope = art_scope_open(m);
  art_root kept_from = art_keep(m, from), kept_name = art_keep(m, name);
  lox_table *positions = positions_to_extend(vm, from);
  positions = lox_table_put(vm, positions, art_get(kept_name), from_number(position));
  art_root kept_positions = art_keep(m, positions);

  lox_shape *to = new_shape(vm);
  art_root kept_to = art_keep(m, to);
  from = art_get(kept_from);
  to->field_count = position + 1;
  art_store(m, to, &to->class, art_load(m, &from->class));
  art_store(m, to, &to->positions, art_get(kept_positions));

  lox_table *transitions =
      lox_table_put(vm, art_load(m, &from->transitions), art_get(kept_name), art_box(m, to));
  from = art_get(kept_from);
  art_store(m, from, &from->transitions, transitions);
  to = art_get(kept_to);
  art_scope_close(m, scope);
  return to;
}

// ---- Classes

void lox_push_class(lox_vm *vm, lox_string *name) {
  art_mutator *m = vm->m;
  art_scope scope = art_scope_open(m);
  art_root kept_name = art_keep(m, name);
  art_root kept_shape = art_keep(m, new_shape(vm));
  lox_class *class = new_object(vm, vm->types.class);
  lox_shape *shape = art_get(kept_shape);
  art_store(m, class, &class->name, art_get(kept_name));
  art_store(m, class, &class->empty_shape, shape);
  art_store(m, shape, &shape->class, class);
  art_scope_close(m, scope);
  *vm->top++ = from_object(KIND_CLASS, class);
}

void lox_inherit(lox_vm *vm) {
  art_mutator *m = vm->m;
  if (!has_kind(vm->top[-2], KIND_CLASS)) lox_fail(vm, "Superclass must be a class.");
  const lox_class *super = art_unbox(vm->top[-2]);
  lox_class *class = art_unbox(vm->top[-1]);
  art_store(m, class, &class->initializer, art_load(m, &super->initializer));
  lox_table *methods = lox_table_copy(vm, art_load(m, &super->methods));
  class = art_unbox(vm->top[-1]);
  art_store(m, class, &class->methods, methods);
}

void lox_add_method(lox_vm *vm, lox_string *name) {
  art_mutator *m = vm->m;
  lox_class *class = art_unbox(vm->top[-2]);
  if (lox_string_is(name, "init")) art_store(m, class, &class->initializer, art_unbox(vm->top[-1]));
  lox_table *methods = lox_table_put(vm, art_load(m, &class->methods), name, vm->top[-1]);
  class = art_unbox(vm->top[-2]);
  art_store(m, class, &class->methods, methods);
  vm->top--;
}

// ---- Methods

lox_closure *lox_find_method(lox_vm *vm, const lox_class *class, const lox_string *name) {
  art_value method = lox_table_get(vm->m, art_load(vm->m, &class->methods), name);
  if (method == UNDEFINED) lox_fail(vm, "Undefined property '%.*s'.", STRING_ARGUMENTS(name));
  return art_unbox(method);
}

// Replaces the receiver on top of the stack.
static void bind(lox_vm *vm, lox_closure *method) {
  art_mutator *m = vm->m;
  art_scope scope = art_scope_open(m);
  art_root kept_method = art_keep(m, method);
  lox_bound_method *bound = new_object(vm, vm->types.bound_method);
  art_store_value(m, bound, &bound->receiver, vm->top[-1]);
  art_store(m, bound, &bound->method, art_get(kept_method));
  art_scope_close(m, scope);
  vm->top[-1] = from_object(KIND_BOUND_METHOD, bound);
}

void lox_get_super(lox_vm *vm, const lox_string *name) {
  const lox_class *super = art_unbox(*--vm->top);
  bind(vm, lox_find_method(vm, super, name));
}

// ---- Properties

// The running instruction and its cache. They move with their function, so never keep the result
// across a call that may collect.
static instruction *site(const lox_vm *vm) {
  return vm->frame->ip - 2;
}

static inline lox_string *site_name(const lox_vm *vm) {
  return art_load(vm->m, &site(vm)->operand);
}

// Code is an object like any other, so writing a reference into it takes the barrier.
static void fill_cache(lox_vm *vm, uint32_t shape_id, long position, void *target) {
  if (shape_id == UNCACHED_SHAPE || position > UINT16_MAX) return;
  instruction *cache = site(vm) + 1;
  site(vm)->index = position;
  cache->shape_id = shape_id;
  art_store(vm->m, vm->frame->function, &cache->operand, target);
}

static lox_instance *as_instance(lox_vm *vm, art_value value, const char *what) {
  if (!has_kind(value, KIND_INSTANCE)) lox_fail(vm, "Only instances have %s.", what);
  return art_unbox(value);
}

void lox_get_property(lox_vm *vm) {
  art_mutator *m = vm->m;
  const lox_instance *instance = as_instance(vm, vm->top[-1], "properties");
  const lox_shape *shape = shape_of(m, instance);
  long position = position_of(m, shape, site_name(vm));
  if (position == NO_FIELD) {
    bind(vm, lox_find_method(vm, art_load(m, &shape->class), site_name(vm)));
  } else {
    fill_cache(vm, shape->id, position, NULL);
    vm->top[-1] = field_get(m, instance, position);
  }
}

lox_closure *lox_find_invoked(lox_vm *vm, art_value *receiver) {
  art_mutator *m = vm->m;
  const lox_instance *instance = as_instance(vm, *receiver, "methods");
  const lox_shape *shape = shape_of(m, instance);
  long position = position_of(m, shape, site_name(vm));
  if (position != NO_FIELD) {
    *receiver = field_get(m, instance, position);
    return NULL;
  }
  lox_closure *method = lox_find_method(vm, art_load(m, &shape->class), site_name(vm));
  fill_cache(vm, shape->id, 0, method);
  return method;
}

// An object cannot grow, so the instance at `holder`, a root, gets a second one for the overflow.
static void make_room(lox_vm *vm, const art_value *holder, size_t position) {
  art_mutator *m = vm->m;
  lox_instance *instance = art_unbox(*holder);
  const art_slots *old = art_load(m, &instance->spill);
  size_t spilled = old ? old->array.length : 0;
  if (position < instance->array.length + spilled) return;

  art_slots *spill = new_array(vm, art_slots_type(vm->heap), old ? 2 * spilled : MIN_SPILL);
  instance = art_unbox(*holder);
  old = art_load(m, &instance->spill);
  art_store(m, instance, &instance->spill, spill);
  if (old) art_array_copy(m, spill, 0, old, 0, spilled);  // last, because it too may collect
}

// The shape changes last, so that running out of memory leaves the instance as it was.
static long add_field(lox_vm *vm, const art_value *holder, long position) {
  art_mutator *m = vm->m;
  make_room(vm, holder, position);
  lox_instance *instance = art_unbox(*holder);
  lox_shape *shape = shape_with(vm, shape_of(m, instance), site_name(vm));
  instance = art_unbox(*holder);
  fill_cache(vm, instance->shape_id, position, shape);
  shape_set(m, instance, shape);

  lox_class *class = art_load(m, &shape->class);
  if (position == class->inline_fields && position < MAX_INLINE_FIELDS) class->inline_fields++;
  return position;
}

void lox_set_property(lox_vm *vm) {
  art_mutator *m = vm->m;
  art_value *holder = vm->top - 2;
  const lox_instance *instance = as_instance(vm, *holder, "fields");
  if (art_is_frozen(instance)) lox_fail(vm, "Cannot set a field of a frozen instance.");
  const lox_shape *shape = shape_of(m, instance);
  long position = position_of(m, shape, site_name(vm));
  if (position == NO_FIELD) {
    position = add_field(vm, holder, shape->field_count);
  } else {
    fill_cache(vm, shape->id, position, NULL);
  }
  field_set(m, art_unbox(*holder), position, vm->top[-1]);
  *holder = *--vm->top;
}
