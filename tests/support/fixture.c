#include "tests/support/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "art_heap/collect.h"
#include "art_heap/heap.h"
#include "base/pages.h"

// The record is mapped, since a sanitizer's calloc would go over all of it for every heap.
#define RECORD_BYTES (MAX_RECORDED * sizeof(art_event))

static void record(const art_event *event, void *context) {
  fixture *f = context;
  if (event->kind == ART_EVENT_CYCLE) f->last_cycle = event->cycle;
  if (f->event_count < MAX_RECORDED) f->events[f->event_count++] = *event;
}

const collector_class *tested(void) {
  const char *last_word = strrchr(criterion_current_test->name, '_');
  for (size_t i = 0; last_word && all_collectors[i]; i++) {
    if (strcmp(all_collectors[i]->name, last_word + 1) == 0) return all_collectors[i];
  }
  return all_collectors[0];
}

fixture *fixture_open(const char *options) {
  return fixture_open_encoded(options, (art_encoding){0});
}

fixture *fixture_open_encoded(const char *options, art_encoding encoding) {
  static const art_field slots[] = {ART_FIELD(cell, next), ART_FIELD(cell, other)};
  static const art_type_spec spec = {
      .name = "cell", .size = sizeof(cell), .slots = slots, .slot_count = COUNT_OF(slots)};
  unsetenv("ARTHEAP_OPTIONS");
  fixture *f = calloc(1, sizeof *f);
  f->events = pages_map(RECORD_BYTES);
  cr_assert_not_null(f->events);
  char all_options[1024];
  snprintf(all_options, sizeof all_options, "-Xgc:%s %s", tested()->name, options ? options : "");
  art_error error;
  art_config config = {
      .options = all_options, .encoding = encoding, .listener = record, .listener_context = f};
  f->heap = art_heap_create(&config, &error);
  cr_assert(f->heap, "%s", error.message);
  f->m = art_attach(f->heap, &error);
  cr_assert(f->m, "%s", error.message);
  f->cell = art_define_type(f->heap, &spec, NULL);
  f->bytes = art_bytes_type(f->heap);
  f->slots = art_slots_type(f->heap);
  return f;
}

void fixture_close(fixture *f) {
  expect_sound(f->m);
  cr_assert_eq(art_heap_destroy(f->heap), ART_OK);
  fixture_free(f);
}

void fixture_free(fixture *f) {
  pages_unmap(f->events, RECORD_BYTES);
  free(f);
}

art_stats stats_of(const fixture *f) {
  art_stats stats;
  art_heap_stats(f->heap, &stats);
  return stats;
}

uint64_t cycles_of(const fixture *f) {
  art_stats stats = stats_of(f);
  return stats.young_cycles + stats.full_cycles;
}

const art_event *last_event(const fixture *f, art_event_kind kind) {
  cr_assert_lt(f->event_count, MAX_RECORDED);
  for (size_t i = f->event_count; i-- > 0;) {
    if (f->events[i].kind == kind) return &f->events[i];
  }
  cr_assert_fail("no event of kind %d", kind);
  abort();
}

void expect_sound(art_mutator *m) {
  cr_assert_eq(art_verify(m), ART_OK, "%s", art_last_error(m)->message);
}

void compact(art_mutator *m) {
  compact_further(mutator_of(m), &(compaction){.cause = ART_CAUSE_EXPLICIT});
  stall_forget(mutator_of(m));
}

// Criterion sends a message for each assertion that passes, so hot paths assert only on failure.
static void *checked(art_mutator *m, void *object) {
  if (object) return object;
  cr_assert_fail("%s", art_last_error(m)->message);
  abort();
}

cell *new_cell(const fixture *f, art_mutator *m, uint64_t value) {
  cell *c = checked(m, art_new(m, f->cell));
  c->value = value;
  return c;
}

void push_cell(const fixture *f, art_mutator *m, art_root list, uint64_t value) {
  cell *c = new_cell(f, m, value);
  art_store(m, c, &c->next, art_get(list));
  art_set(list, c);
}

void make_garbage(const fixture *f, art_mutator *m, size_t bytes) {
  for (size_t made = 0; made < bytes; made += KIB) {
    art_bytes *garbage = checked(m, art_new_array(m, f->bytes, KIB - sizeof(art_bytes)));
    garbage->at[0] = 0xFF;
  }
}

void share(art_mutator *m, void *object) {
  if (confines() && art_freeze(m, object) != ART_OK) checked(m, NULL);
}

art_root new_list(const fixture *f, art_mutator *m, size_t count) {
  art_root list = art_keep(m, NULL);
  for (size_t i = 0; i < count; i++) push_cell(f, m, list, i);
  return list;
}

void expect_list(art_mutator *m, const cell *list, size_t count) {
  for (; list && count && list->value == count - 1; count--) list = art_load(m, &list->next);
  cr_assert(!list && !count, "the list goes wrong with %zu cells to come", count);
}

void begin_cycle(fixture *f, art_cycle_kind kind) {
  mutator *m = mutator_of(f->m);
  cycles_claim(m);
  daemons_start(f->heap);
  cycle_plan plan = {.kind = kind, .nursery_survival = 1};
  f->heap->collector->ops->begin(m->worker, &plan, UINT64_MAX);
  stall_end(m);
}

const char *step_cycle(fixture *f) {
  f->heap->collector->ops->work(mutator_of(f->m)->worker, 0);
  for (size_t i = f->event_count; i-- > 0;) {
    if (f->events[i].kind == ART_EVENT_PHASE) return f->events[i].phase;
  }
  return "";
}

void finish_cycle(fixture *f) {
  cycles_finish(mutator_of(f->m));
  stall_end(mutator_of(f->m));
}

typedef struct {
  fixture *fixture;
  thread_body *body;
  void *context;
  unsigned index;
  pthread_t thread;
} launch;

static void *attach_and_run(void *context) {
  const launch *l = context;
  art_mutator *m = art_attach(l->fixture->heap, NULL);
  if (!m) abort();
  l->body(l->fixture, m, l->index, l->context);
  art_detach(m);
  return NULL;
}

void run_threads(fixture *f, unsigned count, thread_body *body, void *context) {
  launch *launches = calloc(count, sizeof *launches);
  art_block(f->m);
  for (unsigned i = 0; i < count; i++) {
    launches[i] = (launch){.fixture = f, .body = body, .context = context, .index = i};
    if (pthread_create(&launches[i].thread, NULL, attach_and_run, &launches[i]) != 0) abort();
  }
  for (unsigned i = 0; i < count; i++) pthread_join(launches[i].thread, NULL);
  art_unblock(f->m);
  free(launches);
}

void collect_fully(fixture *f, art_mutator *m, unsigned index, void *context) {
  (void)f, (void)index, (void)context;
  art_collect(m, ART_FULL);
}

size_t process_status(const char *field) {
  FILE *status = fopen("/proc/self/status", "re");
  cr_assert(status);
  char line[256];
  size_t value = 0, length = strlen(field);
  while (fgets(line, sizeof line, status)) {
    if (strncmp(line, field, length) == 0) value = strtoull(line + length + 1, NULL, 10);
  }
  fclose(status);
  cr_assert(value, "no %s in /proc/self/status", field);
  return value;
}
