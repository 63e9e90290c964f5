// The collector's own threads. They take a cycle's steps, and between cycles fault pages in, or
// give them back, ahead of the program.
#pragma once

#include "art_heap/options.h"
#include "art_heap/own_thread.h"

typedef struct {
  art_heap *heap;
  struct worker *worker;
  own_thread thread;
} daemon_thread;

typedef struct {
  daemon_thread threads[MAX_GC_THREADS];
  _Atomic unsigned count;
  _Atomic bool started;  // written with the claim, and a hint without
  _Atomic bool stopping;
  _Atomic bool tending_pages;
  _Atomic bool standing_aside;  // a hint: the program has every core, and must do the work
} daemon_pool;

// They start when there is first work for them, so a short-lived heap has none. Both calls need the
// cycles' claim, or a heap that is being destroyed. If the system refuses a thread, cycles are left
// to the program, and it is asked again only after a stop.
void daemons_start(art_heap *heap);
void daemons_stop(art_heap *heap);

// After a slow allocation: wakes one if the heap is about to grow into untouched pages, or to need
// room for a large object. Also counts as activity for trimming.
void daemons_keep_ahead(art_heap *heap);

// Any thread. Includes those that have been stopped.
uint64_t daemons_cpu_ns(art_heap *heap);
