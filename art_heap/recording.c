#include "art_heap/recording.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "art_heap/heap.h"
#include "art_heap/parts.h"
#include "art_heap/recording_files.h"
#include "base/cancellation.h"
#include "base/error.h"
#include "base/output.h"
#include "base/whole_file.h"
#include "inspect/conditions.h"
#include "inspect/result.h"
#include "inspect/trace_file.h"

#define SAME_FILE "-XX:GcResultFile and -XX:GcTraceFile name the same file"
#define SAMPLE_INTERVAL_NS (20 * MILLISECOND)
// A program that exits from a listener or a signal handler may hold a lock that the files need.
#define EXIT_PATIENCE_NS (5 * SECOND)

// The C++ ABI's atexit, which glibc has. It passes an argument, so there need be no global list of
// heaps, and the second of these runs the handlers of one `owner` and forgets them.
int __cxa_atexit(void (*handler)(void *argument), void *argument, void *owner);
void __cxa_finalize(void *owner);

typedef enum { HANDLER_UNCALLED, HANDLER_RUNNING, HANDLER_DONE, HANDLER_TOO_LATE } handler_state;

struct recorder {
  art_heap *heap;
  pid_t process;  // that has the thread and the files; 0 until it starts
  bool has_handler;
  _Atomic handler_state handler;  // the one for exit
  art_conditions conditions;
  uint64_t cpu_before_ns;
  account_book accounts;

  // The thread's own while it runs, and anyone's to read once it has `finished`.
  own_thread thread;
  bool has_thread, has_trace_file;
  trace_file trace_file;
  char result_path[PATH_MAX];  // empty for none
  art_error failure;
  _Atomic bool finishing, finished;
  bell wake, done;

  // Guarded by the event stream's lock.
  trace_queue *trace;  // NULL without one; the thread takes from it with no lock
  size_t target_bytes;
  history history;
};

// ---- Listening

static size_sample measure(art_heap *heap) {
  size_t used_bytes = heap_measure(heap).used_bytes;
  return (size_sample){clock_now(), used_bytes,
                       MAX(pool_committed_bytes(&heap->parts.pool), used_bytes),
                       relaxed_load(&heap->cycles.target_bytes)};
}

// The thread that tells of a cycle still has the claim, so no other can start. A collector whose
// threads have cycles of their own has no map.
static void hear_cycle(recorder *r, const art_event *event) {
  const art_cycle *cycle = &event->cycle;
  uint64_t end_ns = event->start_ns + event->duration_ns;
  size_t committed_bytes = pool_committed_bytes(&r->heap->parts.pool);
  const size_sample sizes[] = {
      {event->start_ns, cycle->before_bytes, MAX(cycle->peak_bytes, cycle->before_bytes),
       r->target_bytes},
      {end_ns, cycle->after_bytes, MAX(committed_bytes, cycle->after_bytes), cycle->target_bytes},
  };
  history_add_size(&r->history, sizes[0]);
  history_add_size(&r->history, sizes[1]);
  r->history.cycles++;
  collector *c = r->heap->collector;
  region_map *map = c->ops->map ? history_add_map(&r->history, cycle->kind, end_ns) : NULL;
  if (map) c->ops->map(c, map);
  if (r->trace) trace_add_cycle(r->trace, event, r->history.cycles, sizes);
}

static void hear_decision(recorder *r, const art_event *event) {
  const art_decision *decision = &event->decision;
  kept_decision kept = {
      .at_ns = event->start_ns,
      .start_bytes = MIN(decision->plan.start_bytes, decision->input.limit_bytes),
      .target_bytes = decision->plan.target_bytes,
      .next_is_young = decision->plan.next == ART_NEXT_YOUNG,
  };
  memcpy(kept.reason, decision->reason, sizeof kept.reason);
  r->target_bytes = kept.target_bytes;
  history_add_decision(&r->history, &kept);
  if (r->trace) trace_add_decision(r->trace, &kept);
}

static void hear(const art_event *event, void *context) {
  recorder *r = context;
  if (event->kind == ART_EVENT_CYCLE) {
    hear_cycle(r, event);
  } else if (event->kind == ART_EVENT_DECISION) {
    hear_decision(r, event);
  } else if (r->trace) {
    trace_add_event(r->trace, event);
  }
  if (r->trace && trace_is_filling(r->trace)) bell_ring(&r->wake);
}

