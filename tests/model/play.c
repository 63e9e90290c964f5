#include "tests/model/play.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "art_heap/collect.h"
#include "art_heap/heap.h"
#include "mutators/ledger.h"
#include "tests/model/audit.h"
#include "tests/model/steps.h"
#include "tests/support/delays.h"

enum { STEPS_PER_VISIT = 2000, STEPS_PER_ROUND = 40000, LEAST_ROUNDS = 4 };

uint64_t test_setting(const char *name, uint64_t otherwise) {
  const char *text = getenv(name);
  if (!text) return otherwise;
  char *end;
  uint64_t number = strtoull(text, &end, 10);
  cr_assert(isdigit((unsigned char)*text) && !*end, "%s is '%s', not a whole number", name, text);
  return number;
}

// ---- Threads. Each visit to the heap is a new attachment, so they come and go in mid-cycle.

typedef struct {
  actor actor;
  _Atomic unsigned *playing;
  pthread_t thread;
} player;

static void start_thread(pthread_t *thread, void *(*body)(void *), player *p) {
  expect(pthread_create(thread, NULL, body, p) == 0, "the system refused a thread");
}

static void *visit(void *context) {
  player *p = context;
  actor *a = &p->actor;
  actor_enter(a);
  for (size_t steps = 1 + pick(a, STEPS_PER_VISIT); steps > 0 && a->steps_left > 0; steps--) {
    a->steps_left--;
    a->steps_taken++;
    take_step(a);
  }
  actor_leave(a);
  return NULL;
}

static void *visit_again_and_again(void *context) {
  player *p = context;
  while (p->actor.steps_left) {
    if (pick(&p->actor, 4)) {
      visit(p);
      art_detach(p->actor.m);
    } else {  // on a thread that exits while it is attached
      pthread_t guest;
      start_thread(&guest, visit, p);
      pthread_join(guest, NULL);
    }
  }
  relaxed_sub(p->playing, 1);
  return NULL;
}

static void compact_once(art_mutator *m) {
  art_unblock(m);
  compact_further(mutator_of(m), &(compaction){.cause = ART_CAUSE_TRANSITION});
  stall_forget(mutator_of(m));
  art_block(m);
}

// Returns how many steps were taken.
static uint64_t play_round(world *w, const scenario *s, uint64_t steps_each, uint64_t seed) {
  step_mix mix = draw_mix(seed, w->features);
  player *players = calloc(s->threads, sizeof *players);
  _Atomic unsigned playing = s->threads;
  if (confines()) {  // so that what it has made or audited is anyone's
    art_detach(w->fixture->m);
    w->fixture->m = art_attach(w->model.heap, NULL);
  }
  art_block(w->fixture->m);
  for (unsigned i = 0; i < s->threads; i++) {
    players[i] = (player){
        .actor = {.world = w, .random = scramble(seed + i), .mix = &mix, .steps_left = steps_each},
        .playing = &playing};
    start_thread(&players[i].thread, visit_again_and_again, &players[i]);
  }
  for (; s->is_compacted && relaxed_load(&playing); usleep(200)) compact_once(w->fixture->m);
  uint64_t steps = 0;
  for (unsigned i = 0; i < s->threads; i++) {
    pthread_join(players[i].thread, NULL);
    steps += players[i].actor.steps_taken;
  }
  art_unblock(w->fixture->m);
  free(players);
  return steps;
}

// ---- The world

static art_value own_bits_of(art_encoding encoding) {
  const art_value low = 7, high = ~ART_ADDRESS_BITS & ~low;
  return ((encoding.mask & low ? low : 0) | (encoding.mask & high ? high : 0)) & ~encoding.mask;
}

static void world_open(world *w, const scenario *s) {
  fixture *f = fixture_open_encoded(s->options, s->encoding);
  *w = (world){.fixture = f, .features = s->features, .own_bits = own_bits_of(s->encoding)};
  // ASan's malloc is not safe across a fork, and TSan cannot follow one.
  if (UNDER_SANITIZER || !can_fork()) w->features &= ~FORKS;
  if (confines()) w->features |= CONFINED;
  model_init(&w->model, f->heap);
  for (size_t i = 0; i < HANDLES; i++) {
    w->handles[i].handle = art_handle_new(f->m, NULL, NULL);
    set_handle(f->m, &w->handles[i], 0, NULL);
  }
  for (size_t i = 0; i < COROUTINES; i++) add_coroutine(w, f->m, &w->coroutines[i]);
  w->queue = art_handle_new(f->m, art_queue_new(f->m), "queue");
  w->tally = art_handle_new(f->m, new_cell(f, f->m, 0), "tally");
  w->scrum = art_handle_new(f->m, NULL, "scrum");
}

