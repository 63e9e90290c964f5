// Several threads change one graph at random, through thousands of cycles, and compare every load
// with a model. ARTHEAP_TEST_SEED picks other programs, and ARTHEAP_TEST_SCALE makes them longer.
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/model/shadow.h"

enum { ROOTS = 16, HANDLES = 64, STEPS_PER_VISIT = 2000 };

typedef struct {
  const char *name, *options;
  unsigned threads;
  uint64_t cycles;
  size_t ballast_bytes;  // live throughout, to leave little room
} scenario;

typedef struct {
  model model;
  const scenario *scenario;
  uint64_t seed, cycles;
  art_handle *handles[HANDLES];
} world;

typedef struct {
  world *world;
  fixture *fixture;
  art_mutator *m;
  uint64_t random;
  art_root roots[ROOTS];
  const shadow *expected[ROOTS];
} actor;

static size_t pick(actor *a, size_t bound) {
  return next_random(&a->random) % bound;
}

static object *any_root(actor *a) {
  size_t i = pick(a, ROOTS);
  object *o = art_get(a->roots[i]);
  if ((o ? o->shadow : NULL) != a->expected[i]) model_fail(&a->world->model, "a root has changed");
  return o;
}

// However a thread comes by an object, it must get the one address.
static void keep(actor *a, object *o) {
  if (!o) return;
  object_check(&a->world->model, a->m, o);
  for (size_t i = 0; i < ROOTS; i++) {
    if (a->expected[i] == o->shadow && art_get(a->roots[i]) != o) {
      model_fail(&a->world->model, "one object has two addresses");
    }
  }
  size_t i = pick(a, ROOTS);
  art_set(a->roots[i], o);
  a->expected[i] = o->shadow;
}

static void drop_everything(actor *a) {
  for (size_t i = 0; i < HANDLES; i++) art_handle_set(a->m, a->world->handles[i], NULL);
  for (size_t i = 0; i < ROOTS; i++) {
    art_set(a->roots[i], NULL);
    a->expected[i] = NULL;
  }
}

// Mostly small, and now and then of each size that has a path of its own.
static size_t any_length(actor *a) {
  size_t draw = pick(a, 2000);
  return draw == 0   ? 29000 + pick(a, 3700)
         : draw < 6  ? 1400 + pick(a, 20000)
         : draw < 60 ? pick(a, 700)
                     : pick(a, 6);
}

static void allocate(actor *a) {
  object *o = object_new(&a->world->model, a->m, pick(a, SHAPE_COUNT), any_length(a));
  if (!o) {
    if (!a->world->scenario->ballast_bytes) model_fail(&a->world->model, "out of memory");
    drop_everything(a);
    return;
  }
  object_link(a->m, o, 0, any_root(a));
  keep(a, o);
}

static void walk(actor *a) {
  object *o = any_root(a);
  for (size_t steps = pick(a, 12); o && steps > 0; steps--) {
    object *next = object_follow(&a->world->model, a->m, o, pick(a, EDGES));
    if (next) o = next;
  }
  keep(a, o);
}

// Hides an object from a careless tracer: its only reference moves to another holder.
static void move_edge(actor *a) {
  object *from = any_root(a), *to = any_root(a);
  if (!from || !to) return;
  size_t edge = pick(a, EDGES);
  object *value = object_follow(&a->world->model, a->m, from, edge);
  object_link(a->m, from, edge, NULL);
  object_link(a->m, to, pick(a, EDGES), value);
}

static void contest(actor *a) {
  object *holder = any_root(a);
  if (!holder) return;
  keep(a, art_load(a->m, &holder->contested));
  art_store(a->m, holder, &holder->contested, pick(a, 2) ? any_root(a) : NULL);
}

static void pass_through_a_new_handle(actor *a) {
  object *o = any_root(a);
  const shadow *expected = o ? o->shadow : NULL;
  art_handle *handle = art_handle_new(a->m, o, NULL);
  allocate(a);
  o = art_handle_get(a->m, handle);
  art_handle_free(a->m, handle);
  if ((o ? o->shadow : NULL) != expected) model_fail(&a->world->model, "a handle has changed");
  keep(a, o);
}

static void rare_step(actor *a) {
  size_t draw = pick(a, 100);
  if (draw < 60) {
    art_block(a->m);
    sched_yield();
    art_unblock(a->m);
  } else if (draw < 96) {
    art_collect(a->m, draw < 92 ? ART_YOUNG : ART_FULL);
  } else if (draw < 99) {
    if (art_verify(a->m) != ART_OK) model_fail(&a->world->model, art_last_error(a->m)->message);
  } else if (pick(a, 4) == 0) {
    drop_everything(a);
  }
}

