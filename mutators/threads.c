#include "mutators/threads.h"

#include "base/address_space.h"
#include "base/check.h"
#include "base/race_points.h"
#include "mutators/roots.h"

void threads_init(thread_list *threads) {
  *threads = (thread_list){.lock = LOCK_INITIALIZER};
}

// ---- With the lock held

static void wait_for(thread_list *threads, bell *b, uint64_t most_ns) {
  uint32_t ticket = bell_ticket(b);
  unlock(&threads->lock);
  uint64_t patience_ns = threads_check_patience(threads);
  bell_wait(b, ticket, BELL_SPIN_NS, MIN(patience_ns, most_ns));
  lock(&threads->lock, NULL);
}

// Returns whether the request is new.
static bool ask(const thread_list *threads, mutator *m, uint32_t request) {
  if (threads->patience_ns && !(mutator_requests(m) & (REQUEST_STOP | REQUEST_ANSWER))) {
    m->asked_ns = clock_now();
  }
  return mutator_request(m, request);
}

static bool answer(thread_list *threads, mutator *self) {
  bool asked = mutator_clear_request(self, REQUEST_ANSWER);
  if (asked) atomic_fetch_sub(&threads->unanswered, 1);
  return asked;
}

static void start_returning(thread_list *threads, mutator *self) {
  threads->returning += !self->returning;
  self->returning = true;
}

static bool stop_running(thread_list *threads, mutator *self) {
  CHECK(self->running && !self->roots_left);
  self->running = false;
  relaxed_store(&threads->running, threads->running - 1);
  // Unless they were demanded, the pause will see to them.
  bool owes = mutator_clear_request(self, REQUEST_ROOTS) && relaxed_load(&threads->owing_roots);
  if (owes && !roots_expose(self)) threads_note_roots_paid(threads);
  if (owes) threads->next_to_claim = threads->all;
  if (mutator_clear_request(self, REQUEST_STOP)) bell_ring(&threads->stopped);
  return answer(threads, self) || owes;
}

static void unlock_and_release(thread_list *threads) {
  bool anyone = threads->returning;
  unlock(&threads->lock);
  if (anyone) bell_ring(&threads->released);
}

// In check mode every load goes slow all the time.
static void tell_tracing(const thread_list *threads, mutator *m) {
  unsigned to_overwrite = threads->tracing & TRACING_SNAPSHOT ? LABEL_MARK : 0;
  unsigned to_load = threads->tracing ? LABEL_EVACUATE : 0;
  if (m->checker || (threads->tracing & TRACING_LOADS)) to_load = ART_TABLE_TRACED;
  __atomic_store_n(&m->fast.slow_to_load, to_load, __ATOMIC_RELAXED);
  __atomic_store_n(&m->fast.slow_to_overwrite, to_overwrite, __ATOMIC_RELAXED);
}

// ---- Coming and going

void threads_add(thread_list *threads, mutator *self) {
  lock(&threads->lock, NULL);
  self->id = self->is_internal ? 0 : ++threads->last_id;
  self->next = threads->all;
  self->link = &threads->all;
  if (self->next) self->next->link = &self->next;
  threads->all = self;
  tell_tracing(threads, self);
  unlock(&threads->lock);
}

void threads_remove(thread_list *threads, mutator *self) {
  lock(&threads->lock, NULL);
  if (threads->next_to_claim == self) threads->next_to_claim = self->next;
  *self->link = self->next;
  if (self->next) self->next->link = self->link;
  unlock(&threads->lock);
}

unsigned threads_count(thread_list *threads) {
  unsigned count = 0;
  lock(&threads->lock, NULL);
  for (const mutator *m = threads->all; m; m = m->next) count += !m->is_internal;
  unlock(&threads->lock);
  return count;
}

bool threads_block(thread_list *threads, mutator *self, bool briefly) {
  RACE_POINT(RACE_ANSWER);
  lock(&threads->lock, &self->stall);
  bool answered = stop_running(threads, self);
  if (briefly) start_returning(threads, self);
  unlock(&threads->lock);
  if (!briefly) bell_ring(&threads->eased);
  return answered;
}

