// Result and trace files, as another JSON reader sees them.
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "art_heap/heap.h"
#include "mutators/accounts.h"
#include "tests/support/fixture.h"
#include "tests/support/scratch_folder.h"

#define BOTH_FILES "-Xmx16m -XX:GcResultFile=result.json -XX:GcTraceFile=trace.json"
#define ODD_NAME "a\"b\\<c>\n"

TestSuite(recording, .init = scratch_folder_enter, .fini = scratch_folder_remove);

static json_t *load(const char *path) {
  json_error_t error;
  json_t *document = json_load_file(path, JSON_REJECT_DUPLICATES, &error);
  cr_assert(document, "%s:%d: %s", path, error.line, error.text);
  return document;
}

static json_t *at(const json_t *object, const char *key) {
  json_t *value = json_object_get(object, key);
  cr_assert(value, "no %s", key);
  return value;
}

static double number(const json_t *object, const char *key) {
  return json_number_value(at(object, key));
}

static bool is(const json_t *object, const char *key, const char *text) {
  const char *value = json_string_value(json_object_get(object, key));
  return value && strcmp(value, text) == 0;
}

static json_t *load_run(const char *path) {
  json_t *document = load(path), *runs = at(document, "runs");
  cr_assert(is(document, "format", "artheap-results") && number(document, "version") == 1);
  cr_assert_eq(json_array_size(runs), 1);
  json_t *run = json_incref(json_array_get(runs, 0));
  json_decref(document);
  return run;
}

static json_t *run_so_far(fixture *f) {
  FILE *out = fopen("so_far.json", "we");
  cr_assert(art_write_result(f->heap, out));
  fclose(out);
  return load_run("so_far.json");
}

static bool mentions(const json_t *value, const char *words) {
  char *text = json_dumps(value, 0);
  bool found = strstr(text, words);
  free(text);
  return found;
}

static double cycles_in(const json_t *run) {
  return number(at(run, "collections"), "young") + number(at(run, "collections"), "full");
}

static size_t files_here(void) {
  glob_t found;
  glob("*", GLOB_PERIOD, NULL, &found);
  size_t count = found.gl_pathc - 2;
  globfree(&found);
  return count;
}

// ---- The result

static double sum_of_causes(const json_t *object) {
  double sum = 0;
  for (unsigned i = 0; art_stall_cause_name(i); i++) {
    sum += number(at(object, "stall_causes_us"), art_stall_cause_name(i));
  }
  return sum;
}

static void expect_stalls_add_up(const json_t *run) {
  double total_us = number(at(run, "stall_us"), "total"), threads_us = 0, worst_us = 0;
  size_t i;
  json_t *item;
  json_array_foreach(at(run, "thread_stalls"), i, item) {
    cr_assert_float_eq(sum_of_causes(item), number(item, "stall_us"), 1e-3);
    threads_us += number(item, "stall_us");
    worst_us = MAX(worst_us, number(item, "stall_us"));
  }
  cr_assert_float_eq(sum_of_causes(run), total_us, 1e-3);
  cr_assert_float_eq(threads_us, total_us, 1e-3);
  json_array_foreach(at(run, "mmu"), i, item) {
    double window_us = 1e3 * json_number_value(json_array_get(item, 0));
    double stalled_us = window_us * (1 - json_number_value(json_array_get(item, 1)));
    double longest_us = number(at(run, "stall_us"), "max"), doubt_us = window_us / 100;
    cr_assert(stalled_us + doubt_us >= MIN(longest_us, window_us) &&
              stalled_us <= worst_us + doubt_us);
  }
}

static void expect_course(const json_t *run) {
  size_t i;
  json_t *item;
  double last_s = 0, decisions = 0, last_cycle = 0;
  json_array_foreach(at(run, "heap"), i, item) {
    cr_assert_geq(json_number_value(json_array_get(item, 0)), last_s);
    last_s = json_number_value(json_array_get(item, 0));
  }
  cr_assert(i >= 2 && last_s <= number(run, "wall_s"));
  json_array_foreach(at(run, "decisions"), i, item) {
    cr_assert_gt(json_string_length(at(item, "reason")), 0);
    decisions += number(item, "count");
  }
  // The policy hears nothing of a thread's own cycles.
  cr_assert_gt(decisions, confines() ? number(at(run, "collections"), "full") : cycles_in(run));
  size_t old_cells = 0;
  json_array_foreach(at(at(run, "regions"), "maps"), i, item) {
    const char *cells = json_string_value(at(item, "cells"));
    cr_assert_eq(strspn(cells, ".ey0123456789Lpz"), strlen(cells), "%s", cells);
    cr_assert(number(item, "cycle") > last_cycle || is(item, "kind", "end"));
    old_cells += strpbrk(cells, "0123456789") != NULL;
    last_cycle = number(item, "cycle");
  }
  cr_assert(tested()->map ? i >= 2 && old_cells > 0 : i == 0);
}

