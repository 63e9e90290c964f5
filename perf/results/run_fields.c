#include "perf/results/run_fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Returns the object that holds the last key, and moves `path` on to that key.
static const json_t *holder_of(const json_t *object, const char **path) {
  for (const char *dot; (dot = strchr(*path, '.')); *path = dot + 1) {
    object = json_object_getn(object, *path, (size_t)(dot - *path));
  }
  return object;
}

double run_number(const json_t *run, const char *path) {
  const json_t *holder = holder_of(run, &path);
  const json_t *value = json_object_get(holder, path), *count = json_object_get(holder, "count");
  bool is_rank = *path == 'p' || strcmp(path, "max") == 0;
  if (holder != run && is_rank && count && json_number_value(count) == 0) return NAN;
  return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *run_text(const json_t *run, const char *path) {
  const json_t *holder = holder_of(run, &path);
  const char *value = json_string_value(json_object_get(holder, path));
  return value ? value : "";
}

bool run_is_ok(const json_t *run) {
  const char *status = run_text(run, "status");
  return run && (!*status || strcmp(status, "ok") == 0);
}

json_t *run_string(const char *bytes) {
  json_t *string = json_string(bytes);
  char *ascii = string ? NULL : strdup(bytes);
  if (!ascii) return string;
  for (char *c = ascii; *c; c++) {
    if (*c & 0x80) *c = '?';
  }
  string = json_string(ascii);
  free(ascii);
  return string;
}

char *run_key(const json_t *fields) {
  return json_dumps(fields, JSON_COMPACT | JSON_SORT_KEYS);
}