// A pause that is still waiting for threads may be waiting, by way of another heap, for one that
// runs there. Such a thread joins those that have yet to stop.
static bool slips_in(const thread_list *threads, const mutator *self) {
  return self->runs_elsewhere && threads->running > (threads->pauser ? 1 : 0);
}

void threads_unblock(thread_list *threads, mutator *self) {
  lock(&threads->lock, &self->stall);
  start_returning(threads, self);
  while ((threads->paused && !slips_in(threads, self)) || threads->exclusive ||
         self->roots_claimed) {
    unsigned outer = stall_enter(&self->stall, threads->paused ? ART_STALL_PAUSE : ART_STALL_LOCK);
    wait_for(threads, &threads->released, BELL_FOREVER);
    stall_leave(&self->stall, outer);
  }
  self->returning = false;
  threads->returning--;
  self->running = true;
  relaxed_store(&threads->running, threads->running + 1);
  if (threads->paused) ask(threads, self, REQUEST_STOP);
  unlock(&threads->lock);
  RACE_POINT(RACE_UNBLOCKED);
}

// ---- Pauses

// With the lock held. Returns false if a thread still runs after `most_ns`.
static bool stop_within(thread_list *threads, mutator *self, uint64_t most_ns) {
  CHECK(!threads->paused);
  threads->paused = true;
  for (mutator *m = threads->all; m; m = m->next) {
    if (m->running && m != self) ask(threads, m, REQUEST_STOP);
  }
  uint64_t start_ns = most_ns == BELL_FOREVER ? 0 : clock_now();
  while (threads->running > (self ? 1 : 0)) {
    uint64_t left_ns = start_ns ? excess(most_ns, clock_now() - start_ns) : BELL_FOREVER;
    if (!left_ns) return false;
    wait_for(threads, &threads->stopped, left_ns);
    threads->stopped_ns = clock_now();
  }
  return true;
}

static void lock_to_pause(thread_list *threads, mutator *self) {
  unsigned outer = stall_enter(stall_of(self), ART_STALL_PAUSE);
  lock(&threads->lock, NULL);
  threads->pauser = stall_of(self);
  threads->pauser_outer = outer;
}

void threads_stop(thread_list *threads, mutator *self) {
  lock_to_pause(threads, self);
  stop_within(threads, self, BELL_FOREVER);
}

static bool any_yet_to_stop(const thread_list *threads) {
  const mutator *m = threads->all;
  while (m && !(mutator_requests(m) & REQUEST_STOP)) m = m->next;
  return m;
}

uint64_t threads_stop_gently(thread_list *threads, mutator *self) {
  lock_to_pause(threads, self);
  for (uint64_t most_ns = 2 * MILLISECOND;; most_ns *= 2) {
    uint64_t requested_ns = clock_now();
    if (stop_within(threads, self, most_ns)) return requested_ns;
    threads->paused = false;
    bell_ring(&threads->released);
    while (any_yet_to_stop(threads)) wait_for(threads, &threads->stopped, BELL_FOREVER);
  }
}

mutator *threads_keep_only(thread_list *threads, mutator *self) {
  *self->link = self->next;
  mutator *others = threads->all;
  self->next = NULL;
  self->link = &threads->all;
  threads->all = self;
  threads->next_to_claim = NULL;
  threads->returning = 0;
  return others;
}

void threads_linger(thread_list *threads) {
  unlock(&threads->lock);
}

void threads_end_lingering(thread_list *threads) {
  lock(&threads->lock, NULL);
}

void threads_resume(thread_list *threads) {
  stall *pauser = threads->pauser;
  unsigned outer = threads->pauser_outer;
  threads->paused = false;
  unlock_and_release(threads);
  stall_leave(pauser, outer);
}

// ---- Handshakes

static void post(thread_list *threads, mutator *self) {
  for (mutator *m = threads->all; m; m = m->next) {
    if (m == self) {
      answer(threads, m);
    } else if (m->running && ask(threads, m, REQUEST_ANSWER)) {
      atomic_fetch_add(&threads->unanswered, 1);
    }
  }
}

void threads_post(thread_list *threads, mutator *self) {
  lock(&threads->lock, stall_of(self));
  post(threads, self);
  unlock(&threads->lock);
  RACE_POINT(RACE_POSTED);
}

