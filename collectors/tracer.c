#include "collectors/tracer.h"

#include <string.h>

#include "base/check.h"
#include "base/race_points.h"

void tracer_init(tracer *t, trace *shared, worker *w) {
  t->trace = shared;
  t->worker = w;
  t->joined = false;
  t->top = t->stack;
}

static size_t depth(const tracer *t) {
  return (size_t)(t->top - t->stack);
}

// From the bottom, where the largest pieces of work are likely to be.
static void share(tracer *t, size_t count) {
  size_t taken = work_queue_put(&t->trace->queue, t->stack, count, stall_of(t->worker->mutator));
  memmove(t->stack, t->stack + taken, (depth(t) - taken) * sizeof *t->stack);
  t->top -= taken;
}

void tracer_make_room(tracer *t) {
  share(t, RUNS_PER_BLOCK);
}

bool tracer_join(tracer *t) {
  if (t->joined) return true;
  RACE_POINT(RACE_JOINING);
  join_result result = termination_join(&t->trace->termination, false);
  if (result == JOINED_IDLE_TRACE) mutator_request(t->worker->mutator, REQUEST_SHARE);
  t->joined = result != JOIN_REFUSED;
  return t->joined;
}

bool tracer_join_for_work(tracer *t) {
  if (!t->joined) t->joined = termination_join(&t->trace->termination, true) != JOIN_REFUSED;
  if (!t->joined && !relaxed_load(&t->trace->hungry)) relaxed_store(&t->trace->hungry, true);
  return t->joined;
}

void tracer_leave(tracer *t) {
  CHECK(t->joined);
  while (!tracer_is_empty(t)) share(t, depth(t));
  RACE_POINT(RACE_LEAVE);
  t->joined = false;
  // A thread that joined in a barrier keeps its work until a handshake calls it to a safepoint.
  if (termination_leave(&t->trace->termination)) {
    RACE_POINT(RACE_LEAVE);
    threads_post(&t->worker->collector->parts->threads, t->worker->mutator);
  }
}

bool tracer_refill(tracer *t) {
  t->top += work_queue_take(&t->trace->queue, t->stack, stall_of(t->worker->mutator));
  return !tracer_is_empty(t);
}

void tracer_feed_others(tracer *t) {
  if (!relaxed_load(&t->trace->hungry)) return;
  if (depth(t) == 1 && t->stack[0].count > 2 * SLOTS_PER_PIECE) {
    *t->top++ = slot_run_split(&t->stack[0], t->stack[0].count / 2);
  }
  if (depth(t) < 2) return;
  relaxed_store(&t->trace->hungry, false);
  share(t, depth(t) / 2);
  collector_wake(t->worker->collector);
}
