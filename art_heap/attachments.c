#include "art_heap/attachments.h"

#include <stdlib.h>

#include "art_heap/attach.h"
#include "art_heap/heap.h"

typedef struct attachments {
  mutator *first;  // in the order of their heaps' addresses
  unsigned running;
  bool is_exiting;
} attachments;

// All that heaps share, since nothing else can tell one that a thread is running in another.
static _Atomic pthread_key_t key_plus_one;

static pthread_key_t key(void) {
  return atomic_load(&key_plus_one) - 1;
}

// It waits for the second round of destructors, so that the program's may still use the heap, and
// detach from it.
static void detach_at_exit(void *context) {
  attachments *own = context;
  bool was_put_off = own->is_exiting;
  own->is_exiting = true;
  if (!was_put_off && pthread_setspecific(key(), own) == 0) return;
  for (mutator *m = own->first, *next; m; m = next) {
    next = m->next_attachment;
    detach_exiting(m);
  }
}

bool attachments_start(void) {
  if (atomic_load(&key_plus_one)) return true;
  pthread_key_t made, none = 0;
  if (pthread_key_create(&made, detach_at_exit) != 0) return false;
  if (!atomic_compare_exchange_strong(&key_plus_one, &none, made + 1)) pthread_key_delete(made);
  return true;
}

// ---- The list

static mutator **place_of(attachments *own, const art_heap *heap) {
  mutator **link = &own->first;
  while (*link && (uintptr_t)(*link)->heap < (uintptr_t)heap) link = &(*link)->next_attachment;
  return link;
}

mutator *attachment_to(const art_heap *heap) {
  attachments *own = pthread_getspecific(key());
  mutator *m = own ? *place_of(own, heap) : NULL;
  return m && m->heap == heap ? m : NULL;
}

bool attachments_add(mutator *m) {
  attachments *own = pthread_getspecific(key());
  if (!own) {
    own = calloc(1, sizeof *own);
    if (!own || pthread_setspecific(key(), own) != 0) {
      free(own);
      return false;
    }
  }
  mutator **link = place_of(own, m->heap);
  m->attachments = own;
  m->next_attachment = *link;
  *link = m;
  return true;
}

void attachments_remove(mutator *m) {
  attachments *own = m->attachments;
  if (!own) return;
  mutator **link = &own->first;
  while (*link != m) link = &(*link)->next_attachment;
  *link = m->next_attachment;
  if (own->first) return;
  pthread_setspecific(key(), NULL);
  free(own);
}

// ---- Running in several. The heap's own thread has no list.

// Relaxed, as is the look at the count: one that is late only refuses a thread that was racing.
static void leave_straddlers(mutator *m) {
  if (m->straddles) relaxed_sub(&m->heap->straddlers, 1);
  m->straddles = false;
}

static void stop_straddling(const attachments *own) {
  for (mutator *each = own->first; each; each = each->next_attachment) leave_straddlers(each);
}

bool attachments_note_running(mutator *m) {
  if (!m->attachments) return false;
  stop_straddling(m->attachments);
  return m->attachments->running++;
}

void attachments_note_blocked(mutator *m) {
  if (!m->attachments) return;
  stop_straddling(m->attachments);
  m->attachments->running--;
}

// The locks make it one step, so of two that try at once one succeeds. Everybody takes them in the
// same order, and no pause can hold one for long while this thread runs in its heap.
bool attachments_may_wait(mutator *m) {
  const attachments *own = m->attachments;
  if (!own || own->running == 1 || m->straddles) return true;
  unsigned contested = 0;
  for (mutator *each = own->first; each; each = each->next_attachment) {
    if (each->block_depth) continue;
    lock(&each->heap->parts.threads.lock, NULL);
    contested += relaxed_load(&each->heap->straddlers) > 0;
  }
  for (mutator *each = own->first; each; each = each->next_attachment) {
    if (each->block_depth) continue;
    each->straddles = contested < 2;
    relaxed_add(&each->heap->straddlers, each->straddles);
    unlock(&each->heap->parts.threads.lock);
  }
  return m->straddles;
}

void attachments_forget(mutator *m) {
  leave_straddlers(m);
  free(m->attachments);
}
