// Whether a pause grows with the heap. The live data is a table of linked lists. One new list in
// four replaces a random one of them and the rest are garbage, so that cycles of both kinds come
// by themselves.
#include <err.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

#include "perf/harness/rand.h"
#include "perf/micro/micro.h"
#include "perf/workloads/workloads.h"

typedef struct {
  art_header header;
  art_slot next;
  uint64_t data[6];
} cell;

enum { CELLS_PER_LIST = 256, KEPT_ONE_IN = 4 };
enum { MAX_LIVE_MIB = 64 * 1024, MAX_SIZES = 16 };

// It goes on until it has both, so that the 99th percentile is not merely the longest.
enum { WANTED_PAUSES = 300, WANTED_FULL_CYCLES = 2 };

typedef struct {
  art_heap *heap;
  const art_type *cell_type;
  unsigned lists;
  // The listener may run on any thread. The histogram is read once the heap is gone.
  atomic_bool is_built;
  atomic_uint pause_count, full_cycles;
  art_histogram pauses;
} experiment;

static void note_event(const art_event *event, void *context) {
  experiment *e = context;
  if (!e->is_built) return;
  if (event->kind == ART_EVENT_CYCLE && event->cycle.kind == ART_FULL) e->full_cycles++;
  if (event->kind != ART_EVENT_PAUSE) return;
  art_histogram_add(&e->pauses, event->duration_ns);
  e->pause_count++;
}

// Leaves it in `list`.
static bool make_list(art_mutator *m, const art_type *type, art_root list) {
  art_set(list, NULL);
  for (unsigned i = 0; i < CELLS_PER_LIST; i++) {
    cell *first = art_new(m, type);
    if (!first) return false;
    art_store(m, first, &first->next, art_get(list));
    art_set(list, first);
  }
  return true;
}

static void keep_list(art_mutator *m, art_slots *table, unsigned index, art_root list) {
  art_store(m, table, &table->at[index], art_get(list));
}

static bool churn(art_mutator *m, void *context, tally *t) {
  (void)t;
  experiment *e = context;
  art_root table = art_keep(m, art_new_array(m, art_slots_type(e->heap), e->lists));
  art_root list = art_keep(m, NULL);
  if (!art_get(table)) return false;
  unsigned built = 0;
  do {
    if (!make_list(m, e->cell_type, list)) return false;
    keep_list(m, art_get(table), built, list);
  } while (++built < e->lists);
  e->is_built = true;
  rand_state rand = rand_start();
  for (unsigned i = 0; e->pause_count < WANTED_PAUSES || e->full_cycles < WANTED_FULL_CYCLES; i++) {
    if (!make_list(m, e->cell_type, list)) return false;
    if (i % KEPT_ONE_IN == 0) keep_list(m, art_get(table), rand_below(&rand, e->lists), list);
  }
  return true;
}

static exit_status measure(unsigned live_mib) {
  experiment e = {.lists = (unsigned)(live_mib * BYTES_PER_MIB / (CELLS_PER_LIST * sizeof(cell)))};
  char limit[32];
  snprintf(limit, sizeof limit, "-Xmx%um", live_mib + (live_mib + 1) / 2);
  art_config config = {
      .options = limit, .start_at_limit = true, .listener = note_event, .listener_context = &e};
  art_type_spec spec = {.name = "cell", .size = sizeof(cell), ART_SLOTS(ART_FIELD(cell, next))};
  art_error error;
  tally t = {0};
  if ((e.heap = art_heap_create(&config, &error)) &&
      (e.cell_type = art_define_type(e.heap, &spec, &error))) {
    workload_run_threads(e.heap, 1, churn, &e, &t);
  } else {
    workload_fail(&t, &error);
  }
  art_heap_destroy(e.heap);
  if (t.status != STATUS_OK) {
    warnx("with %u MiB live: %s", live_mib, t.failure);
    return t.status;
  }
  art_durations d = art_histogram_summary(&e.pauses);
  printf("%9u %9" PRIu64 " %9u %9.1f %9.1f %9.1f\n", live_mib, d.count, e.full_cycles,
         (double)d.p50_ns / NS_PER_US, (double)d.p99_ns / NS_PER_US, (double)d.max_ns / NS_PER_US);
  fflush(stdout);  // the next line is many seconds away
  return STATUS_OK;
}

exit_status micro_pauses(command_line *line) {
  unsigned live_mib[MAX_SIZES] = {64, 256, 1024, 4096}, count = 0;
  while (command_peek(line)) {
    if (count == MAX_SIZES) command_reject("measure at most %d sizes at a time", MAX_SIZES);
    if (command_take_count(line, "--live", MAX_LIVE_MIB, &live_mib[count++])) continue;
    command_reject("unknown option '%s'", command_peek(line));
  }
  if (count == 0) {
    while (live_mib[count]) count++;
  }
  printf("%9s %9s %9s %9s %9s %9s\n", "live, MiB", "pauses", "full", "p50, us", "p99, us",
         "max, us");
  exit_status status = STATUS_OK;
  for (unsigned i = 0; i < count && status == STATUS_OK; i++) status = measure(live_mib[i]);
  return status;
}
