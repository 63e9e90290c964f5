#include "perf/compare/trial.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "perf/artgc/measurement.h"
#include "perf/harness/child.h"
#include "perf/harness/result_json.h"
#include "perf/results/results_file.h"
#include "perf/results/run_fields.h"
#include "perf/twins/reference.h"

enum { REFUSAL_TIMEOUT_S = 60 };

typedef struct {
  const plan *plan;
  const subject *subject;
  arena memory;  // for this run alone
  words options;
  words argv;               // of a command or a peer
  bool is_twin;             // a peer on a built-in workload, which prints its result
  const char *result_path;  // of a command
} job;

static job job_of(const plan *p, const row *r, size_t limit_bytes) {
  job j = {.plan = p, .subject = r->subject, .options = r->options, .argv = r->subject->argv};
  if (r->peer) {
    j.argv = peer_argv(&j.memory, r->peer, r->subject, subject_request(r->subject, p->request),
                       limit_bytes ? limit_bytes : r->limit_bytes);
    j.is_twin = r->subject->builtin;
  }
  if (limit_bytes) {
    const char *limit = limit_bytes % BYTES_PER_MIB
                            ? arena_format(&j.memory, "-Xmx%zuk", limit_bytes / 1024)
                            : arena_format(&j.memory, "-Xmx%zum", limit_bytes / BYTES_PER_MIB);
    j.options = words_with(&j.memory, j.options, limit);
  }
  // A built-in workload starts at its limit by a setting that no option reaches.
  const char *limit = words_last_with(j.options, "-Xmx");
  if (!r->subject->builtin && !p->grows && limit && !words_last_with(j.options, "-Xms") &&
      !words_last_with(j.options, "-XX:HeapGrowthLimit") &&
      !words_last_with(j.options, "-XX:DeviceMemory")) {
    const char *start = arena_format(&j.memory, "-Xms%s", limit + strlen("-Xmx"));
    j.options = words_with(&j.memory, j.options, start);
  }
  return j;
}

// ---- In the child

static measurement_setup setup_of(const job *j) {
  return (measurement_setup){
      .request = subject_request(j->subject, j->plan->request),
      .heap_options = j->options.at,
      .heap_option_count = j->options.count,
      .grows = j->plan->grows,
      .idles = j->plan->idles && j->subject->builtin == &catalogue[WORKLOAD_FRAMES],
      .pins = j->plan->pins,
  };
}

// Only the options are on trial: a heap that the system refuses is a run that fails. It writes
// the limit, and then any refusal.
static int try_options(void *context, int output) {
  const job *j = context;
  measurement_setup setup = setup_of(j);
  art_config config = {.arguments = j->options.at, .argument_count = j->options.count};
  art_error error;
  art_heap *heap = j->subject->builtin ? measurement_create_heap(&setup, NULL, &error)
                                       : art_heap_create(&config, &error);
  art_stats stats = {0};
  if (heap) art_heap_stats(heap, &stats);
  dprintf(output, "%zu %s", stats.limit_bytes,
          !heap && error.status == ART_BAD_OPTION ? error.message : "");
  return 0;
}

static int run_builtin(void *context, int output) {
  measurement_setup setup = setup_of(context);
  setup.records = true;
  if (reference_set_checksum(&setup.request) != STATUS_OK) return STATUS_FAILED;
  measurement m;
  measurement_take(&setup, &m);
  json_t *run = measurement_run_json(&m);
  art_heap_destroy(m.heap);
  FILE *out = fdopen(output, "w");
  return out && json_dumpf(run, out, JSON_COMPACT) == 0 && fclose(out) == 0 ? STATUS_OK
                                                                            : STATUS_FAILED;
}

static int prepare_command(void *context, int output) {
  (void)output;
  job *j = context;
  const char *all = arena_format(&j->memory, "-XX:GcResultFile=%s %s", j->result_path,
                                 words_join(&j->memory, j->options, " "));
  errno = pinning_apply(j->plan->pins);
  if (errno == 0 && setenv("ARTHEAP_OPTIONS", all, true) == 0) return 0;
  warn("cannot prepare the command");
  return STATUS_FAILED;
}

// A Java or Go program has no call for the timer slack that service_join asks for.
static int prepare_twin(void *context, int output) {
  (void)output;
  const job *j = context;
  if (j->subject->builtin->id == WORKLOAD_SERVER) prctl(PR_SET_TIMERSLACK, 1);
  errno = pinning_apply((pinning){.workload_cores = j->plan->pins.workload_cores});
  if (errno == 0) return 0;
  warn("cannot pin the peer");
  return STATUS_FAILED;
}