// ---- The trace

typedef struct {
  long long track, start_ns, end_ns;
  size_t place;
  const char *category;
} slice;

// One that a thread ran alone is on that thread's track.
static bool is_own_cycle(const slice *s) {
  return strcmp(s->category, "cycle") == 0 && s->track < 1000;
}

static int by_track_and_time(const void *left, const void *right) {
  const slice *a = left, *b = right;
  if (a->track != b->track) return a->track < b->track ? -1 : 1;
  if (a->start_ns != b->start_ns) return a->start_ns < b->start_ns ? -1 : 1;
  if (is_own_cycle(a) != is_own_cycle(b)) return is_own_cycle(a) ? 1 : -1;
  return a->place < b->place ? -1 : 1;
}

// A phase is inside a cycle and a time to safepoint inside a pause. So is a thread's own cycle
// inside its stall, if that was long enough to be shown. Nothing else overlaps.
static void expect_nesting(slice *slices, size_t count) {
  qsort(slices, count, sizeof *slices, by_track_and_time);
  slice outer = {0}, inner = {0};
  for (slice *s = slices; s < slices + count; s++) {
    if (strcmp(s->category, "phase") == 0 || strcmp(s->category, "safepoint") == 0 ||
        (is_own_cycle(s) && s->track == outer.track && s->start_ns < outer.end_ns)) {
      cr_assert(s->track == outer.track && s->end_ns <= outer.end_ns, "event %zu", s->place);
      cr_assert(s->track != inner.track || s->start_ns >= inner.end_ns, "event %zu", s->place);
      inner = *s;
    } else {
      cr_assert(s->track != outer.track || s->start_ns >= outer.end_ns, "event %zu", s->place);
      outer = *s;
    }
  }
}

static size_t count_of(const json_t *events, const char *category) {
  size_t i, count = 0;
  json_t *event;
  json_array_foreach(events, i, event) count += is(event, "cat", category);
  return count;
}

static void expect_trace_of(const json_t *run) {
  json_t *trace = load("trace.json"), *events = at(trace, "traceEvents"), *event;
  slice *slices = calloc(json_array_size(events), sizeof *slices);
  size_t i, count = 0, oddly_named = 0;
  json_array_foreach(events, i, event) {
    oddly_named += is(event, "name", "thread_name") && is(at(event, "args"), "name", ODD_NAME);
    if (!is(event, "ph", "X")) continue;
    // Or a reader's sum of them would be rounded, and might pass the start of the next slice.
    cr_assert(fmod(number(event, "ts"), 0.125) == 0 && fmod(number(event, "dur"), 0.125) == 0);
    long long start_ns = llround(number(event, "ts") * 1e3);
    slices[count++] = (slice){json_integer_value(at(event, "tid")), start_ns,
                              start_ns + llround(number(event, "dur") * 1e3), i,
                              json_string_value(at(event, "cat"))};
  }
  expect_nesting(slices, count);
  cr_assert(oddly_named == 3 && number(at(trace, "otherData"), "dropped_events") == 0);
  cr_assert_eq(count_of(events, "cycle"), cycles_in(run));
  cr_assert_eq(count_of(events, "pause"), number(at(run, "pause_us"), "count"));
  cr_assert_eq(count_of(events, "stall"), number(at(run, "stall_us"), "count"));
  cr_assert(count_of(events, "phase") && count_of(events, "heap") && count_of(events, "decision"));
  free(slices);
  json_decref(trace);
}

static void churn(fixture *f, art_mutator *m, unsigned index, void *context) {
  (void)context;
  pthread_setname_np(pthread_self(), ODD_NAME);
  art_scope scope = art_scope_open(m);
  new_list(f, m, 20000);
  make_garbage(f, m, 8 * MIB);
  if (index == 0) json_decref(run_so_far(f));  // while the others run
  art_collect(m, ART_FULL);
  art_scope_close(m, scope);
}

EachCollector(recording, result_adds_up_and_the_trace_agrees_with_it) {
  fixture *f = fixture_open(BOTH_FILES);
  run_threads(f, 3, churn, NULL);
  fixture_close(f);
  json_t *run = load_run("result.json");
  cr_assert(is(run, "collector", tested()->name) && mentions(run, BOTH_FILES));
  cr_assert(is(json_array_get(at(run, "thread_stalls"), 3), "name", ODD_NAME));
  cr_assert_gt(number(at(at(run, "machine"), "jitter_us"), "max"), 0);
  expect_stalls_add_up(run);
  expect_course(run);
  expect_trace_of(run);
  json_decref(run);
}

