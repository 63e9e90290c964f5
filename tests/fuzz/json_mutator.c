// Most changes to the bytes of JSON only break its syntax. So every other mutation changes one
// value of the document instead: to an awkward one, to a copy of another, or to nothing.
#include <jansson.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t count, size_t capacity);

static const char *const AWKWARD[] = {"0",
                                      "-1",
                                      "1",
                                      "3",
                                      "0.5",
                                      "1e-320",
                                      "1e18",
                                      "1e299",
                                      "1.7e308",
                                      "-1.7e308",
                                      "[]",
                                      "{}",
                                      "[[]]",
                                      "[{}]",
                                      "null",
                                      "true",
                                      "\"\"",
                                      "\"ok\"",
                                      "\"hung\"",
                                      "\"=<\\n%n\"",
                                      "9223372036854775807",
                                      "-9223372036854775808"};

// A member of an object, or an element of an array.
typedef struct {
  json_t *holder, *value;
  const char *key;
  size_t index;
} place;

static size_t below(size_t limit, unsigned *seed) {
  return (size_t)rand_r(seed) % limit;
}

// Goes down from the top at random. The holder is NULL if that has nothing in it.
static place pick(json_t *top, unsigned *seed) {
  place at = {.value = top};
  for (size_t size; (size = json_array_size(at.value) + json_object_size(at.value));) {
    at = (place){.holder = at.value, .index = below(size, seed)};
    void *member = json_object_iter(at.holder);
    for (size_t i = 0; i < at.index; i++) member = json_object_iter_next(at.holder, member);
    at.key = json_object_iter_key(member);
    at.value = member ? json_object_iter_value(member) : json_array_get(at.holder, at.index);
    if (below(8, seed) == 0) break;
  }
  return at;
}

static void change(json_t *runs, unsigned *seed) {
  place at = pick(runs, seed);
  size_t choice = below(8, seed);
  if (choice == 0) {
    (void)(at.key ? json_object_del(at.holder, at.key) : json_array_remove(at.holder, at.index));
  } else if (choice == 1 && !at.key) {
    json_array_insert_new(at.holder, at.index, json_deep_copy(at.value));
  } else {
    const char *awkward = AWKWARD[below(sizeof AWKWARD / sizeof *AWKWARD, seed)];
    json_t *value = choice == 2 ? json_deep_copy(pick(runs, seed).value)
                                : json_loads(awkward, JSON_DECODE_ANY, NULL);
    (void)(at.key ? json_object_set_new(at.holder, at.key, value)
                  : json_array_set_new(at.holder, at.index, value));
  }
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t count, size_t capacity, unsigned seed) {
  json_t *document = below(2, &seed) ? json_loadb((char *)bytes, count, 0, NULL) : NULL;
  for (size_t left = 1 + below(8, &seed); left; left--) {
    change(json_object_get(document, "runs"), &seed);
  }
  char *text = malloc(capacity);
  size_t length = json_dumpb(document, text, capacity, JSON_COMPACT | JSON_REAL_PRECISION(9));
  if (length > capacity) length = 0;
  if (length) memcpy(bytes, text, length);
  free(text);
  json_decref(document);
  return length ? length : LLVMFuzzerMutate(bytes, count, capacity);
}
