// Runs the library's threads on a model of weak memory, and shows that the model can tell: each
// check must pass as the code stands, and fail when an ordering that it needs is taken away.
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "tests/weak_memory/checks/checks.h"
#include "tests/weak_memory/model/trial.h"
#include "tests/weak_memory/runner/orderings.h"

static const char usage[] =
    "Usage: weak-memory [OPTION...] [CHECK...]\n"
    "Runs each check, and then again without each ordering that orderings.c says it needs.\n"
    "  --runs N           of each check; the default is 1000\n"
    "  --seed N           start from this one instead of 1, and weaken nothing else\n"
    "  --weaken ORDERING  only run without this one, such as header_replace:swap:release\n"
    "  --survey           weaken, in turn, each ordering that the check meets and no list has\n"
    "  --trace            print each atomic access, and weaken nothing else\n"
    "The checks:\n";

static const check checks[] = {
    {"counting", "a release point frees nothing that a thread holds", check_counting},
    {"forwarding", "threads that race to copy an object agree on one whole copy", check_forwarding},
    {"hiding", "what a thread takes out of a slot during a trace is marked", check_hiding},
    {"publishing", "whoever loads a new object sees what it was given", check_publishing},
    {"remembering", "a young cycle gets every slot that was logged", check_remembering},
    {"safepoints", "a pause or a handshake orders what threads did around it", check_safepoints},
    {"weak_reads", "a weak read as the trace ends keeps its referent, or misses it for good",
     check_weak_reads},
};

// An ordering's loss is looked for until it is found, so a generous limit costs nothing.
enum { RUNS_TO_FIND_LOSS = 50000 };

static const char *program_name;

static bool is_listed(const char *name) {
  for (const needed_ordering *n = needed_orderings; n->ordering; n++) {
    if (names_include(n->ordering, name)) return true;
  }
  for (const char *const *s = spare_orderings; *s; s++) {
    if (names_include(*s, name)) return true;
  }
  return false;
}

static bool was_met(const trial_outcome *o, const char *joined) {
  size_t left = 1;
  for (const char *at = joined; *at; at++) left += *at == '+';
  for (size_t i = 0; i < o->ordering_count; i++)
    left -= names_include(joined, o->orderings[i].name);
  return !left;
}

static bool passes(const trial_plan *plan, trial_outcome *o) {
  *o = *trial_run(plan);
  if (o->failed) {
    printf("FAIL %s: %s\nReplay: %s --seed %" PRIu64 " --runs 1 --trace %s%s %s\n",
           plan->check->name, o->failure, program_name, o->seed, plan->weakened ? "--weaken " : "",
           plan->weakened ? plan->weakened : "", plan->check->name);
  } else {
    printf("ok   %s: %" PRIu64 " runs, %" PRIu64 " atomic accesses, %" PRIu64 " stale loads\n",
           plan->check->name, plan->runs, o->atomic_accesses, o->stale_loads);
  }
  return !o->failed;
}

static bool fails_without(trial_plan plan, const char *name, const char *otherwise) {
  plan.weakened = name;
  static trial_outcome weakened;
  weakened = *trial_run(&plan);
  if (!weakened.failed) {
    printf("%s %s passes without %s\n", otherwise, plan.check->name, name);
    return false;
  }
  // The failure must be the weakening's doing.
  trial_plan control = {.check = plan.check, .first_seed = weakened.seed, .runs = 1};
  if (trial_run(&control)->failed) return passes(&control, &weakened);
  printf("ok   %s needs %s: at seed %" PRIu64 ", %.*s\n", plan.check->name, name, weakened.seed,
         (int)strcspn(weakened.failure, "\n"), weakened.failure);
  return true;
}

static bool needs_its_orderings(trial_plan plan, const trial_outcome *whole) {
  bool sound = true;
  plan.runs = RUNS_TO_FIND_LOSS;
  for (const needed_ordering *n = needed_orderings; n->ordering; n++) {
    if (strcmp(n->check, plan.check->name) != 0) continue;
    bool exists = was_met(whole, n->ordering);
    if (!exists) printf("FAIL %s never meets %s, which orderings.c lists\n", n->check, n->ordering);
    sound &= exists && fails_without(plan, n->ordering, "FAIL");
  }
  return sound;
}

// Whoever chooses an order is to show that it matters, or say why that cannot be shown.
static bool lists_chosen_orderings(const trial_outcome *whole) {
  bool sound = true;
  for (const ordering *o = whole->orderings; o < whole->orderings + whole->ordering_count; o++) {
    if (!o->is_chosen || is_listed(o->name)) continue;
    printf("FAIL orderings.c does not list %s; --survey says whether it is needed\n", o->name);
    sound = false;
  }
  return sound;
}

static void survey(const trial_plan *plan, const trial_outcome *whole) {
  for (const ordering *o = whole->orderings; o < whole->orderings + whole->ordering_count; o++) {
    if (!is_listed(o->name)) fails_without(*plan, o->name, "    ");
  }
}

static bool judge(const trial_plan *plan, bool surveys) {
  static trial_outcome whole;
  if (!passes(plan, &whole)) return false;
  if (plan->weakened && !was_met(&whole, plan->weakened)) {
    printf("FAIL %s never meets %s\n", plan->check->name, plan->weakened);
    return false;
  }
  if (surveys) survey(plan, &whole);
  if (surveys || plan->weakened || plan->traces || plan->first_seed > 1) return true;
  bool needs = needs_its_orderings(*plan, &whole);
  return lists_chosen_orderings(&whole) && needs;
}

// ---- The command line

__attribute__((noreturn)) static void show_usage(FILE *out) {
  fputs(usage, out);
  for (size_t i = 0; i < COUNT_OF(checks); i++) {
    fprintf(out, "  %-18s %s\n", checks[i].name, checks[i].promise);
  }
  exit(out == stdout ? EXIT_SUCCESS : 2);
}

static uint64_t positive(const char *text) {
  char *end;
  long long number = strtoll(text, &end, 10);
  if (*end || number <= 0) show_usage(stderr);
  return number;
}

static const check *check_named(const char *name) {
  for (size_t i = 0; i < COUNT_OF(checks); i++) {
    if (!strcmp(checks[i].name, name)) return &checks[i];
  }
  show_usage(stderr);
}

int main(int argc, char **argv) {
  static const struct option options[] = {
      {"runs", required_argument, NULL, 'r'},
      {"seed", required_argument, NULL, 's'},
      {"weaken", required_argument, NULL, 'w'},
      {"survey", no_argument, NULL, 'u'},
      {"trace", no_argument, NULL, 't'},
      {"help", no_argument, NULL, 'h'},
      {0},
  };
  program_name = argv[0];
  unsetenv("ARTHEAP_OPTIONS");
  trial_plan plan = {.first_seed = 1, .runs = 1000};
  bool surveys = false, sound = true;
  for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
    if (option == 'r') plan.runs = positive(optarg);
    if (option == 's') plan.first_seed = positive(optarg);
    if (option == 'w') plan.weakened = optarg;
    surveys |= option == 'u';
    plan.traces |= option == 't';
    if (option == 'h' || option == '?') show_usage(option == 'h' ? stdout : stderr);
  }
  size_t named = argc - optind;
  for (size_t i = 0; i < (named ? named : COUNT_OF(checks)); i++) {
    plan.check = named ? check_named(argv[optind + i]) : &checks[i];
    sound &= judge(&plan, surveys);
  }
  return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
