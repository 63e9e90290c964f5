// Whether a busy neighbour stalls a thread: with none, with one in the same heap, and with one in a
// heap of its own. The thread does the same light work each time. Then the cost of a copy.
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "perf/micro/micro.h"
#include "perf/workloads/workloads.h"

typedef struct {
  art_header header;
  art_slot next;
  uint64_t data[2];
} cell;

enum { DEFAULT_TICKS = 2000, MAX_TICKS = 1000000, CELLS_PER_TICK = 100, LIVE_CELLS = 500000 };

typedef struct {
  art_heap *heap;
  const art_type *cell_type;
  _Atomic uint64_t stalls, stalled_ns, longest_ns;  // of the first thread to attach
} isolate;

static void note_stall(const art_event *event, void *context) {
  isolate *i = context;
  if (event->kind != ART_EVENT_STALL || event->stall.thread != 1) return;
  i->stalls++;
  i->stalled_ns += event->duration_ns;
  if (event->duration_ns > i->longest_ns) i->longest_ns = event->duration_ns;
}

static void open_isolate(isolate *i) {
  art_config config = {
      .options = "-Xmx128m", .start_at_limit = true, .listener = note_stall, .listener_context = i};
  art_type_spec spec = {.name = "cell", .size = sizeof(cell), ART_SLOTS(ART_FIELD(cell, next))};
  art_error error;
  if (!(i->heap = art_heap_create(&config, &error)) ||
      !(i->cell_type = art_define_type(i->heap, &spec, &error))) {
    errx(workload_status(&error), "%s", error.message);
  }
}

static art_mutator *attach(const isolate *i) {
  art_error error;
  art_mutator *m = art_attach(i->heap, &error);
  if (!m) errx(workload_status(&error), "%s", error.message);
  return m;
}

static void give_up(const art_mutator *m) {
  errx(workload_status(art_last_error(m)), "%s", art_last_error(m)->message);
}

static void make_list(art_mutator *m, const isolate *i, art_root list, unsigned cells) {
  art_set(list, NULL);
  for (unsigned made = 0; made < cells; made++) {
    cell *first = art_new(m, i->cell_type);
    if (!first) give_up(m);
    art_store(m, first, &first->next, art_get(list));
    art_set(list, first);
  }
}

typedef struct {
  isolate *home;
  atomic_bool is_done;
} neighbour;

static void *keep_busy(void *context) {
  neighbour *n = context;
  art_mutator *m = attach(n->home);
  for (art_root list = art_keep(m, NULL); !n->is_done;) make_list(m, n->home, list, LIVE_CELLS);
  art_detach(m);
  return NULL;
}

// The thread polls between its ticks, so that it is there to be stopped.
static void tick(art_mutator *m, const isolate *i, unsigned ticks) {
  art_root list = art_keep(m, NULL);
  uint64_t due_ns = clock_now_ns();
  for (unsigned done = 0; done < ticks; done++) {
    make_list(m, i, list, CELLS_PER_TICK);
    for (due_ns += NS_PER_MS; clock_now_ns() < due_ns;) art_poll(m);
  }
}

typedef enum { NOWHERE, SAME_HEAP, OWN_HEAP, PLACES } place;

static void measure_stalls(place where, unsigned ticks) {
  static const char *const names[PLACES] = {"none", "in the same heap", "in its own heap"};
  isolate quiet = {0}, other = {0};
  open_isolate(&quiet);
  if (where == OWN_HEAP) open_isolate(&other);
  art_mutator *m = attach(&quiet);
  neighbour n = {.home = where == OWN_HEAP ? &other : &quiet};
  pthread_t thread;
  if (where != NOWHERE && pthread_create(&thread, NULL, keep_busy, &n) != 0) {
    errx(STATUS_FAILED, "the system refused a thread");
  }
  tick(m, &quiet, ticks);
  art_detach(m);
  n.is_done = true;
  if (where != NOWHERE) pthread_join(thread, NULL);
  art_heap_destroy(quiet.heap);
  art_heap_destroy(other.heap);
  printf("%-18s %9" PRIu64 " %12.1f %12.1f\n", names[where], (uint64_t)quiet.stalls,
         (double)quiet.stalled_ns / NS_PER_US, (double)quiet.longest_ns / NS_PER_US);
}

static void measure_copy(void) {
  isolate source = {0}, target = {0};
  open_isolate(&source);
  open_isolate(&target);
  art_mutator *to = attach(&target);
  art_block(to);
  art_mutator *from = attach(&source);
  art_root list = art_keep(from, NULL);
  make_list(from, &source, list, LIVE_CELLS);
  uint64_t start_ns = clock_now_ns();
  art_value copy;
  if (art_copy_graph(to, from, art_get_value(list), &copy) != ART_OK) give_up(to);
  printf("copying %d objects: %.0f ns each\n", LIVE_CELLS,
         (double)(clock_now_ns() - start_ns) / LIVE_CELLS);
  art_heap_destroy(source.heap);
  art_heap_destroy(target.heap);
}

exit_status micro_isolates(command_line *line) {
  unsigned ticks = DEFAULT_TICKS;
  while (command_take_count(line, "--ticks", MAX_TICKS, &ticks)) continue;
  if (command_peek(line)) command_reject("unknown option '%s'", command_peek(line));
  printf("%-18s %9s %12s %12s\n", "busy neighbour", "stalls", "total, us", "longest, us");
  for (place where = 0; where < PLACES; where++) measure_stalls(where, ticks);
  measure_copy();
  return STATUS_OK;
}
