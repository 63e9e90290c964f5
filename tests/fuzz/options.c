// Heap options. The first line is a program's own options, and each later line one argument. What
// is refused must say why, and what is accepted must make a heap that keeps its objects.
#include "art_heap/options.h"

#include <stdlib.h>
#include <string.h>

#include "art_heap/policy_loader.h"
#include "tests/fuzz/target.h"

enum { MOST_ARGUMENTS = 64, LIST_LENGTH = 8 };

static art_conditions conditions;

void target_start(void) {
  conditions = art_measure_conditions();
  // Between the first line and the arguments, so that most heaps are small enough to make.
  setenv("ARTHEAP_OPTIONS", "-Xmx8m", true);
}

static void require_a_reason(const art_error *error) {
  REQUIRE(error->status == ART_BAD_OPTION && strncmp(error->message, "bad option", 10) == 0);
}

static bool names_a_plugin(const heap_options *o) {
  return strchr(o->policy, '/');
}

static bool may_write_a_file(const heap_options *o) {
  return *o->result_path || *o->trace_path || *o->dump_path || o->dumps_at_out_of_memory;
}

// Check mode aborts when a thread is late, which a busy machine can make it.
static bool is_quick_and_sure(const heap_options *o) {
  return o->maximum_bytes <= 64 * MIB && o->gc_threads <= 3 &&
         !(o->check && o->patience_ns < 3 * SECOND);
}

static bool policy_is_accepted(const heap_options *options) {
  loaded_policy policy = {0};
  double parameters[ART_MAX_PARAMETERS];
  art_error error;
  bool loaded = policy_load(&policy, options, NULL, parameters, &error);
  policy_unload(&policy);
  if (!loaded) require_a_reason(&error);
  return loaded;
}

static void keep_a_list(art_heap *heap, art_mutator *m) {
  art_root list = art_keep(m, NULL);
  for (size_t i = 0; i < LIST_LENGTH; i++) {
    art_slots *node = art_new_array(m, art_slots_type(heap), (size_t)2 << 2 * (i % 6));
    REQUIRE(node);
    art_store(m, node, &node->at[0], art_get(list));
    art_set(list, node);
    if (i == LIST_LENGTH / 2) art_collect(m, ART_YOUNG);
  }
  art_collect(m, ART_FULL);
  size_t length = 0;
  for (art_slots *node = art_get(list); node; node = art_load(m, &node->at[0])) length++;
  REQUIRE(length == LIST_LENGTH);
}

static void try_config(const art_config *config) {
  static heap_options o;
  art_error error;
  if (!options_parse(config, &o, &error)) {
    require_a_reason(&error);
    return;
  }
  REQUIRE(o.start_bytes <= o.limit_bytes && o.limit_bytes <= o.maximum_bytes);
  REQUIRE(MIN_HEAP_BYTES <= o.limit_bytes && o.maximum_bytes <= MAX_HEAP_BYTES);
  if (names_a_plugin(&o) || !policy_is_accepted(&o)) return;
  if (may_write_a_file(&o) || !is_quick_and_sure(&o)) return;
  art_heap *heap = art_heap_create(config, &error);
  art_mutator *m = heap ? art_attach(heap, &error) : NULL;
  REQUIRE(m);
  keep_a_list(heap, m);
  REQUIRE(art_heap_destroy(heap) == ART_OK);
}

void target_try(const char *bytes, size_t count) {
  char *text = strndup(bytes, count), *rest = text;
  const char *arguments[MOST_ARGUMENTS];
  art_config config = {
      .options = strsep(&rest, "\n"), .arguments = arguments, .conditions = &conditions};
  while (rest && *rest && config.argument_count < MOST_ARGUMENTS) {
    arguments[config.argument_count++] = strsep(&rest, "\n");
  }
  try_config(&config);
  free(text);
}
