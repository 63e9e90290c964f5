// Signals that arrive all the time, with a handler that has every wait and write fail with EINTR.
// The test's first thread sends them, and is the only one to get none.
#include <dirent.h>
#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/fixture.h"
#include "tests/support/scratch.h"

enum { WORKERS = 3, CELLS = 2000 };

static _Thread_local bool is_the_programs;
static _Atomic unsigned taken, taken_by_the_heap, sent_to_the_heap, busy;

static void count_signal(int number) {
  (void)number;
  taken += is_the_programs;
  taken_by_the_heap += !is_the_programs;
}

static void signal_the_heaps_threads(void) {
  DIR *tasks = opendir("/proc/self/task");
  for (const struct dirent *task; tasks && (task = readdir(tasks));) {
    char path[300], name[8] = "";
    snprintf(path, sizeof path, "/proc/self/task/%s/comm", task->d_name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (read(file, name, 4) == 4 && strcmp(name, "Heap") == 0) {
      sent_to_the_heap += tgkill(getpid(), atoi(task->d_name), SIGUSR1) == 0;
    }
    close(file);
  }
  if (tasks) closedir(tasks);
}

typedef struct {
  fixture *fixture;
  bool (*job)(fixture *f, art_mutator *m);
  pthread_t thread;
  _Atomic bool has_begun;
  bool succeeded;
} victim;

static void *suffer(void *context) {
  victim *v = context;
  v->has_begun = is_the_programs = true;
  art_mutator *m = art_attach(v->fixture->heap, NULL);
  v->succeeded = v->job(v->fixture, m);
  art_detach(m);
  busy--;
  return NULL;
}

// Runs `job` on `count` threads, and calls `meanwhile` after each volley.
static void in_a_storm(fixture *f, unsigned count, bool (*job)(fixture *f, art_mutator *m),
                       void (*meanwhile)(unsigned volley)) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL);
  victim victims[WORKERS] = {0};
  art_block(f->m);
  busy = count;
  for (victim *v = victims; v < victims + count; v++) {
    v->fixture = f, v->job = job;
    pthread_create(&v->thread, NULL, suffer, v);
    while (!v->has_begun) usleep(50);
  }
  for (unsigned volley = 0; busy; volley++) {
    for (unsigned i = 0; i < count; i++) pthread_kill(victims[i].thread, SIGUSR1);
    if (volley % 16 == 0) signal_the_heaps_threads();
    if (meanwhile) meanwhile(volley);
    usleep(50);
  }
  for (unsigned i = 0; i < count; i++) pthread_join(victims[i].thread, NULL);
  art_unblock(f->m);
  for (unsigned i = 0; i < count; i++) cr_assert(victims[i].succeeded, "thread %u failed", i);
  cr_assert_gt(taken, 0);
}

// ---- Waits

static bool collect_and_wait(fixture *f, art_mutator *m) {
  art_root list = new_list(f, m, CELLS);
  for (int round = 0; round < 4 || taken < 100 || !sent_to_the_heap; round++) {
    make_garbage(f, m, MIB);
    art_memory_pressure(f->heap, ART_PRESSURE_MODERATE);
    if (art_collect(m, round % 2 ? ART_FULL : ART_YOUNG) != ART_OK) return false;
  }
  size_t left = CELLS;
  for (const cell *c = art_get(list); c && c->value == left - 1; c = art_load(m, &c->next)) left--;
  uint64_t due_ns = clock_now() + 2 * MILLISECOND;
  return !left && !art_wait_for_finalizers(m, 2 * MILLISECOND) && clock_now() >= due_ns;
}

EachCollector(signals, end_no_wait_early_and_never_reach_the_heaps_own_threads) {
  fixture *f = fixture_open("-Xmx32m -XX:GcThreads=2 -XX:GcRecord");
  in_a_storm(f, WORKERS, collect_and_wait, NULL);
  fixture_close(f);
  cr_assert_eq(taken_by_the_heap, 0);
}

// ---- Writes, to a pipe that is opened late and read slowly

enum { VOLLEYS_PER_READ = 8, LINES = 200 };

static char pipe_path[PATH_MAX], received[MIB];
static size_t received_bytes;
static int reader = -1;

static bool read_some(void) {
  if (reader < 0) reader = open(pipe_path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  ssize_t count = read(reader, received + received_bytes, sizeof received - 1 - received_bytes);
  if (count > 0) received_bytes += (size_t)count;
  return count > 0;
}

static void read_slowly(unsigned volley) {
  if (volley > 200 && volley % VOLLEYS_PER_READ == 0) read_some();
}

static void make_pipe(void) {
  snprintf(pipe_path, sizeof pipe_path, "%s", scratch_path("pipe"));
  cr_assert_eq(mkfifo(pipe_path, S_IRUSR | S_IWUSR), 0);
}

// Returns its writing end. It is full of spaces, so that the first write waits.
static int make_full_pipe(void) {
  make_pipe();
  read_some();
  int writer = open(pipe_path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
  fcntl(writer, F_SETPIPE_SZ, 1);
  while (write(writer, "        ", 8) > 0) continue;
  fcntl(writer, F_SETFL, 0);
  return writer;
}

static bool dump_to_the_pipe(fixture *f, art_mutator *m) {
  new_list(f, m, CELLS);
  return art_dump_heap(m, pipe_path) == ART_OK;
}

Test(signals, cut_no_dump_short) {
  fixture *f = fixture_open("-Xmx16m");
  make_pipe();
  in_a_storm(f, 1, dump_to_the_pipe, read_slowly);
  while (read_some()) continue;
  static const char end_record[9] = {0x2C};
  cr_assert_gt(received_bytes, CELLS * sizeof(cell));
  cr_assert_arr_eq(received + received_bytes - sizeof end_record, end_record, sizeof end_record);
  fixture_close(f);
}

static FILE *results;

static bool write_result(fixture *f, art_mutator *m) {
  (void)m;
  return art_write_result(f->heap, results);
}

Test(signals, cut_no_result_short) {
  fixture *f = fixture_open("-Xmx16m -XX:GcRecord");
  results = fdopen(make_full_pipe(), "w");
  in_a_storm(f, 1, write_result, read_slowly);
  fclose(results);
  while (read_some()) continue;
  json_t *result = json_loads(received, 0, NULL);
  cr_assert(json_object_get(result, "runs"));
  json_decref(result);
  fixture_close(f);
}

static int log_pipe;

static bool log_cycles(fixture *f, art_mutator *m) {
  (void)f;
  int saved = dup(STDERR_FILENO);
  dup2(log_pipe, STDERR_FILENO);
  for (int i = 0; i < LINES; i++) art_collect(m, ART_YOUNG);
  dup2(saved, STDERR_FILENO);
  return close(saved) == 0;
}

Test(signals, lose_no_line_of_the_log) {
  fixture *f = fixture_open("-Xmx16m -XX:GcThreads=0 -verbose:gc");
  log_pipe = make_full_pipe();
  in_a_storm(f, 1, log_cycles, read_slowly);
  while (read_some()) continue;
  size_t lines = 0;
  for (const char *at = received; (at = strstr(at, "GC freed")); at++) lines++;
  cr_assert_eq(lines, LINES);
  fixture_close(f);
}
