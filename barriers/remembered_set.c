#include "barriers/remembered_set.h"

#include "base/race_points.h"

static void start_afresh(remembered_set *set) {
  relaxed_store(&set->blocks, 0);
  relaxed_store(&set->state, set->max_blocks ? SET_COMPLETE : SET_INCOMPLETE);
}

static bool leave_complete(remembered_set *set, remembered_state next) {
  return atomic_compare_exchange_strong(&set->state, &(remembered_state){SET_COMPLETE}, next);
}

void remembered_set_init(remembered_set *set, block_pool *pool, size_t max_blocks) {
  *set = (remembered_set){.pool = pool, .max_blocks = max_blocks, .lock = LOCK_INITIALIZER};
  start_afresh(set);
}

// The thread list's lock carries the logs and the counts to the pause.
static void flush(remembered_set *set, run_block **own, stall *s) {
  if (!*own) return;
  lock(&set->lock, s);
  block_list_push(&set->full, *own);
  unlock(&set->lock);
  *own = NULL;
}

void remembered_set_flush(remembered_set *set, run_block **own) {
  flush(set, own, NULL);
}

// A tracer flushes its log after every slice, and would otherwise use up a block each time.
static run_block *take_unfilled(remembered_set *set, stall *s) {
  lock(&set->lock, s);
  bool has_room = set->full.head && set->full.head->count < RUNS_PER_BLOCK;
  run_block *block = has_room ? block_list_pop(&set->full) : NULL;
  unlock(&set->lock);
  return block;
}

bool remembered_set_extend(remembered_set *set, run_block **own, stall *s) {
  bool is_first = !*own;
  flush(set, own, s);
  RACE_POINT(RACE_LOG);
  if (remembered_set_state(set) != SET_COMPLETE) return false;
  if (is_first && relaxed_load(&set->blocks)) *own = take_unfilled(set, s);
  if (!*own && relaxed_add(&set->blocks, 1) < set->max_blocks) *own = block_pool_take(set->pool, s);
  if (!*own) leave_complete(set, SET_INCOMPLETE);
  return *own;
}

bool remembered_set_seal(remembered_set *set, bool needs_logs) {
  if (needs_logs) return leave_complete(set, SET_SEALED);
  atomic_store(&set->state, SET_SEALED);
  return true;
}

block_list remembered_set_take_flushed(remembered_set *set, stall *s) {
  lock(&set->lock, s);
  block_list logs = set->full;
  set->full = (block_list){0};
  unlock(&set->lock);
  return logs;
}

block_list remembered_set_take(remembered_set *set, thread_list *threads) {
  for (mutator *m = threads->all; m; m = m->next) remembered_set_flush(set, &m->log);
  start_afresh(set);
  return remembered_set_take_flushed(set, NULL);
}
