// The ledger against a thread that only watches the clock. The order of events bounds each figure
// from both sides, so a slow machine cannot fail it.
#include <sched.h>
#include <unistd.h>

#include "art_heap/heap.h"
#include "tests/support/fixture.h"

enum { WATCHER, LAGGARD, COLLECTOR, ROLES };

typedef struct {
  _Atomic unsigned arrived;
  _Atomic(mutator *) watcher;
  _Atomic bool collected;
  uint64_t held_ns;  // for which the laggard knew the watcher to be stopped
  uint64_t longest_gap_ns;
  art_stall_times stalled;
} scene;

static uint64_t stalled_ns(const art_mutator *m) {
  art_stall_times times = art_thread_stalls(m);
  return stall_times_total_ns(&times);
}

static void watch_the_clock(art_mutator *m, scene *s) {
  atomic_store(&s->watcher, mutator_of(m));
  while (!atomic_load(&s->collected)) {
    uint64_t before_ns = stalled_ns(m), start_ns = clock_now();
    art_poll(m);
    uint64_t gap_ns = clock_now() - start_ns;
    cr_assert_leq(stalled_ns(m) - before_ns, gap_ns);
    s->longest_gap_ns = MAX(s->longest_gap_ns, gap_ns);
    sched_yield();
  }
  s->stalled = art_thread_stalls(m);
}

// A release point waits for it, and nobody else does.
static void lag_behind_a_release_point(fixture *f, mutator *m, scene *s) {
  while (!atomic_load(&f->heap->collector->active)) sched_yield();
  usleep(20000);
  cr_assert(!atomic_load(&s->collected));
  while (!atomic_load(&s->collected)) art_poll(&m->fast), sched_yield();
}

// It answers handshakes, but keeps the first pause waiting.
static void lag(fixture *f, mutator *m, scene *s) {
  thread_list *threads = &f->heap->parts.threads;
  for (bool stopped = false; !stopped; sched_yield()) {
    lock(&threads->lock, NULL);
    const mutator *watcher = atomic_load(&s->watcher);
    // After a handshake it may be the watcher that makes the pause.
    stopped =
        threads->paused && watcher && (!watcher->running || threads->pauser == &watcher->stall);
    unlock(&threads->lock);
    if (!stopped) threads_answer(threads, m);
    collector_wake(f->heap->collector);
  }
  uint64_t start_ns = clock_now();
  usleep(20000);
  s->held_ns = clock_now() - start_ns;
  art_poll(&m->fast);
}

static void play(fixture *f, art_mutator *m, unsigned role, void *context) {
  scene *s = context;
  atomic_fetch_add(&s->arrived, 1);
  while (atomic_load(&s->arrived) < ROLES) sched_yield();
  if (role == WATCHER) watch_the_clock(m, s);
  if (role == LAGGARD) (counts() ? lag_behind_a_release_point : lag)(f, mutator_of(m), s);
  if (role != COLLECTOR) return;
  art_collect(m, ART_FULL);
  atomic_store(&s->collected, true);
}

EachCollector(clock_watcher, ledger_has_the_pause_that_a_late_thread_drew_out) {
  fixture *f = fixture_open("-Xmx16m");
  scene s = {0};
  run_threads(f, ROLES, play, &s);
  cr_assert_geq(s.stalled.ns[stall_cause_index(ART_STALL_PAUSE)], s.held_ns);
  art_stats stats = stats_of(f);
  cr_assert(s.longest_gap_ns >= s.held_ns && stats.stalls.max_ns >= s.held_ns);
  if (counts()) {
    cr_assert(!stats.pauses.count && !s.stalled.ns[stall_cause_index(ART_STALL_PAUSE)]);
  } else {
    cr_assert(stats.safepoints.max_ns >= s.held_ns &&
              stats.safepoints.max_ns < stats.pauses.max_ns);
  }
  cr_assert_eq(stats.safepoints.count, stats.pauses.count);
  fixture_close(f);
}
