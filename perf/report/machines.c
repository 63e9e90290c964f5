#include "perf/report/machines.h"

#include <stdbool.h>
#include <stdlib.h>

#include "perf/results/run_fields.h"

static void count_one(json_t *object, const char *key) {
  json_int_t before = json_integer_value(json_object_get(object, key));
  json_object_set_new(object, key, json_integer(before + 1));
}

size_t machines_index(json_t *machines, json_t *indexes, json_t *record) {
  json_t *lasting = json_is_object(record) ? json_copy(record) : json_object();
  json_object_del(lasting, "jitter_us");
  char *key = run_key(lasting);
  const json_t *known = json_object_get(indexes, key);
  size_t i = known ? (size_t)json_integer_value(known) : json_array_size(machines);
  if (!known) {
    json_object_set_new(indexes, key, json_integer((json_int_t)i));
    json_array_append_new(machines, json_pack("{sO s[] s{} s{}}", "record", lasting, "files",
                                              "jitter_us", "warnings"));
  }
  free(key);
  json_decref(lasting);
  return i;
}

static void keep_worst(json_t *worst, json_t *jitter) {
  const char *key;
  json_t *value;
  json_object_foreach(jitter, key, value) {
    bool worse = json_number_value(value) >= json_number_value(json_object_get(worst, key));
    if (json_is_number(value) && worse) json_object_set(worst, key, value);
  }
}

void machines_note(json_t *machine, const json_t *run, json_t *file_name) {
  const json_t *record = json_object_get(run, "machine");
  count_one(machine, "runs");
  keep_worst(json_object_get(machine, "jitter_us"), json_object_get(record, "jitter_us"));

  json_t *files = json_object_get(machine, "files");
  if (!json_equal(json_array_get(files, json_array_size(files) - 1), file_name)) {
    json_array_append(files, file_name);
  }

  const json_t *warnings = json_object_get(run, "warnings");
  for (size_t i = 0; i < json_array_size(warnings); i++) {
    const char *sentence = json_string_value(json_array_get(warnings, i));
    if (sentence) count_one(json_object_get(machine, "warnings"), sentence);
  }
}
