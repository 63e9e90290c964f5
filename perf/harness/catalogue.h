// The reference workloads, as every implementation of them knows them: their names, heap limits,
// checksums and sizes. docs/workloads.md defines what each one does.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
  WORKLOAD_TREES,
  WORKLOAD_BUFFER,
  WORKLOAD_CACHE,
  WORKLOAD_FRAMES,
  WORKLOAD_SERVER,
  WORKLOAD_FRAGMENT,
  WORKLOAD_COUNT,
  COMPARED_WORKLOAD_COUNT = WORKLOAD_FRAGMENT,  // those before it are timed against twins
} workload_id;

typedef struct {
  workload_id id;
  const char *name;
  const char *description;
  size_t limit_bytes;        // of one copy, at scale 1
  uint64_t checksum;         // the same
  const char *latency_unit;  // what it times, in the plural; NULL if nothing
} workload;

extern const workload catalogue[WORKLOAD_COUNT];

// Returns NULL for an unknown name.
const workload *catalogue_find(const char *name);

// The heap limit of one copy, in whole MiB.
size_t workload_limit_bytes(const workload *w, double scale);

// Lists the first `count` workloads on standard output, for a program's help.
void catalogue_print(size_t count);

// The sizes at scale 1. The checksums depend on all of these but the rates and the locks.

enum {
  TREES_STRETCH_DEPTH = 21,
  TREES_LONG_LIVED_DEPTH = 20,
  TREES_MIN_DEPTH = 4,
  TREES_MAX_DEPTH = 20,
  TREES_DEPTH_STEP = 2,
  TREES_LEAVES_PER_DEPTH = 1 << 24,
};

enum {
  BUFFER_WINDOW = 200000,
  BUFFER_MESSAGES = 4000000,
  BUFFER_MESSAGE_BYTES = 1024,
};

enum {
  CACHE_BUCKETS = 1 << 19,
  CACHE_KEYS = 1000000,
  CACHE_LOOKUPS = 20000000,
  CACHE_LOOKUPS_PER_BATCH = 100,
  CACHE_LOOKUPS_PER_UPDATE = 5,
  CACHE_REQUEST_BYTES = 64,
  CACHE_MIN_VALUE_BYTES = 16,
  CACHE_VALUE_SIZES = 241,
};

enum {
  FRAMES_COUNT = 1200,
  FRAMES_PER_SECOND = 120,
  FRAMES_SCENE_PANELS = 1000,
  FRAMES_PANEL_DEPTH = 9,
  FRAMES_TEXT_BYTES = 32,
  FRAMES_DROPPED_PANELS = 10,  // these three in each frame
  FRAMES_REPLACED_PANELS = 2,
  FRAMES_WALKED_PANELS = 20,
  FRAMES_PER_BITMAP = 10,
  FRAMES_BITMAPS = FRAMES_COUNT / FRAMES_PER_BITMAP,
  FRAMES_KEPT_BITMAPS = 16,
  FRAMES_BITMAP_BYTES = 1 << 20,
  FRAMES_BITMAP_STRIDE = 4096,
};

enum {
  SERVER_THREADS = 4,
  SERVER_RECORDS = 400000,
  SERVER_MIN_PAYLOAD_BYTES = 128,
  SERVER_PAYLOAD_SIZES = 257,
  SERVER_LOCKS = 1024,
  SERVER_REQUESTS = 200000,
  SERVER_READS = 96,  // these two in each request
  SERVER_UPDATES = 32,
  SERVER_LINE_BYTES = 64,
  // Half of what `twin-malloc server --rate max` sustains on two quiet Zen 5 cores.
  SERVER_RATE_PER_S = 38000,
};

enum {
  FRAGMENT_ITEMS = 1 << 22,
  FRAGMENT_WORDS = 6,
  FRAGMENT_KEPT_ONE_IN = 16,
};