// With nothing left, the heap must also have taken the memory back.
static void world_close(world *w) {
  art_mutator *m = w->fixture->m;
  drop_shared(w, m);
  for (shared_pin *p = w->pins; p < w->pins + PINS; p++) {
    art_unpin(m, p->pin);
    *p = (shared_pin){0};
  }
  for (coroutine *c = w->coroutines; c < w->coroutines + COROUTINES; c++) {
    art_remove_roots(m, c->roots);
    *c = (coroutine){0};
    add_coroutine(w, m, c);
  }
  audit(w, 0);
  if (heap_collects(w->model.heap)) {
    expect(!w->model.newest, "the model has objects left");
    art_handle_free(m, w->queue);
    art_handle_free(m, w->tally);
    art_collect(m, ART_FULL);
    art_stats stats = stats_of(w->fixture);
    // The arena may keep an empty page or two.
    expect(stats.used_bytes <= stats.zygote_bytes + 128 * KIB, "an empty heap is using memory");
    if (!stats.zygote_bytes) make_garbage(w->fixture, m, 4 * MIB);  // even if it ran out before
  }
}

// ---- A whole scenario

static void seed_delays(uint64_t seed, uint64_t round) {
  uint64_t given = test_setting("ARTHEAP_TEST_DELAYS", round % 2);
  delays_seed(given ? scramble(seed + given) : 0);
}

static uint64_t all_delays_made(void) {
  uint64_t count = 0;
  for (race point = 0; point < RACE_POINT_COUNT; point++) count += delays_made(point);
  return count;
}

static void record_totals(uint64_t operations, uint64_t cycles, uint64_t audits, uint64_t delays) {
  const char *path = getenv("ARTHEAP_TEST_TOTALS");
  if (!path) return;
  FILE *out = fopen(path, "ae");
  cr_assert(out, "cannot write %s", path);
  fprintf(out, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", operations, cycles, audits,
          delays);
  cr_assert_eq(fclose(out), 0);
}

void play(scenario s) {
  uint64_t for_sanitizer = UNDER_SANITIZER ? (tested() == all_collectors[0] ? 4 : 10) : 1;
  uint64_t steps = s.steps / MAX(for_sanitizer, brevity());
  uint64_t rounds = MAX(steps / STEPS_PER_ROUND, LEAST_ROUNDS);
  uint64_t steps_each = steps / rounds / s.threads, delays_before = all_delays_made();
  uint64_t seed = scramble(test_setting("ARTHEAP_TEST_SEED", 1)) + s.variation;
  for (const char *c = criterion_current_test->name; *c; c++) seed = scramble(seed + (uint8_t)*c);
  rounds *= test_setting("ARTHEAP_TEST_SCALE", 1);
  cr_assert(rounds, "with an ARTHEAP_TEST_SCALE of 0 nothing would be tested");
  char playing[512];
  snprintf(playing, sizeof playing, "%s, with %u threads and features %#x", s.options, s.threads,
           s.features);
  failure_describe(playing);

  world w;
  world_open(&w, &s);
  fixture *f = w.fixture;
  size_t ballast_cells = s.ballast_bytes / footprint(sizeof(cell));
  art_root list = new_list(f, f->m, ballast_cells);
  art_handle *ballast = art_handle_new(f->m, art_get(list), "ballast");
  art_set(list, NULL);
  uint64_t operations = 0;
  for (uint64_t round = 0; round < rounds; round++) {
    seed = scramble(seed + 1);
    seed_delays(seed, round);
    operations += play_round(&w, &s, steps_each, seed);
    // Or a long game could fill a roomy heap.
    if (audit(&w, ballast_cells * sizeof(cell)) > 4 * MIB) drop_shared(&w, f->m);
  }
  delays_seed(0);
  expect_list(f->m, art_handle_get(f->m, ballast), ballast_cells);
  art_handle_free(f->m, ballast);
  world_close(&w);
  record_totals(operations, cycles_of(f), rounds + 1, all_delays_made() - delays_before);
  fixture_close(f);
  model_destroy(&w.model);
}
