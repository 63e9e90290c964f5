// The collector's own threads. They take a cycle's steps, and between cycles fault pages in, or
// give them back, ahead of the program.
#pragma once

#include <pthread.h>

#include "art_heap/options.h"
#include "base/atomics.h"

typedef struct {
  art_heap *heap;
  struct worker *worker;
  pthread_t thread;
} daemon_thread;

typedef struct {
  daemon_thread threads[MAX_GC_THREADS];
  _Atomic unsigned count;
  _Atomic bool stopping;
  _Atomic bool tending_pages;
} daemon_pool;

// Returns false if the system refuses. Stopping is right even then.
bool daemons_start(art_heap *heap);
void daemons_stop(art_heap *heap);

// After a slow allocation: wakes one if the heap is about to grow into untouched pages, or to need
// room for a large object.
void daemons_keep_ahead(art_heap *heap);

uint64_t daemons_cpu_ns(const art_heap *heap);
