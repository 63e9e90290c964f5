#include "perf/check/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "perf/harness/child.h"
#include "perf/harness/command_line.h"
#include "perf/harness/exit_status.h"
#include "perf/harness/quantity.h"

const checked_collector checked_collectors[] = {
    {"CC", .collects = true, .compacts = true},
    {"CC,nogenerational_cc", .collects = true, .compacts = true},
    {"CMS", .collects = true, .compacts = true},
    {"MS", .collects = true, .compacts = true},
    {"SS", .collects = true, .compacts = true},
    {"Dalvik", .collects = true},
    {"Dart", .collects = true, .compacts = true},
    {"ARC", .collects = true},
    {"KN", .collects = true, .shares_only_frozen = true},
    {"NoGC", .collects = false},
    {0},
};

typedef struct {
  const char *name;
  const char *description;
  trial_body *body;
  const char *option;  // or NULL
  art_encoding encoding;
} trial_spec;

#define NAN_BOX UINT64_C(0xFFFC000000000000)

static const trial_spec trials[] = {
    {"objects", "lists, handles, hashes, and old objects that hold young ones",
     .body = objects_trial},
    {"tags", "the same with NaN-boxed references", objects_trial, .encoding = {NAN_BOX, NAN_BOX}},
    {"arrays", "lengths around every page size, with pages given back", .body = arrays_trial},
    {"references", "soft, weak and phantom, ephemerons and interning", .body = references_trial},
    {"finalizers", "each runs once and may revive; destructors", .body = finalizers_trial},
    {"pins", "pinned and non-moving objects stay where they are", .body = pins_trial},
    {"compaction", "a sparse heap shrinks in the background", .body = compaction_trial},
    {"exhaustion", "out of memory is an error, and the heap recovers", .body = exhaustion_trial},
    {"fork", "a zygote, and a parent and child that both go on", .body = fork_trial},
    {"races", "four threads race on slots while cycles run", .body = races_trial},
    {"incremental", "the same with no collector thread", races_trial, .option = "-XX:GcThreads=0"},
    {"stress", "the same under gcstress and check mode", stressed_races_trial,
     .option = "-Xgc:gcstress=500,check"},
};

enum {
  TRIAL_COUNT = sizeof trials / sizeof *trials,
  COLLECTOR_COUNT = sizeof checked_collectors / sizeof *checked_collectors - 1,
  DEFAULT_TIMEOUT_S = 120,  // a trial takes a second or two under an emulator
  MAX_TIMEOUT_S = 86400,
  MAX_ROUNDS = 1000000,
};

typedef struct {
  bool skips_trial[TRIAL_COUNT], skips_collector[COLLECTOR_COUNT];
  unsigned rounds, timeout_s;
  const char **heap_options;  // with room for every argument
  size_t heap_option_count;
} plan;

static void print_help(void) {
  printf(
      "Usage: artgc check [TRIAL...] [COLLECTOR...] [HEAP OPTION...] [--rounds N] [--timeout S]\n"
      "Tests the collectors on this machine: every trial under every collector, unless some are\n"
      "named. Each runs in a process of its own, with a heap of %d MiB, and needs no file.\n"
      "\n"
      "Example:\n"
      "  artgc check races CC --rounds 100\n"
      "\n"
      "Options:\n"
      "  --rounds N   repeat each trial N times, to catch a rare race\n"
      "  --timeout S  fail a trial that is still running after S seconds; by default %d\n"
      "\n"
      "Trials:\n",
      TRIAL_LIMIT_MIB, DEFAULT_TIMEOUT_S);
  for (size_t i = 0; i < TRIAL_COUNT; i++)
    printf("  %-12s %s\n", trials[i].name, trials[i].description);
  printf("\nCollectors:\n ");
  for (size_t i = 0; i < COLLECTOR_COUNT; i++) printf(" %s", checked_collectors[i].name);
  putchar('\n');
}

// ---- The command line

// The first that is chosen leaves all the others out.
static void choose(bool *skips, size_t count, size_t chosen, bool *any_chosen) {
  if (!*any_chosen) memset(skips, true, count);
  *any_chosen = true;
  skips[chosen] = false;
}

static void parse(command_line *line, plan *p) {
  bool any_trial = false, any_collector = false;
  while (command_peek(line)) {
    if (command_take_count(line, "--rounds", MAX_ROUNDS, &p->rounds)) continue;
    if (command_take_count(line, "--timeout", MAX_TIMEOUT_S, &p->timeout_s)) continue;
    const char *word = command_take(line);
    size_t t = 0, c = 0;
    while (t < TRIAL_COUNT && strcmp(word, trials[t].name) != 0) t++;
    while (c < COLLECTOR_COUNT && strcmp(word, checked_collectors[c].name) != 0) c++;
    if (t < TRIAL_COUNT) {
      choose(p->skips_trial, TRIAL_COUNT, t, &any_trial);
    } else if (c < COLLECTOR_COUNT) {
      choose(p->skips_collector, COLLECTOR_COUNT, c, &any_collector);
    } else if (art_is_option(word)) {
      p->heap_options[p->heap_option_count++] = word;
    } else {
      command_reject("unknown %s '%s'", *word == '-' ? "option" : "trial or collector", word);
    }
  }
}

