// Result files, and what is concluded from them.
#include <criterion/criterion.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "perf/harness/child.h"
#include "perf/harness/rand.h"
#include "perf/results/difference.h"
#include "perf/results/figures.h"
#include "perf/results/results_file.h"
#include "perf/results/run_fields.h"
#include "tests/support/scratch.h"

#define OPENING "{\"format\":\"artheap-results\",\"version\":1,\"runs\":["
#define TWO_RUNS OPENING "\n{\"label\":\"caf\xC3\xA9\",\"wall_s\":1.5},\n{\"grow\":true}\n]}"

static const char *path;
static results_error error;

static void make_file(void) {
  path = scratch_path("results.json");
  cr_assert_eq(fclose(fopen(path, "w")), 0);
}

static void save(const char *bytes, size_t count) {
  FILE *file = fopen(path, "w");
  cr_assert(file && fwrite(bytes, 1, count, file) == count && fclose(file) == 0);
}

// -1 if the file is refused.
static long count_runs(void) {
  json_t *runs = results_read(path, &error);
  long count = runs ? (long)json_array_size(runs) : -1;
  json_decref(runs);
  return count;
}

static bool add_run(const char *label) {
  results_writer writer;
  json_t *runs = results_open(&writer, path, &error), *run = json_pack("{ss}", "label", label);
  bool added = runs && results_append(&writer, run, &error);
  results_close(&writer);
  json_decref(runs);
  json_decref(run);
  return added;
}

TestSuite(results_file, .init = make_file);

Test(results_file, unreadable_file_has_its_cause_named_and_is_left_alone) {
  static const char *const cases[][2] = {
      {" \r\n", "empty"},
      {"workload,wall_s\n", "not an artheap result file"},
      {"{\"traceEvents\":[]}", "it is a trace"},
      {"{\"format\":\"artheap-results\",\"version\":2}", "newer"},
      {"\xFF\xFE{", "UTF-16"},
      {OPENING "\n{\"a\":?},\n{}\n]}\n", "damaged at line 2"},
      {OPENING "\n7\n]}\n", "run 1 is not an object"},
      {TWO_RUNS "\n" TWO_RUNS "\n", "damaged at line 5"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    save(cases[i][0], strlen(cases[i][0]));
    cr_expect_not(add_run("more"), "%s", cases[i][0]);
    cr_expect(count_runs() < 0 && strstr(error.message, cases[i][1]), "%s", error.message);
  }
}

Test(results_file, every_cut_is_called_truncated) {
  for (size_t length = 1; length < strlen(TWO_RUNS); length++) {
    save(TWO_RUNS, length);
    cr_expect(count_runs() < 0 && strstr(error.message, "truncated"), "%zu: %s", length,
              error.message);
  }
}

Test(results_file, writer_keeps_the_whole_runs_of_a_file_cut_short) {
  size_t second_line = (size_t)(strstr(TWO_RUNS, "{\"grow") - TWO_RUNS);
  for (size_t length = second_line; length < second_line + strlen("{\"grow\":true"); length++) {
    save(TWO_RUNS, length);
    cr_assert(add_run("more"), "%s", error.message);
    cr_assert_eq(count_runs(), 2);
  }
}

Test(results_file, any_layout_is_read_and_added_to) {
  static const char saved[] =
      "\xEF\xBB\xBF\r\n{\"runs\": [{}],\r\n\r\n \"version\": 1, \"format\": "
      "\"artheap-results\"}\r\n";
  save(saved, strlen(saved));
  cr_assert_eq(count_runs(), 1);
  cr_assert(add_run("more"), "%s", error.message);
  cr_assert_eq(count_runs(), 2);
}

Test(results_file, file_past_the_limit_is_refused) {
  cr_assert_eq(truncate(path, ((off_t)RESULTS_MAX_MIB << 20) + 1), 0);
  cr_assert(count_runs() < 0 && strstr(error.message, "256 MiB"));
}

static void save_nested(size_t depth) {
  FILE *file = fopen(path, "w");
  fputs(OPENING "\n{\"a\":", file);
  for (size_t i = 3; i < depth; i++) fputc('[', file);
  for (size_t i = 3; i < depth; i++) fputc(']', file);
  cr_assert(fputs("}\n]}\n", file) >= 0 && fclose(file) == 0);
}

Test(results_file, nesting_past_the_limit_is_refused) {
  save_nested(2048);
  cr_assert_eq(count_runs(), 1, "%s", error.message);
  save_nested(2049);
  cr_assert_not(add_run("more"));
  cr_assert(count_runs() < 0 && strstr(error.message, "nested more than 2048 deep, at line 2"));
}

Test(results_file, zeros_are_dropped_from_its_end_but_no_run_after_them_is) {
  static const char ending[] = OPENING "\n{},\n{\"a\0\0\0";
  save(ending, sizeof ending - 1);
  cr_assert(add_run("more") && count_runs() == 2, "%s", error.message);
  static const char middle[] = OPENING "\n{},\n{\"a\0\0\0\":1},\n{},\n{}\n]}\n";
  save(middle, sizeof middle - 1);
  cr_assert_not(add_run("more"));
  cr_assert(strstr(error.message, "damaged at line 3"), "%s", error.message);
}

Test(results_file, run_is_not_added_to_another_list_that_ends_the_file) {
  static const char annotated[] = OPENING "\n{}\n],\"notes\":[\n\"mine\"\n]}\n";
  save(annotated, strlen(annotated));
  cr_assert(add_run("more") && count_runs() == 2, "%s", error.message);
}

Test(figures, those_that_nothing_could_have_measured_are_absent) {
  json_t *run = json_pack("{sf sf sf}", "wall_s", 0.5, "cpu_s", 1e299, "gc_cpu_s", 1e-320);
  figures read;
  cr_assert(figures_read(run, &read) && read.of[FIGURE_WALL_NS] == 5e8);
  cr_assert(isnan(read.of[FIGURE_CPU_NS]) && isnan(read.of[FIGURE_GC_CPU_NS]));
  json_decref(run);
}

Test(results_file, failed_write_leaves_the_file_whole) {
  cr_assert(add_run("first"));
  struct rlimit before;
  getrlimit(RLIMIT_FSIZE, &before);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, before.rlim_max});
  bool added = add_run("a label that takes the file past a hundred bytes");
  setrlimit(RLIMIT_FSIZE, &before);
  cr_assert_not(added);
  cr_assert_eq(count_runs(), 1);
}