static void step(actor *a) {
  size_t draw = pick(a, 1000);
  art_handle *handle = a->world->handles[pick(a, HANDLES)];
  object *holder = any_root(a);
  if (draw < 200) {
    allocate(a);
  } else if (draw < 300) {
    (void)art_new_array(a->m, a->fixture->bytes, pick(a, 14 * KIB));
  } else if (draw < 550) {
    walk(a);
  } else if (draw < 700) {
    if (holder) object_link(a->m, holder, pick(a, EDGES), any_root(a));
  } else if (draw < 780) {
    move_edge(a);
  } else if (draw < 840) {
    contest(a);
  } else if (draw < 890) {
    keep(a, art_handle_get(a->m, handle));
  } else if (draw < 930) {
    art_handle_set(a->m, handle, holder);
  } else if (draw < 940) {
    pass_through_a_new_handle(a);
  } else if (draw < 998) {
    art_poll(a->m);
  } else {
    rare_step(a);
  }
}

// Each visit to the heap is a new attachment, so threads come and go in the middle of cycles.
static void *act(void *context) {
  actor *a = context;
  while (cycles_of(a->fixture) < a->world->cycles) {
    a->m = art_attach(a->fixture->heap, NULL);
    for (size_t i = 0; i < ROOTS; i++) {
      a->roots[i] = art_keep(a->m, NULL);
      a->expected[i] = NULL;
    }
    for (size_t steps = pick(a, STEPS_PER_VISIT); steps > 0; steps--) step(a);
    art_detach(a->m);
  }
  return NULL;
}

static uint64_t setting(const char *name, uint64_t otherwise) {
  const char *text = getenv(name);
  return text ? strtoull(text, NULL, 10) : otherwise;
}

static void run_actors(world *w, fixture *f) {
  unsigned count = w->scenario->threads;
  actor *actors = calloc(count, sizeof *actors);
  pthread_t *threads = calloc(count, sizeof *threads);
  art_block(f->m);
  for (unsigned i = 0; i < count; i++) {
    actors[i] = (actor){.world = w, .fixture = f, .random = w->seed * 1000 + i};
    pthread_create(&threads[i], NULL, act, &actors[i]);
  }
  for (unsigned i = 0; i < count; i++) pthread_join(threads[i], NULL);
  art_unblock(f->m);
  free(threads);
  free(actors);
}

static void play(scenario s) {
  uint64_t scale = setting("ARTHEAP_TEST_SCALE", 1);
  world w = {.scenario = &s, .seed = setting("ARTHEAP_TEST_SEED", 1), .cycles = s.cycles * scale};
  if (UNDER_SANITIZER) w.cycles /= 4;
  snprintf(w.model.replay, sizeof w.model.replay,
           "ARTHEAP_TEST_SEED=%lu ARTHEAP_TEST_SCALE=%lu %s --filter shared_graph/%s", w.seed,
           scale, program_invocation_name, s.name);
  fixture *f = fixture_open(s.options);
  model_init(&w.model, f->heap);
  for (size_t i = 0; i < HANDLES; i++) w.handles[i] = art_handle_new(f->m, NULL, NULL);
  art_root ballast = new_list(f, f->m, s.ballast_bytes / sizeof(cell));

  run_actors(&w, f);

  expect_list(f->m, art_get(ballast), s.ballast_bytes / sizeof(cell));
  for (size_t i = 0; i < HANDLES; i++) {
    object_check_graph(&w.model, f->m, art_handle_get(f->m, w.handles[i]));
    art_handle_free(f->m, w.handles[i]);
  }
  expect_sound(f->m);
  art_set(ballast, NULL);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(stats_of(f).used_bytes, 0, "garbage outlived a full collection\n%s", w.model.replay);
  fixture_close(f);
  model_destroy(&w.model);
}

#define SCENARIO(name, ...)               \
  Test(shared_graph, name) {              \
    play((scenario){#name, __VA_ARGS__}); \
  }

SCENARIO(matches_the_model, "-Xmx64m", 4, 5000, 0)
SCENARIO(matches_it_on_one_thread, "-Xmx64m", 1, 3000, 0)
SCENARIO(matches_it_with_many_threads, "-Xmx256m", 24, 1000, 0)
SCENARIO(matches_it_with_several_daemons, "-Xmx64m -XX:GcThreads=3", 3, 2000, 0)
SCENARIO(matches_it_without_a_daemon, "-Xmx64m -XX:GcThreads=0", 3, 2000, 0)
SCENARIO(matches_it_with_seeded_slices, "-Xmx64m -XX:GcSeed=7", 2, 2000, 0)
SCENARIO(matches_it_under_arts_policy, "-Xmx64m -XX:GcPolicy=art", 3, 2000, 0)
SCENARIO(matches_it_with_full_cycles_only, "-Xmx64m -Xgc:nogenerational_cc", 3, 2000, 0)
SCENARIO(matches_it_under_stress, "-Xmx64m -Xgc:gcstress=20", 3, 3000, 0)
SCENARIO(matches_it_in_a_nearly_full_heap, "-Xmx6m", 4, 1000, 4 * MIB)
