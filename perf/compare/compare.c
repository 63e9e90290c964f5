#include "perf/compare/compare.h"

#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "perf/compare/csv.h"
#include "perf/compare/story.h"
#include "perf/compare/sweep.h"
#include "perf/compare/table.h"
#include "perf/harness/exit_status.h"

static bool prints_csv(const plan *p) {
  return p->csv_path && strcmp(p->csv_path, "-") == 0;
}

// Asked before the sweep, so that a mistyped path costs no time.
static bool can_write_csv(const plan *p, const journal *j) {
  if (!p->csv_path || prints_csv(p)) return true;
  if (j->path && results_is_file(j->path, p->csv_path)) {
    warnx("%s cannot be both the result file and the CSV", p->csv_path);
    return false;
  }
  struct stat csv;
  if (stat(p->csv_path, &csv) == 0 && S_ISFIFO(csv.st_mode)) return true;  // closing would end it
  FILE *file = fopen(p->csv_path, "ae");
  if (file && fclose(file) == 0) return true;
  warn("cannot write %s", p->csv_path);
  return false;
}

static bool write_csv(const plan *p, const grid *grids) {
  FILE *file = fopen(p->csv_path, "we");
  if (file) {
    csv_write(p, grids, file);
    bool lost = ferror(file);
    if (fclose(file) == 0 && !lost) return true;
  }
  warn("cannot write %s", p->csv_path);
  return false;
}

static void print_peers(const plan *p, const grid *grids, FILE *out) {
  for (const peer *who = p->peers.at; who < p->peers.at + p->peers.count; who++) {
    const char *version = NULL;
    for (const grid *g = grids; g < grids + p->subject_count; g++) {
      for (const row *r = g->rows; r < g->rows + g->row_count; r++) {
        if (r->peer == who && r->version && g->subject->builtin) version = r->version;
      }
    }
    if (version) fprintf(out, "%s is %s.\n", who->name, version);
  }
  for (size_t i = 0; i < p->peers.missing.count; i++) {
    fprintf(out, "Missing peer %s\n", p->peers.missing.at[i]);
  }
}

static void print_results(const plan *p, const grid *grids, const journal *j) {
  FILE *notes = prints_csv(p) ? stderr : stdout;
  if (prints_csv(p)) {
    csv_write(p, grids, stdout);
  } else {
    for (size_t i = 0; i < p->subject_count; i++) table_print(p, &grids[i]);
    putchar('\n');
  }
  print_peers(p, grids, notes);
  if (j->machine) fprintf(notes, "Measured on %s.\n", j->machine);
  for (size_t i = 0; i < j->warnings.count; i++) fprintf(notes, "Warning: %s\n", j->warnings.at[i]);
  if (j->path && j->added + j->resumed) {
    fprintf(notes, "The results are in %s, which artgc report draws.\n", j->path);
  }
}

static size_t count_runs(const plan *p, const grid *grids, const char *status) {
  size_t count = 0;
  for (const grid *g = grids; g < grids + p->subject_count; g++) {
    count += outcome_is(&g->failure, status);
    for (const row *r = g->rows; r < g->rows + g->row_count; r++) {
      for (unsigned round = 0; round < p->rounds; round++) {
        count += outcome_is(&r->rounds[round], status);
      }
    }
  }
  return count;
}

static exit_status run_plan(const plan *p, int *interruption) {
  if (p->csv_path && !prints_csv(p)) results_refuse_overwrite(p->csv_path, "--csv");
  grid *grids = grids_make(p);
  journal j;
  if (!journal_open(&j, p, grids)) return STATUS_FAILED;
  if (!can_write_csv(p, &j)) {
    journal_close(&j);
    return STATUS_FAILED;
  }
  if (p->tells_story && !prints_csv(p)) story_print(p, stdout);
  fflush(stdout);
  for (size_t i = 0; i < p->peers.missing.count; i++) warnx("without %s", p->peers.missing.at[i]);
  if (j.resumed) {
    warnx("%s has %zu of these runs already; --fresh would measure them again", j.path, j.resumed);
  }
  sweep_ending ending = sweep_run(p, grids, &j);
  journal_close(&j);

  print_results(p, grids, &j);
  if (p->csv_path && !prints_csv(p) && !write_csv(p, grids)) ending.failed = true;
  fflush(stdout);
  if (j.path && (ending.interruption || ending.out_of_time)) {
    warnx("%s; the same command%s goes on from here",
          ending.interruption ? "interrupted" : "stopped early, to stay within two minutes",
          p->starts_afresh ? " without --fresh" : "");
  }
  *interruption = ending.interruption;
  bool sound = count_runs(p, grids, "ok") && !count_runs(p, grids, "wrong_checksum");
  return sound && !ending.failed && !ending.interruption ? STATUS_OK : STATUS_FAILED;
}

int compare_command(int argc, char **argv) {
  command_line line = command_line_of(argc, argv);
  if (command_wants_help(&line)) {
    plan_print_help();
    return STATUS_OK;
  }
  arena memory = {0};
  int interruption = 0;
  const plan *p = plan_parse(&memory, &line);
  // The plan has taken these in, and a run is not to apply them twice.
  const char *inherited = getenv("ARTHEAP_OPTIONS");
  if (inherited) inherited = arena_format(&memory, "%s", inherited);
  unsetenv("ARTHEAP_OPTIONS");
  exit_status status = run_plan(p, &interruption);
  if (inherited) setenv("ARTHEAP_OPTIONS", inherited, true);
  arena_free(&memory);
  if (interruption) raise(interruption);  // so that a shell's loop stops too
  return status;
}
