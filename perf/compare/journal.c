#include "perf/compare/journal.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "perf/results/run_fields.h"

// ---- Telling runs apart

#define FNV_BASIS UINT64_C(0xCBF29CE484222325)
#define FNV_PRIME UINT64_C(0x100000001B3)

static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t count) {
  for (size_t i = 0; i < count; i++) hash = (hash ^ (unsigned char)bytes[i]) * FNV_PRIME;
  return hash;
}

static uint64_t hash_text(uint64_t hash, const char *text) {
  return hash_bytes(hash, text, strlen(text) + 1);
}

// One that cannot be read counts as empty.
static uint64_t hash_file(uint64_t hash, const char *path) {
  struct stat status;
  int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY) : -1;
  if (fd < 0) return hash;
  char bytes[1 << 16];
  for (ssize_t count; (count = read(fd, bytes, sizeof bytes)) > 0;) {
    hash = hash_bytes(hash, bytes, (size_t)count);
  }
  close(fd);
  return hash;
}

static uint64_t hash_subject(const subject *s) {
  uint64_t hash = s->builtin ? hash_file(FNV_BASIS, "/proc/self/exe") : FNV_BASIS;
  for (size_t i = 0; i < s->files.count; i++) hash = hash_file(hash, s->files.at[i]);
  struct utsname system;
  if (uname(&system) == 0) hash = hash_text(hash_text(hash, system.machine), system.release);
  return hash ^ (uint64_t)sysconf(_SC_NPROCESSORS_CONF);
}

// All that decides what a run does, much as it would be typed.
static const char *setup_of(const plan *p, const row *r) {
  arena *memory = p->memory;
  words all = words_with_all(memory, words_with(memory, (words){0}, r->subject->name), r->options);
  request wanted = subject_request(r->subject, p->request);
  unsigned rate_per_s = wanted.load.rate_per_s;
  const workload *builtin = r->subject->builtin;
  const struct {
    bool applies;
    const char *name, *value;
  } settings[] = {
      {p->grows, "--grow", NULL},
      {p->idles && builtin == &catalogue[WORKLOAD_FRAMES], "--idle", NULL},
      {r->peer, "--peer", r->peer ? r->peer->name : NULL},
      {r->peer, r->peer ? words_join(memory, r->peer->command, " ") : NULL,
       r->heap_multiple ? NULL : arena_format(memory, "at %zu", r->limit_bytes)},
      {p->finds_minimums, "--min-heap", NULL},
      {r->heap_multiple, "--heaps", r->heap_multiple},
      {p->pins.workload_cores, "--pin", p->pins.workload_cores},
      {p->pins.collector_cores, "--pin-gc", p->pins.collector_cores},
      {builtin && wanted.threads > 1, "--threads", arena_format(memory, "%u", wanted.threads)},
      {builtin && wanted.load.scale != 1, "--scale",
       arena_format(memory, "%.15g", wanted.load.scale)},
      {rate_per_s, "--rate",
       rate_per_s == RATE_UNPACED ? "max" : arena_format(memory, "%u", rate_per_s)},
  };
  for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
    if (!settings[i].applies) continue;
    all = words_with(memory, all, settings[i].name);
    if (settings[i].value) all = words_with(memory, all, settings[i].value);
  }
  json_t *stored = run_string(words_join(memory, all, " "));  // as it will be read back
  const char *setup = arena_format(memory, "%s", json_string_value(stored));
  json_decref(stored);
  return setup;
}

// Returns a hash of the whole comparison.
static uint64_t identify_rows(const plan *p, grid *grids) {
  uint64_t whole = FNV_BASIS;
  for (grid *g = grids; g < grids + p->subject_count; g++) {
    uint64_t of_subject = hash_subject(g->subject);
    for (row *r = g->rows; r < g->rows + g->row_count; r++) {
      const char *policy = words_last_with(r->options, POLICY_PREFIX);
      uint64_t hash = of_subject;
      if (policy && strchr(policy, '/')) hash = hash_file(hash, policy + strlen(POLICY_PREFIX));
      for (size_t i = 0; r->peer && i < r->peer->files.count; i++) {
        hash = hash_file(hash, r->peer->files.at[i]);
      }
      r->setup = setup_of(p, r);
      r->fingerprint = arena_format(p->memory, "%016" PRIx64, hash);
      whole = hash_text(hash_text(whole, r->setup), r->fingerprint);
    }
  }
  return whole;
}

