#include "art_heap/tasks.h"

#include <errno.h>
#include <sched.h>

#include "art_heap/attach.h"
#include "art_heap/heap.h"

#define SOONEST_RETRY_NS MILLISECOND
#define LATEST_RETRY_NS SECOND

// ---- The queue

void tasks_init(task_queue *tasks) {
  for (task_kind kind = 0; kind < TASK_KINDS; kind++) tasks->due_ns[kind] = NEVER;
  events_init(&tasks->unheard);
  tasks->ledger.events = &tasks->unheard;
}

static task_kind first_task(task_queue *tasks, uint64_t *due_ns) {
  task_kind first = 0;
  *due_ns = NEVER;
  for (task_kind kind = 0; kind < TASK_KINDS; kind++) {
    uint64_t kind_due_ns = atomic_load(&tasks->due_ns[kind]);
    if (kind_due_ns >= *due_ns) continue;
    first = kind;
    *due_ns = kind_due_ns;
  }
  return first;
}

static uint64_t first_due_ns(task_queue *tasks) {
  uint64_t due_ns;
  first_task(tasks, &due_ns);
  return due_ns;
}

// Leaves alone a time that somebody has set since the task began.
static void retry_after(art_heap *heap, task_kind kind, uint64_t delay_ns) {
  uint64_t unset = NEVER, due_ns = steering_now(&heap->parts.clock) + delay_ns;
  atomic_compare_exchange_strong(&heap->tasks.due_ns[kind], &unset, due_ns);
}

// ---- Running tasks

static void run_policy_timer(mutator *m) {
  art_heap *heap = m->heap;
  if (!tasks_may_collect(m, TASK_POLICY_TIMER)) return;
  bool was_claimed = atomic_load(&heap->cycles.claimed);
  cycles_tick(m);
  // Without a daemon, a cycle would stand still for as long as the program does.
  if (!was_claimed && m->is_internal && !heap_has_daemons(heap)) tasks_finish_cycle(m);
  tasks_reschedule(heap);
}

// With `busy`. Returns whether there was one.
static bool run_one(mutator *m) {
  static void (*const bodies[TASK_KINDS])(mutator * m) = {
      [TASK_PRESSURE] = life_cycle_relieve_pressure,
      [TASK_TRANSITION] = life_cycle_transition,
      [TASK_POLICY_TIMER] = run_policy_timer,
      [TASK_TRIM] = trim_unasked,
  };
  art_heap *heap = m->heap;
  uint64_t due_ns;
  task_kind kind = first_task(&heap->tasks, &due_ns);
  if (due_ns > steering_now(&heap->parts.clock)) return false;
  if (!atomic_compare_exchange_strong(&heap->tasks.due_ns[kind], &due_ns, NEVER)) return true;
  bodies[kind](m);
  if (tasks_are_stopping(heap)) retry_after(heap, kind, 0);
  return true;
}

// Bounded, since a task may be due again by the time it ends.
static bool run_due(mutator *m) {
  task_queue *tasks = &m->heap->tasks;
  if (atomic_exchange(&tasks->busy, true)) return false;
  for (int i = 0; i < TASK_KINDS && !tasks_are_stopping(m->heap) && run_one(m); i++) continue;
  atomic_store(&tasks->busy, false);
  return true;
}

void tasks_run_due(mutator *m) {
  art_heap *heap = m->heap;
  if (!relaxed_load(&heap->tasks.for_program) ||
      first_due_ns(&heap->tasks) > steering_now(&heap->parts.clock)) {
    return;
  }
  stall_note(&m->stall, ART_STALL_ASSIST);
  int saved = errno;  // an embedder may read it after art_unblock
  run_due(m);
  errno = saved;
}

// ---- The thread

static bool attach_and_run_due(art_heap *heap) {
  mutator *m = attach_internal(heap, &heap->tasks.ledger);
  if (!m) return false;
  bool ran = run_due(m);
  detach(m);
  return ran;
}

static void serve(void *context) {
  art_heap *heap = context;
  task_queue *tasks = &heap->tasks;
  for (uint64_t retry_ns = SOONEST_RETRY_NS;;) {
    uint32_t ticket = bell_ticket(&tasks->bell);
    if (tasks_are_stopping(heap)) return;
    uint64_t due_ns = first_due_ns(tasks), now_ns = steering_now(&heap->parts.clock);
    if (due_ns > now_ns) {
      bell_wait(&tasks->bell, ticket, 0, due_ns == NEVER ? BELL_FOREVER : due_ns - now_ns);
    } else if (attach_and_run_due(heap)) {
      retry_ns = SOONEST_RETRY_NS;
    } else {
      bell_wait(&tasks->bell, ticket, 0, retry_ns);
      retry_ns = MIN(2 * retry_ns, LATEST_RETRY_NS);
    }
  }
}

