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
  _Atomic bool stopping;
  _Atomic bool tending_pages;
  _Atomic bool standing_aside;  // a hint: the program has every core, and must do the work
} daemon_pool;

// For one thread at a time, in turn, while others use the heap. Starting returns false if the
// system refuses, and stopping is right even then. Until they start again, cycles are left to the
// program.
bool daemons_start(art_heap *heap);
void daemons_stop(art_heap *heap);

// After a slow allocation: wakes one if the heap is about to grow into untouched pages, or to need
// room for a large object. Also counts as activity for trimming.
void daemons_keep_ahead(art_heap *heap);

// Any thread. Includes those that have been stopped.
uint64_t daemons_cpu_ns(art_heap *heap);
