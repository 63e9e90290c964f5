// Every option by name, and what each sets. Private to the options' files.
#pragma once

#include "art_heap/option_values.h"
#include "art_heap/options.h"

typedef enum { UNSAID, SAID_YES, SAID_NO } option_answer;

#define UNSET_THREADS (MAX_GC_THREADS + 1)
#define UNSET_DELAY_NS UINT64_MAX

// What the options have said so far. Whatever depends on another option waits here until the last
// has been read, and is zero unless it was given.
typedef struct {
  heap_options options;
  size_t count;  // of those read so far
  size_t device_bytes;
  size_t large_threshold_bytes;
  option_answer large_space, young_cycles, oom_compaction;
  bool names_background_compactor;
  const collector_class *background_collector;
  unsigned parallel_threads, concurrent_threads;
  bool asks_for_buffers;
} option_draft;

// Returns false if the option is unknown or malformed, or has no meaning under any collector.
bool option_apply(option_draft *draft, const option_text *option);
