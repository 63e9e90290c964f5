#include "perf/compare/plan.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "artheap.h"
#include "perf/compare/story.h"
#include "perf/harness/load.h"
#include "perf/results/statistics.h"

// The fewest at which a median has an interval of 95% confidence.
enum { DEFAULT_ROUNDS = 6 };
enum { DEFAULT_TIMEOUT_S = 300, MAX_TIMEOUT_S = 7 * 24 * 3600, MAX_HEAP_MULTIPLE = 1000 };

void plan_print_help(void) {
  printf(
      "Usage: artgc compare [WORKLOAD...] [OPTION...] [HEAP OPTION...] [-- PROGRAM ARGUMENT...]\n"
      "Runs every combination of workloads, collectors, policies and option values, in turn and\n"
      "several times, each in a process of its own. Prints medians with their intervals, and the\n"
      "differences that noise does not explain. Run it again to resume an interrupted sweep.\n"
      "With no arguments it tells Android's story: Dalvik, CMS, CC and generational CC on frames.\n"
      "A WORKLOAD is one of those below, or a Lox script; frames if none is named.\n"
      "\n"
      "Example:\n"
      "  artgc compare buffer --collectors CC,CMS,SS --heaps 2.5,4 -o buffer.json\n"
      "  artgc compare cache app.lox --policies paced,proportional --param factor=1.5,3\n"
      "  artgc compare trees buffer --peers all --rounds 9\n"
      "  artgc compare --vary -XX:GcThreads=0,1,2 -- ./my-vm input.txt\n\n");
  catalogue_print(WORKLOAD_COUNT);
  printf(
      "\nWhat to compare:\n"
      "  --collectors LIST   such as Dalvik,CMS,CC,nogenerational_cc,CC: a word of -Xgc: in\n"
      "                      lower case belongs to the collector before it\n"
      "  --policies LIST     such as paced,art,./my_policy.so; implies --grow\n"
      "  --param KEY=LIST    values of a policy's parameter; implies --grow\n"
      "  --vary OPTION=LIST  values of any heap option, as in -Xmx=64m,128m. The value default\n"
      "                      leaves it out, and on and off are for one that takes no value\n"
      "  --heaps LIST        find each workload's minimum heap, and run in these multiples of it\n"
      "  --min-heap          only find the minimum heap, of each combination\n"
      "  --command WORDS     a program that links artheap, as a workload. Quotes group its\n"
      "                      words, and nothing is expanded\n"
      "  --shell LINE        the same, run by /bin/sh\n"
      "  --peer NAME=WORDS   any twin program, or for scripts another artlox, as a peer; {limit}\n"
      "                      in its words stands for the heap's limit in bytes\n"
      "  --peers LIST        also run other memory managers at the same limit, by default on "
      "every\n"
      "                      workload but fragment. Write all for those that are installed, of:\n");
  peers_print_names();
  printf(
      "\nHow to run it:\n"
      "  --rounds N          runs of each combination; by default %d\n"
      "  --timeout SECONDS   after which a run counts as hung; by default %d\n"
      "  --grow              start with a small heap that grows, instead of one at its limit\n"
      "  --idle              for frames: lend the heap the time between frames\n"
      "  --threads N         run N copies of a built-in workload, in N times the limit\n",
      DEFAULT_ROUNDS, DEFAULT_TIMEOUT_S);
  load_print_options();
  pinning_print_options();
  puts(
      "\nOutput:\n"
      "  -o, --result FILE   the result file, to add to or resume from; by default\n"
      "                      compare-XXXXXXXX.json, named after what is compared\n"
      "  --fresh             discard that file's runs first\n"
      "  --csv FILE          also write a line for each run; - prints that instead of the table\n"
      "  --show-errors       pass on what the runs write to standard error\n"
      "  --figures LIST      the table's columns, from:");
  for (figure f = 0; f < FIGURE_COUNT; f++) {
    printf("%s %s",
           f == 0  ? "                     "
           : f % 5 ? ","
                   : ",\n                     ",
           figure_kinds[f].name);
  }
  putchar('\n');
}

// ---- Axes

