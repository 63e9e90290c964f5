#include "tests/weak_memory/model/sites.h"

#include <backtrace.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"
#include "tests/weak_memory/model/trial.h"

enum { MAX_SITES = 1 << 13 };

static bool wraps_mutex(const char *function) {
  return !strcmp(function, "lock") || !strcmp(function, "try_lock") || !strcmp(function, "unlock");
}

static int add_frame(void *context, uintptr_t pc, const char *file, int line,
                     const char *function) {
  (void)pc;
  site *s = context;
  if (!file || !function) return 0;
  if (!s->function && !wraps_mutex(function)) s->function = function;
  size_t length = strlen(s->place);
  const char *slash = strrchr(file, '/');
  snprintf(s->place + length, sizeof s->place - length, "%s%s (%s:%d)", length ? " < " : "",
           function, slash ? slash + 1 : file, line);
  return 0;
}

static void give_up(void *context, const char *message, int error) {
  (void)context, (void)error;
  trial_fail("cannot read the debugging information: %s", message);
}

const site *site_at(const void *pc) {
  static site sites[MAX_SITES];
  static size_t count;
  static struct backtrace_state *program;
  size_t i = scramble((uintptr_t)pc) % MAX_SITES;
  while (sites[i].pc && sites[i].pc != pc) i = (i + 1) % MAX_SITES;
  if (sites[i].pc) return &sites[i];

  if (++count == MAX_SITES) trial_fail("there are too many sites");
  if (!program) program = backtrace_create_state(NULL, false, give_up, NULL);
  sites[i].pc = pc;
  backtrace_pcinfo(program, (uintptr_t)pc - 1, add_frame, give_up, &sites[i]);
  return &sites[i];
}
