#include "tests/fuzz/target.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// The sanitizers' own, whose header gcc lacks. It gets through when the fuzzer has closed stderr.
void __sanitizer_report_error_summary(const char *summary);

static char scratch_path[PATH_MAX];

static void remove_scratch_file(void) {
  unlink(scratch_path);
}

char *target_file(const char *bytes, size_t count) {
  if (!*scratch_path) {
    const char *folder = getenv("TMPDIR");
    snprintf(scratch_path, sizeof scratch_path, "%s/fuzz-XXXXXX", folder ? folder : P_tmpdir);
    REQUIRE(close(mkstemp(scratch_path)) == 0);
    atexit(remove_scratch_file);
  }
  // Not truncated first: some file systems would then send each input to the disk.
  FILE *file = fopen(scratch_path, "r+be");
  REQUIRE(file && fwrite(bytes, 1, count, file) == count && fclose(file) == 0);
  REQUIRE(truncate(scratch_path, (off_t)count) == 0);
  return scratch_path;
}

void target_fail(const char *promise) {
  __sanitizer_report_error_summary(promise);
  abort();
}

// libFuzzer's own limit is by the wall clock, which buys less on a busy machine. It takes SIGUSR1
// as a request to finish.
static void stop_after(time_t cpu_s) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
  timer_t timer;
  REQUIRE(timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0);
  REQUIRE(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = cpu_s}, NULL) == 0);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  (void)argc, (void)argv;
  unsetenv("ARTHEAP_OPTIONS");
  target_start();
  const char *seconds = getenv("FUZZ_SECONDS");
  if (seconds) stop_after(strtol(seconds, NULL, 10));
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
  target_try((const char *)bytes, count);
  return 0;
}
