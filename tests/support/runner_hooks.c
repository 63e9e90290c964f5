// Makes Criterion fail on a hang, a race or a leak, each of which it would otherwise let pass.
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <criterion/options.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/scale.h"

// Several times what the slowest test takes under a sanitizer, so that only a hang reaches it.
enum { DEFAULT_TIMEOUT_S = 300 };

// Criterion 2.4's --timeout only shortens the limit of a test that has one, so give each test one.
// All get the same, in place of any .timeout of their own: when a test's deadline comes before
// that of one already running, Criterion forgets the later deadline and leaks its record.
ReportHook(PRE_ALL)(struct criterion_test_set *all) {
  double timeout_s = criterion_options.timeout > 0 ? criterion_options.timeout : DEFAULT_TIMEOUT_S;
  FOREACH_SET(struct criterion_suite_set * suite, all->suites) {
    FOREACH_SET(struct criterion_test * test, suite->tests) {
      test->data->timeout = timeout_s;
    }
  }
}

// Criterion finds the tests and its hooks through /proc. Without it, it runs none and succeeds.
__attribute__((constructor)) static void require_proc(void) {
  if (access("/proc/self/exe", R_OK) == 0) return;
  fputs("The unit tests need /proc to be mounted.\n", stderr);
  exit(EXIT_FAILURE);
}

// Criterion starts libgit2 in every test's process, where it reads all the system's certificates.
// That takes longer than most tests, and serves only the diffs of <criterion/new/assert.h>, which
// no test may use.
int git_libgit2_init(void) {
  return 1;
}

int git_libgit2_shutdown(void) {
  return 0;
}

const char *__asan_default_options(void) {
  return "abort_on_error=1";
}

const char *__ubsan_default_options(void) {
  return "abort_on_error=1:print_stacktrace=1";
}

// It does not check the thread that forked in the child, but can let it start others.
const char *__tsan_default_options(void) {
  return "halt_on_error=1:die_after_fork=0";
}

#if defined(__aarch64__) && !UNDER_SANITIZER
// Criterion starts each test by running this program again, with no arguments, which under
// qemu-user the host's kernel cannot do by itself.
int execve(const char *path, char *const arguments[], char *const environment[]) {
  const char *qemu = qemu_user();
  if (!qemu) return (int)syscall(SYS_execve, path, arguments, environment);
  const char *emulated[] = {qemu, "-0", arguments[0], path, NULL};
  return (int)syscall(SYS_execve, qemu, emulated, environment);
}
#endif

#ifdef ART_UNDER_TSAN
// In a child, TSan still lists the parent's threads, and knows each by its stack. The C library
// would give those stacks to new threads, unless they are too small.
static void outgrow_the_parents_stacks(void) {
  pthread_attr_t attributes;
  size_t bytes;
  pthread_getattr_default_np(&attributes);
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_setstacksize(&attributes, 2 * bytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

__attribute__((constructor)) static void prepare_for_forks(void) {
  pthread_atfork(NULL, NULL, outgrow_the_parents_stacks);
}
#endif

#if defined(ART_UNDER_TSAN) && defined(__x86_64__)
// Criterion's sandbox maps its arena at an address drawn from rand_r, and most draws land where
// TSan allows no mapping. These land in memory that TSan leaves to the program. No test may use
// rand_r.
int rand_r(unsigned *seed) {
  return (int)(0x350000 + (++*seed % 1024) * 16);
}
#endif
