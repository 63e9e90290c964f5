#include "perf/compare/peers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "perf/harness/child.h"
#include "perf/harness/quantity.h"

// Stands for the path of a known peer's twin.
#define TWIN "{twin}"
#define LIMIT "{limit}"
// The one setting whose best value depends on the workload: the old generation over the young.
#define NEW_RATIO "{new-ratio}"

// docs/compare.md has the reason for each setting. A JDK before 24 has no compact headers, and
// runs without them. Running out of memory ends the JVM with status 3, as it does any twin.
#define JVM(collector)                                                              \
  "java " collector " -Xms" LIMIT " -Xmx" LIMIT                                     \
  " -XX:+AlwaysPreTouch -XX:+UseTransparentHugePages"                               \
  " -XX:+IgnoreUnrecognizedVMOptions -XX:+UseCompactObjectHeaders"                  \
  " -XX:-DoEscapeAnalysis -XX:+ExitOnOutOfMemoryError -XX:+DisplayVMOutputToStderr" \
  " -jar " TWIN

typedef struct {
  const char *name, *twin, *command;
  const char *needs;  // for `ninja peers` to build the twin
} known_peer;

static const known_peer known[] = {
    {"malloc", "twin-malloc", TWIN, "libjemalloc-dev"},
    {"malloc-huge", "twin-malloc", "env MALLOC_CONF=thp:always,metadata_thp:always " TWIN,
     "libjemalloc-dev"},
    {"Boehm", "twin-boehm", TWIN " --limit " LIMIT, "libgc-dev"},
    {"Serial", "twin-java.jar", JVM("-XX:+UseSerialGC -XX:NewRatio=" NEW_RATIO), "javac"},
    {"Parallel", "twin-java.jar", JVM("-XX:+UseParallelGC -XX:NewRatio=" NEW_RATIO), "javac"},
    {"G1", "twin-java.jar", JVM("-XX:+UseG1GC"), "javac"},
    {"ZGC", "twin-java.jar", JVM("-XX:+UseZGC"), "javac"},
    {"Shenandoah", "twin-java.jar", JVM("-XX:+UseShenandoahGC"), "javac"},
    {"GenShen", "twin-java.jar", JVM("-XX:+UseShenandoahGC -XX:ShenandoahGCMode=generational"),
     "javac"},
    {"Go", "twin-go", "env GOGC=off GOMEMLIMIT=" LIMIT " " TWIN, "go"},
};

enum { KNOWN_COUNT = sizeof known / sizeof *known };
enum { PROBE_LIMIT_MIB = 32, PROBE_TIMEOUT_S = 60 };

static words substitute(arena *memory, words given, const char *pattern, const char *value) {
  words result = words_with_all(memory, (words){0}, given);
  for (const char **word = result.at; *word; word++) {
    const char *done = "", *rest = *word;
    for (const char *found; (found = strstr(rest, pattern)); rest = found + strlen(pattern)) {
      done = arena_format(memory, "%s%.*s%s", done, (int)(found - rest), rest, value);
    }
    *word = arena_format(memory, "%s%s", done, rest);
  }
  return result;
}

static words command_at(arena *memory, const peer *who, const workload *w, size_t limit_bytes) {
  words command =
      substitute(memory, who->command, NEW_RATIO, w == &catalogue[WORKLOAD_CACHE] ? "2" : "1");
  return substitute(memory, command, LIMIT, arena_format(memory, "%zu", limit_bytes));
}

static void add(peer_list *list, peer more) {
  if (list->count == PEERS_MAX) command_reject("compare at most %d peers", PEERS_MAX);
  for (const peer *p = list->at; p < list->at + list->count; p++) {
    if (strcmp(p->name, more.name) == 0) command_reject("peer '%s' is given twice", more.name);
  }
  list->at[list->count++] = more;
}

