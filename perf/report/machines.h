// The distinct machines behind some runs. Another commit or compiler makes another machine, since
// its runs may not be pooled with the rest.
#pragma once

#include <jansson.h>

// The index in `machines` of the entry for `record`, which may be NULL. It is added if new:
//   {"record", "runs", "files": [name], "jitter_us": the worst, "warnings": {sentence: runs}}
// `indexes` is an object that starts empty, in which it notes where each one is.
size_t machines_index(json_t *machines, json_t *indexes, json_t *record);

// Counts `run` towards its entry.
void machines_note(json_t *machine, const json_t *run, json_t *file_name);
