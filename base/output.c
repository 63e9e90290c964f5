#include "base/output.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

int write_fully(int descriptor, const void *bytes, size_t count) {
  sigset_t fatal, before;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGPIPE);
  sigaddset(&fatal, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &fatal, &before);
  int problem = 0;
  for (size_t done = 0; done < count && !problem;) {
    ssize_t written = write(descriptor, (const char *)bytes + done, count - done);
    if (written > 0) done += (size_t)written;
    if (written < 0 && errno != EINTR) problem = errno;
  }
  if (problem == EPIPE || problem == EFBIG) sigtimedwait(&fatal, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return problem;
}

// When a signal interrupts a write to a pipe, a socket or a terminal, stdio drops its buffer.
int stream_write_fully(FILE *out, const void *bytes, size_t count) {
  struct stat status;
  bool can_wait = fstat(fileno(out), &status) == 0 && !S_ISREG(status.st_mode);
  flockfile(out);
  errno = 0;
  bool flushed = (can_wait || fwrite(bytes, 1, count, out) == count) && fflush(out) == 0;
  int problem = flushed ? 0 : errno ? errno : EIO;
  if (can_wait && !problem) problem = write_fully(fileno(out), bytes, count);
  funlockfile(out);
  return problem;
}