// ---- In the parent

const char *trial_refusal(const plan *p, const row *r, size_t *limit_bytes) {
  *limit_bytes = 0;
  for (size_t i = 0; !r->subject->builtin && i < r->options.count; i++) {
    if (!strpbrk(r->options.at[i], OPTION_SPACES)) continue;
    return arena_format(p->memory, "'%s' has a space, so ARTHEAP_OPTIONS cannot carry it",
                        r->options.at[i]);
  }
  job j = job_of(p, r, 0);
  child_outcome child = child_run(&(child_task){
      .body = try_options,
      .context = &j,
      .timeout_ns =
          (p->timeout_s < REFUSAL_TIMEOUT_S ? p->timeout_s : REFUSAL_TIMEOUT_S) * NS_PER_S,
  });
  char *rest = NULL;
  if (child.output) *limit_bytes = strtoul(child.output, &rest, 10);
  const char *why = rest && *rest && rest[1] ? arena_printable(p->memory, rest + 1) : NULL;
  free(child.output);
  arena_free(&j.memory);
  return why;
}

// An absolute path, since the command may change its folder, and one that ARTHEAP_OPTIONS can
// carry. Returns NULL if there is nowhere to write.
static const char *make_result_file(arena *memory) {
  char *here = getcwd(NULL, 0);
  const char *const folders[] = {secure_getenv("TMPDIR"), P_tmpdir, here};
  char *path = NULL;
  for (size_t i = 0; !path && i < sizeof folders / sizeof *folders; i++) {
    if (!folders[i] || *folders[i] != '/' || strpbrk(folders[i], OPTION_SPACES "%")) continue;
    path = arena_format(memory, "%s/artgc-XXXXXX", folders[i]);
    int fd = mkstemp(path);
    if (fd < 0 || close(fd) != 0) path = NULL;
  }
  free(here);
  return path;
}

static json_t *failure(const char *status, const char *message) {
  return json_pack("{ss so}", "status", status, "message", run_string(message));
}

// The library's words for a full heap, which a program passes on, or the program's own.
static const char *out_of_memory_line(const char *errors) {
  const char *found = strstr(errors, "Failed to allocate a ");
  if (!found) found = strcasestr(errors, "out of memory");
  while (found && found > errors && found[-1] != '\n') found--;
  return found;
}

// The last few lines, since the cause may be followed by a backtrace or a hint.
static const char *last_words(arena *memory, const char *errors) {
  enum { LINES = 3 };
  words lines = words_split(memory, errors, "\r\n");
  size_t skipped = lines.count > LINES ? lines.count - LINES : 0;
  return words_join(memory, (words){lines.at + skipped, lines.count - skipped}, " / ");
}

static json_t *explain_failure(job *j, const child_outcome *child, unsigned timeout_s) {
  arena *memory = &j->memory;
  if (child->ending == CHILD_TIMED_OUT) {
    return failure("hung", arena_format(memory, "still running after %u s", timeout_s));
  }
  const char *full = out_of_memory_line(child->errors);
  if (full) {
    return failure("out_of_memory", arena_format(memory, "%.*s", (int)strcspn(full, "\n"), full));
  }
  const char *said = last_words(memory, child->errors);
  if (j->is_twin && child->ending == CHILD_EXITED && child->code == STATUS_OUT_OF_MEMORY) {
    return failure("out_of_memory", said);
  }
  return failure(
      child->ending == CHILD_KILLED ? "crashed" : "failed",
      arena_format(memory, "%s%s%.400s", child_describe(child).text, *said ? ": " : "", said));
}

// A command's own arguments come after ARTHEAP_OPTIONS, and win. Returns one that undoes an axis.
static const char *overriding_option(job *j, const json_t *run) {
  const char *applied = run_text(run, "options");
  const char *ours = words_join(&j->memory, j->options, " ");
  const char *found = *ours ? strstr(applied, ours) : NULL;
  words later = words_split(&j->memory, found ? found + strlen(ours) : "", OPTION_SPACES);
  const plan *p = j->plan;
  const char *option = NULL;
  if (p->finds_minimums || p->heap_multiples.count) option = words_last_with(later, "-Xmx");
  for (const axis *a = p->axes; !option && a < p->axes + p->axis_count; a++) {
    option = words_last_with(later, a->prefix);
  }
  return option;
}

