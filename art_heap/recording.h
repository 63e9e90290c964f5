// Recording a run, for its result and its trace. Events go into memory of a fixed size; a thread of
// the recorder's own samples the heap's size and does all the writing to files.
//
// In a heap that does not record, all of these do nothing.
#pragma once

#include "mutators/mutator.h"

typedef struct recorder recorder;

// As a heap is put together: first of all, since it may measure the machine; before the first
// event; and last of all, so that a heap that cannot be made touches no file.
bool recording_init(art_heap *heap, const art_config *config, art_error *error);
void recording_subscribe(art_heap *heap);
bool recording_start(art_heap *heap, art_error *error);

// After the last cycle, and before the collector goes: completes the files, and logs a failure.
void recording_destroy(art_heap *heap);

// For a thread of the program's: before it is added to the list, which may fail for want of memory;
// once it has its number; and after its last stall.
bool recording_prepare_thread(mutator *m);
void recording_add_thread(mutator *m);
void recording_remove_thread(mutator *m);

// Before a fork, which the recorder's thread runs through. One that is still starting may hold a
// lock of ASan's allocator, which unlike libc's would stay locked in the child.
void recording_await_thread(art_heap *heap);

// These are outside all other locks.
void recording_each_lock(art_heap *heap, void (*act)(pthread_mutex_t *mutex));

// The child of art_fork keeps the record so far, and writes only files whose names have its id.
void recording_restart_in_child(mutator *m);
