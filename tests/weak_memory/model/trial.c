#include "tests/weak_memory/model/trial.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/weak_memory/model/libc.h"
#include "tests/weak_memory/model/machine.h"
#include "tests/weak_memory/model/sites.h"

trial_plan planned;
trial_outcome *outcome;
bool watching;

bool names_include(const char *joined, const char *name) {
  for (const char *at = joined; at; at = strchr(at, '+')) {
    at += *at == '+';
    if (strcspn(at, "+") == strlen(name) && !strncmp(at, name, strlen(name))) return true;
  }
  return false;
}

void trial_fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(outcome->failure, sizeof outcome->failure, format, arguments);
  va_end(arguments);
  fflush(stdout);
  _exit(EXIT_FAILURE);
}

static void run_once(void) {
  outcome->seed++;
  libc_begin_run();
  planned.check->program();
}

static void run_all(void) {
  outcome->seed = planned.first_seed - 1;
  const char *failure = machine_run(run_once, planned.first_seed, outcome->seed + planned.runs);
  if (failure) trial_fail("%s", failure);
  fflush(stdout);
  _exit(EXIT_SUCCESS);
}

static void require(bool succeeded, const char *call) {
  if (succeeded) return;
  perror(call);
  exit(EXIT_FAILURE);
}

const trial_outcome *trial_run(const trial_plan *plan) {
  if (!outcome) {
    outcome =
        mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(outcome != MAP_FAILED, "mmap");
    site_at(__builtin_return_address(0));  // so that the debugging information is read only once
  }
  memset(outcome, 0, sizeof *outcome);
  planned = *plan;
  fflush(stdout);
  pid_t child = fork();
  require(child >= 0, "fork");
  if (!child) run_all();
  int status;
  require(waitpid(child, &status, 0) == child, "waitpid");
  outcome->failed = status != 0;
  if (WIFSIGNALED(status)) {
    snprintf(outcome->failure, sizeof outcome->failure, "%s", strsignal(WTERMSIG(status)));
  }
  return outcome;
}
