#include "perf/shapes/shape.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "perf/workloads/workloads.h"

enum { KIB = 1024, MILLION = 1000000 };

// A frame takes two roots, and two more in check mode.
enum { MAX_FRAMES = ART_MAX_ROOTS / 4 - 16 };

const shape shapes[] = {
    {"list", "a list of N nodes", list_shape, 50 * MILLION, 80, 0},
    {"array", "one array of N references", array_shape, 50 * MILLION, 96, UINT32_MAX},
    {"combs", "an array of N references, among which are lists that overflow the work queue",
     combs_shape, 10 * MILLION, 96, UINT32_MAX},
    {"huge", "arrays of N words, zeroed, filled and copied by another thread", huge_shape,
     50 * MILLION, 48, UINT32_MAX},
    {"weak", "N weak references, of which half are cleared", weak_shape, MILLION, 256, 0},
    {"finalizers", "N finalizers", finalizers_shape, MILLION, 256, 0},
    {"pins", "N pins", pins_shape, MILLION, 256, ART_MAX_HANDLES},
    {"handles", "N global handles", handles_shape, MILLION, 256, ART_MAX_HANDLES},
    {"chain", "N ephemerons, each value the next key", chain_shape, MILLION, 256, 0},
    {"reversed", "the same, met from the last to the first", reversed_chain_shape, MILLION, 256, 0},
    {"shuffled", "the same, met in random order", shuffled_chain_shape, MILLION, 256, 0},
    {"one-key", "N ephemerons, all met before their one key", one_key_shape, MILLION, 256, 0},
    {"threads", "N threads that allocate, and read each other's lists", threads_shape, 256,
     1024 * KIB, 4096},
    {"frames", "N frames of roots on the thread that allocates", frames_shape, MILLION, 256,
     MAX_FRAMES},
    {"recursion", "the same, with one object in all of them", recursion_shape, MILLION, 256,
     MAX_FRAMES},
    {"blocked", "N frames in scopes and on a stack of a blocked thread", blocked_shape, MILLION,
     256, MAX_FRAMES},
    {"coroutine", "N frames on a parked stack", coroutine_shape, MILLION, 256, 0},
    {"crowded", "a heap of N KiB, 95% live, with an eighth replaced at random", crowded_shape,
     640 * KIB, KIB, 0},
    {"sparse", "N tiny survivors, each among a KiB that is promoted and dies", sparse_shape,
     4 * MILLION, 256, 0},
    {"big", "N KiB of live objects", big_shape, 8 * KIB *KIB, 1280, 0},
    {0},
};

const shape *shape_named(const char *name) {
  const shape *s = shapes;
  while (s->name && strcmp(s->name, name) != 0) s++;
  return s->name ? s : NULL;
}

size_t shape_limit_bytes(const shape *s, size_t size) {
  enum { LEAST_MIB = 32 };  // in less, 5% of a heap is only a few regions
  return MAX(roundup(size * s->limit_bytes_each, KIB), LEAST_MIB * BYTES_PER_MIB);
}

// ---- Measuring

// Enough for all that any shape allocates.
enum { LIMITS_WITHOUT_COLLECTING = 5 };

static void count_work(const art_event *event, void *context) {
  if (event->kind != ART_EVENT_DECISION || event->decision.input.occasion != ART_ON_CYCLE) return;
  atomic_fetch_add((_Atomic uint64_t *)context, event->decision.input.cost.work_units);
}

// The shape's settings are arguments too, so that ARTHEAP_OPTIONS cannot undo them.
shape_figures shape_measure(const shape_job *job) {
  char collector[64], limit[32];
  snprintf(collector, sizeof collector, "-Xgc:%s", job->collector->name);
  size_t room = job->collector->collects ? 1 : LIMITS_WITHOUT_COLLECTING;
  snprintf(limit, sizeof limit, "-Xmx%zu", room * shape_limit_bytes(job->shape, job->size));
  const char *arguments[job->heap_option_count + 2];
  arguments[0] = collector;
  arguments[1] = limit;
  for (size_t i = 0; i < job->heap_option_count; i++) arguments[i + 2] = job->heap_options[i];
  _Atomic uint64_t work_units = 0;
  art_config config = {.arguments = arguments,
                       .argument_count = job->heap_option_count + 2,
                       .listener = count_work,
                       .listener_context = (void *)&work_units};

  resources mark = resources_mark();
  shape_run run = {trial_open(job->collector, &config), job->size, 0};
  job->shape->body(&run);
  shape_figures figures = {resources_since(mark), .work_units = atomic_load(&work_units),
                           .longest_gap_ns = run.longest_gap_ns};
  art_heap_stats(run.trial.heap, &figures.stats);
  if (job->verifies_heap) {
    trial_close(&run.trial);
  } else {
    art_heap_destroy(run.trial.heap);
  }
  return figures;
}

