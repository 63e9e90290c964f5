#include "perf/heap/tables.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "perf/harness/quantity.h"
#include "perf/heap/memory.h"

enum { LARGEST_SHOWN = 5 };

// A type's figures, or the change in them.
typedef struct {
  const char *name;
  int64_t objects, bytes, retained_bytes;
} row;

static row row_between(type_size before, type_size after) {
  return (row){after.name ? after.name : before.name, (int64_t)(after.objects - before.objects),
               (int64_t)(after.bytes - before.bytes),
               (int64_t)(after.retained_bytes - before.retained_bytes)};
}

static uint64_t magnitude(int64_t number) {
  return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static int by_retained(const void *a, const void *b) {
  const row *left = a, *right = b;
  uint64_t l = magnitude(left->retained_bytes), r = magnitude(right->retained_bytes);
  return l != r ? (l < r) - (l > r) : strcmp(left->name, right->name);
}

// The types that differ, greatest change first. Returns how many.
static size_t find_changes(const heap_sizes *before, const heap_sizes *after, row *rows) {
  size_t count = 0;
  for (size_t b = 0, a = 0; b < before->type_count || a < after->type_count;) {
    int order = b == before->type_count  ? 1
                : a == after->type_count ? -1
                                         : strcmp(before->types[b].name, after->types[a].name);
    row change = row_between(order <= 0 ? before->types[b++] : (type_size){0},
                             order >= 0 ? after->types[a++] : (type_size){0});
    if (change.objects || change.bytes || change.retained_bytes) rows[count++] = change;
  }
  qsort(rows, count, sizeof *rows, by_retained);
  return count;
}

// ---- Types

static void print_cell(int64_t number, bool is_bytes, bool is_change) {
  quantity size =
      is_bytes ? quantity_bytes((double)magnitude(number)) : quantity_count(magnitude(number));
  char text[sizeof size.text + 1];
  snprintf(text, sizeof text, "%s%s", number < 0 ? "-" : number && is_change ? "+" : "", size.text);
  printf("%*s  ", is_bytes ? 10 : 12, text);
}

static void print_rows(const row *rows, size_t count, size_t most, bool are_changes) {
  printf("\n%10s  %10s  %12s  type\n", "retained", "own", "objects");
  for (size_t i = 0; i < count && i < most; i++) {
    print_cell(rows[i].retained_bytes, true, are_changes);
    print_cell(rows[i].bytes, true, are_changes);
    print_cell(rows[i].objects, false, are_changes);
    puts(rows[i].name);
  }
  if (count > most) printf("Other types: %zu. --top shows more.\n", count - most);
}

static json_t *json_of(row r) {
  return json_pack("{s:I,s:I}", "objects", (json_int_t)r.objects, "bytes", (json_int_t)r.bytes);
}

// Takes the document.
static void print_json(json_t *document, const row *rows, size_t count) {
  json_t *types = json_array();
  for (size_t i = 0; i < count; i++) {
    json_t *type = json_pack("{s:s}", "name", rows[i].name);
    json_object_update_new(type, json_of(rows[i]));
    json_object_set_new(type, "retained_bytes", json_integer(rows[i].retained_bytes));
    json_array_append_new(types, type);
  }
  json_object_set_new(document, "types", types);
  json_dumpf(document, stdout, JSON_INDENT(1));
  putchar('\n');
  json_decref(document);
}

// ---- The objects that retain the most

// Those of a list would fill the table, so each type has only its greatest.
static void print_largest(const heap_dump *dump, const heap_sizes *sizes) {
  const uint64_t *retained = sizes->retained_bytes;
  uint32_t *greatest = table_of_none(dump->types_end);
  for (uint32_t object = 0; object < dump->object_count; object++) {
    uint32_t *best = &greatest[dump_type_of(dump, object)->row];
    if (*best == NO_OBJECT || retained[object] > retained[*best]) *best = object;
  }
  printf("\n%10s  the largest object of each type\n", "retained");
  for (size_t shown = 0; shown < LARGEST_SHOWN && shown < sizes->type_count; shown++) {
    uint32_t *best = greatest;
    for (uint32_t *other = greatest; other < greatest + dump->types_end; other++) {
      if (*best == NO_OBJECT || (*other != NO_OBJECT && retained[*other] > retained[*best]))
        best = other;
    }
    print_cell((int64_t)retained[*best], true, false);
    printf("%s  @%#" PRIx64, dump_type_of(dump, *best)->name, dump->objects[*best].address);
    const dump_root *holder = NULL;
    for (const dump_root *root = dump->roots; root != dump->roots + dump->root_count; root++) {
      if (root->object == *best && (!holder || (root->name && !holder->name))) holder = root;
    }
    printf("%s%s\n", holder ? ", in " : "", holder ? holder->description : "");
    *best = NO_OBJECT;
  }
  free(greatest);
}

// ---- Leaked cycles

static int by_name(const void *a, const void *b) {
  return strcmp(((const row *)a)->name, ((const row *)b)->name);
}

// A row for each name, whose `objects` are its cycles. Returns how many.
static size_t find_cycles(const heap_dump *dump, const heap_sizes *sizes, row *rows) {
  size_t count = 0, distinct = 0;
  for (size_t i = 0; i < dump->root_count; i++) {
    const dump_root *root = &dump->roots[i];
    if (root->kind != ART_ROOT_CYCLE) continue;
    rows[count++] =
        (row){root->name ? root->name : "", 1, 0, (int64_t)sizes->retained_bytes[root->object]};
  }
  qsort(rows, count, sizeof *rows, by_name);
  for (size_t i = 0; i < count; i++) {
    if (distinct && by_name(&rows[distinct - 1], &rows[i]) == 0) {
      rows[distinct - 1].objects++;
      rows[distinct - 1].retained_bytes += rows[i].retained_bytes;
    } else {
      rows[distinct++] = rows[i];
    }
  }
  qsort(rows, distinct, sizeof *rows, by_retained);
  return distinct;
}

static void print_cycles(const row *rows, size_t count) {
  printf("\n%10s  %12s  leaked strong cycle, which a weak reference would cure\n", "retained",
         "cycles");
  for (size_t i = 0; i < count; i++) {
    print_cell(rows[i].retained_bytes, true, false);
    print_cell(rows[i].objects, false, false);
    puts(rows[i].name);
  }
}

static json_t *json_of_cycles(const row *rows, size_t count) {
  json_t *cycles = json_array();
  for (size_t i = 0; i < count; i++) {
    json_array_append_new(cycles, json_pack("{s:s,s:I,s:I}", "name", rows[i].name, "cycles",
                                            (json_int_t)rows[i].objects, "retained_bytes",
                                            (json_int_t)rows[i].retained_bytes));
  }
  return cycles;
}

// ---- Whole dumps

void print_summary(const heap_dump *dump, const heap_sizes *sizes, size_t most, bool as_json) {
  row *rows = table_new(sizes->type_count, sizeof *rows);
  size_t count = find_changes(&(heap_sizes){0}, sizes, rows);
  row *cycles = table_new(dump->root_count, sizeof *cycles);
  size_t cycle_count = find_cycles(dump, sizes, cycles);
  if (as_json) {
    json_t *document = json_of(row_between((type_size){0}, sizes->all));
    json_object_update_new(
        document, json_pack("{s:I,s:I,s:I}", "references", (json_int_t)sizes->references, "roots",
                            (json_int_t)dump->root_count, "parts", (json_int_t)dump->part_count));
    if (cycle_count)
      json_object_set_new(document, "leaked_cycles", json_of_cycles(cycles, cycle_count));
    print_json(document, rows, count < most ? count : most);
  } else {
    printf("%s. Objects: %s. References: %s. Roots: %s.\n",
           quantity_bytes((double)sizes->all.bytes).text, quantity_count(sizes->all.objects).text,
           quantity_count(sizes->references).text, quantity_count(dump->root_count).text);
    if (count) print_rows(rows, count, most, false);
    if (count) print_largest(dump, sizes);
    if (cycle_count) print_cycles(cycles, cycle_count);
  }
  free(cycles);
  free(rows);
}

void print_comparison(const heap_sizes *before, const heap_sizes *after, size_t most,
                      bool as_json) {
  row *rows = table_new(before->type_count + after->type_count, sizeof *rows);
  size_t count = find_changes(before, after, rows);
  if (as_json) {
    print_json(json_of(row_between(before->all, after->all)), rows, count < most ? count : most);
  } else {
    printf("From %s to %s. Objects: from %s to %s.\n",
           quantity_bytes((double)before->all.bytes).text,
           quantity_bytes((double)after->all.bytes).text, quantity_count(before->all.objects).text,
           quantity_count(after->all.objects).text);
    if (count) print_rows(rows, count, most, true);
    if (!count) puts("No type has changed.");
  }
  free(rows);
}

void print_listing(const heap_dump *dump, const heap_sizes *sizes) {
  static const char *const kinds[] = {[ART_ROOT_SCOPE] = "scope",
                                      [ART_ROOT_HANDLE] = "handle",
                                      [ART_ROOT_PIN] = "pin",
                                      [ART_ROOT_STACK] = "stack",
                                      [ART_ROOT_CALLBACK] = "callback",
                                      [ART_ROOT_PARKED] = "parked",
                                      [ART_ROOT_FINALIZER] = "finalizer",
                                      [ART_ROOT_CYCLE] = "cycle"};
  const dump_object *objects = dump->objects;
  for (uint32_t i = 0; i < dump->root_count; i++) {
    const dump_root *root = &dump->roots[i];
    printf("root\t%#" PRIx64 "\t%s\t%s\n", objects[root->object].address, kinds[root->kind],
           root->name ? root->name : "");
  }
  for (uint32_t i = 0; i < dump->object_count && !ferror(stdout); i++) {
    printf("object\t%#" PRIx64 "\t%s\t%" PRIu64 "\t%" PRIu64 "\n", objects[i].address,
           dump_type_of(dump, i)->name, objects[i].bytes, sizes->retained_bytes[i]);
    for (uint32_t slot = objects[i].first_slot; slot < dump_slots_end(dump, i); slot++) {
      if (dump->slots[slot] == NO_OBJECT) continue;
      art_step step = dump_step(dump, i, slot);
      printf("slot\t%#" PRIx64 "\t%s", objects[i].address, step.field);
      if (step.link == ART_LINK_ELEMENT) printf("[%zu]", step.index);
      printf("\t%#" PRIx64 "\n", objects[dump->slots[slot]].address);
    }
  }
}
