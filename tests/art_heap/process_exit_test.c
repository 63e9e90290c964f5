// A process that ends while another of its threads is making or destroying a heap that records.
#include <jansson.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/fixture.h"
#include "tests/support/scratch_folder.h"

// A sanitizer would report the heap that is left, or start no thread after the fork.
#if !UNDER_SANITIZER
TestSuite(process_exit, .init = scratch_folder_enter, .fini = scratch_folder_remove);

static art_heap *create(const char *options) {
  return art_heap_create(&(art_config){options, .conditions = &(art_conditions){0}}, NULL);
}

static void expect_clean_end(void (*program)(unsigned round), unsigned round) {
  pid_t child = fork();
  if (child == 0) program(round);
  int status;
  cr_assert_eq(waitpid(child, &status, 0), child);
  cr_assert_eq(status, 0, "round %u ended with %#x", round, status);
}

static void expect_whole(const char *path) {
  json_error_t error;
  json_t *document = json_load_file(path, 0, &error);
  cr_assert(document, "%s: %s", path, error.text);
  json_decref(document);
  unlink(path);
}

static void end_at_once(unsigned round) {
  (void)round;
  _exit(!create("-Xmx8m -XX:GcTraceFile=trace"));
}

Test(process_exit, trace_is_whole_as_soon_as_the_heap_exists) {
  for (unsigned round = 0; round < 10; round++) {
    expect_clean_end(end_at_once, round);
    expect_whole("trace");
  }
}

// ---- Exit at any moment

static _Atomic bool has_begun;

static void *create_and_destroy(void *unused) {
  has_begun = true;
  art_heap_destroy(create("-Xmx8m -XX:GcThreads=0 -XX:GcTraceFile=trace -XX:GcResultFile=result"));
  return unused;
}

static void exit_a_little_later(unsigned round) {
  pthread_create(&(pthread_t){0}, NULL, create_and_destroy, NULL);
  while (!has_begun) sched_yield();
  usleep(round * round);
  exit(0);
}

Test(process_exit, files_that_were_begun_are_completed) {
  for (unsigned round = 0; round < 60; round++) {
    expect_clean_end(exit_a_little_later, round);
    if (access("trace", F_OK) != 0) continue;
    expect_whole("trace");
    expect_whole("result");
  }
}

// ---- The exit handler is held up in the logger, by a file that it cannot write.

static _Atomic bool is_logging, is_destroyed;

static void linger(const char *line, void *context) {
  (void)line, (void)context;
  is_logging = true;
  for (int i = 0; i < 100 && !is_destroyed; i++) usleep(1000);
  _exit(is_destroyed);
}

static void *destroy_meanwhile(void *heap) {
  while (!is_logging) sched_yield();
  is_destroyed = art_heap_destroy(heap) == ART_OK;
  return NULL;
}

static void exit_with_a_failure_to_log(unsigned round) {
  (void)round;
  mkdir("gone", S_IRWXU);
  art_heap *heap = create("-Xmx8m -XX:GcResultFile=gone/result");
  rmdir("gone");
  art_set_logger(heap, linger, NULL);
  pthread_create(&(pthread_t){0}, NULL, destroy_meanwhile, heap);
  exit(EXIT_FAILURE);
}

Test(process_exit, heap_outlasts_the_exit_handler_that_is_using_it) {
  expect_clean_end(exit_with_a_failure_to_log, 0);
}
#endif
