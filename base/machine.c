#include "base/machine.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/pages.h"
#include "base/units.h"

unsigned machine_cores(void) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return CPU_SETSIZE;  // more than a set holds
  return (unsigned)CPU_COUNT(&cores);
}

// "max" means none, and so does a missing file.
static size_t read_limit(const char *path) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return SIZE_MAX;
  char text[32] = "";
  size_t limit = read(file, text, sizeof text - 1) > 0 ? strtoull(text, NULL, 10) : 0;
  close(file);
  return limit ? limit : SIZE_MAX;
}

// Cuts `group` down as it climbs. A container sees its own group as the root, so that is read too.
static size_t tightest_limit(const char *mount, const char *hierarchy, char *group,
                             const char *file) {
  size_t tightest = SIZE_MAX;
  if (strcmp(group, "/") == 0) group++;  // or the root would be read twice
  for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
    *end = '\0';
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s%s/%s", mount, hierarchy, group, file);
    size_t limit = read_limit(path);
    tightest = MIN(tightest, limit);
  }
  return tightest;
}

size_t cgroup_memory_bytes(const char *membership, const char *mount) {
  FILE *file = fopen(membership, "re");
  if (!file) return SIZE_MAX;
  size_t tightest = SIZE_MAX;
  char line[PATH_MAX];
  while (fgets(line, sizeof line, file)) {  // NUMBER:CONTROLLERS:GROUP
    char *rest = line;
    strsep(&rest, ":");
    const char *controllers = strsep(&rest, ":");
    char *group = strsep(&rest, "\n");
    if (!group) continue;
    if (!*controllers) {
      tightest = tightest_limit(mount, "", group, "memory.max");
    } else if (strstr(controllers, "memory")) {
      tightest = tightest_limit(mount, "/memory", group, "memory.limit_in_bytes");
      break;  // a controller is in one hierarchy only
    }
  }
  fclose(file);
  return tightest;
}

size_t machine_memory_bytes(void) {
  size_t physical = (size_t)sysconf(_SC_PHYS_PAGES) * page_bytes();
  size_t group = cgroup_memory_bytes("/proc/self/cgroup", "/sys/fs/cgroup");
  return MIN(physical, group);
}

size_t machine_address_space_bytes(void) {
  struct rlimit all = {RLIM_INFINITY, RLIM_INFINITY}, data = all;
  getrlimit(RLIMIT_AS, &all);
  getrlimit(RLIMIT_DATA, &data);
  return MIN(all.rlim_cur, data.rlim_cur);
}
