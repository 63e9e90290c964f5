#include "perf/heap/heap.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "perf/harness/command_line.h"
#include "perf/harness/exit_status.h"
#include "perf/heap/blame.h"
#include "perf/heap/names.h"
#include "perf/heap/tables.h"

enum { DEFAULT_TYPES = 20, DEFAULT_ROUTES = 3 };

static const char help[] =
    "Usage: artgc heap DUMP [OPTION...]\n"
    "       artgc heap BEFORE AFTER [--top N] [--json]\n"
    "Lists a heap dump's types by the bytes that they retain, or how that changed between two "
    "dumps.\n"
    "A program writes one with art_dump_heap, or at out of memory with -XX:HeapDumpPath=FILE.\n"
    "For a dump made under -Xgc:ARC it also names the strong cycles that have leaked.\n"
    "\n"
    "  --path TARGET  show the shortest path from a root to a type's objects, or to an address\n"
    "  --from ROOT    with --path: start only from the roots of that name\n"
    "  --top N        show N types (20), or N more routes to a type (3)\n"
    "  --json         print the table as JSON, with every type unless --top is given\n"
    "  --list         print a line for each root, object and reference\n"
    "\n"
    "Example:\n"
    "  artgc heap leak.hprof --path screen\n";

typedef struct {
  const char *paths[2];
  size_t path_count;
  const char *target, *root_name;
  unsigned top;
  bool as_json, lists;
} request;

static bool take_text(command_line *line, const char *option, const char **text) {
  const char *value = command_take_value(line, option);
  if (value) *text = value;
  return value;
}

static request parse(command_line *line) {
  request r = {0};
  while (command_peek(line)) {
    if (take_text(line, "--path", &r.target) || take_text(line, "--from", &r.root_name) ||
        command_take_count(line, "--top", INT_MAX, &r.top)) {
      continue;
    }
    if (command_take_word(line, "--json")) {
      r.as_json = true;
    } else if (command_take_word(line, "--list")) {
      r.lists = true;
    } else if (*command_peek(line) == '-') {
      command_reject("unknown option '%s'", command_peek(line));
    } else if (r.path_count == 2) {
      command_reject("'%s' is a third dump; name one, or two to compare", command_peek(line));
    } else {
      r.paths[r.path_count++] = command_take(line);
    }
  }
  if (!r.path_count) command_reject("name a dump, as in 'artgc heap leak.hprof'");
  if (r.root_name && !r.target) command_reject("--from needs --path");
  if (!!r.target + r.as_json + r.lists > 1)
    command_reject("choose one of --path, --json and --list");
  if (r.path_count == 2 && (r.target || r.lists)) command_reject("--path and --list take one dump");
  if (r.lists && r.top) command_reject("--list prints everything, so it takes no --top");
  return r;
}

static bool show_paths(const request *r, const heap_dump *dump) {
  char *target = printable_name(r->target, strlen(r->target));
  char *root_name = r->root_name ? printable_name(r->root_name, strlen(r->root_name)) : NULL;
  bool found = print_paths(dump, target, root_name, r->top ? r->top : DEFAULT_ROUTES);
  free(target);
  free(root_name);
  return found;
}

static bool measure(const heap_dump *dump, const char *path, heap_sizes *sizes) {
  reach r = reach_from(dump, NULL);
  *sizes = sizes_of(&r);
  reach_destroy(&r);
  if (sizes->all.objects == dump->object_count) return true;
  fprintf(stderr, "artgc: '%s' is damaged: no root leads to some of its objects\n", path);
  return false;
}

static bool show_sizes(const request *r, const heap_dump *dumps) {
  heap_sizes sizes[2] = {{0}};
  bool measured = true;
  for (size_t i = 0; measured && i < r->path_count; i++)
    measured = measure(&dumps[i], r->paths[i], &sizes[i]);
  size_t most = r->top ? r->top : r->as_json ? SIZE_MAX : DEFAULT_TYPES;
  if (measured && r->lists) {
    print_listing(dumps, sizes);
  } else if (measured && r->path_count == 2) {
    print_comparison(&sizes[0], &sizes[1], most, r->as_json);
  } else if (measured) {
    print_summary(dumps, sizes, most, r->as_json);
  }
  for (size_t i = 0; i < r->path_count; i++) sizes_destroy(&sizes[i]);
  return measured;
}

int heap_command(int argc, char **argv) {
  command_line line = command_line_of(argc, argv);
  if (command_wants_help(&line)) {
    fputs(help, stdout);
    return STATUS_OK;
  }
  request r = parse(&line);
  heap_dump dumps[2] = {{0}};
  bool succeeded = true;
  for (size_t i = 0; succeeded && i < r.path_count; i++)
    succeeded = dump_read(&dumps[i], r.paths[i]);
  if (succeeded) succeeded = r.target ? show_paths(&r, dumps) : show_sizes(&r, dumps);
  for (size_t i = 0; i < r.path_count; i++) dump_destroy(&dumps[i]);
  return succeeded ? STATUS_OK : STATUS_FAILED;
}
