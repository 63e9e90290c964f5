#include "perf/shapes/shapes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "perf/board/fit.h"
#include "perf/check/check.h"
#include "perf/harness/child.h"
#include "perf/harness/command_line.h"
#include "perf/harness/exit_status.h"
#include "perf/harness/quantity.h"
#include "perf/shapes/shape.h"

enum {
  GROWTH = 10,
  MAX_SIZE = 2000000000,
  DEFAULT_TIMEOUT_S = 600,
  MAX_TIMEOUT_S = 86400,
};

typedef struct {
  uint64_t shapes, collectors;  // a bit for each that was named
  unsigned size, shrink, timeout_s;
  const char **heap_options;  // with room for every argument
  size_t heap_option_count;
} plan;

static void print_help(void) {
  printf(
      "Usage: artgc shapes [SHAPE...] [COLLECTOR...] [HEAP OPTION...] [OPTION...]\n"
      "Runs shapes of data that break collectors: all of them under CC, unless some are named.\n"
      "Each checks its own data, and runs in a process of its own, at its full size and at a\n"
      "tenth. The table has the full run's figures, and how many times the tenth's they are, so\n"
      "x10 is in step with the job. Pauses, times to safepoint and stalls are the longest. So is\n"
      "the gap, which the first thread timed for itself between two allocations.\n"
      "\n"
      "Example:\n"
      "  artgc shapes list one-key CC CMS --shrink 10\n"
      "\n"
      "Options:\n"
      "  --shrink N   divide every full size by N\n"
      "  --size N     take N for the full size\n"
      "  --timeout S  fail a run that is still going after S seconds; by default %d\n"
      "\n"
      "Shapes:\n",
      DEFAULT_TIMEOUT_S);
  for (const shape *s = shapes; s->name; s++)
    printf("  %-11s %s; N is %s\n", s->name, s->description, quantity_count(s->full_size).text);
}

static void parse(command_line *line, plan *p) {
  while (command_peek(line)) {
    if (command_take_count(line, "--size", MAX_SIZE, &p->size) ||
        command_take_count(line, "--shrink", MAX_SIZE, &p->shrink) ||
        command_take_count(line, "--timeout", MAX_TIMEOUT_S, &p->timeout_s)) {
      continue;
    }
    const char *word = command_take(line);
    const checked_collector *c = checked_collectors;
    while (c->name && strcmp(word, c->name) != 0) c++;
    if (shape_named(word)) {
      p->shapes |= UINT64_C(1) << (shape_named(word) - shapes);
    } else if (c->name) {
      p->collectors |= UINT64_C(1) << (c - checked_collectors);
    } else if (art_is_option(word)) {
      p->heap_options[p->heap_option_count++] = word;
    } else {
      command_reject("unknown %s '%s'", *word == '-' ? "option" : "shape or collector", word);
    }
  }
  if (!p->shapes) p->shapes = UINT64_MAX;
  if (!p->collectors) p->collectors = 1;
  check_refuse_bad_options("shapes", p->heap_options, p->heap_option_count);
}

static bool is_chosen(uint64_t set, ptrdiff_t index) {
  return set >> index & 1;
}

static size_t full_size(const plan *p, const shape *s) {
  return MAX((p->size ? p->size : s->full_size) / p->shrink, GROWTH);
}

static void refuse_bad_sizes(const plan *p) {
  for (const shape *s = shapes; s->name; s++) {
    if (is_chosen(p->shapes, s - shapes) && s->max_size && full_size(p, s) > s->max_size)
      command_reject("the size of %s is at most %zu", s->name, s->max_size);
  }
}

// ---- One run

static int run_in_child(void *job, int output) {
  shape_figures figures = shape_measure(job);
  return write(output, &figures, sizeof figures) == sizeof figures ? STATUS_OK : STATUS_FAILED;
}