static bool leaves_out(const char *value) {
  return strcmp(value, "default") == 0 || strcmp(value, "off") == 0;
}

const char *axis_option(arena *memory, const axis *a, const char *value) {
  if (leaves_out(value)) return NULL;
  if (strcmp(value, "on") == 0 && art_is_option(a->key)) return a->key;
  return arena_format(memory, "%s%s", a->prefix, value);
}

static words parse_list(plan *p, const char *option, const char *text) {
  words list = words_split(p->memory, text, ",");
  if (list.count == 0) command_reject("%s needs values, with commas between them", option);
  if (list.count > PLAN_MAX_ROWS) command_reject("%s has over %d values", option, PLAN_MAX_ROWS);
  for (size_t i = 0; i < list.count; i++) list.at[i] += strspn(list.at[i], " ");
  return list;
}

static void refuse_repeats(const char *what, words values) {
  for (size_t i = 1; i < values.count; i++) {
    if (!words_contain((words){values.at, i}, values.at[i])) continue;
    command_reject("'%s' is given twice for %s", values.at[i], what);
  }
}

// An option that is given again adds to its axis.
static void add_axis(plan *p, axis more) {
  axis *a = p->axes;
  while (a < p->axes + p->axis_count && strcmp(a->key, more.key) != 0) a++;
  if (a == p->axes + PLAN_MAX_AXES) command_reject("vary at most %d options", PLAN_MAX_AXES);
  if (a == p->axes + p->axis_count) p->axis_count++;
  more.values = words_with_all(p->memory, a->values, more.values);
  refuse_repeats(more.key, more.values);
  *a = more;
}

static void add_collectors(plan *p, words given) {
  words names = words_with_all(p->memory, (words){0}, given);
  names.count = 0;
  for (const char **word = given.at; *word; word++) {
    bool qualifies = names.count && islower((unsigned char)**word) && !leaves_out(*word);
    if (!qualifies) names.count++;
    const char **name = &names.at[names.count - 1];
    *name = qualifies ? arena_format(p->memory, "%s,%s", *name, *word) : *word;
  }
  add_axis(p, (axis){"collector", "-Xgc:", "", names});
}

static void add_policies(plan *p, words names) {
  add_axis(p, (axis){"policy", POLICY_PREFIX, "", names});
}

// `text` is OPTION=LIST, in which the option may have an equals sign of its own.
static void add_varied(plan *p, const char *text) {
  const char *equals = memrchr(text, '=', strcspn(text, ","));
  if (!equals || !art_is_option(text)) {
    command_reject("--vary takes OPTION=LIST, as in -Xmx=64m,128m, not '%s'", text);
  }
  const char *key = arena_format(p->memory, "%.*s", (int)(equals - text), text);
  words values = parse_list(p, key, equals + 1);
  if (strcmp(key, "-Xgc") == 0 || strcmp(key, "-Xgc:") == 0) {
    add_collectors(p, values);
  } else if (has_prefix(POLICY_PREFIX, key) && strlen(key) + 1 == strlen(POLICY_PREFIX)) {
    add_policies(p, values);
  } else {
    // -Xmx64m and -XX:AlwaysLogExplicitGcs:true have no equals sign.
    bool adjoins = !strchr(key, ':') || equals[-1] == ':';
    const char *prefix = adjoins ? key : arena_format(p->memory, "%s=", key);
    size_t hidden = has_prefix(key, PARAMETER_PREFIX) ? strlen(PARAMETER_PREFIX) : 0;
    add_axis(p, (axis){key, prefix, prefix + hidden, values});
  }
}

static void add_heap_multiples(plan *p, words values) {
  for (size_t i = 0; i < values.count; i++) {
    char *end;
    double multiple = strtod(values.at[i], &end);
    if (*end == 'x') end++;
    if (*end || !(multiple >= 1 && multiple <= MAX_HEAP_MULTIPLE)) {
      command_reject("--heaps takes multiples from 1 to %d, as in 1.5,2,3, not '%s'",
                     MAX_HEAP_MULTIPLE, values.at[i]);
    }
    values.at[i] = arena_format(p->memory, "%g", multiple);
  }
  p->heap_multiples = words_with_all(p->memory, p->heap_multiples, values);
  refuse_repeats("--heaps", p->heap_multiples);
}

