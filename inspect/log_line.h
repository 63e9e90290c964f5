// ART's log line for a collection, in its Android 14 form, and its way of writing sizes and times.
#pragma once

#include "artheap.h"

typedef struct {
  char text[32];
} short_text;

short_text pretty_size(uint64_t bytes);
short_text pretty_duration(uint64_t duration_ns);

// `event` is a cycle. The line has no newline.
void format_log_line(const art_event *event, char *line, size_t line_bytes);

// A listener for cycles, whose context is a FILE.
void log_cycle(const art_event *event, void *file);
