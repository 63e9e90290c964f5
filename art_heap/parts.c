#include "art_heap/parts.h"

#include "base/error.h"
#include "inspect/check_mode.h"
#include "inspect/log_line.h"

bool refused(art_error *error, const char *what) {
  return fail(error, ART_SYSTEM_REFUSED, "cannot create a heap: the system refused %s", what);
}

bool parts_init(heap_parts *parts, const heap_options *options, art_encoding encoding,
                art_error *error) {
  parts->maximum_bytes = options->maximum_bytes;
  parts->foreground = true;
  parts->large_object_bytes = options->large_object_bytes;
  parts->parallel_pauses = options->parallel_pauses;
  parts->generational = options->generational;
  parts->stressed = options->stress_interval || options->check;
  parts->clock.counts_work = options->seeded;
  threads_init(&parts->threads);
  events_init(&parts->events);
  root_sets_init(&parts->root_sets);
  parts->destructible.lock = LOCK_INITIALIZER;
  parts->finalizers =
      (finalizer_set){.registered.lock = LOCK_INITIALIZER, .lock = LOCK_INITIALIZER};
  if (!address_space_init(&parts->addresses, options->maximum_bytes)) {
    return fail(error, ART_SYSTEM_REFUSED,
                "cannot create a heap: the system refused the %s of address space that a limit of "
                "%s needs; try a smaller -Xmx",
                pretty_size(address_space_bytes(options->maximum_bytes)).text,
                pretty_size(options->maximum_bytes).text);
  }
  if (!address_space_set_encoding(&parts->addresses, encoding)) {
    return fail(
        error, ART_BAD_ARGUMENT,
        "cannot create a heap: the encoding's mask may have only the top 16 bits and the low "
        "3, and must cover its tag");
  }
  handles_init(&parts->handles, parts->addresses.handles);
  parts->arena = arena_create(parts->addresses.arena, &parts->pool);
  bool has_types = type_table_init(&parts->types);
  parts->types.choose_cursor = options->collector->choose_cursor;
  return (parts->arena && has_types &&
          pool_init(&parts->pool, &parts->addresses, options->limit_bytes, parts->stressed) &&
          references_init(&parts->references, options->maximum_bytes) &&
          intern_table_init(&parts->interned, &parts->pool, options->maximum_bytes) &&
          (!options->check || check_mode_start(parts, options->patience_ns))) ||
         refused(error, "memory for its tables");
}

void parts_destroy(heap_parts *parts) {
  destructors_run_all(parts);
  check_mode_stop(parts);
  intern_table_destroy(&parts->interned);
  references_destroy(&parts->references);
  root_sets_destroy(&parts->root_sets);
  arena_destroy(parts->arena);
  type_table_destroy(&parts->types);
  pool_destroy(&parts->pool);
  address_space_destroy(&parts->addresses);
}
