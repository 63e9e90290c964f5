// Control groups are read from a made-up tree in a temporary folder.
#include "base/machine.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char root[PATH_MAX / 2];

static void make_root(void) {
  const char *folder = getenv("TMPDIR");
  snprintf(root, sizeof root, "%s/artheap-cgroup-XXXXXX", folder ? folder : "/tmp");
  cr_assert(mkdtemp(root));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *at) {
  (void)status, (void)kind, (void)at;
  return remove(path);
}

static void remove_root(void) {
  nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

TestSuite(cgroup, .init = make_root, .fini = remove_root);

static void write_file(const char *name, const char *text) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", root, name);
  for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(path, 0700);
  }
  FILE *file = fopen(path, "w");
  cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

// With NULL, the list of groups is not written.
static size_t limit_for(const char *groups) {
  if (groups) write_file("membership", groups);
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/membership", root);
  return cgroup_memory_bytes(path, root);
}

Test(cgroup, v2_limit_is_the_tightest_of_the_group_and_its_ancestors) {
  write_file("a/memory.max", "5000\n");
  write_file("a/b/memory.max", "max\n");
  write_file("a/b/loose/memory.max", "9000\n");
  write_file("a/b/tight:1/memory.max", "1000\n");
  cr_assert_eq(limit_for("0::/a/b/loose\n"), 5000);
  cr_assert_eq(limit_for("0::/a/b/tight:1\n"), 1000);
}

Test(cgroup, v1_limit_comes_from_the_memory_controller_alone) {
  write_file("memory/memory.limit_in_bytes", "9223372036854771712\n");
  write_file("memory/job/memory.limit_in_bytes", "8589934592\n");
  write_file("memory/other/memory.limit_in_bytes", "1000\n");
  cr_assert_eq(limit_for("5:cpu,cpuacct:/other\n4:blkio,memory:/job\n0::/other\n"), 8589934592);
}

Test(cgroup, container_finds_its_limit_at_the_root) {
  write_file("memory.max", "3000\n");
  write_file("memory/memory.limit_in_bytes", "4000\n");
  cr_assert_eq(limit_for("0::/\n"), 3000);
  cr_assert_eq(limit_for("4:memory:/only/the/host/sees/this"), 4000);
}

Test(cgroup, missing_or_malformed_files_mean_no_limit) {
  cr_assert_eq(limit_for(NULL), SIZE_MAX);
  write_file("memory.max", "max\n");
  write_file("empty/memory.max", "");
  cr_assert_eq(limit_for("\nnonsense\n0:\n0::/empty\n0::/absent\n"), SIZE_MAX);
}
