#include "art_heap/attachments.h"

#include <stdlib.h>

#include "art_heap/attach.h"
#include "art_heap/heap.h"

typedef struct attachments {
  mutator *first;  // in the order of their heaps' addresses
  unsigned running;
  bool straddles;  // it is the straddler of every heap that it runs in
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

void attachments_forget(mutator *m) {
  attachments_give_way(m);
  free(m->attachments);
}

// ---- Running in several. The heap's own thread has no list.

bool attachments_note_running(mutator *m) {
  if (!m->attachments) return false;
  m->attachments->straddles = false;
  return m->attachments->running++;
}

void attachments_note_blocked(mutator *m) {
  if (m->attachments) m->attachments->running--;
}

static bool becomes_straddler(mutator *m) {
  mutator *holder = NULL;
  return atomic_compare_exchange_strong(&m->heap->straddler, &holder, m) || holder == m;
}

// Two that try at once go in the same order, so one of them succeeds.
bool attachments_may_wait(mutator *m) {
  attachments *own = m->attachments;
  if (!own || own->running == 1 || own->straddles) return true;
  for (mutator *each = own->first; each; each = each->next_attachment) {
    if (!each->block_depth && !becomes_straddler(each)) return false;
  }
  return own->straddles = true;
}

void attachments_give_way(mutator *m) {
  atomic_compare_exchange_strong(&m->heap->straddler, &m, NULL);
}
