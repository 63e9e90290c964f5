// Makes Criterion fail on an assertion in a teardown, where many suites verify their heap. It
// settles a test's result before then. .ci/teardown tests this.
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <criterion/stats.h>
#include <stdio.h>

ReportHook(POST_ALL)(struct criterion_global_stats *all) {
  if (all->tests_failed) return;
  for (const struct criterion_suite_stats *suite = all->suites; suite; suite = suite->next) {
    for (const struct criterion_test_stats *test = suite->tests; test; test = test->next) {
      if (!test->failed_asserts) continue;
      fprintf(stderr, "[FAIL] %s::%s: in its teardown\n", test->test->category, test->test->name);
      all->tests_failed++;
      all->tests_passed--;
    }
  }
}