// A JVM that lacks a collector says so as it starts. Returns NULL if it can.
static const char *why_it_cannot_start(arena *memory, const peer *who) {
  words argv = command_at(memory, who, NULL, PROBE_LIMIT_MIB * BYTES_PER_MIB);
  child_outcome child = child_run(&(child_task){.argv = words_with(memory, argv, "--help").at,
                                                .drops_output = true,
                                                .timeout_ns = PROBE_TIMEOUT_S * NS_PER_S});
  if (child_succeeded(&child)) return NULL;
  const char *said = words_join(memory, words_split(memory, child.errors, "\r\n"), " / ");
  return arena_printable(memory, *said ? said : child_describe(&child).text);
}

static void add_known(arena *memory, peer_list *list, const known_peer *k) {
  const char *twin = subject_beside_artgc(memory, k->twin), *why;
  if (twin) {
    words command = substitute(memory, words_split(memory, k->command, " "), TWIN, twin);
    peer found = {.name = k->name, .command = command};
    found.files = words_with(memory, (words){0}, twin);
    const char *launcher = subject_find_program(memory, command.at[0]);
    if (launcher) found.files = words_with(memory, found.files, launcher);
    why = why_it_cannot_start(memory, &found);
    if (!why) add(list, found);
  } else {
    why = arena_format(memory, "no %s beside artgc; ninja peers builds it, given %s", k->twin,
                       k->needs);
  }
  if (!why) return;
  list->missing = words_with(memory, list->missing, arena_format(memory, "%s: %s", k->name, why));
}

void peers_add_known(arena *memory, peer_list *list, words names) {
  for (size_t i = 0; i < names.count; i++) {
    bool is_known = false;
    for (const known_peer *k = known; k < known + KNOWN_COUNT; k++) {
      if (strcasecmp(names.at[i], k->name) != 0 && strcasecmp(names.at[i], "all") != 0) continue;
      add_known(memory, list, k);
      is_known = true;
    }
    if (!is_known) command_reject("unknown peer '%s'", names.at[i]);
  }
}

void peers_add_users(arena *memory, peer_list *list, const char *text) {
  int length = (int)strcspn(text, "=" OPTION_SPACES);
  if (length == 0 || text[length] != '=') {
    command_reject("--peer takes NAME=COMMAND, as in 'mine=./my-twin --limit " LIMIT "'");
  }
  subject program = subject_of_words(memory, text + length + 1);
  add(list, (peer){.name = arena_printable(memory, arena_format(memory, "%.*s", length, text)),
                   .command = program.argv,
                   .files = words_with_all(memory, program.files, program.argv),
                   .is_users = true});
}

void peers_print_names(void) {
  enum { PER_LINE = 6 };
  for (size_t i = 0; i < KNOWN_COUNT; i++) {
    printf("%*s%s%s", i % PER_LINE ? 1 : 22, "", known[i].name,
           i + 1 == KNOWN_COUNT ? "\n"
           : (i + 1) % PER_LINE ? ","
                                : ",\n");
  }
}

bool peer_runs(const peer *who, const subject *s) {
  return s->builtin ? s->builtin->id < COMPARED_WORKLOAD_COUNT : s->script && who->is_users;
}

words peer_argv(arena *memory, const peer *who, const subject *s, request wanted,
                size_t limit_bytes) {
  words argv = command_at(memory, who, s->builtin, limit_bytes);
  if (s->script) return words_with(memory, argv, s->script);
  // With 17 digits a scale comes through unchanged, and so does every size that is rounded from it.
  const char *rest = arena_format(memory, "%s --json --threads %u --scale %.17g", s->name,
                                  wanted.threads, wanted.load.scale);
  unsigned rate_per_s = wanted.load.rate_per_s;
  if (rate_per_s) {
    rest = arena_format(memory, rate_per_s == RATE_UNPACED ? "%s --rate max" : "%s --rate %u", rest,
                        rate_per_s);
  }
  return words_with_all(memory, argv, words_split(memory, rest, " "));
}
