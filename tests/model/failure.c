#include "tests/model/failure.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/fixture.h"

// Hundreds of times what the steps between two notes take, even under a sanitizer.
enum { PATIENCE_S = 120 };

static char replay[2 * PATH_MAX];

static void say(const char *text) {
  if (write(STDERR_FILENO, text, strlen(text)) < 0) _exit(EXIT_FAILURE);
}

static void say_how_to_replay(int number) {
  if (number == SIGALRM) say("No thread has got anywhere for two minutes.\n");
  say(replay);
  signal(SIGABRT, SIG_DFL);
  abort();
}

void failure_describe(const char *playing) {
  static const char *const names[] = {"ARTHEAP_TEST_SEED", "ARTHEAP_TEST_SCALE",
                                      "ARTHEAP_TEST_DELAYS"};
  char program[PATH_MAX] = "";
  cr_assert_gt(readlink("/proc/self/exe", program, sizeof program - 1), 0);
  FILE *out = fmemopen(replay, sizeof replay, "w");
  fprintf(out, "Playing: %s\nReplay: ", playing);
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    const char *value = getenv(names[i]);
    if (value) fprintf(out, "%s=%s ", names[i], value);
  }
  fprintf(out, "%s --filter %s/%s\n", program, criterion_current_suite->name,
          criterion_current_test->name);
  fclose(out);

  signal(SIGALRM, say_how_to_replay);
  signal(SIGABRT, say_how_to_replay);
  if (!UNDER_SANITIZER) signal(SIGSEGV, say_how_to_replay);  // which says more, and then aborts
  note_progress();
}

void note_progress(void) {
  alarm(PATIENCE_S);
}

void model_fail(const char *what) {
  fprintf(stderr, "The heap differs from the model: %s\n", what);
  abort();
}