// ---- What the shapes share

// Cells among it overwrite any that were wrongly freed.
void shape_make_garbage(shape_run *run, size_t bytes) {
  const trial *t = &run->trial;
  uint64_t before_ns = clock_now_ns();
  for (size_t made = 0; made < bytes; made += KIB) {
    trial_got(t->m, art_new_array(t->m, t->bytes, KIB - sizeof(cell) - sizeof(art_bytes)));
    trial_new_cell(t, t->m, UINT64_MAX);
    uint64_t now_ns = clock_now_ns();
    run->longest_gap_ns = MAX(run->longest_gap_ns, now_ns - before_ns);
    before_ns = now_ns;
  }
}

// A report of pressure is the one way to ask for a full cycle and not wait for it.
void shape_exercise(shape_run *run, shape_check *check, art_root root) {
  const trial *t = &run->trial;
  art_stats stats;
  art_heap_stats(t->heap, &stats);
  size_t half_bytes = t->collector->collects ? stats.used_bytes / 2 : 0;
  shape_make_garbage(run, half_bytes);
  art_memory_pressure(t->heap, ART_PRESSURE_MODERATE);
  shape_make_garbage(run, half_bytes / 8);
  check(run, root);
  shape_make_garbage(run, half_bytes - half_bytes / 8);
  while (art_has_pending_work(t->heap)) workload_sleep_until(t->m, clock_now_ns() + NS_PER_MS);
  check(run, root);
}

art_root shape_new_array(const shape_run *run, size_t length) {
  const trial *t = &run->trial;
  return art_keep(t->m, trial_got(t->m, art_new_array(t->m, t->slots, length)));
}

art_root shape_new_cells(const shape_run *run, size_t count) {
  const trial *t = &run->trial;
  art_root array = shape_new_array(run, count);
  for (size_t i = 0; i < count; i++) shape_set(t->m, array, i, trial_new_cell(t, t->m, i));
  return array;
}

void shape_expect_list(art_mutator *m, cell *list, size_t count) {
  art_scope scope = art_scope_open(m);
  art_root rest = art_keep(m, list);
  for (; count > 0; art_poll(m)) {
    const cell *c = art_get(rest);
    trial_expect_cell(c, --count);
    art_set(rest, art_load(m, &c->next));
  }
  REQUIRE(!art_get(rest), "a list has grown");
  art_scope_close(m, scope);
}

void *shape_get(art_mutator *m, art_root array, size_t index) {
  art_poll(m);
  return art_load(m, &((art_slots *)art_get(array))->at[index]);
}

void shape_set(art_mutator *m, art_root array, size_t index, void *object) {
  art_slots *holder = art_get(array);
  art_store(m, holder, &holder->at[index], object);
}

void *shape_new_table(size_t count, size_t element_bytes) {
  void *table = calloc(count, element_bytes);
  REQUIRE(table, "the system refused memory");
  return table;
}

// ---- Other threads

struct shape_thread {
  pthread_t id;
  const shape_run *run;
  shape_thread_body *body;
  void *context;
  _Atomic bool ended;
};

static void *attach_and_run(void *context) {
  shape_thread *thread = context;
  art_error error;
  art_mutator *m = art_attach(thread->run->trial.heap, &error);
  REQUIRE(m, "%s", error.message);
  thread->body(thread->run, m, thread->context);
  art_detach(m);
  atomic_store(&thread->ended, true);
  return NULL;
}

shape_thread *shape_start_thread(const shape_run *run, shape_thread_body *body, void *context) {
  shape_thread *thread = shape_new_table(1, sizeof *thread);
  *thread = (shape_thread){.run = run, .body = body, .context = context};
  art_block(run->trial.m);
  int error = pthread_create(&thread->id, NULL, attach_and_run, thread);
  art_unblock(run->trial.m);
  REQUIRE(!error, "the system refused a thread");
  return thread;
}

bool shape_thread_has_ended(const shape_thread *thread) {
  return atomic_load(&thread->ended);
}

void shape_join(const shape_run *run, shape_thread *thread) {
  art_block(run->trial.m);
  pthread_join(thread->id, NULL);
  art_unblock(run->trial.m);
  free(thread);
}