void threads_answer(thread_list *threads, mutator *self) {
  RACE_POINT(RACE_ANSWER);
  lock(&threads->lock, &self->stall);
  answer(threads, self);
  unlock(&threads->lock);
}

uint64_t threads_check_patience(thread_list *threads) {
  if (!threads->patience_ns) return BELL_FOREVER;
  lock(&threads->lock, NULL);
  uint64_t now_ns = clock_now();
  for (const mutator *m = threads->all; m; m = m->next) {
    bool asked = mutator_requests(m) & (REQUEST_STOP | REQUEST_ANSWER);
    if (asked && now_ns - m->asked_ns > threads->patience_ns) {
      threads->overdue(m, now_ns - m->asked_ns);
    }
  }
  unlock(&threads->lock);
  return threads->patience_ns / 4;
}

// ---- Roots

size_t threads_expose_roots(thread_list *threads, tracing_barriers tracing) {
  size_t count = 0;
  threads->tracing = tracing;
  for (mutator *m = threads->all; m; m = m->next) {
    tell_tracing(threads, m);
    CHECK(!m->roots_left && !m->roots_claimed);
    mutator_clear_request(m, REQUEST_ROOTS);
    count += roots_expose(m);
  }
  threads->next_to_claim = threads->all;
  return count;
}

void threads_ask_for_roots(thread_list *threads, mutator *self, termination *t) {
  size_t count = 0;
  lock(&threads->lock, stall_of(self));
  for (mutator *m = threads->all; m; m = m->next) {
    if (m->running && m != self) {
      mutator_request(m, REQUEST_ROOTS);
    } else {
      CHECK(!m->roots_left && !m->roots_claimed);
      count += roots_expose(m);
    }
  }
  threads->next_to_claim = threads->all;
  termination_add_sources(t, count);  // before any of them can wake and drop its own
  post(threads, self);
  unlock(&threads->lock);
  RACE_POINT(RACE_CHECKPOINT);
}

void threads_demand_roots(thread_list *threads, mutator *self) {
  lock(&threads->lock, stall_of(self));
  for (mutator *m = threads->all; m; m = m->next) {
    CHECK(!m->roots_left && !m->roots_claimed);
    if (m->running || roots_expose(m)) atomic_fetch_add(&threads->owing_roots, 1);
    if (m->running) mutator_request(m, REQUEST_ROOTS);
  }
  threads->next_to_claim = threads->all;
  post(threads, self);  // so that a thread that never polls is named
  unlock(&threads->lock);
}

void threads_set_tracing(thread_list *threads, mutator *self, tracing_barriers tracing) {
  lock(&threads->lock, stall_of(self));
  threads->tracing = tracing;
  for (mutator *m = threads->all; m; m = m->next) tell_tracing(threads, m);
  unlock(&threads->lock);
}

static bool sees_to_itself(const thread_list *threads, const mutator *m) {
  return m->running || (m->returning && !threads->paused);
}

mutator *threads_claim_roots(thread_list *threads, mutator *self) {
  lock(&threads->lock, stall_of(self));
  mutator *m = threads->next_to_claim;
  while (m && !m->roots_claimed && (sees_to_itself(threads, m) || !m->roots_left)) m = m->next;
  threads->next_to_claim = m;
  if (m && m->roots_claimed) m = NULL;
  if (m) m->roots_claimed = true;
  unlock(&threads->lock);
  return m;
}

void threads_release_roots(thread_list *threads, mutator *claimed, mutator *self) {
  lock(&threads->lock, stall_of(self));
  claimed->roots_claimed = false;
  unlock_and_release(threads);
}

// ---- Working alone

bool threads_go_exclusive(thread_list *threads, mutator *self) {
  lock(&threads->lock, &self->stall);
  bool alone = threads->running == 1 && !threads->returning;
  threads->exclusive = alone;
  unlock(&threads->lock);
  return alone;
}

void threads_end_exclusive(thread_list *threads, mutator *self) {
  lock(&threads->lock, &self->stall);
  threads->exclusive = false;
  unlock_and_release(threads);
}
