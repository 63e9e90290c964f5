#include "perf/report/rows.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "perf/report/machines.h"
#include "perf/results/run_fields.h"

// What artgc knows of a run before it starts, so that even a crashed one has it.
static const char *const ASKED_FIELDS[] = {"workload", "scale", "threads",     "label",
                                           "axes",     "setup", "fingerprint", NULL};
// What only a run that ends is sure to report.
static const char *const REPORTED_FIELDS[] = {"collector",          "policy",     "limit_bytes",
                                              "minimum_heap_bytes", "rate_per_s", NULL};

// They are two names and three numbers. More would be copied for each run that failed.
enum { MAX_REPORTED_BYTES = 512 };

row_set rows_create(void) {
  return (row_set){.machines = json_array(),
                   .by_key = json_object(),
                   .machine_indexes = json_object(),
                   .known_runs = json_object()};
}

void rows_destroy(row_set *rows) {
  json_decref(rows->machines);
  json_decref(rows->by_key);
  json_decref(rows->machine_indexes);
  json_decref(rows->known_runs);
}

static json_t *with_fields(json_t *to, const json_t *from, const char *const *names) {
  for (; *names; names++) {
    json_t *value = json_object_get(from, *names);
    if (value) json_object_set(to, *names, value);
  }
  return to;
}

// Where a run was recorded to does not make it another setting.
static bool only_records(const char *option) {
  static const char *const PREFIXES[] = {"-XX:GcResultFile=", "-XX:GcRecord"};
  for (size_t i = 0; i < sizeof PREFIXES / sizeof *PREFIXES; i++) {
    if (strncmp(option, PREFIXES[i], strlen(PREFIXES[i])) == 0) return true;
  }
  return false;
}

// A new object with what was asked of the run. Its "options" are an array of words.
static json_t *request_of(const json_t *run) {
  json_t *options = json_array();
  for (const char *word = run_text(run, "options"); *(word += strspn(word, " "));) {
    size_t length = strcspn(word, " ");
    if (!only_records(word)) json_array_append_new(options, json_stringn(word, length));
    word += length;
  }
  return with_fields(json_pack("{so}", "options", options), run, ASKED_FIELDS);
}

// A run that died has no record of its machine, so it takes that of the nearest run before it.
// This is the one for those that the file starts with.
static json_t *first_record(const json_t *runs) {
  for (size_t i = 0; i < json_array_size(runs); i++) {
    json_t *record = json_object_get(json_array_get(runs, i), "machine");
    if (record) return record;
  }
  return NULL;
}

static json_t *row_for(row_set *rows, const json_t *setting) {
  char *key = run_key(setting);
  json_t *row = json_object_get(rows->by_key, key);
  if (!row) {
    row = json_pack("{s[] s[]}", "runs", "failures");
    json_object_update(row, (json_t *)setting);
    json_object_set_new(rows->by_key, key, row);
  }
  free(key);
  return row;
}

// Notes the run, and says whether it is the first of its kind on that machine.
static bool is_new(row_set *rows, json_t *run, size_t machine) {
  json_t *both = json_pack("[IO]", (json_int_t)machine, run);
  char *key = run_key(both);
  size_t before = json_object_size(rows->known_runs);
  json_object_set_new_nocheck(rows->known_runs, key, json_true());
  free(key);
  json_decref(both);
  return json_object_size(rows->known_runs) > before;
}

// Within a file, runs that were asked for alike are one row, whatever a failed one left unsaid.
// Returns a new object that has the reported fields under each such key.
static json_t *reported_by_request(const json_t *runs) {
  json_t *found = json_object();
  for (size_t i = 0; i < json_array_size(runs); i++) {
    const json_t *run = json_array_get(runs, i);
    if (!run_is_ok(run)) continue;
    json_t *fields = with_fields(json_object(), run, REPORTED_FIELDS), *asked = request_of(run);
    char *key = run_key(asked);
    if (json_dumpb(fields, NULL, 0, 0) <= MAX_REPORTED_BYTES) json_object_set(found, key, fields);
    json_decref(fields);
    free(key);
    json_decref(asked);
  }
  return found;
}

static json_t *setting_of(const json_t *run, const json_t *reported) {
  json_t *setting = request_of(run);
  char *key = run_key(setting);
  const json_t *sibling = run_is_ok(run) ? NULL : json_object_get(reported, key);
  free(key);
  return with_fields(setting, sibling ? sibling : run, REPORTED_FIELDS);
}

static bool is_whole_real(const json_t *value) {
  double real = json_real_value(value);
  return json_is_real(value) && fabs(real) < 0x1p53 && real == floor(real);
}

// Jansson tells 1 from 1.0, but a tool that has saved the file again, such as jq, may not have.
static void spell_numbers_alike(json_t *value) {
  const char *key;
  size_t i;
  json_t *item;
  json_object_foreach(value, key, item) {
    if (is_whole_real(item))
      json_object_set_new(value, key, json_integer((json_int_t)json_real_value(item)));
    else
      spell_numbers_alike(item);
  }
  json_array_foreach(value, i, item) {
    if (is_whole_real(item))
      json_array_set_new(value, i, json_integer((json_int_t)json_real_value(item)));
    else
      spell_numbers_alike(item);
  }
}

void rows_add(row_set *rows, json_t *runs, json_t *file_name) {
  spell_numbers_alike(runs);
  if (json_array_size(runs) == 0) return;
  size_t machine = machines_index(rows->machines, rows->machine_indexes, first_record(runs));
  json_t *reported = reported_by_request(runs);
  for (size_t i = 0; i < json_array_size(runs); i++) {
    json_t *run = json_array_get(runs, i), *record = json_object_get(run, "machine");
    if (record) machine = machines_index(rows->machines, rows->machine_indexes, record);
    if (!is_new(rows, run, machine)) continue;

    json_t *setting = setting_of(run, reported);
    json_object_set_new(setting, "machine", json_integer((json_int_t)machine));
    json_t *list = json_object_get(row_for(rows, setting), run_is_ok(run) ? "runs" : "failures");
    json_decref(setting);

    json_array_append(list, run);
    machines_note(json_array_get(rows->machines, machine), run, file_name);
  }
  json_decref(reported);
}