static void hear_name(const thread_stalls *thread, void *context) {
  recorder *r = context;
  lock(&r->heap->parts.events.lock, NULL);
  if (r->trace) trace_add_thread(r->trace, thread);
  unlock(&r->heap->parts.events.lock);
}

static void sample(recorder *r) {
  size_sample now = measure(r->heap);
  lock(&r->heap->parts.events.lock, NULL);
  history_add_size(&r->history, now);
  if (r->trace) trace_add_size(r->trace, now);
  unlock(&r->heap->parts.events.lock);
}

// ---- The result

static bool is_inspected(const heap_options *options) {
  for (size_t moment = 0; moment < CYCLE_MOMENTS; moment++) {
    if (options->verifies[moment] || options->dumps_regions[moment]) return true;
  }
  return false;
}

static void gather(recorder *r, result_figures *f) {
  art_heap *heap = r->heap;
  f->options = heap->options.given;
  f->is_checking = heap->options.check;
  f->is_stressed = heap->options.stress_interval;
  f->is_verifying = is_inspected(&heap->options);
  f->conditions = r->conditions;
  accounts_read(&r->accounts, &f->stalls);
  art_heap_stats(heap, &f->stats);
  statistics_read_curves(&heap->reports.statistics, &f->curves);
  sample(r);
  lock(&heap->parts.events.lock, NULL);
  history_copy(&f->history, &r->history);
  unlock(&heap->parts.events.lock);
  f->now_ns = f->last_map.at_ns = clock_now();
  f->cpu_ns = clock_read(CLOCK_PROCESS_CPUTIME_ID) - r->cpu_before_ns;
  f->last_map.cycle = f->history.cycles;
  f->has_last_map = heap->collector->ops->map && cycles_try_claim(heap);
  if (!f->has_last_map) return;
  heap->collector->ops->map(heap->collector, &f->last_map.map);
  cycles_release(heap);
}

// Returns false for want of memory. The caller frees the text either way.
static bool put_result(recorder *r, json_text *text) {
  result_figures *figures = pages_map(sizeof *figures);
  if (!figures) return false;
  pages_prefault((span){(char *)figures, sizeof *figures});  // now, and not with a lock held
  gather(r, figures);
  result_put(text, figures);
  pages_unmap(figures, sizeof *figures);
  return !text->incomplete;
}

bool art_write_result(art_heap *heap, FILE *out) {
  int held = cancellation_hold();
  json_text text = {0};
  int problem = !heap->recorder ? EINVAL : put_result(heap->recorder, &text) ? 0 : ENOMEM;
  if (!problem) problem = stream_write_fully(out, text.bytes, text.length);
  free(text.bytes);
  cancellation_resume(held);
  errno = problem;
  return !problem;
}

// ---- Files

// Returns whether there was no `problem`.
static bool check_file(art_error *error, const char *what, const char *pattern, int problem) {
  return !problem ||
         fail(error, ART_SYSTEM_REFUSED, "cannot write the %s file '%.200s': %s", what, pattern,
              problem == EWOULDBLOCK ? "another heap is writing it; give each a name of its own, "
                                       "with %p if they are in different processes"
                                     : strerror(problem));
}

static int open_result(recorder *r, const char *pattern) {
  int problem = pattern_expand(pattern, r->result_path);
  if (!problem) problem = result_file_try(r->result_path);
  if (problem) *r->result_path = '\0';
  return problem;
}

static int open_trace(recorder *r, const char *pattern) {
  char path[PATH_MAX];
  int problem = pattern_expand(pattern, path);
  if (!problem) problem = trace_file_open(&r->trace_file, path, r->trace, r->history.began_ns);
  r->has_trace_file = !problem;
  return problem;
}

static int close_trace(recorder *r) {
  r->has_trace_file = false;
  return trace_file_close(&r->trace_file, r->trace);
}

// Two spellings of one name can only be told once the file is there.
static bool files_differ(recorder *r, art_error *error) {
  if (!r->has_trace_file || !names_open_file(r->result_path, r->trace_file.descriptor)) return true;
  close_trace(r);
  return fail(error, ART_BAD_OPTION, SAME_FILE);
}

