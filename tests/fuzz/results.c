// Result files: through `artgc report`, and through what `artgc compare` does with a file that it
// resumes, short of running anything.
#include <string.h>

#include "perf/compare/csv.h"
#include "perf/compare/journal.h"
#include "perf/compare/table.h"
#include "perf/report/report.h"
#include "tests/fuzz/target.h"

static plan *comparison;
static grid *rows;

// As scripts/fuzz makes the seeds, and with a round more.
void target_start(void) {
  static char *arguments[] = {
      "compare", "--command", "tests/fuzz/workload", "--collectors", "CC,SS", "--rounds",
      "3",       NULL};
  static arena memory;
  comparison = plan_parse(&memory, &(command_line){arguments + 1});
  rows = grids_make(comparison);
  json_object_seed(1);
}

static size_t count_runs(const char *path) {
  results_error error;
  json_t *runs = results_read(path, &error);
  REQUIRE(runs);
  size_t count = json_array_size(runs);
  json_decref(runs);
  return count;
}

static void resume(const char *path) {
  arena memory = {0};
  plan p = *comparison;
  p.memory = &memory;
  p.results_path = path;
  for (row *r = rows->rows; r < rows->rows + rows->row_count; r++) {
    memset(r->rounds, 0, p.rounds * sizeof *r->rounds);
    r->minimum_bytes = 0;
  }
  journal j;
  if (journal_open(&j, &p, rows)) {
    table_print(&p, rows);
    csv_write(&p, rows, stdout);
    size_t before = count_runs(path);
    json_t *run = json_object();
    REQUIRE(before >= j.resumed && journal_add(&j, rows->rows, 0, run));
    REQUIRE(count_runs(path) == before + 1);
    json_decref(run);
    journal_close(&j);
  }
  arena_free(&memory);
}

void target_try(const char *bytes, size_t count) {
  char *path = target_file(bytes, count);
  report_command(4, (char *[]){"report", "-o", "-", path, NULL});
  resume(path);
}
