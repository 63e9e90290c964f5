// What an app tells the heap about its life, and the limits of its device. Part of artheap.h.
//
// Work that comes later, or that no thread waits for, is done by a thread that the heap starts when
// it first has some. Under -XX:GcSeed, or if the system refuses that thread, the program's own
// threads do it in their calls that may collect.
#ifndef ARTHEAP_LIFE_CYCLE_H
#define ARTHEAP_LIFE_CYCLE_H

// ---- Foreground and background

typedef enum { ART_FOREGROUND, ART_BACKGROUND } art_process_state;

// A heap starts in the foreground. In the background it grows less, and after -XX:BackgroundDelayMs
// it is compacted, where the collector can, and its free pages go back to the system. A return to
// the foreground cancels that, and saying ART_BACKGROUND again restarts the delay. Does not wait or
// collect.
void art_set_process_state(art_heap *heap, art_process_state state);

// ---- Giving memory back

// Gives the heap's free pages back to the system now. Starts no collection, but may collect.
// Fails only if the thread is blocked.
art_status art_trim(art_mutator *m);

typedef enum {
  ART_PRESSURE_LOW,       // trim
  ART_PRESSURE_MODERATE,  // run a full collection first
  ART_PRESSURE_CRITICAL,  // and have it compact all it can, and clear soft references
} art_pressure;

// Says that the host is short of memory. Does not wait or collect; of the reports that have not yet
// been acted on, the gravest counts.
void art_memory_pressure(art_heap *heap, art_pressure level);

// Whether a move to the background, or a report of pressure, is yet to be seen through.
bool art_has_pending_work(art_heap *heap);

// ---- Idle time

// Lends the thread to the heap until `deadline_ns` on CLOCK_MONOTONIC, and returns by then, or as
// soon as there is nothing useful to do. The heap works on the running collection, starts one that
// is nearly due if it should fit, and gets pages ready. The time is not a stall. May collect. Fails
// only if the thread is blocked.
art_status art_idle(art_mutator *m, uint64_t deadline_ns);

// ---- Limits

// The growth limit that the heap was created with, and the most that it can be raised to, in MiB.
size_t art_memory_class(const art_heap *heap);
size_t art_large_memory_class(const art_heap *heap);

// One raises the growth limit to -Xmx, as largeHeap does; the other cuts -Xmx to the growth limit.
// Either leaves the two equal for good. Neither waits or collects.
void art_clear_growth_limit(art_heap *heap);
void art_clamp_growth_limit(art_heap *heap);

#endif