static int report_refusal(void *context, int output) {
  (void)context;
  if (!add_run("second")) dprintf(output, "%s", error.message);
  return 0;
}

Test(results_file, has_one_writer_at_a_time) {
  results_writer writer;
  json_decref(results_open(&writer, path, &error));
  child_outcome child = child_run(&(child_task){.body = report_refusal});
  cr_assert(child.output && strstr(child.output, "another process"));
  free(child.output);
  results_close(&writer);
}

Test(run_fields, bytes_that_are_not_utf8_still_make_a_string) {
  json_t *string = run_string("caf\xE9.lox");
  cr_assert_str_eq(json_string_value(string), "caf?.lox");
  json_decref(string);
}

// The points of any table of Student's distribution.
Test(difference, student_tails_match_the_tables) {
  static const struct {
    size_t degrees;
    double t, chance;
  } known[] = {{1, 12.706, 0.05}, {2, 4.303, 0.05}, {3, 5.841, 0.01},
               {4, 8.610, 0.001}, {9, 2.262, 0.05}, {120, 2.617, 0.01}};
  for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
    cr_expect_float_eq(student_tails(-known[i].t, known[i].degrees), known[i].chance,
                       known[i].chance / 200);
  }
}

enum { ROWS = 4, COLUMNS = 7, TABLES = 1000, MOST_ROUNDS = 10 };

// Log-normal, and one run in twenty is disturbed and takes three times as long.
static double noisy_run(rand_state *random, double deviation) {
  double sum = 0;
  for (int i = 0; i < 12; i++) sum += rand_below(random, 1000) / 999.0;
  return exp(deviation * (sum - 6)) * (rand_below(random, 20) ? 1 : 3);
}

// In how many tables a difference from the first row is called, if the last row's figures are
// `factor` times the others'. Rows differ in how noisy they are.
static unsigned tables_with_a_call(size_t rounds, double factor) {
  rand_state random = rand_start();
  unsigned tables = 0;
  for (unsigned table = 0; table < TABLES; table++) {
    bool called = false;
    for (unsigned column = 0; column < COLUMNS; column++) {
      spread rows[ROWS];
      noise pooled = {0};
      for (unsigned r = 0; r < ROWS; r++) {
        double samples[MOST_ROUNDS];
        for (size_t i = 0; i < rounds; i++) {
          samples[i] = noisy_run(&random, 0.05 * (r + 1)) * (r == ROWS - 1 ? factor : 1);
        }
        rows[r] = spread_of(samples, rounds, 0, false);
        noise_add(&pooled, rows[r]);
      }
      for (unsigned r = 1; r < ROWS; r++) {
        called |= difference_is_real(rows[r], rows[0], pooled, (ROWS - 1) * COLUMNS);
      }
    }
    tables += called;
  }
  return tables;
}

Test(difference, noise_alone_is_called_in_under_one_table_of_twenty) {
  static const size_t rounds[] = {1, 2, 3, 6, MOST_ROUNDS};
  for (size_t i = 0; i < sizeof rounds / sizeof *rounds; i++) {
    unsigned wrong = tables_with_a_call(rounds[i], 1);
    cr_expect_lt(wrong, TABLES / 20, "%u with %zu rounds", wrong, rounds[i]);
  }
}

Test(difference, real_one_is_called) {
  cr_expect_gt(tables_with_a_call(6, 2), TABLES * 9 / 10);
  cr_expect_gt(tables_with_a_call(2, 10), TABLES * 9 / 10);
}

Test(difference, small_counts_that_happen_to_repeat_are_noise) {
  spread none = spread_of((double[]){0, 0, 0}, 3, 1, true);
  cr_assert_not(
      difference_is_real(none, spread_of((double[]){1, 1, 1}, 3, 1, true), (noise){0}, 1));
  cr_assert(difference_is_real(none, spread_of((double[]){90, 99, 95}, 3, 1, true), (noise){0}, 1));
}
