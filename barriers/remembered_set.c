#include "barriers/remembered_set.h"

void remembered_set_init(remembered_set *set, block_pool *pool, size_t max_blocks) {
  *set = (remembered_set){.pool = pool, .max_blocks = max_blocks, .lock = LOCK_INITIALIZER};
}

// The thread list's lock carries the logs and the counts to the pause.
static void flush(remembered_set *set, mutator *m, stall *s) {
  if (!m->log) return;
  lock(&set->lock, s);
  block_list_push(&set->full, m->log);
  unlock(&set->lock);
  m->log = NULL;
}

void remembered_set_flush(remembered_set *set, mutator *m) {
  flush(set, m, NULL);
}

bool remembered_set_extend(remembered_set *set, mutator *m) {
  flush(set, m, &m->stall);
  if (!remembered_set_is_complete(set)) return false;
  if (relaxed_add(&set->blocks, 1) < set->max_blocks)
    m->log = block_pool_take(set->pool, &m->stall);
  if (!m->log) relaxed_store(&set->overflowed, true);
  return m->log;
}

block_list remembered_set_take(remembered_set *set, thread_list *threads) {
  for (mutator *m = threads->all; m; m = m->next) remembered_set_flush(set, m);
  block_list logs = set->full;
  set->full = (block_list){0};
  relaxed_store(&set->blocks, 0);
  relaxed_store(&set->overflowed, false);
  return logs;
}
