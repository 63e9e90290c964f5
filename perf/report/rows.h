// Sorts runs into rows: the repeats of one setting on one machine.
#pragma once

#include <jansson.h>

typedef struct {
  json_t *machines;  // see machines.h
  json_t *by_key;    // each row: its setting's fields, "machine", "runs" and "failures"
  json_t *machine_indexes, *known_runs;  // by their text, so that no search is needed
} row_set;

row_set rows_create(void);
void rows_destroy(row_set *rows);

// Adds the runs of one file. A run that is already there, from a copy of the file, counts once.
void rows_add(row_set *rows, json_t *runs, json_t *file_name);
