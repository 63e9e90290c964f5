#include "inspect/conditions.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cancellation.h"
#include "base/clock.h"
#include "inspect/system_files.h"

#define PROBE_SLICE_NS (100 * MICROSECOND)
#define PROBE_NS (25 * MILLISECOND)

// A quiet machine's interrupts take a percent or two.
#define BUSY_SHARE 0.1
// The kernel counts each core's time in ticks of 10 ms, and may be out by one at either end.
#define TICK_DOUBT_NS (20 * MILLISECOND)

// ---- Counters

// The time for which these cores were not idle, with what a hypervisor took from them.
static uint64_t busy_ns(const char *root, const cpu_set_t *cores) {
  enum { IDLE = 3, WAITING_FOR_IO = 4, COLUMNS = 8 };
  FILE *file = system_open(root, "/proc/stat");
  if (!file) return 0;
  uint64_t ticks = 0;
  char line[256], *rest;
  while (fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0) {
    unsigned long core = strtoul(line + 3, &rest, 10);
    if (!isdigit((unsigned char)line[3]) || core >= CPU_SETSIZE || !CPU_ISSET(core, cores))
      continue;
    for (int column = 0; column < COLUMNS; column++) {
      uint64_t count = strtoull(rest, &rest, 10);
      if (column != IDLE && column != WAITING_FOR_IO) ticks += count;
    }
  }
  fclose(file);
  return ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

// A container sees its own control group as the root.
static uint64_t quota_throttlings(const char *root) {
  char own[PATH_MAX / 2] = "";
  system_line(system_open(root, "/proc/self/cgroup"), own, sizeof own);
  const char *groups[] = {"", "/cpu", strncmp(own, "0::", 3) == 0 ? own + 3 : ""};
  uint64_t count = 0;
  for (size_t i = 0; i < COUNT_OF(groups); i++) {
    FILE *file = system_open(root, "/sys/fs/cgroup%s/cpu.stat", groups[i]);
    count += system_number(file, "nr_throttled", 10);
  }
  return count;
}

static uint64_t core_number(const char *root, int core, const char *name) {
  return system_number(system_open(root, CPU_FOLDER "%d/%s", core, name), "", 10);
}

void conditions_count(const char *root, const cpu_set_t *cores, art_conditions *conditions) {
  conditions->quota_throttlings = quota_throttlings(root);
  conditions->heat_throttlings = 0;
  for (int core = 0; core < CPU_SETSIZE; core++) {
    if (!CPU_ISSET(core, cores)) continue;
    conditions->heat_throttlings +=
        core_number(root, core, "thermal_throttle/core_throttle_count") +
        core_number(root, core, "thermal_throttle/package_throttle_count");
  }
  conditions->all_cpu_ns = busy_ns(root, cores);
  conditions->own_cpu_ns = clock_read(CLOCK_PROCESS_CPUTIME_ID);
  conditions->at_ns = clock_now();
}

// ---- Jitter

art_conditions art_measure_conditions(void) {
  art_histogram longest = {0};
  uint64_t start_ns = clock_now(), now_ns = start_ns, lost_ns = 0;
  while (now_ns - start_ns < PROBE_NS) {
    uint64_t longest_ns = 0;
    for (uint64_t end_ns = now_ns + PROBE_SLICE_NS; now_ns < end_ns;) {
      uint64_t gap_ns = clock_now() - now_ns;
      now_ns += gap_ns;
      longest_ns = MAX(longest_ns, gap_ns);
      if (gap_ns >= ART_MIN_STALL_NS) lost_ns += gap_ns;
    }
    art_histogram_add(&longest, longest_ns);
  }
  art_conditions conditions = {
      .jitter_p99_ns = art_histogram_percentile(&longest, 990),
      .jitter_max_ns = longest.max_ns,
      .lost_share = (double)lost_ns / (double)(now_ns - start_ns),
  };
  int held = cancellation_hold();
  cpu_set_t cores = machine_own_cores();
  conditions_count("", &cores, &conditions);
  cancellation_resume(held);
  return conditions;
}

// ---- Warnings. They have no figures, so that a report of many runs can say each once.

static bool is_held_back(const char *root, const cpu_set_t *cores) {
  for (int core = 0; core < CPU_SETSIZE; core++) {
    if (!CPU_ISSET(core, cores)) continue;
    uint64_t allowed_khz = core_number(root, core, "cpufreq/scaling_max_freq");
    if (allowed_khz && allowed_khz < core_number(root, core, "cpufreq/cpuinfo_max_freq"))
      return true;
  }
  return false;
}

static bool firmware_has_throttled(const char *root) {
  enum { NOW_OR_SINCE_BOOT = 0xF000F };  // on a Raspberry Pi: under-voltage, capping or heat
  FILE *file = system_open(root, "/sys/devices/platform/soc/soc:firmware/get_throttled");
  return system_number(file, "", 16) & NOW_OR_SINCE_BOOT;
}

static bool others_were_running(const cpu_set_t *cores, const art_conditions *before,
                                const art_conditions *after) {
  uint64_t others_ns = excess(excess(after->all_cpu_ns, before->all_cpu_ns),
                              excess(after->own_cpu_ns, before->own_cpu_ns));
  // The doubts of many cores mostly cancel out.
  uint64_t doubt_ns = TICK_DOUBT_NS * (uint64_t)MIN(CPU_COUNT(cores), 4);
  double share_of_one_core = BUSY_SHARE * MAX(CPU_COUNT(cores) / 2, 1);
  return (double)excess(others_ns, doubt_ns) >
         share_of_one_core * (double)(after->at_ns - before->at_ns);
}

void conditions_warn(json_text *j, const char *root, const cpu_set_t *cores,
                     const art_conditions *before, const art_conditions *after) {
  const struct {
    bool applies;
    const char *sentence;
  } warnings[] = {
      {after->quota_throttlings > before->quota_throttlings,
       "The CPU was throttled: the process's control group used up its quota during the run."},
      {after->heat_throttlings > before->heat_throttlings,
       "The CPU was throttled: it overheated during the run."},
      {is_held_back(root, cores),
       "The CPU was throttled: a core was held below its top frequency."},
      {firmware_has_throttled(root),
       "The CPU was throttled: the firmware has seen heat or low voltage since the machine "
       "started."},
      {others_were_running(cores, before, after),
       "The CPU was busy: other processes were using the same cores during the run."},
      {before->lost_share > BUSY_SHARE,
       "The CPU was busy: just before the run, a thread that only read the clock lost over a tenth "
       "of its time."},
  };
  for (size_t i = 0; i < COUNT_OF(warnings); i++) {
    if (warnings[i].applies) json_put_text(j, NULL, warnings[i].sentence);
  }
}