// A child that went without a trace has no queue to leave to its own children.
static bool open_files(recorder *r, bool in_child, art_error *error) {
  const char *result = r->heap->options.result_path, *trace = r->heap->options.trace_path;
  bool has_result = in_child ? pattern_has_process(result) : *result;
  bool has_trace = r->trace && (!in_child || pattern_has_process(trace));
  return (!has_result || check_file(error, "result", result, open_result(r, result))) &&
         (!has_trace || check_file(error, "trace", trace, open_trace(r, trace))) &&
         files_differ(r, error);
}

// The result comes first, since gathering it brings the threads' names up to date.
static void complete_files(recorder *r) {
  const heap_options *options = &r->heap->options;
  json_text text = {0};
  bool is_whole = (*r->result_path || r->has_trace_file) && put_result(r, &text);
  if (r->has_trace_file) check_file(&r->failure, "trace", options->trace_path, close_trace(r));
  if (*r->result_path) {
    check_file(&r->failure, "result", options->result_path,
               is_whole ? result_file_write(r->result_path, &text) : ENOMEM);
  }
  free(text.bytes);
}

// ---- The thread

static void say_finished(recorder *r) {
  atomic_store(&r->finished, true);
  bell_ring(&r->done);
}

static void run(void *context) {
  recorder *r = context;
  for (uint64_t due_ns = clock_now() + SAMPLE_INTERVAL_NS;;) {
    uint32_t ticket = bell_ticket(&r->wake);
    if (atomic_load(&r->finishing)) break;
    if (r->has_trace_file) trace_file_write(&r->trace_file, r->trace);
    bell_wait(&r->wake, ticket, 0, excess(due_ns, clock_now()));
    if (clock_now() < due_ns) continue;
    sample(r);
    due_ns = clock_now() + SAMPLE_INTERVAL_NS;
  }
  complete_files(r);
  say_finished(r);
}

static bool start_thread(recorder *r, art_error *error) {
  r->has_thread = own_thread_start(&r->thread, "HeapRecorder", &r->heap->cores, run, r);
  if (r->has_thread) return true;
  if (r->has_trace_file) close_trace(r);
  return fail(error, ART_SYSTEM_REFUSED, "cannot record: the system refused a thread");
}

// The child of a plain fork has the recorder's memory, but neither its thread nor its files.
static bool is_running(const recorder *r) {
  return r && r->process == getpid();
}

// Returns NULL, or what went wrong.
static const char *finish(recorder *r, uint64_t patience_ns) {
  atomic_store(&r->finishing, true);
  bell_ring(&r->wake);
  for (uint64_t start_ns = clock_now();;) {
    uint32_t ticket = bell_ticket(&r->done);
    if (atomic_load(&r->finished)) return r->failure.status ? r->failure.message : NULL;
    if (clock_now() - start_ns > patience_ns)
      return "gave up on the result and trace files at exit";
    bell_wait(&r->done, ticket, 0, SECOND);
  }
}

const char *art_finish_files(art_heap *heap) {
  return is_running(heap->recorder) ? finish(heap->recorder, UINT64_MAX) : NULL;
}

// There is no caller to return a failure to, unless one has asked already.
static void finish_and_log(recorder *r, uint64_t patience_ns) {
  if (!is_running(r)) return;
  bool was_asked = atomic_exchange(&r->finishing, true);
  const char *failure = finish(r, patience_ns);
  if (failure && !was_asked) log_failure(&r->heap->reports.log, failure);
}

// ---- Exit, which another thread may call while the heap is being made or destroyed

static void finish_at_exit(void *context) {
  recorder *r = context;
  handler_state uncalled = HANDLER_UNCALLED;
  if (!atomic_compare_exchange_strong(&r->handler, &uncalled, HANDLER_RUNNING)) return;
  finish_and_log(r, EXIT_PATIENCE_NS);
  atomic_store(&r->handler, HANDLER_DONE);
}

// Once the files are finished. Returns false if exit has taken the handler off its list and has yet
// to call it: the recorder's memory must then last as long as the process.
static bool withdraw_handler(recorder *r) {
  if (!r->has_handler) return true;
  __cxa_finalize(r);
  handler_state uncalled = HANDLER_UNCALLED;
  if (atomic_compare_exchange_strong(&r->handler, &uncalled, HANDLER_TOO_LATE)) return false;
  while (is_running(r) && atomic_load(&r->handler) == HANDLER_RUNNING) sched_yield();
  return true;
}

