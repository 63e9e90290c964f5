#include "base/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/output.h"

static void note(whole_file *file, bool succeeded) {
  if (!succeeded && !file->problem) file->problem = errno;
}

static void open_temporary(whole_file *file, const char *path, mode_t mode) {
  // Renaming onto a symbolic link would replace the link.
  if (!realpath(path, file->path)) snprintf(file->path, sizeof file->path, "%s", path);
  const char *slash = strrchr(file->path, '/');
  do {  // not mkstemp, which ignores the umask
    snprintf(file->temporary, sizeof file->temporary, "%.*s.artheap-%" PRIx64,
             slash ? (int)(slash + 1 - file->path) : 0, file->path, clock_now());
    file->descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  } while (file->descriptor < 0 && (errno == EEXIST || errno == EINTR));
  if (file->descriptor < 0) *file->temporary = '\0';
}

bool names_open_file(const char *path, int descriptor) {
  struct stat named, opened;
  return stat(path, &named) == 0 && S_ISREG(named.st_mode) && fstat(descriptor, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

int standard_stream_at(const char *path) {
  if (names_open_file(path, STDOUT_FILENO)) return STDOUT_FILENO;
  return names_open_file(path, STDERR_FILENO) ? STDERR_FILENO : -1;
}

void whole_file_open(whole_file *file, const char *path, mode_t mode) {
  *file = (whole_file){.descriptor = -1};
  struct stat status;
  int stream = standard_stream_at(path);
  if (stream >= 0) {
    file->descriptor = fcntl(stream, F_DUPFD_CLOEXEC, 0);
  } else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
    file->descriptor = TEMP_FAILURE_RETRY(open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY));
  } else if (!*path || strlen(path) >= sizeof file->path) {
    errno = *path ? ENAMETOOLONG : ENOENT;
  } else {
    open_temporary(file, path, mode);
  }
  note(file, file->descriptor >= 0);
}

void whole_file_write(whole_file *file, const void *bytes, size_t count) {
  if (!file->problem) file->problem = write_fully(file->descriptor, bytes, count);
}

int whole_file_close(whole_file *file) {
  bool is_temporary = *file->temporary;
  if (is_temporary && !file->problem) note(file, TEMP_FAILURE_RETRY(fsync(file->descriptor)) == 0);
  if (file->descriptor >= 0) note(file, close(file->descriptor) == 0);
  if (is_temporary && !file->problem) note(file, rename(file->temporary, file->path) == 0);
  if (is_temporary && file->problem) unlink(file->temporary);
  return file->problem;
}