static json_t *result_of_command(job *j) {
  results_error error;
  json_t *runs = results_read(j->result_path, &error);
  json_t *run = json_incref(json_array_get(runs, 0));
  json_decref(runs);
  if (!run) {
    return failure("failed",
                   "it wrote no result: it must link artheap, make a heap, and end by exit or "
                   "art_heap_destroy");
  }
  const char *option = overriding_option(j, run);
  if (!option) return result_json_join(run, json_pack("{ss}", "status", "ok"));
  json_decref(run);
  return failure("failed",
                 arena_format(&j->memory, "its own %s overrides what is compared", option));
}

// Its last line, since a JVM's warnings go to the same stream.
static json_t *result_of_twin(job *j, const char *output) {
  words lines = words_split(&j->memory, output ? output : "", "\r\n");
  json_t *run = lines.count ? json_loads(lines.at[lines.count - 1], 0, NULL) : NULL;
  request wanted = subject_request(j->subject, j->plan->request);
  figures ignored;
  if (!figures_read(run, &ignored) || reference_set_checksum(&wanted) != STATUS_OK) {
    json_decref(run);
    return failure("failed", "it printed no JSON result");
  }
  const char *right = arena_format(&j->memory, "%" PRIu64, wanted.checksum * wanted.threads);
  if (strcmp(run_text(run, "checksum"), right) == 0) {
    return result_json_join(run, json_pack("{ss}", "status", "ok"));
  }
  const char *message = arena_format(&j->memory, "the checksum is '%.40s', but should be %s",
                                     run_text(run, "checksum"), right);
  json_decref(run);
  return failure("wrong_checksum", message);
}

static json_t *result_of(job *j, const child_outcome *child) {
  if (j->is_twin) return result_of_twin(j, child->output);
  if (!j->subject->builtin) return result_of_command(j);
  return json_loadb(child->output, child->output_bytes, 0, NULL);
}

static json_t *run_child(job *j, unsigned timeout_s, progress *shown) {
  bool builtin = j->subject->builtin;
  if (!builtin && !(j->result_path = make_result_file(&j->memory))) {
    return failure("failed", "nowhere to put its result: set TMPDIR to a folder without spaces");
  }
  malloc_trim(0);  // a forked child's resident memory starts as ours
  child_outcome child = child_run(&(child_task){
      .body = j->is_twin ? prepare_twin
              : builtin  ? run_builtin
                         : prepare_command,
      .argv = j->argv.at,
      .context = j,
      .drops_output = !builtin,
      .echoes_errors = j->plan->echoes_errors,
      .timeout_ns = timeout_s * NS_PER_S,
      .scratch_file = j->result_path,
      .tick = progress_tick,
      .tick_context = shown,
  });
  json_t *run = child_succeeded(&child) ? result_of(j, &child) : NULL;
  if (!run && child.ending != CHILD_CANCELLED) run = explain_failure(j, &child, timeout_s);
  if (j->result_path) unlink(j->result_path);
  free(child.output);
  return run;
}

// What a run was meant to be, which a failed one could not say for itself.
static json_t *identity(job *j, trial t) {
  const plan *p = j->plan;
  json_t *axes = json_object();
  for (size_t i = 0; i < p->axis_count; i++) {
    if (t.row->values[i]) json_object_set_new(axes, p->axes[i].key, run_string(t.row->values[i]));
  }
  if (t.row->peer) json_object_set_new(axes, "peer", run_string(t.row->peer->name));
  if (t.row->heap_multiple) {
    json_object_set_new(axes, "heap_multiple", json_string(t.row->heap_multiple));
  }
  // clang-format off
  json_t *fields = json_pack("{so so so si so}",
                             "workload", run_string(j->subject->name),
                             "label", run_string(t.row->label),
                             "axes", axes,
                             "round", (int)t.round + 1,
                             "options", run_string(words_join(&j->memory, j->options, " ")));
  // clang-format on
  if (t.limit_bytes) json_object_set_new(fields, "limit_bytes", json_integer(t.limit_bytes));
  if (t.row->peer) {
    json_object_set_new(fields, "command", run_string(words_join(&j->memory, j->argv, " ")));
  }
  if (!j->subject->builtin) return fields;
  measurement_setup setup = setup_of(j);
  return result_json_join(fields, measurement_setup_json(&setup));
}

json_t *trial_run(const plan *p, trial t, progress *shown) {
  job j = job_of(p, t.row, t.limit_bytes);
  json_t *measured = run_child(&j, t.timeout_s, shown), *run = NULL;
  if (measured) {
    run = identity(&j, t);
    if (json_object_update_missing_new(run, measured) != 0)
      errx(STATUS_FAILED, "no memory for a run");
  }
  arena_free(&j.memory);
  return run;
}