// ---- Its life

bool recording_init(art_heap *heap, const art_config *config, art_error *error) {
  const heap_options *options = &heap->options;
  if (!options->records) return true;
  if (*options->trace_path && strcmp(options->trace_path, options->result_path) == 0) {
    return fail(error, ART_BAD_OPTION, SAME_FILE);
  }
  recorder *r = heap->recorder = pages_map(sizeof *r);
  if (r && *options->trace_path) r->trace = pages_map(sizeof *r->trace);
  if (!r || (*options->trace_path && !r->trace)) return refused(error, "memory to record in");
  if (r->trace) pages_prefault((span){(char *)r->trace, sizeof *r->trace});
  r->heap = heap;
  accounts_init(&r->accounts, hear_name, r);
  r->conditions = config->conditions ? *config->conditions : art_measure_conditions();
  r->cpu_before_ns = clock_read(CLOCK_PROCESS_CPUTIME_ID);
  history_init(&r->history, clock_now());
  return true;
}

void recording_subscribe(art_heap *heap) {
  recorder *r = heap->recorder;
  if (!r) return;
  unsigned kinds = EVENT_BIT(ART_EVENT_CYCLE) | EVENT_BIT(ART_EVENT_DECISION);
  events_subscribe(&heap->parts.events, r->trace ? ALL_EVENTS : kinds, hear, r);
}

bool recording_start(art_heap *heap, art_error *error) {
  recorder *r = heap->recorder;
  if (!r) return true;
  r->process = getpid();  // from here on, exit waits for the files
  r->has_handler = __cxa_atexit(finish_at_exit, r, r) == 0;
  sample(r);
  bool started = (r->has_handler || refused(error, "to tell it when the program exits")) &&
                 open_files(r, false, error) && start_thread(r, error);
  if (!started) say_finished(r);
  return started;
}

void recording_destroy(art_heap *heap) {
  recorder *r = heap->recorder;
  if (!r) return;
  finish_and_log(r, UINT64_MAX);
  if (is_running(r) && r->has_thread) own_thread_join(&r->thread);
  pages_unmap(r->trace, sizeof *r->trace);
  if (withdraw_handler(r)) pages_unmap(r, sizeof *r);
  heap->recorder = NULL;
}

// ---- The program's threads

bool recording_prepare_thread(mutator *m) {
  return !m->heap->recorder || m->is_internal || (m->stall.account = account_create());
}

void recording_add_thread(mutator *m) {
  if (m->stall.account) account_open(&m->heap->recorder->accounts, m);
}

void recording_remove_thread(mutator *m) {
  if (m->stall.account) account_close(&m->heap->recorder->accounts, m);
}

// ---- Forks

void recording_await_thread(art_heap *heap) {
  const recorder *r = heap->recorder;
  if (is_running(r) && r->has_thread) own_thread_await_start(&r->thread);
}

void recording_each_lock(art_heap *heap, void (*act)(pthread_mutex_t *mutex)) {
  if (heap->recorder) act(&heap->recorder->accounts.lock);
}

void recording_restart_in_child(mutator *m) {
  recorder *r = m->heap->recorder;
  if (!r) return;
  if (r->has_trace_file) trace_file_forget(&r->trace_file);
  r->has_trace_file = false;
  *r->result_path = '\0';
  r->failure.status = ART_OK;
  r->process = getpid();
  // The thread that was running it is gone.
  if (atomic_load(&r->handler) == HANDLER_RUNNING) atomic_store(&r->handler, HANDLER_DONE);
  r->wake = r->done = (bell){0};
  atomic_store(&r->finishing, false);
  atomic_store(&r->finished, false);
  r->cpu_before_ns = 0;
  cpu_set_t cores = machine_own_cores();
  conditions_count("", &cores, &r->conditions);
  if (r->trace) trace_restart(r->trace);
  accounts_keep_only(&r->accounts, m);
  open_files(r, true, &r->failure);
  if (!r->has_trace_file) {
    pages_unmap(r->trace, sizeof *r->trace);
    r->trace = NULL;
  }
  if (!start_thread(r, &r->failure)) say_finished(r);
}
