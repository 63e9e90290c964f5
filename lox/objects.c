#include "lox/objects.h"

#include <math.h>
#include <stdlib.h>

#include "lox/classes.h"

// ---- Types

// The pieces of an art_type_spec. The names appear in the heap's reports.
#define COUNT(...) (sizeof((art_field[]){__VA_ARGS__}) / sizeof(art_field))
#define SLOTS(...) .slots = (art_field[]){__VA_ARGS__}, .slot_count = COUNT(__VA_ARGS__)
#define ELEMENT_SLOTS(...) \
  .element_slots = (art_field[]){__VA_ARGS__}, .element_slot_count = COUNT(__VA_ARGS__)
#define ENDS_IN(type, tail) .size = offsetof(type, tail), .element_size = sizeof(*((type *)0)->tail)

bool lox_define_types(art_heap *heap, lox_types *types, art_error *error) {
  const struct {
    const art_type **type;
    art_type_spec spec;
  } all[] = {
      {&types->string, {.name = "String", ENDS_IN(lox_string, chars)}},
      {&types->function,
       {.name = "Function",
        ENDS_IN(lox_function, code),
        SLOTS(ART_FIELD(lox_function, name)),
        ELEMENT_SLOTS(ART_FIELD(instruction, operand))}},
      {&types->upvalue,
       {.name = "Upvalue",
        .size = sizeof(lox_upvalue),
        SLOTS(ART_FIELD(lox_upvalue, closed), ART_FIELD(lox_upvalue, next_open))}},
      {&types->closure,
       {.name = "Closure",
        ENDS_IN(lox_closure, upvalues),
        SLOTS(ART_FIELD(lox_closure, function)),
        ELEMENT_SLOTS({"upvalue", 0})}},
      {&types->table,
       {.name = "Table",
        ENDS_IN(lox_table, entries),
        ELEMENT_SLOTS(ART_FIELD(lox_entry, key), ART_FIELD(lox_entry, value))}},
      {&types->class,
       {.name = "Class",
        .size = sizeof(lox_class),
        SLOTS(ART_FIELD(lox_class, name), ART_FIELD(lox_class, methods),
              ART_FIELD(lox_class, initializer), ART_FIELD(lox_class, empty_shape))}},
      {&types->shape,
       {.name = "Shape",
        .size = sizeof(lox_shape),
        SLOTS(ART_FIELD(lox_shape, class), ART_FIELD(lox_shape, positions),
              ART_FIELD(lox_shape, transitions))}},
      {&types->instance,
       {.name = "Instance",
        ENDS_IN(lox_instance, fields),
        SLOTS(ART_FIELD(lox_instance, shape), ART_FIELD(lox_instance, spill)),
        ELEMENT_SLOTS({"field", 0})}},
      {&types->bound_method,
       {.name = "BoundMethod",
        .size = sizeof(lox_bound_method),
        SLOTS(ART_FIELD(lox_bound_method, receiver), ART_FIELD(lox_bound_method, method))}},
      {&types->reserve,
       {.name = "Reserve", ENDS_IN(lox_reserve, unused), SLOTS(ART_FIELD(lox_reserve, next))}},
  };
  for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
    *all[i].type = art_define_type(heap, &all[i].spec, error);
    if (!*all[i].type) return false;
  }
  return true;
}

// ---- Printing

// With as many digits as it takes to read back the same number.
static void print_number(FILE *out, double number) {
  char text[32] = "nan";
  for (int digits = 15; digits <= 17 && !isnan(number); digits++) {
    snprintf(text, sizeof text, "%.*g", digits, number);
    if (strtod(text, NULL) == number) break;
  }
  fprintf(out, "%s\n", text);
}

static void print_between(FILE *out, const char *before, const lox_string *string,
                          const char *after) {
  fputs(before, out);
  fwrite(string->chars, 1, string->array.length, out);
  fputs(after, out);
}

// A write can wait, and the thread is not blocked meanwhile, since it reads from the heap. That
// holds up only a cycle, which no other thread needs. With several threads to a heap, copy or pin
// the text and put the write between art_block and art_unblock.
void lox_print(lox_vm *vm, art_value value) {
  art_mutator *m = vm->m;
  void *object = art_unbox(value);
  switch (kind_of(value)) {
    case KIND_INTERNAL:
      if (is_number(value)) {
        print_number(vm->out, as_number(value));
      } else {
        fputs(value == NIL ? "nil\n" : value == TRUE ? "true\n" : "false\n", vm->out);
      }
      break;
    case KIND_STRING:
      print_between(vm->out, "", object, "\n");
      break;
    case KIND_CLOSURE: {
      lox_function *function = art_load(m, &((lox_closure *)object)->function);
      print_between(vm->out, "<fn ", art_load(m, &function->name), ">\n");
      break;
    }
    case KIND_CLASS:
      print_between(vm->out, "", art_load(m, &((lox_class *)object)->name), "\n");
      break;
    case KIND_INSTANCE: {
      lox_class *class = art_load(m, &shape_of(m, object)->class);
      print_between(vm->out, "", art_load(m, &class->name), " instance\n");
      break;
    }
    case KIND_BOUND_METHOD:
      lox_print(vm, from_object(KIND_CLOSURE, art_load(m, &((lox_bound_method *)object)->method)));
      break;
    case KIND_WEAK_REFERENCE:
      fputs("<weak ref>\n", vm->out);
      break;
    case KIND_NATIVE:
      fputs("<native fn>\n", vm->out);
      break;
  }
}
