#include "perf/bench/child.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Returns 0, or an error number.
static int spawn_writing_to(int output, const char *const *argv, pid_t *child) {
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  if (error) return error;
  error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  if (!error) error = posix_spawn(child, argv[0], &actions, NULL, (char *const *)argv, environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

static bool exits_cleanly(pid_t child, const char *program) {
  int status;
  while (waitpid(child, &status, 0) < 0) {
    if (errno == EINTR) continue;
    warn("cannot wait for %s", program);
    return false;
  }
  if (WIFSIGNALED(status)) {
    warnx("%s was killed: %s", program, strsignal(WTERMSIG(status)));
  } else if (WEXITSTATUS(status) != 0) {
    warnx("%s exited with status %d", program, WEXITSTATUS(status));
  }
  return status == 0;
}

json_t *child_json(const char *const *argv) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) {
    warn("cannot make a pipe");
    return NULL;
  }
  pid_t child;
  int error = spawn_writing_to(ends[1], argv, &child);
  close(ends[1]);
  if (error) {
    close(ends[0]);
    warnx("cannot run %s: %s", argv[0], strerror(error));
    return NULL;
  }

  json_error_t syntax;
  json_t *output = json_loadfd(ends[0], 0, &syntax);
  close(ends[0]);
  if (!exits_cleanly(child, argv[0])) {
    json_decref(output);
    return NULL;
  }
  if (!output) warnx("%s printed no JSON result: %s", argv[0], syntax.text);
  return output;
}