// ---- Keeping runs

enum { MOST_WARNINGS = 32 };

static void note_conditions(journal *j, const json_t *run) {
  arena *memory = j->plan->memory;
  const json_t *warnings = json_object_get(run, "warnings");
  for (size_t i = 0; i < json_array_size(warnings) && j->warnings.count <= MOST_WARNINGS; i++) {
    const char *text = json_string_value(json_array_get(warnings, i));
    if (!text || words_contain(j->warnings, text = arena_printable(memory, text))) continue;
    if (j->warnings.count == MOST_WARNINGS) text = "The result file has more warnings than these.";
    j->warnings = words_with(memory, j->warnings, text);
  }
  if (j->machine || !json_object_get(run, "machine")) return;
  j->machine = arena_printable(
      memory, arena_format(memory, "%s, %g cores; commit %s", run_text(run, "machine.cpu"),
                           run_number(run, "machine.cores"), run_text(run, "machine.commit")));
}

static void note(journal *j, row *r, unsigned round, const json_t *run) {
  outcome *o = &r->rounds[round];
  o->status = run_is_ok(run) ? "ok" : arena_printable(j->plan->memory, run_text(run, "status"));
  o->message = arena_printable(j->plan->memory, run_text(run, "message"));
  o->figures = figures_none();
  if (run_is_ok(run)) figures_read(run, &o->figures);
  double minimum_bytes = run_number(run, "minimum_heap_bytes");
  if (minimum_bytes >= 1 && minimum_bytes < 0x1p48) r->minimum_bytes = (size_t)minimum_bytes;
  if (r->peer && *run_text(run, "collector")) {
    r->version = arena_printable(j->plan->memory, run_text(run, "collector"));
  }
  note_conditions(j, run);
}

static bool resume_run(journal *j, grid *grids, const json_t *run) {
  const plan *p = j->plan;
  const char *setup = run_text(run, "setup");
  double round = run_number(run, "round");
  for (grid *g = grids; g < grids + p->subject_count; g++) {
    for (row *r = g->rows; r < g->rows + g->row_count; r++) {
      if (strcmp(r->setup, setup) != 0) continue;
      if (strcmp(r->fingerprint, run_text(run, "fingerprint")) != 0) {
        warnx(
            "%s has runs of '%s' from another build, script, plug-in or machine: name another "
            "file, or add --fresh to discard them",
            j->path, r->setup);
        return false;
      }
      if (!(round >= 1 && round <= p->rounds) || r->rounds[(unsigned)round - 1].status) continue;
      note(j, r, (unsigned)round - 1, run);
      j->resumed++;
      return true;
    }
  }
  return true;
}

bool journal_open(journal *j, const plan *p, grid *grids) {
  *j = (journal){.plan = p, .path = p->results_path, .writer.fd = -1};
  uint64_t hash = identify_rows(p, grids);
  if (!j->path) j->path = arena_format(p->memory, "compare-%08" PRIx64 ".json", hash >> 32);
  if (!p->results_path && access(".", W_OK) != 0) {
    warn("the results will not be kept, since -o names no file and this folder takes none");
    j->path = NULL;
    return true;
  }
  results_error error;
  json_t *runs = results_open(&j->writer, j->path, &error);
  bool ok = runs && (!p->starts_afresh || results_clear(&j->writer, &error));
  if (!ok) warnx("%s", error.message);
  if (ok && j->writer.repaired) warnx("%s ended in the middle of a run, which is lost", j->path);
  for (size_t i = 0; ok && !p->starts_afresh && i < json_array_size(runs); i++) {
    ok = resume_run(j, grids, json_array_get(runs, i));
  }
  json_decref(runs);
  if (!ok) journal_close(j);
  return ok;
}

bool journal_add(journal *j, row *r, unsigned round, json_t *run) {
  json_object_set_new(run, "setup", json_string(r->setup));
  json_object_set_new(run, "fingerprint", json_string(r->fingerprint));
  note(j, r, round, run);
  j->added++;
  results_error error;
  if (!j->path || results_append(&j->writer, run, &error)) return true;
  warnx("%s", error.message);
  return false;
}

void journal_close(journal *j) {
  results_close(&j->writer);
}
