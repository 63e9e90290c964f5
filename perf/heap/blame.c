#include "perf/heap/blame.h"

#include <stdlib.h>
#include <string.h>

#include "perf/harness/quantity.h"
#include "perf/heap/memory.h"
#include "perf/heap/reach.h"

// The nearest object of a type is often the one in use, and the leak is the thousand behind it. So
// paths are grouped into routes: those with the same root and fields, whatever their indexes, and
// however they wind among objects of one type.
typedef struct {
  uint64_t hash;
  uint32_t nearest;  // a place in the search's order
  uint32_t objects;
} route;

static uint64_t mix(uint64_t hash, const char *text) {
  for (const char *at = text; *at; at++) hash = (hash ^ (uint8_t)*at) * 0x100000001B3;  // FNV-1a
  return (hash ^ hash >> 32) * 0x100000001B3;
}

// For each type, a hash of each field with its type's name. Names may be long, and steps are many.
static uint64_t **hash_fields(const heap_dump *dump) {
  uint64_t **hashes = table_new(dump->types_end, sizeof *hashes);
  for (size_t i = 0; i < dump->types_end; i++) {
    const dump_type *type = &dump->types[i];
    size_t count = type->fixed_slots + type->element_slots;
    if (count) hashes[i] = table_new(count, sizeof **hashes);
    for (size_t f = 0; f < count; f++) hashes[i][f] = mix(mix(type->row + 1, ""), type->fields[f]);
  }
  return hashes;
}

static uint64_t route_hash(const reach *r, const uint64_t *hashes, uint64_t *const *field_hashes,
                           uint32_t object) {
  const heap_dump *dump = r->dump;
  uint32_t holder = r->holders[object];
  if (holder == NO_OBJECT) {
    const dump_root *root = &dump->roots[r->through[object]];
    return mix(root->kind + 1, root->name ? root->name : "");
  }
  if (dump_type_of(dump, holder)->row == dump_type_of(dump, object)->row) return hashes[holder];
  uint32_t field = dump_field(dump, holder, r->through[object]);
  return mix(hashes[holder], "") + field_hashes[dump->objects[holder].type][field];
}

static int by_hash(const void *a, const void *b) {
  const route *left = a, *right = b;
  if (left->hash != right->hash) return left->hash < right->hash ? -1 : 1;
  return (left->nearest > right->nearest) - (left->nearest < right->nearest);
}

static int by_objects(const void *a, const void *b) {
  const route *left = a, *right = b;
  if (left->objects != right->objects) return left->objects > right->objects ? -1 : 1;
  return (left->nearest > right->nearest) - (left->nearest < right->nearest);
}

// Joins a route to the one before it if they are the same. Returns the new count.
static size_t append(route *routes, size_t count, route next) {
  if (count && routes[count - 1].hash == next.hash) {
    routes[count - 1].objects += next.objects;
    return count;
  }
  routes[count] = next;
  return count + 1;
}

// Those with the most objects first. Returns how many there are.
static size_t find_routes(const reach *r, size_t row, route *routes) {
  uint64_t *hashes = table_new(r->dump->object_count, sizeof *hashes);
  uint64_t **field_hashes = hash_fields(r->dump);
  size_t count = 0, distinct = 0;
  for (uint32_t i = 0; i < r->count; i++) {
    uint32_t object = r->order[i];
    hashes[object] = route_hash(r, hashes, field_hashes, object);
    if (dump_type_of(r->dump, object)->row == row)
      count = append(routes, count, (route){hashes[object], i, 1});
  }
  for (size_t i = 0; i < r->dump->types_end; i++) free(field_hashes[i]);
  free(field_hashes);
  free(hashes);
  qsort(routes, count, sizeof *routes, by_hash);
  for (size_t i = 0; i < count; i++) distinct = append(routes, distinct, routes[i]);
  qsort(routes, distinct, sizeof *routes, by_objects);
  return distinct;
}

static void print_path(const reach *r, uint32_t object) {
  art_path path = reach_path(r, object);
  art_path_print(&path, stdout);
}

static void print_route(const reach *r, const char *heading, const route *one, uint64_t total) {
  printf("%s. This route leads to %s of %s:\n", heading, quantity_count(one->objects).text,
         quantity_count(total).text);
  print_path(r, r->order[one->nearest]);
}

static bool print_routes(const reach *r, size_t row, size_t most) {
  route *routes = table_new(r->count, sizeof *routes);
  size_t count = find_routes(r, row, routes), printed = 0;
  const route *shortest = routes;
  uint64_t total = 0;
  for (size_t i = 0; i < count; i++) {
    total += routes[i].objects;
    if (routes[i].nearest < shortest->nearest) shortest = &routes[i];
  }
  if (count) print_route(r, "The shortest path", shortest, total);
  for (size_t i = 0; i < count && printed < most; i++) {
    if (&routes[i] != shortest) {
      print_route(r, "\nAnother path", &routes[i], total);
      printed++;
    }
  }
  if (count > printed + 1)
    printf("\nOther routes: %s. --top shows more.\n", quantity_count(count - printed - 1).text);
  free(routes);
  return count;
}

static size_t row_named(const heap_dump *dump, const char *name) {
  for (size_t i = 0; i < dump->types_end; i++) {
    if (dump->types[i].name && strcmp(dump->types[i].name, name) == 0) return dump->types[i].row;
  }
  return MAX_DUMP_TYPES;
}

// As paths show it, with or without the @.
static uint64_t parse_address(const char *text) {
  text += *text == '@';
  char *end;
  uint64_t address = strtoull(text, &end, 16);
  return strncmp(text, "0x", 2) == 0 && !*end ? address : 0;
}

bool print_paths(const heap_dump *dump, const char *target, const char *root_name, size_t most) {
  size_t row = row_named(dump, target);
  uint64_t address = row == MAX_DUMP_TYPES ? parse_address(target) : 0;
  uint32_t object = dump_find(dump, address);
  if (row == MAX_DUMP_TYPES && object == NO_OBJECT) {
    fprintf(stderr, "artgc: the dump has no live object %s '%s'\n", address ? "at" : "of type",
            target);
    return false;
  }
  reach r = reach_from(dump, root_name);
  bool found = address ? r.holds[object] != ART_NOT_HELD : print_routes(&r, row, most);
  if (found && address) print_path(&r, object);
  if (!r.count) {
    fprintf(stderr, "artgc: the dump has no root named '%s'\n", root_name ? root_name : "");
  } else if (!found) {
    fprintf(stderr, "artgc: no path leads from '%s' to '%s'\n", root_name ? root_name : "", target);
  }
  reach_destroy(&r);
  return found;
}