void check_refuse_bad_options(const char *command, const char *const *options, size_t count) {
  if (!count) return;
  for (size_t i = 0; i < count; i++) {
    for (const checked_collector *c = checked_collectors; c->name; c++) {
      if (strncmp(options[i], "-Xgc:", 5) != 0 || !strstr(options[i], c->name)) continue;
      command_reject("name a collector without -Xgc:, as in artgc %s %s", command, c->name);
    }
  }
  art_error error;
  art_config config = {.arguments = options, .argument_count = count};
  art_heap *heap = art_heap_create(&config, &error);
  if (heap) art_heap_destroy(heap);
  if (!heap && error.status == ART_BAD_OPTION) command_reject("%s", error.message);
}

// ---- One trial

typedef struct {
  const plan *plan;
  const trial_spec *spec;
  const checked_collector *collector;
} job;

// The trial's settings are arguments too, so that ARTHEAP_OPTIONS cannot undo them.
static int run_in_child(void *context, int output) {
  (void)output;
  const job *j = context;
  char collector[64], limit[32];
  snprintf(collector, sizeof collector, "-Xgc:%s", j->collector->name);
  snprintf(limit, sizeof limit, "-Xmx%dm", TRIAL_LIMIT_MIB);
  const char *arguments[j->plan->heap_option_count + 4];
  size_t count = 0;
  arguments[count++] = collector;
  arguments[count++] = limit;
  arguments[count++] = "-XX:BackgroundDelayMs=1";
  if (j->spec->option) arguments[count++] = j->spec->option;
  for (size_t i = 0; i < j->plan->heap_option_count; i++)
    arguments[count++] = j->plan->heap_options[i];

  art_config config = {
      .arguments = arguments, .argument_count = count, .encoding = j->spec->encoding};
  trial t = trial_open(j->collector, &config);
  j->spec->body(&t);
  trial_close(&t);
  return STATUS_OK;
}

static void print_failure(const job *j, const child_outcome *outcome) {
  printf("FAILED: artgc check %s %s", j->spec->name, j->collector->name);
  for (size_t i = 0; i < j->plan->heap_option_count; i++) printf(" %s", j->plan->heap_options[i]);
  putchar('\n');
  for (const char *line = outcome->errors; *line; line += strspn(line, "\n")) {
    int length = (int)strcspn(line, "\n");
    printf("  %.*s\n", length, line);
    line += length;
  }
  if (!*outcome->errors || outcome->ending != CHILD_EXITED) {
    printf("  It %s.\n", child_describe(outcome).text);
  }
}

static bool passes(job j) {
  child_task task = {.body = run_in_child,
                     .context = &j,
                     .drops_output = true,
                     .timeout_ns = j.plan->timeout_s * NS_PER_S};
  for (unsigned round = 0; round < j.plan->rounds; round++) {
    fflush(stdout);
    child_outcome outcome = child_run(&task);
    if (child_succeeded(&outcome)) continue;
    print_failure(&j, &outcome);
    return false;
  }
  return true;
}

// ---- All of them

static exit_status run_plan(const plan *p) {
  unsigned failures = 0;
  printf("Checking with pages of %ld KiB.\n", sysconf(_SC_PAGESIZE) / 1024);
  for (size_t c = 0; c < COLLECTOR_COUNT; c++) {
    if (p->skips_collector[c]) continue;
    unsigned run = 0, passed = 0;
    for (size_t t = 0; t < TRIAL_COUNT; t++) {
      if (p->skips_trial[t]) continue;
      run++;
      passed += passes((job){p, &trials[t], &checked_collectors[c]});
    }
    printf("%-21s %u of %u passed\n", checked_collectors[c].name, passed, run);
    failures += run - passed;
  }
  if (failures) {
    printf("%u failed.\n", failures);
    return STATUS_FAILED;
  }
  puts("All passed.");
  return STATUS_OK;
}

int check_command(int argc, char **argv) {
  command_line line = command_line_of(argc, argv);
  if (command_wants_help(&line)) {
    print_help();
    return STATUS_OK;
  }
  const char *heap_options[argc + 1];
  plan p = {.rounds = 1, .timeout_s = DEFAULT_TIMEOUT_S, .heap_options = heap_options};
  parse(&line, &p);
  check_refuse_bad_options("check", p.heap_options, p.heap_option_count);
  return run_plan(&p);
}
