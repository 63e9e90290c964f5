#include "perf/compare/csv.h"

#include <math.h>
#include <string.h>

#include "perf/compare/overhead.h"
#include "perf/harness/quantity.h"

// A spreadsheet would take some text for a formula, unless an apostrophe comes first.
static void write_text(const char *separator, const char *text, FILE *out) {
  bool is_formula = *text && strchr("=+-@\t\r", text[strspn(text, " ")]);
  bool is_quoted = is_formula || strpbrk(text, ",;\"\r\n");
  fprintf(out, "%s%s%s", separator, is_quoted ? "\"" : "", is_formula ? "'" : "");
  for (; *text; text++) {
    if (*text == '"') fputc('"', out);
    fputc(*text, out);
  }
  if (is_quoted) fputc('"', out);
}

static void write_number(double value, FILE *out) {
  fputc(',', out);
  if (!isnan(value)) fprintf(out, "%.10g", value);
}

static void write_heading(const plan *p, FILE *out) {
  fputs("workload,label", out);
  for (const axis *a = p->axes; a < p->axes + p->axis_count; a++) {
    write_text(",", a->key + strspn(a->key, "-"), out);
  }
  fputs(",heap_multiple,minimum_heap_MiB,round,status,message", out);
  for (const figure_kind *kind = figure_kinds; kind < figure_kinds + FIGURE_COUNT; kind++) {
    fprintf(out, ",%s%s%s", kind->name, *kind->unit ? "_" : "", kind->unit);
  }
  fputs(",wall_overhead,cpu_overhead,setup\n", out);
}

static void write_run(const plan *p, const row *r, unsigned round,
                      const overhead_baseline *baselines, FILE *out) {
  const outcome *o = &r->rounds[round];
  write_text("", r->subject->name, out);
  write_text(",", r->label, out);
  for (size_t i = 0; i < p->axis_count; i++) write_text(",", r->values[i] ? r->values[i] : "", out);
  write_text(",", r->heap_multiple ? r->heap_multiple : "", out);
  write_number(r->minimum_bytes ? (double)r->minimum_bytes / BYTES_PER_MIB : NAN, out);
  write_number(round + 1, out);
  write_text(",", o->status, out);
  write_text(",", o->message, out);
  for (figure f = 0; f < FIGURE_COUNT; f++) {
    write_number(o->figures.of[f] / figure_kinds[f].unit_size, out);
  }
  for (cost c = 0; c < COST_COUNT; c++) {
    write_number(r->peer ? NAN : overhead_of(baselines[c], o->figures.of[baselines[c].total]), out);
  }
  write_text(",", r->setup, out);
  fputc('\n', out);
}

void csv_write(const plan *p, const grid *grids, FILE *out) {
  write_heading(p, out);
  for (const grid *g = grids; g < grids + p->subject_count; g++) {
    overhead_baseline baselines[COST_COUNT];
    for (cost c = 0; c < COST_COUNT; c++) baselines[c] = overhead_baseline_of(p, g, c);
    for (const row *r = g->rows; r < g->rows + g->row_count; r++) {
      for (unsigned round = 0; round < p->rounds; round++) {
        if (r->rounds[round].status) write_run(p, r, round, baselines, out);
      }
    }
  }
}