static bool measure(const plan *p, shape_job job, shape_figures *figures) {
  fflush(stdout);
  child_outcome outcome = child_run(&(child_task){.body = run_in_child,
                                                  .context = &job,
                                                  .echoes_errors = true,
                                                  .timeout_ns = p->timeout_s * NS_PER_S});
  bool succeeded = child_succeeded(&outcome) && outcome.output_bytes == sizeof *figures;
  if (succeeded) {
    memcpy(figures, outcome.output, sizeof *figures);
  } else {
    printf("| %-10s | FAILED at %s: it %s |\n", job.shape->name, quantity_count(job.size).text,
           child_describe(&outcome).text);
  }
  free(outcome.output);
  return succeeded;
}

// ---- The table, which is also Markdown

static void print_heading(const checked_collector *collector) {
  printf("%s, with the figures at a tenth of the size in brackets:\n\n", collector->name);
  puts(
      "| Shape      |          N |           CPU |          Wall |    Peak memory | Cycles "
      "|             Pause |      To safepoint |             Stall |               Gap |\n"
      "|------------|-----------:|--------------:|--------------:|---------------:|-------:"
      "|------------------:|------------------:|------------------:|------------------:|");
}

static void print_growth(quantity (*format)(double), int width, uint64_t full, uint64_t tenth) {
  printf(" %*s x%-4.1f |", width, format((double)full).text, (double)full / (double)MAX(tenth, 1));
}

static void print_longest(uint64_t full_ns, uint64_t tenth_ns) {
  char text[2 * sizeof(quantity) + sizeof " ()"] = "-";
  if (full_ns || tenth_ns) {
    snprintf(text, sizeof text, "%s (%s)", quantity_duration((double)full_ns).text,
             quantity_duration((double)tenth_ns).text);
  }
  printf(" %17s |", text);
}

static void print_row(const shape_job *job, const shape_figures *full, const shape_figures *tenth) {
  printf("| %-10s | %10s |", job->shape->name, quantity_count(job->size).text);
  print_growth(quantity_duration, 7, full->resources.cpu_ns, tenth->resources.cpu_ns);
  print_growth(quantity_duration, 7, full->resources.wall_ns, tenth->resources.wall_ns);
  print_growth(quantity_bytes, 8, full->resources.peak_rss_bytes, tenth->resources.peak_rss_bytes);
  printf(" %6s |", quantity_count(full->stats.young_cycles + full->stats.full_cycles).text);
  print_longest(full->stats.pauses.max_ns, tenth->stats.pauses.max_ns);
  print_longest(full->stats.safepoints.max_ns, tenth->stats.safepoints.max_ns);
  print_longest(full->stats.stalls.max_ns, tenth->stats.stalls.max_ns);
  print_longest(full->longest_gap_ns, tenth->longest_gap_ns);
  putchar('\n');
}

// Returns false if a run failed.
static bool run_shape(const plan *p, const shape *s, const checked_collector *collector) {
  shape_job job = {s, full_size(p, s), collector, p->heap_options, p->heap_option_count, false};
  size_t limit_bytes = shape_limit_bytes(s, job.size);
  if (limit_bytes > fit_spare_memory_bytes()) {
    printf("| %-10s | left out: it may take %s; try --shrink |\n", s->name,
           quantity_bytes((double)limit_bytes).text);
    return true;
  }
  shape_job smaller = job;
  smaller.size /= GROWTH;
  shape_figures full, tenth;
  if (!measure(p, smaller, &tenth) || !measure(p, job, &full)) return false;
  print_row(&job, &full, &tenth);
  return true;
}

int shapes_command(int argc, char **argv) {
  command_line line = command_line_of(argc, argv);
  if (command_wants_help(&line)) {
    print_help();
    return STATUS_OK;
  }
  const char *heap_options[argc + 1];
  plan p = {.shrink = 1, .timeout_s = DEFAULT_TIMEOUT_S, .heap_options = heap_options};
  parse(&line, &p);
  refuse_bad_sizes(&p);
  bool passed = true;
  for (const checked_collector *c = checked_collectors; c->name; c++) {
    if (!is_chosen(p.collectors, c - checked_collectors)) continue;
    print_heading(c);
    for (const shape *s = shapes; s->name; s++) {
      if (is_chosen(p.shapes, s - shapes)) passed &= run_shape(&p, s, c);
    }
    putchar('\n');
  }
  return passed ? STATUS_OK : STATUS_FAILED;
}
