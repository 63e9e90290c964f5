// A heap's whole life at its shortest, as a program with a heap for each request would pay for it.
#include <err.h>
#include <stdio.h>

#include "perf/harness/clock.h"
#include "perf/micro/micro.h"
#include "perf/workloads/workloads.h"

enum { DEFAULT_ROUNDS = 1000, MAX_ROUNDS = 1000000, OBJECT_BYTES = 16 };
typedef enum { CREATE, ALLOCATE, DESTROY, WHOLE, PART_COUNT } part;

static bool live_once(art_histogram times[PART_COUNT], art_error *error) {
  uint64_t start_ns = clock_now_ns();
  art_heap *heap = art_heap_create(NULL, error);
  art_mutator *m = heap ? art_attach(heap, error) : NULL;
  uint64_t created_ns = clock_now_ns();
  bool allocated = m && art_new_array(m, art_bytes_type(heap), OBJECT_BYTES);
  if (m && !allocated) *error = *art_last_error(m);
  uint64_t allocated_ns = clock_now_ns();
  art_heap_destroy(heap);
  uint64_t end_ns = clock_now_ns();

  art_histogram_add(&times[CREATE], created_ns - start_ns);
  art_histogram_add(&times[ALLOCATE], allocated_ns - created_ns);
  art_histogram_add(&times[DESTROY], end_ns - allocated_ns);
  art_histogram_add(&times[WHOLE], end_ns - start_ns);
  return allocated;
}

exit_status micro_creation(command_line *line) {
  static const char *const names[PART_COUNT] = {"create and attach", "allocate once", "destroy",
                                                "all three"};
  unsigned rounds = DEFAULT_ROUNDS;
  while (command_take_count(line, "--rounds", MAX_ROUNDS, &rounds)) continue;
  if (command_peek(line)) command_reject("unknown option '%s'", command_peek(line));

  art_histogram times[PART_COUNT] = {0};
  uint64_t first_ns[PART_COUNT] = {0};
  for (unsigned round = 0; round < rounds; round++) {
    art_error error;
    if (!live_once(times, &error)) {
      warnx("%s", error.message);
      return workload_status(&error);
    }
    for (part p = 0; round == 0 && p < PART_COUNT; p++) first_ns[p] = times[p].total_ns;
  }
  printf("%-7u heaps, in us %9s %9s %9s\n", rounds, "first", "p50", "p99");
  for (part p = 0; p < PART_COUNT; p++) {
    art_durations d = art_histogram_summary(&times[p]);
    printf("%-20s %9.1f %9.1f %9.1f\n", names[p], (double)first_ns[p] / NS_PER_US,
           (double)d.p50_ns / NS_PER_US, (double)d.p99_ns / NS_PER_US);
  }
  return STATUS_OK;
}
