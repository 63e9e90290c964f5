#include "perf/twins/allocator.h"

#include <err.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void twin_out_of_memory(size_t size) {
  warnx("out of memory, allocating %zu bytes", size);
  _exit(STATUS_OUT_OF_MEMORY);  // other threads are still running, and may fail too
}

#if defined(TWIN_BOEHM)

static char name_and_version[64];

// Without these Boehm gives up at the limit, even where one more collection would have made room.
enum { COLLECTIONS_BEFORE_FAILING = 2 };

void twin_start(result *r) {
  if (!r->limit_bytes) r->limit_bytes = request_limit_bytes(&r->request);
  GC_set_all_interior_pointers(0);  // or every object grows by a byte, and a node doubles
  GC_INIT();
  GC_start_mark_threads();
  if (r->request.threads > 1 || r->request.workload->id == WORKLOAD_SERVER)
    GC_allow_register_threads();
  GC_set_max_heap_size(r->limit_bytes);
  GC_set_max_retries(COLLECTIONS_BEFORE_FAILING);
  if (GC_get_heap_size() < r->limit_bytes) {
    size_t growth_bytes = r->limit_bytes - GC_get_heap_size();
    if (!GC_expand_hp(growth_bytes)) twin_out_of_memory(growth_bytes);
  }

  unsigned version = GC_get_version();
  snprintf(name_and_version, sizeof name_and_version, "Boehm %u.%u.%u", version >> 16,
           version >> 8 & 0xff, version & 0xff);
  r->collector = name_and_version;
}

typedef struct {
  copy_body *body;
  void *context;
} job;

static void run_registered(tally *t, void *context) {
  const job *j = context;
  if (GC_thread_is_registered()) {
    j->body(t, j->context);
    return;
  }
  struct GC_stack_base stack;
  if (GC_get_stack_base(&stack) != GC_SUCCESS || GC_register_my_thread(&stack) != GC_SUCCESS) {
    tally_fail(t, STATUS_FAILED, "cannot register a thread with the collector");
    return;
  }
  j->body(t, j->context);
  GC_unregister_my_thread();
}

void twin_run_threads(unsigned count, copy_body *body, void *context, tally *total) {
  copies_run(count, run_registered, &(job){body, context}, total);
}

#else

#if defined(TWIN_MALLOC)

#include <jemalloc/jemalloc.h>

static char name_and_version[64];

// Asking for the version also makes a link without jemalloc fail, rather than measure libc.
void twin_start(result *r) {
  const char *version = "";
  size_t size = sizeof version;
  mallctl("version", (void *)&version, &size, NULL, 0);
  snprintf(name_and_version, sizeof name_and_version, "jemalloc %.*s", (int)strcspn(version, "-"),
           version);
  r->collector = name_and_version;
}

#else

void twin_start(result *r) {
  r->collector = "malloc";
}

#endif

void twin_run_threads(unsigned count, copy_body *body, void *context, tally *total) {
  copies_run(count, body, context, total);
}

#endif