static bool take_axis(plan *p, command_line *line) {
  const char *text;
  if ((text = command_take_value(line, "--collectors"))) {
    add_collectors(p, parse_list(p, "--collectors", text));
  } else if ((text = command_take_value(line, "--policies"))) {
    add_policies(p, parse_list(p, "--policies", text));
  } else if ((text = command_take_value(line, "--param"))) {
    if (!strchr(text, '=')) command_reject("--param takes KEY=LIST, as in factor=1.5,2");
    add_varied(p, arena_format(p->memory, PARAMETER_PREFIX "%s", text));
  } else if ((text = command_take_value(line, "--vary"))) {
    add_varied(p, text);
  } else if ((text = command_take_value(line, "--heaps"))) {
    add_heap_multiples(p, parse_list(p, "--heaps", text));
  } else if ((text = command_take_value(line, "--peers"))) {
    peers_add_known(p->memory, &p->peers, parse_list(p, "--peers", text));
  } else if ((text = command_take_value(line, "--peer"))) {
    peers_add_users(p->memory, &p->peers, text);
  }
  return text;
}

// ---- The other options

static void add_figures(plan *p, words names) {
  refuse_repeats("--figures", names);
  p->figure_count = 0;
  for (size_t i = 0; i < names.count; i++) {
    figure f = 0;
    while (f < FIGURE_COUNT && strcmp(figure_kinds[f].name, names.at[i]) != 0) f++;
    if (f == FIGURE_COUNT) command_reject("unknown figure '%s'", names.at[i]);
    p->figures[p->figure_count++] = f;
  }
}

static bool take_setting(plan *p, command_line *line) {
  const char *text;
  if ((text = command_take_value(line, "--figures"))) {
    add_figures(p, parse_list(p, "--figures", text));
  } else if ((text = command_take_value(line, "--csv"))) {
    p->csv_path = text;
  } else if ((text = command_take_value(line, "-o")) ||
             (text = command_take_value(line, "--result"))) {
    p->results_path = text;
  }
  if (text) return true;
  if (command_take_word(line, "--min-heap")) return p->finds_minimums = true;
  if (command_take_word(line, "--grow")) return p->grows = true;
  if (command_take_word(line, "--idle")) return p->idles = true;
  if (command_take_word(line, "--fresh")) return p->starts_afresh = true;
  if (command_take_word(line, "--show-errors")) return p->echoes_errors = true;
  return command_take_count(line, "--rounds", STATISTICS_MAX_SAMPLES, &p->rounds) ||
         command_take_count(line, "--timeout", MAX_TIMEOUT_S, &p->timeout_s) ||
         command_take_count(line, "--threads", REQUEST_MAX_THREADS, &p->request.threads) ||
         load_take_option(line, &p->request.load) || pinning_take_option(line, &p->pins);
}

static void add_subject(plan *p, subject more) {
  if (p->subject_count == PLAN_MAX_SUBJECTS) {
    command_reject("compare at most %d workloads at a time", PLAN_MAX_SUBJECTS);
  }
  for (const subject *s = p->subjects; s < p->subjects + p->subject_count; s++) {
    if (strcmp(s->name, more.name) == 0) command_reject("'%s' is given twice", more.name);
  }
  p->subjects[p->subject_count++] = more;
}

// ---- The whole

static bool varies(const plan *p, const char *prefix) {
  for (size_t i = 0; i < p->axis_count; i++) {
    if (has_prefix(p->axes[i].prefix, prefix)) return true;
  }
  return false;
}

static bool sets(const plan *p, const char *prefix) {
  return varies(p, prefix) || words_last_with(p->options, prefix);
}

// A heap that starts at its limit would leave these nothing to decide.
static bool compares_growth(const plan *p) {
  return varies(p, "-XX:GcPolicy") || varies(p, "-XX:HeapMinFree") ||
         varies(p, "-XX:HeapMaxFree") || varies(p, "-XX:HeapTargetUtilization") ||
         varies(p, "-XX:ForegroundHeapGrowthMultiplier") || varies(p, "-XX:LowMemoryMode");
}

