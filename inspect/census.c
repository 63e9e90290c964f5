#include "inspect/census.h"

#include <stdio.h>

#include "inspect/log_line.h"

enum { TYPES_NAMED = 3 };

void describe_census(const type_table *types, char *text, size_t text_bytes) {
  struct {
    size_t bytes, index;
  } top[TYPES_NAMED + 1] = {{0}};  // the last is for the one that drops out
  for (size_t index = 1; index < types->count; index++) {
    size_t bytes = relaxed_load(&types->census[index]), rank = TYPES_NAMED;
    for (; rank > 0 && top[rank - 1].bytes < bytes; rank--) top[rank] = top[rank - 1];
    top[rank].bytes = bytes;
    top[rank].index = index;
  }
  top[TYPES_NAMED].bytes = 0;
  *text = '\0';
  for (size_t rank = 0, at = 0; top[rank].bytes && at < text_bytes; rank++) {
    at += (size_t)snprintf(text + at, text_bytes - at, "%s %.48s (%s)%s",
                           rank ? "," : " Most is held by", types->types[top[rank].index].name,
                           pretty_size(top[rank].bytes).text, top[rank + 1].bytes ? "" : ".");
  }
}
