// twin-boehm and twin-malloc: `artgc run` for the peers.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "perf/harness/result_json.h"
#include "perf/harness/summary.h"
#include "perf/twins/allocator.h"
#include "perf/twins/reference.h"

static exit_status print_help(void) {
  const char *program = program_invocation_short_name;
  printf("Usage: %s WORKLOAD [OPTION...]\n", program);
  printf("Runs a workload's plain C twin on %s.\n\n",
         TWIN_FREES ? "jemalloc's malloc and free, with no limit" : "Boehm's collector");
  printf("Example:\n  %s buffer --json\n\n", program);
  catalogue_print(COMPARED_WORKLOAD_COUNT);
  putchar('\n');
  request_print_options();
  if (!TWIN_FREES) puts("  --limit BYTES       the heap's limit, in place of the workload's");
  return STATUS_OK;
}

static bool take_limit(command_line *line, void *limit_bytes) {
  const char *text = TWIN_FREES ? NULL : command_take_value(line, "--limit");
  if (!text) return false;
  char *end;
  long long bytes = strtoll(text, &end, 10);
  if (*end || bytes < 1) command_reject("--limit takes a number of bytes, not '%s'", text);
  *(size_t *)limit_bytes = (size_t)bytes;
  return true;
}

static exit_status run_and_report(command_line *line) {
  result r = {0};
  r.request = request_parse(line, take_limit, &r.limit_bytes);
  command_require_twins(r.request.workload);
  exit_status status = reference_set_checksum(&r.request);
  if (status != STATUS_OK) return status;
  reference_run(&r);

  status = result_check(&r);
  if (status != STATUS_OK) return status;
  if (r.request.json) return result_json_print(result_json(&r));
  summary_print_run(&r);
  summary_print_waits(&r, NULL, 0);
  return STATUS_OK;
}

int main(int argc, char **argv) {
  command_line line = command_line_of(argc, argv);
  return exit_status_after_output(command_wants_help(&line) ? print_help() : run_and_report(&line));
}