static void refuse_contradictions(const plan *p) {
  bool has_builtin = false, has_frames = false, has_rate = false;
  for (const subject *s = p->subjects; s < p->subjects + p->subject_count; s++) {
    has_builtin |= s->builtin != NULL;
    has_frames |= s->builtin == &catalogue[WORKLOAD_FRAMES];
    has_rate |= subject_request(s, p->request).load.rate_per_s != 0;
  }
  if (p->idles && !has_frames) command_reject("--idle is for frames");
  if (p->request.load.rate_per_s && !has_rate) command_reject("--rate is for server");
  if (!has_builtin && (p->request.threads > 1 || p->request.load.scale != 1)) {
    command_reject("--threads and --scale are for the built-in workloads");
  }
  if (!has_builtin && p->pins.collector_cores) {
    command_reject("--pin-gc is for the built-in workloads");
  }
  if (sets(p, "-XX:GcResultFile") || sets(p, "-XX:GcTraceFile")) {
    command_reject(
        "every run would write the same file: use -o for results, and artgc run "
        "--trace for a trace");
  }
  if (p->finds_minimums && p->rounds) command_reject("--min-heap has no rounds");
  if ((p->finds_minimums || p->heap_multiples.count) &&
      (sets(p, "-Xmx") || sets(p, "-XX:HeapGrowthLimit") || sets(p, "-XX:DeviceMemory"))) {
    command_reject("--heaps and --min-heap set the heap's limit, so no heap option may");
  }
}

static void refuse_idle_peers(const plan *p) {
  if (plan_has_peers(p) && p->finds_minimums) command_reject("--min-heap is not for peers");
  for (const peer *who = p->peers.at; who < p->peers.at + p->peers.count; who++) {
    bool runs = false;
    for (size_t i = 0; i < p->subject_count; i++) runs |= peer_runs(who, &p->subjects[i]);
    if (!runs) command_reject("peer '%s' can run none of these workloads", who->name);
  }
}

static void fill_in_defaults(plan *p) {
  if (p->heap_multiples.count) p->finds_minimums = false;
  if (plan_has_peers(p) && !p->subject_count) {
    for (workload_id id = 0; id < COMPARED_WORKLOAD_COUNT; id++) {
      add_subject(p, subject_named(p->memory, catalogue[id].name));
    }
  }
  if (!p->subject_count && !p->axis_count && !p->heap_multiples.count && !p->finds_minimums) {
    story_plan(p);
  }
  if (!p->subject_count) add_subject(p, subject_named(p->memory, "frames"));
  refuse_contradictions(p);
  refuse_idle_peers(p);
  p->grows |= compares_growth(p);
  if (!p->rounds) p->rounds = p->finds_minimums ? 1 : DEFAULT_ROUNDS;
}

plan *plan_parse(arena *memory, command_line *line) {
  plan *p = arena_alloc(memory, 1, sizeof *p);
  p->memory = memory;
  p->request = (request){.threads = 1, .load = FULL_LOAD};
  p->timeout_s = DEFAULT_TIMEOUT_S;
  const char *inherited = secure_getenv("ARTHEAP_OPTIONS");
  if (inherited) p->options = words_split(memory, inherited, OPTION_SPACES);

  for (const char *text; command_peek(line);) {
    if (take_axis(p, line) || take_setting(p, line)) continue;
    if (art_is_option(command_peek(line))) {
      p->options = words_with(memory, p->options, command_take(line));
    } else if ((text = command_take_value(line, "--command"))) {
      add_subject(p, subject_of_words(memory, text));
    } else if ((text = command_take_value(line, "--shell"))) {
      add_subject(p, subject_of_shell_line(memory, text));
    } else if (command_take_word(line, "--")) {
      add_subject(p, subject_of_rest(memory, line));
    } else {
      add_subject(p, subject_named(memory, command_take(line)));
    }
  }
  fill_in_defaults(p);
  return p;
}
