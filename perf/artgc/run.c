#include "perf/artgc/run.h"

#include <err.h>
#include <stdio.h>
#include <string.h>

#include "perf/artgc/measurement.h"
#include "perf/artgc/outside_run.h"
#include "perf/harness/child.h"
#include "perf/harness/quantity.h"
#include "perf/harness/result_json.h"
#include "perf/harness/summary.h"
#include "perf/results/results_file.h"
#include "perf/twins/reference.h"

static void print_help(void) {
  puts(
      "Usage: artgc run WORKLOAD [HEAP OPTION...] [OPTION...]\n"
      "       artgc run [HEAP OPTION...] [OPTION...] -- PROGRAM [ARGUMENT...]\n"
      "Runs a workload, checks its checksum, and says what the collector cost it.\n"
      "A Lox script is a workload too, and so is a program that links artheap; their output is\n"
      "dropped, and their errors are passed on.\n"
      "\n"
      "Example:\n"
      "  artgc run cache -Xmx384m -XX:GcPolicy=art -verbose:gc\n"
      "  artgc run frames --scale 0.25 --trace trace.json --result results.json\n"
      "  artgc run app.lox -Xmx16m -Xgc:CMS\n");
  catalogue_print(WORKLOAD_COUNT);
  putchar('\n');
  request_print_options();
  pinning_print_options();
  puts(
      "  --grow              start with a small heap that grows, instead of one at its limit\n"
      "  --idle              for frames: lend the heap the time between frames\n"
      "  --result FILE       add the run to a result file, for artgc report\n"
      "  --trace FILE        write a Chrome trace, for Perfetto\n"
      "\n"
      "Heap options, which override those in ARTHEAP_OPTIONS (a SIZE is like 64m or 1g):\n"
      "  -XmxSIZE                     the heap's limit; by default the workload's\n"
      "  -XmsSIZE                     its starting size; by default the limit, unless --grow\n"
      "  -Xgc:CC                      concurrent copying, the default\n"
      "  -Xgc:CMS, -Xgc:MS, -Xgc:SS   concurrent mark-sweep, mark-sweep, semi-space\n"
      "  -Xgc:Dalvik                  Android's collector before ART\n"
      "  -Xgc:Dart                    Flutter's: generational, with all tracing in pauses\n"
      "  -Xgc:ARC                     iOS's: reference counts, so strong cycles leak\n"
      "  -Xgc:KN                      Kotlin/Native's first: each thread counts its own objects\n"
      "  -Xgc:NoGC                    never collect\n"
      "  -Xgc:[no]generational_cc     with young cycles, the default, or full ones only\n"
      "  -Xgc:gcstress[=N]            collect at every allocation and poll, or every Nth\n"
      "  -Xgc:check                   name a missing root or barrier, and abort\n"
      "  -XX:HeapGrowthLimit=SIZE     a limit below -Xmx\n"
      "  -XX:HeapMinFree=SIZE         the least room to leave after a collection\n"
      "  -XX:HeapMaxFree=SIZE         and the most\n"
      "  -XX:HeapTargetUtilization=F  the share of the heap that live data should fill\n"
      "  -XX:ForegroundHeapGrowthMultiplier=F\n"
      "                               multiplies the room left after a collection\n"
      "  -XX:GcPolicy=NAME            what decides when to collect: paced (the default), art,\n"
      "                               fixed, proportional, membalancer, or a plug-in's path\n"
      "  -XX:GcPolicyArg=KEY=VALUE    a parameter of that policy\n"
      "  -XX:BackgroundDelayMs=N      how long fragment waits for its compaction; by default 5000\n"
      "  -XX:GcThreads=N              collector threads; with 0 the program's do the work\n"
      "  -XX:GcSeed=N                 no collector threads, and a run that repeats exactly\n"
      "  -verbose:gc                  log every collection on standard error\n"
      "The manual's options.md has the rest.");
}

// The options that only this command takes.
typedef struct {
  measurement_setup setup;
  const char **heap_options;  // the setup's, with room for every argument
  const char *result_path;
} run_options;

static bool take_path(command_line *line, const char *option, const char **path) {
  const char *value = command_take_value(line, option);
  if (value && !*value) command_reject("%s needs a file's name", option);
  if (value) *path = value;
  return value;
}

static bool is_script_or_command(const char *word) {
  const char *extension = strrchr(word, '.');
  return strcmp(word, "--") == 0 ||
         (*word != '-' && extension && strcasecmp(extension, ".lox") == 0);
}

static bool take_run_option(command_line *line, void *context) {
  run_options *options = context;
  measurement_setup *setup = &options->setup;
  if (art_is_option(command_peek(line))) {
    options->heap_options[setup->heap_option_count++] = command_take(line);
    return true;
  }
  if (command_take_word(line, "--grow")) return setup->grows = true;
  if (command_take_word(line, "--idle")) return setup->idles = true;
  return take_path(line, "--trace", &setup->trace_path) ||
         take_path(line, "--result", &options->result_path) ||
         pinning_take_option(line, &setup->pins);
}

static void print_footprint(const footprint *f) {
  if (!f->live_bytes) return;
  summary_print_line("background", "%s live; %s resident before the transition, %s after",
                     quantity_bytes((double)f->live_bytes).text,
                     quantity_bytes((double)f->resident_before_bytes).text,
                     quantity_bytes((double)f->resident_after_bytes).text);
}