EachCollector(recording, map_shows_a_pin) {
  fixture *f = fixture_open("-Xmx16m -XX:GcRecord");
  cell *pinned = new_cell(f, f->m, 1);
  art_keep(f->m, pinned);
  art_pin *pin = art_pin_object(f->m, pinned);
  json_t *run = run_so_far(f);
  json_t *maps = at(at(run, "regions"), "maps");
  cr_assert(tested()->map ? is(json_array_get(maps, 0), "cells", "p") : !json_array_size(maps));
  art_unpin(f->m, pin);
  json_decref(run);
  fixture_close(f);
}

static void do_nothing(fixture *f, art_mutator *m, unsigned index, void *context) {
  (void)f, (void)m, (void)index, (void)context;
}

Test(recording, long_run_with_many_threads_is_thinned_and_says_so) {
  fixture *f = fixture_open("-Xmx16m -XX:GcRecord -Xgc:gcstress");
  new_list(f, f->m, 700);
  for (size_t i = 0; i < MAX_LISTED_THREADS + 9; i++) run_threads(f, 1, do_nothing, NULL);
  json_t *run = run_so_far(f), *threads = at(run, "thread_stalls"), *thinned = at(run, "thinned");
  cr_assert_eq(json_array_size(threads), MAX_LISTED_THREADS + 1);
  cr_assert(number(json_array_get(threads, 0), "thread") == 1);
  cr_assert(is(json_array_get(threads, MAX_LISTED_THREADS), "name", "10 more"));
  cr_assert(mentions(thinned, "decisions") && mentions(thinned, "regions") &&
            mentions(thinned, "thread_stalls"));
  cr_assert(mentions(at(run, "warnings"), "stress mode"));
#ifdef ART_CHECKED
  cr_assert(mentions(at(run, "warnings"), "checked build"));
#endif
  cr_assert_eq(mentions(at(run, "warnings"), "sanitizer"), UNDER_SANITIZER);
  expect_stalls_add_up(run);
  json_decref(run);
  fixture_close(f);
}

Test(recording, conditions_that_the_program_measured_are_used) {
  art_conditions given = {.jitter_max_ns = 4321};
  fixture f = {.heap = art_heap_create(
                   &(art_config){.options = "-Xgc:NoGC -XX:GcRecord", .conditions = &given}, NULL)};
  json_t *run = run_so_far(&f);
  cr_assert_eq(number(at(at(run, "machine"), "jitter_us"), "max"), 4.321);
  json_decref(run);
  art_heap_destroy(f.heap);
}

// ---- Failures

static void expect_refusal(const char *options, art_status status, const char *words) {
  art_error error;
  cr_assert_null(art_heap_create(&(art_config){.options = options}, &error), "%s", options);
  cr_assert(error.status == status && strstr(error.message, words), "%s", error.message);
}

Test(recording, bad_path_is_an_error_at_creation) {
  expect_refusal("-XX:GcResultFile=no/r.json", ART_SYSTEM_REFUSED, "'no/r.json': No such file");
  expect_refusal("-XX:GcTraceFile=no/t.json", ART_SYSTEM_REFUSED, "'no/t.json': No such file");
  expect_refusal("-XX:GcResultFile=.", ART_SYSTEM_REFUSED, "Is a directory");
  expect_refusal("-XX:GcResultFile=", ART_BAD_OPTION, "a path");
  expect_refusal("-XX:GcTraceFile=50%", ART_BAD_OPTION, "%p");
  expect_refusal("-XX:GcTraceFile=a -XX:GcResultFile=a", ART_BAD_OPTION, "the same file");
  expect_refusal("-XX:HeapDumpPath=50%", ART_BAD_OPTION, "%p");
  cr_assert_eq(files_here(), 0);
  expect_refusal("-XX:GcTraceFile=a -XX:GcResultFile=./a", ART_BAD_OPTION, "the same file");
  fixture *f = fixture_open(BOTH_FILES);
  expect_refusal(BOTH_FILES, ART_SYSTEM_REFUSED, "another heap is writing it");
  fixture_close(f);
  json_decref(load("trace.json"));
}

Test(recording, file_that_the_program_prints_to_keeps_what_it_had) {
  const char *const options[] = {"-XX:GcResultFile=log", "-XX:GcTraceFile=log"};
  scratch_write("log", "[0");
  int saved = dup(STDOUT_FILENO), output = open("log", O_WRONLY | O_APPEND);
  dup2(output, STDOUT_FILENO);
  for (size_t i = 0; i < COUNT_OF(options); i++) {
    dprintf(STDOUT_FILENO, ",");
    art_heap_destroy(art_heap_create(&(art_config){.options = options[i]}, NULL));
  }
  dprintf(STDOUT_FILENO, "]");
  dup2(saved, STDOUT_FILENO);
  close(saved);
  close(output);
  json_t *all = load("log");
  cr_assert(at(json_array_get(all, 1), "runs") && at(json_array_get(all, 2), "traceEvents"));
  json_decref(all);
}

