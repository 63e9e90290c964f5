// What is asked of the heap as a whole: collections, the life cycle, forks and inspection.
#include <sys/wait.h>
#include <unistd.h>

#include "tests/model/steps.h"

// Frozen memory is never reused, so a world cannot afford many.
enum { MAX_ZYGOTES = 3, STEPS_IN_A_CHILD = 1000 };

static void collect(actor *a) {
  expect_ok(a->m, art_collect(a->m, pick(a, 8) ? ART_YOUNG : ART_FULL));
}

static void drop_everything(actor *a) {
  drop_shared(a->world, a->m);
}

static void define_a_type(actor *a) {
  model_redefine(&a->world->model, pick(a, SHAPE_COUNT));
}

// ---- The life cycle. A thread that is blocked may say these things too.

static void report_a_change(actor *a) {
  art_heap *heap = a->world->model.heap;
  size_t draw = pick(a, 100);
  bool blocks = pick(a, 2);
  if (blocks) art_block(a->m);
  if (draw < 80) {
    art_set_process_state(heap, pick(a, 2) ? ART_FOREGROUND : ART_BACKGROUND);
  } else if (draw < 98) {
    art_memory_pressure(heap, pick(a, ART_PRESSURE_CRITICAL + 1));
  } else {
    (draw == 98 ? art_clear_growth_limit : art_clamp_growth_limit)(heap);
  }
  if (blocks) art_unblock(a->m);
}

static void rest(actor *a) {
  uint64_t deadline_ns = clock_now() + pick(a, 2 * MILLISECOND);
  expect_ok(a->m, pick(a, 4) ? art_idle(a->m, deadline_ns) : art_trim(a->m));
}

static void make_zygote(actor *a) {
  if (relaxed_add(&a->world->zygotes, 1) < MAX_ZYGOTES) expect_ok(a->m, art_make_zygote(a->m));
}

// The child has the shadows too. What other threads were holding stays held, and is left alone.
static void fork_and_go_on(actor *a) {
  if (a->world->is_forked) return;
  int child = art_fork(a->m), status = 0;
  expect(child >= 0, art_last_error(a->m)->message);
  if (child == 0) {
    a->world->is_forked = true;
    for (shadow *s = a->world->model.newest; s; s = s->made_before) s->is_ward = s == a->ward;
    note_progress();
    for (size_t i = 0; i < STEPS_IN_A_CHILD; i++) take_step(a);
    expect_ok(a->m, art_collect(a->m, ART_FULL));
    expect_ok(a->m, art_verify(a->m));
    _exit(0);
  }
  art_block(a->m);
  expect(waitpid(child, &status, 0) == child && status == 0, "a forked child failed");
  art_unblock(a->m);
}

// ---- Inspection

static void verify(actor *a) {
  expect_ok(a->m, art_verify(a->m));
}

static void cross_off(const art_root_info *root, void *context) {
  const art_root *sought = *(art_root **)context;
  if (sought && root->object == art_get(*sought)) *(art_root **)context = NULL;
}

static void inspect_a_root(actor *a) {
  art_root *root = &a->roots[pick(a, ROOTS)];
  if (!art_get(*root)) return;
  art_watch watch;
  size_t draw = pick(a, 3);
  if (draw == 0) {
    expect_ok(a->m, art_each_root(a->m, cross_off, &root));
    expect(!root, "a root was not reported");
  } else if (draw == 1) {
    expect_ok(a->m, art_why_alive(a->m, art_get(*root), &watch.path));
    expect(watch.path.hold == ART_HELD_STRONGLY, "a root does not hold its object");
  } else if (got(a, art_watch_start(a->m, &watch, art_get(*root)) == ART_OK)) {
    expect_ok(a->m, art_watch_check(a->m, &watch, 1));
    expect(watch.state == ART_WATCH_LEAKING, "a watch has lost a live object");
    art_watch_end(a->m, &watch);
  }
}

static void read_statistics(actor *a) {
  art_stats stats = stats_of(a->world->fixture);
  expect(stats.used_bytes <= stats.limit_bytes + 3 * MIB, "the heap is over its limit");
}

const step heap_steps[] = {
    {collect, 80, 0},
    {read_statistics, 5, 0},
    {verify, 4, 0},
    {inspect_a_root, 2, 0},
    {define_a_type, 2, 0},
    {drop_everything, 1, 0},
    {report_a_change, 40, LIFE_CYCLE},
    {rest, 20, LIFE_CYCLE},
    {make_zygote, 2, ZYGOTE},
    {fork_and_go_on, 5, FORKS},
    {0},
};