// After a refusal it tries again only when it is resumed, since trying takes long.
static void start_if_needed(art_heap *heap) {
  task_queue *tasks = &heap->tasks;
  task_state threadless = TASKS_THREADLESS;
  if (atomic_load(&tasks->for_program) || first_due_ns(tasks) == NEVER ||
      !atomic_compare_exchange_strong(&tasks->state, &threadless, TASKS_STARTING)) {
    return;
  }
  bool started = !heap->options.seeded &&
                 own_thread_start(&tasks->thread, "HeapTasks", &heap->cores, serve, heap);
  atomic_store(&tasks->for_program, !started);
  atomic_store(&tasks->state, started ? TASKS_THREADED : TASKS_THREADLESS);
}

void tasks_stop(art_heap *heap) {
  task_queue *tasks = &heap->tasks;
  task_state state;
  do {
    while ((state = atomic_load(&tasks->state)) == TASKS_STARTING) sched_yield();
  } while (!atomic_compare_exchange_strong(&tasks->state, &state, TASKS_STOPPED));
  atomic_store(&tasks->for_program, false);
  bell_ring(&tasks->bell);
  bell_ring(&heap->parts.waiter_bell);
  if (state == TASKS_THREADED) own_thread_join(&tasks->thread);
  // A thread of the program's may be in a task.
  while (atomic_load(&tasks->busy)) bell_wait(&tasks->bell, bell_ticket(&tasks->bell), 0, SLICE_NS);
}

void tasks_resume(art_heap *heap) {
  atomic_store(&heap->tasks.state, TASKS_THREADLESS);
  start_if_needed(heap);
}

// ---- Scheduling

void tasks_schedule(art_heap *heap, task_kind kind, uint64_t due_ns) {
  // If the task is only put off, the thread finds that out when it wakes.
  if (atomic_exchange(&heap->tasks.due_ns[kind], due_ns) <= due_ns) return;
  bell_ring(&heap->tasks.bell);
  start_if_needed(heap);
}

void tasks_schedule_after(art_heap *heap, task_kind kind, uint64_t delay_ns) {
  uint64_t now_ns = steering_now(&heap->parts.clock);
  tasks_schedule(heap, kind, now_ns + MIN(delay_ns, NEVER - 1 - now_ns));
}

void tasks_reschedule(art_heap *heap) {
  uint64_t due_ns;
  do {  // another thread may be here with a newer time
    due_ns = cycles_timer_due_ns(heap);
    tasks_schedule(heap, TASK_POLICY_TIMER, due_ns);
  } while (due_ns != cycles_timer_due_ns(heap));
}

// ---- For a task

bool tasks_are_stopping(const art_heap *heap) {
  return atomic_load(&heap->tasks.state) == TASKS_STOPPED;
}

bool tasks_may_stop_waiting(art_heap *heap, uint64_t releases) {
  return tasks_are_stopping(heap) || !atomic_load(&heap->cycles.claimed) ||
         atomic_load(&heap->cycles.releases) != releases;
}

bool tasks_finish_cycle(mutator *m) {
  cycles_help_until(m, tasks_may_stop_waiting, atomic_load(&m->heap->cycles.releases));
  return !tasks_are_stopping(m->heap);
}

// Unlike a handshake, this request has nobody waiting on it, so check mode does not time it. Any
// safepoint clears it. Returns whether a thread has it.
static bool roll_has_absentees(mutator *self, bool calls) {
  thread_list *threads = &self->heap->parts.threads;
  bool any = false;
  lock(&threads->lock, NULL);
  for (mutator *m = threads->all; m; m = m->next) {
    if (m == self || !m->running) continue;
    if (calls) mutator_request(m, REQUEST_SHARE);
    any |= (mutator_requests(m) & REQUEST_SHARE) != 0;
  }
  unlock(&threads->lock);
  return any;
}

bool tasks_may_collect(mutator *m, task_kind kind) {
  task_queue *tasks = &m->heap->tasks;
  uint64_t now_ns = clock_now();
  // A roll that its task has stopped asking about says nothing of the present.
  bool calls = now_ns > tasks->roll_expires_ns;
  if (!roll_has_absentees(m, calls)) {
    tasks->roll_expires_ns = 0;
    return true;
  }
  if (calls) tasks->roll_called_ns = now_ns;
  tasks->roll_expires_ns = now_ns + 2 * LATEST_RETRY_NS;
  uint64_t waited_ns = now_ns - tasks->roll_called_ns;
  retry_after(m->heap, kind, clamp(waited_ns / 2, SOONEST_RETRY_NS, LATEST_RETRY_NS));
  return false;
}
