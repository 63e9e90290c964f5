#include "perf/artgc/outside_run.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "perf/compare/trial.h"
#include "perf/harness/quantity.h"
#include "perf/harness/result_json.h"
#include "perf/harness/summary.h"
#include "perf/results/run_fields.h"

static words options_of(arena *memory, const measurement_setup *setup) {
  const char *inherited = secure_getenv("ARTHEAP_OPTIONS");
  words all = words_split(memory, inherited ? inherited : "", OPTION_SPACES);
  unsetenv("ARTHEAP_OPTIONS");  // so that they are not applied twice
  all = words_with_all(memory, all,
                       (words){(const char **)setup->heap_options, setup->heap_option_count});
  if (words_last_with(all, "-XX:GcResultFile")) command_reject("use --result for a result file");
  return all;
}

static const char *trace_option(arena *memory, const char *path) {
  if (strpbrk(path, OPTION_SPACES)) {
    command_reject("'%s' has a space, so ARTHEAP_OPTIONS cannot carry it", path);
  }
  char *pattern = arena_alloc(memory, 2 * strlen(path) + 1, 1);
  for (char *end = pattern; *path; path++) {
    if (*path == '%') *end++ = '%';
    *end++ = *path;
  }
  return arena_format(memory, "-XX:GcTraceFile=%s", pattern);
}

static void print_waits(const char *label, const json_t *us) {
  if (!(run_number(us, "count") > 0)) return;
  summary_print_line(label, "%.0f; p99 %s, the longest %s, and %s in all", run_number(us, "count"),
                     quantity_duration(run_number(us, "p99") * NS_PER_US).text,
                     quantity_duration(run_number(us, "max") * NS_PER_US).text,
                     quantity_duration(run_number(us, "total") * NS_PER_US).text);
}

static void print_summary(const json_t *run) {
  printf("%s on %s\n\n", run_text(run, "workload"), run_text(run, "collector"));
  summary_print_line("time", "%s, using %s of CPU",
                     quantity_duration(run_number(run, "wall_s") * NS_PER_S).text,
                     quantity_duration(run_number(run, "cpu_s") * NS_PER_S).text);
  summary_print_line("memory", "%s resident at the peak, with a heap limit of %s",
                     quantity_bytes(run_number(run, "peak_rss_bytes")).text,
                     quantity_bytes(run_number(run, "limit_bytes")).text);
  summary_print_heap(&(art_stats){
      .mean_used_bytes = (size_t)run_number(run, "mean_heap_bytes"),
      .allocated_bytes = (uint64_t)run_number(run, "allocated_bytes"),
      .copied_bytes = (uint64_t)run_number(run, "copied_bytes"),
      .young_cycles = (uint64_t)run_number(run, "collections.young"),
      .full_cycles = (uint64_t)run_number(run, "collections.full"),
      .policy = run_text(run, "policy"),
      .gc_cpu_ns = (uint64_t)(run_number(run, "gc_cpu_s") * NS_PER_S),
  });
  print_waits("pauses", json_object_get(run, "pause_us"));
  print_waits("stalls", json_object_get(run, "stall_us"));
  summary_print_warnings(run);
}

exit_status outside_run(arena *memory, const subject *s, const measurement_setup *setup,
                        json_t **run) {
  plan p = {.memory = memory, .pins = setup->pins, .grows = setup->grows, .echoes_errors = true};
  row r = {.subject = s, .label = "", .options = options_of(memory, setup)};
  const char *refusal = trial_refusal(&p, &r, &r.limit_bytes);
  if (refusal) command_reject("%s", refusal);
  if (setup->trace_path) {
    r.options = words_with(memory, r.options, trace_option(memory, setup->trace_path));
  }
  *run = trial_run(&p, (trial){.row = &r}, &(progress){0});
  json_object_del(*run, "label");
  if (!run_is_ok(*run)) {
    warnx("%s: %s", s->name, arena_printable(memory, run_text(*run, "message")));
    bool is_full = strcmp(run_text(*run, "status"), "out_of_memory") == 0;
    return is_full ? STATUS_OUT_OF_MEMORY : STATUS_FAILED;
  }
  if (setup->request.json) return result_json_print(json_incref(*run));
  print_summary(*run);
  return STATUS_OK;
}