static void print_summary(const result *r, const art_stats *stats) {
  summary_print_run(r);
  print_footprint(&r->tally.footprint);
  summary_print_heap(stats);
  const summary_waits waits[] = {{"pauses", stats->pauses}, {"stalls", stats->stalls}};
  summary_print_waits(r, waits, sizeof waits / sizeof *waits);
}

static exit_status print_result(const measurement *m, const json_t *run) {
  exit_status status = result_check(&m->result);
  if (status != STATUS_OK) return status;
  if (m->result.request.json) return result_json_print(measurement_json(m));
  print_summary(&m->result, &m->stats);
  summary_print_warnings(run);
  return STATUS_OK;
}

// Adds `run` to the file; with NULL, only finds out whether it could.
static bool add_to_file(const char *path, const json_t *run) {
  results_writer writer;
  results_error error;
  json_t *earlier = results_open(&writer, path, &error);
  bool ok = earlier && (!run || results_append(&writer, run, &error));
  if (!ok) warnx("%s", error.message);
  if (ok && writer.repaired) warnx("%s ended in the middle of a run, which is lost", path);
  results_close(&writer);
  json_decref(earlier);
  return ok;
}

static int check_file(void *path, int output) {
  (void)output;
  return add_to_file(path, NULL) ? STATUS_OK : STATUS_FAILED;
}

// In a child, or reading a large file would raise this process's peak memory.
static bool can_add_to_file(const run_options *options) {
  child_outcome child = child_run(&(child_task){
      .body = check_file, .context = (void *)options->result_path, .echoes_errors = true});
  if (child.ending != CHILD_EXITED)
    warnx("the check of the result file %s", child_describe(&child).text);
  const char *trace_path = options->setup.trace_path;
  if (trace_path && results_is_file(options->result_path, trace_path)) {
    command_reject("%s cannot be both the result file and the trace", trace_path);
  }
  return child_succeeded(&child);
}

static exit_status run_and_report(const run_options *options) {
  measurement m;
  measurement_take(&options->setup, &m);
  if (!m.heap && m.error.status == ART_BAD_OPTION) command_reject("%s", m.error.message);
  json_t *run = options->setup.records ? measurement_run_json(&m) : NULL;
  exit_status status = print_result(&m, run);

  const char *unwritten = m.heap ? art_finish_files(m.heap) : NULL;
  if (options->result_path && !run) unwritten = "no memory for the result";
  if (unwritten) warnx("%s", unwritten);
  bool added = !options->result_path || add_to_file(options->result_path, run);
  json_decref(run);
  art_heap_destroy(m.heap);
  return status == STATUS_OK && (unwritten || !added) ? STATUS_FAILED : status;
}

static bool can_write_files(const run_options *options) {
  if (options->setup.trace_path) results_refuse_overwrite(options->setup.trace_path, "--trace");
  return !options->result_path || can_add_to_file(options);
}

static exit_status run_builtin(command_line *line, run_options *options) {
  measurement_setup *setup = &options->setup;
  setup->request = request_parse(line, take_run_option, options);
  setup->records = options->result_path || setup->trace_path;
  const workload *w = setup->request.workload;
  if (setup->idles && w->id != WORKLOAD_FRAMES) {
    command_reject("--idle is for frames, since '%s' has no idle time", w->name);
  }
  if (!can_write_files(options)) return STATUS_FAILED;
  exit_status status = reference_set_checksum(&setup->request);
  return status == STATUS_OK ? run_and_report(options) : status;
}

static subject parse_outside(arena *memory, command_line *line, run_options *options) {
  subject s = {0};
  for (const char *word; (word = command_peek(line));) {
    if (take_run_option(line, options)) continue;
    if (command_take_word(line, "--json")) {
      options->setup.request.json = true;
    } else if (s.name || !is_script_or_command(word)) {
      command_reject("'%s' does not go with a script or a command", word);
    } else {
      s = command_take_word(line, "--") ? subject_of_rest(memory, line)
                                        : subject_named(memory, command_take(line));
    }
  }
  if (!s.name) command_reject("name a workload");
  if (options->setup.idles || options->setup.pins.collector_cores) {
    command_reject("--idle and --pin-gc are for the built-in workloads");
  }
  return s;
}

static exit_status run_outside(command_line *line, run_options *options) {
  arena memory = {0};
  subject s = parse_outside(&memory, line, options);
  json_t *run = NULL;
  exit_status status =
      can_write_files(options) ? outside_run(&memory, &s, &options->setup, &run) : STATUS_FAILED;
  bool added = !run || !options->result_path || add_to_file(options->result_path, run);
  json_decref(run);
  arena_free(&memory);
  return status == STATUS_OK && !added ? STATUS_FAILED : status;
}

static exit_status parse_and_run(command_line *line) {
  size_t count = 0;
  bool is_outside = false;
  for (; line->rest[count]; count++) is_outside |= is_script_or_command(line->rest[count]);
  const char *heap_options[count + 1];
  run_options options = {.setup.heap_options = heap_options, .heap_options = heap_options};
  return is_outside ? run_outside(line, &options) : run_builtin(line, &options);
}

int run_command(int argc, char **argv) {
  command_line line = command_line_of(argc, argv);
  if (!command_wants_help(&line)) return parse_and_run(&line);
  print_help();
  return STATUS_OK;
}
