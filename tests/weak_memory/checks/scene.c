#include "tests/weak_memory/checks/scene.h"

#include <sched.h>
#include <stdio.h>

#include "collectors/engine/engine.h"
#include "mutators/ledger.h"
#include "tests/weak_memory/model/dependencies.h"

#define UNSEEN __attribute__((no_sanitize("thread"), noinline))

scene stage;

static struct {
  actor *body;
  pthread_t threads[MAX_ACTORS];
  art_handle *shared;
  uint64_t first_epoch;
  bool is_over;
} play;

void scene_open(const char *collector, size_t shared_slots) {
  static const art_field slots[] = {ART_FIELD(node, next)};
  static const art_type_spec spec = {
      .name = "node", .size = sizeof(node), .slots = slots, .slot_count = COUNT_OF(slots)};
  EXPECT(shared_slots <= MAX_SHARED_SLOTS);
  char options[64];
  snprintf(options, sizeof options, "-Xgc:%s -Xmx16m -XX:GcThreads=0", collector);
  if (planned.traces) puts(options);
  art_error error;
  stage.heap = art_heap_create(&(art_config){.options = options}, &error);
  if (!stage.heap) trial_fail("%s", error.message);
  tasks_stop(stage.heap);  // or time's passing would start cycles of its own
  art_mutator *m = stage.m = art_attach(stage.heap, NULL);
  stage.node = art_define_type(stage.heap, &spec, NULL);
  stage.shared = art_keep(m, art_new_array(m, art_slots_type(stage.heap), shared_slots));
}

void scene_close(void) {
  if (art_verify(stage.m) != ART_OK) trial_fail("%s", art_last_error(stage.m)->message);
  EXPECT(art_heap_destroy(stage.heap) == ART_OK);
}

// An object, its record, and its entries in the side tables. Whatever is not a node is taken to be
// as long as the longest.
UNSEEN bool is_computed_from(const void *address, uint64_t loaded) {
  const address_space *a = &stage.heap->parts.addresses;
  uintptr_t at = (uintptr_t)address, mark = at - (uintptr_t)a->marks.words;
  if (loaded - (uintptr_t)a->objects.start >= a->objects.bytes) return false;
  size_t offset = loaded - (uintptr_t)a->objects.start;
  size_t record_bytes = offset < a->chunks.bytes ? 0 : sizeof(unmoved_record);
  bool is_node = *(uint32_t *)loaded == stage.node->header.bits;
  size_t bytes = is_node ? sizeof(node) : sizeof(art_slots) + MAX_SHARED_SLOTS * sizeof(art_slot);
  return at + record_bytes - loaded < record_bytes + bytes ||
         address == &a->table[(loaded >> ART_TABLE_SHIFT) % ART_TABLE_BYTES] ||
         address == &a->births[offset / RUN_BYTES] ||
         mark / sizeof *a->marks.words - offset / BYTES_PER_MARK_WORD <= 1;
}

static node *new_node(art_mutator *m, uint64_t value) {
  node *n = art_new(m, stage.node);
  EXPECT(n);
  n->value = value;
  return n;
}

node *new_pair(art_mutator *m, uint64_t value) {
  art_scope scope = art_scope_open(m);
  art_root second = art_keep(m, new_node(m, value + 1));
  node *first = new_node(m, value);
  art_store(m, first, &first->next, art_get(second));
  art_scope_close(m, scope);
  return first;
}

void expect_pair(art_mutator *m, const node *first, uint64_t value) {
  EXPECT(first && art_type_of(m, first) == stage.node && first->value == value);
  const node *second = art_load(m, &first->next);
  EXPECT(second && second->value == value + 1);
}

void collect(art_mutator *self, art_cycle_kind kind, bool compacts) {
  mutator *m = mutator_of(self);
  cycles_claim(m);
  cycles_run(m, &(cycle_plan){.kind = kind,
                              // For any other cause the compactor would stop the world.
                              .cause = compacts ? ART_CAUSE_IDLE : ART_CAUSE_EXPLICIT,
                              .compacts = compacts,
                              .nursery_survival = 1,
                              .keeps_nursery = !compacts,
                              .evacuate_below = compacts ? 2 : 0});
  stall_forget(m);
}

// ---- Actors

static void *act(void *index) {
  art_mutator *m = art_attach(stage.heap, NULL);
  play.body(m, (uintptr_t)index, art_keep(m, art_handle_get(m, play.shared)));
  art_detach(m);
  return NULL;
}

void start_actors(actor *body) {
  play.body = body;
  play.shared = art_handle_new(stage.m, art_get(stage.shared), "shared");
  play.first_epoch = stage.heap->parts.addresses.epoch;
  play.is_over = false;
  stage.heap->options.gc_threads = !one_in(4);
  daemons_stop(stage.heap);  // or the cycles so far would count as their start
  daemons_start(stage.heap);
  EXPECT(stage.heap->daemons.count == stage.heap->options.gc_threads);
  for (uintptr_t i = 0; i < MAX_ACTORS; i++) pthread_create(&play.threads[i], NULL, act, (void *)i);
  for (unsigned turns = machine_random(32); turns--;) pass_time(stage.m);
}

UNSEEN static void end_play(void) {
  play.is_over = true;
}

void join_actors(void) {
  end_play();
  art_block(stage.m);
  for (size_t i = 0; i < MAX_ACTORS; i++) pthread_join(play.threads[i], NULL);
  daemons_stop(stage.heap);
  stage.heap->options.gc_threads = 0;
  art_unblock(stage.m);
}

UNSEEN bool play_is_over(void) {
  return play.is_over;
}

UNSEEN bool has_flipped(void) {
  return stage.heap->parts.addresses.epoch != play.first_epoch;
}

UNSEEN uint64_t trace_state(void) {
  return *(uint64_t *)&((engine *)stage.heap->collector)->trace.termination.word;
}

void pass_time(art_mutator *m) {
  bool blocks = one_in(16);
  if (blocks) art_block(m);
  sched_yield();
  if (blocks) art_unblock(m);
  art_poll(m);
}