Test(recording, heap_that_does_not_record_has_no_result) {
  fixture *f = fixture_open("-Xmx16m");
  cr_assert(!art_write_result(f->heap, stdout) && errno == EINVAL && !art_finish_files(f->heap));
  fixture_close(f);
}

Test(recording, failed_write_is_told_and_leaves_no_half_file) {
  scratch_write("result.json", "{}");
  struct rlimit before;
  getrlimit(RLIMIT_FSIZE, &before);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){1500, before.rlim_max});
  fixture *f = fixture_open(BOTH_FILES);
  struct stat trace = {0};
  while (stat("trace.json", &trace) == 0 && !trace.st_size) usleep(1000);
  for (int i = 0; i < 20; i++) art_collect(f->m, ART_FULL);
  const char *failure = art_finish_files(f->heap);
  setrlimit(RLIMIT_FSIZE, &before);
  cr_assert(failure && strstr(failure, "'result.json': File too large"));
  fixture_close(f);
  json_t *old = load("result.json"), *cut = load("trace.json");
  cr_assert(json_object_size(old) == 0 && mentions(cut, "cut_short") && files_here() == 2);
  json_decref(old);
  json_decref(cut);
}

// ---- Forks

// The child collects three times and destroys its heap, and the parent collects once.
static pid_t fork_and_collect(const char *options) {
  if (!can_fork()) cr_skip_test("it is run apart");
  fixture *f = fixture_open(options);
  pid_t child = art_fork(f->m);
  for (int i = 0; child == 0 && i < 3; i++) art_collect(f->m, ART_FULL);
  if (child == 0) _exit(art_heap_destroy(f->heap));
  int status;
  cr_assert(waitpid(child, &status, 0) == child && status == 0);
  cr_assert_neq(access("result.json", F_OK), 0);
  art_collect(f->m, ART_FULL);
  fixture_close(f);
  return child;
}

static void expect_cycles(const char *result_path, const char *trace_path, size_t cycles) {
  json_t *run = load_run(result_path), *trace = load(trace_path);
  cr_assert(cycles_in(run) == cycles && count_of(at(trace, "traceEvents"), "cycle") == cycles);
  json_decref(run);
  json_decref(trace);
}

Test(recording, child_leaves_its_parents_files_alone) {
  fork_and_collect(BOTH_FILES);
  expect_cycles("result.json", "trace.json", 1);
}

Test(recording, child_has_files_of_its_own_if_their_names_have_its_id) {
  pid_t child = fork_and_collect("-XX:GcResultFile=r%%%p -XX:GcTraceFile=t%p");
  for (int is_child = 0; is_child < 2; is_child++) {
    char result[32], trace[32];
    snprintf(result, sizeof result, "r%%%d", is_child ? child : getpid());
    snprintf(trace, sizeof trace, "t%d", is_child ? child : getpid());
    expect_cycles(result, trace, is_child ? 3 : 1);
  }
}

Test(recording, child_that_could_not_open_its_trace_can_fork) {
  if (!can_fork()) cr_skip_test("it is run apart");
  mkdir("in", S_IRWXU);
  fixture *f = fixture_open("-XX:GcTraceFile=in/t%p");
  rename("in", "away");
  int status;
  pid_t child = art_fork(f->m);
  if (child == 0) {
    rename("away", "in");
    pid_t grandchild = art_fork(f->m);
    if (grandchild == 0) _exit(art_heap_destroy(f->heap));
    _exit(waitpid(grandchild, &status, 0) != grandchild || status != 0);
  }
  cr_assert(waitpid(child, &status, 0) == child && status == 0);
  fixture_close(f);
}

// A sanitizer would report the heap that is left.
#if !UNDER_SANITIZER
static void exit_without_destroying(void) {
  art_heap *heap = art_heap_create(&(art_config){.options = BOTH_FILES}, NULL);
  art_mutator *m = art_attach(heap, NULL);
  art_collect(m, ART_FULL);
  pid_t plain_child = fork();
  if (plain_child == 0) exit(0);
  waitpid(plain_child, NULL, 0);
  art_collect(m, ART_FULL);
  exit(access("result.json", F_OK) == 0 || chdir("/") != 0);
}

Test(recording, exit_writes_the_files_where_the_program_started_and_a_plain_child_does_not) {
  pid_t program = fork();
  if (program == 0) exit_without_destroying();
  int status;
  cr_assert(waitpid(program, &status, 0) == program && status == 0);
  expect_cycles("result.json", "trace.json", 2);
}
#endif
