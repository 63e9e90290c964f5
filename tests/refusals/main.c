// Runs program.c again and again, each time in a new process and with another refusal.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "tests/refusals/host.h"
#include "tests/refusals/program.h"

#define USAGE                             \
  "Usage: refusals OPTIONS [SWEEP [N]]\n" \
  "Runs every sweep, or one, or its Nth trial, in the current folder. OPTIONS are the heap's.\n"

#define LIMIT_STEP_BYTES (3 * MIB)
enum { HANG_S = 120 };

typedef struct sweep {
  const char *name;
  void (*trial)(const struct sweep *s, const char *options, size_t n);
  call_kind kind;
  bool stays;
} sweep;

static void refuse_call(const sweep *s, const char *options, size_t n) {
  host_refuse(s->kind, n, s->stays);
  run_program(options, NULL);
}

// A sanitizer cannot live under such a limit.
#ifndef __SANITIZE_ADDRESS__
static void limit_from_the_start(const sweep *s, const char *options, size_t n) {
  (void)s;
  host_limit_addresses((n - 1) * LIMIT_STEP_BYTES);
  run_program(options, NULL);
}

static size_t limited_step;

static void limit_at_step(size_t step) {
  if (step == limited_step) host_limit_addresses(0);
}

static void limit_midway(const sweep *s, const char *options, size_t n) {
  (void)s;
  limited_step = n - 1;
  if (n < program_step_count()) host_note_refusal();  // so that the sweep goes on
  run_program(options, limit_at_step);
}
#endif

static const sweep sweeps[] = {
    {"mapping", refuse_call, MAPPING, false},
    {"mappings", refuse_call, MAPPING, true},
    {"advice", refuse_call, ADVICE, false},
    {"all-advice", refuse_call, ADVICE, true},
    {"allocation", refuse_call, ALLOCATION, false},
    {"allocations", refuse_call, ALLOCATION, true},
    {"thread", refuse_call, THREAD, false},
    {"threads", refuse_call, THREAD, true},
#ifndef __SANITIZE_ADDRESS__
    {.name = "limit", .trial = limit_from_the_start},
    {.name = "late-limit", .trial = limit_midway},
#endif
};

static bool passes(const sweep *s, const char *options, size_t n) {
  pid_t child = fork();
  if (child == 0) {
    alarm(HANG_S);
    s->trial(s, options, n);
    _exit(EXIT_SUCCESS);
  }
  int status = -1;
  if (child > 0 && waitpid(child, &status, 0) == child && status == 0) return true;
  const char *outcome = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "Failed";
  fprintf(stderr, "%s; to replay: refusals '%s' %s %zu\n", outcome, options, s->name, n);
  return false;
}

// It ends with the first trial that meets no refusal.
static bool run_sweep(const sweep *s, const char *options) {
  size_t n = 0;
  do {
    if (!passes(s, options, ++n)) return false;
  } while (host_take_note());
  fprintf(stderr, "%s: %zu trials met a refusal\n", s->name, n - 1);
  return n > 1;
}

int main(int count, char **arguments) {
  if (!freopen("/dev/null", "w", stdout)) return EXIT_FAILURE;  // where the results go
  host_init();
  bool found = false, passed = true;
  for (size_t i = 0; count > 1 && i < COUNT_OF(sweeps); i++) {
    if (count > 2 && strcmp(arguments[2], sweeps[i].name) != 0) continue;
    found = true;
    passed &= count > 3 ? passes(&sweeps[i], arguments[1], strtoull(arguments[3], NULL, 10))
                        : run_sweep(&sweeps[i], arguments[1]);
  }
  if (!found) fputs(USAGE, stderr);
  return found && passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
