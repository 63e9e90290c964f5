// The moments at which it matters what another thread does next. Any thread.
//
// A checked build calls `art_race_point` at each, if the program defines one. The tests do, to hold
// a thread there (tests/support/delays.h). In a release build a point is no code at all.
#pragma once

typedef enum {
  // ---- For each object or slot
  RACE_COPIED,   // and the forwarding address is not yet in the header
  RACE_WON,      // others can see it copied or marked, and it is not yet queued
  RACE_HEAL,     // the slot may have been stored into since it was read
  RACE_STORE,    // the barrier is done, and the store is not
  RACE_VERDICT,  // a referent's fate is known, and its reference not yet changed
  RACE_KEY,      // an ephemeron is about to wait for its key, or a key to release it
  RACE_REFILL,   // memory has been taken, and is not yet zeroed or marked

  // ---- For each slice of work, call of the API, or find of a barrier
  RACE_WEAK_READ,  // the referent has been read, and not yet kept alive
  RACE_JOIN,       // a barrier has met an unmarked object, and the trace does not know yet
  RACE_INTERN,     // an entry is in only one of the table and the collector's list
  RACE_FINALIZER,  // its record is off the list, and its object not yet through the barrier
  RACE_PIN,        // there is a handle, and no count on the region
  RACE_JOINING,    // for what a barrier has found, when nothing yet holds the trace open for it
  RACE_JOINED,     // in order to trace, whatever the phase is by now
  RACE_LEAVE,      // just before, and again before the other tracers are called in
  RACE_LOG,        // a full log has been handed over, and the next not yet begun
  RACE_CLAIMED,    // a blocked thread's roots or a parked set, not yet visited
  RACE_RESUMED,    // a root set is the thread's, and not yet through the barrier
  RACE_ANSWER,     // to a handshake or a pause, not yet given
  RACE_UNBLOCKED,  // and its roots not yet forwarded
  RACE_POSTED,     // a handshake
  RACE_SWEEP,      // memory is known to be dead, and not yet free for allocation

  // ---- For each cycle
  RACE_PHASE,       // on either side of a change
  RACE_ARMED,       // the trace is open, and the remembered set not yet sealed
  RACE_CHECKPOINT,  // threads have been asked for their roots
  RACE_STOP,        // the regions have their labels, and the threads still run
  RACE_FLIPPED,     // the threads run again, and the one that flipped has done nothing since
  RACE_CONFIRM,     // all have answered a proposed end of marking
  RACE_ENDED,       // marking has, and the load barriers are still on

  // ---- For each object that is frozen
  RACE_FLAGGED,  // and perhaps not yet all that it reaches

  RACE_POINT_COUNT,
} race;

#ifdef ART_CHECKED
// It may be called with the heap's locks held, so it must not use the heap.
__attribute__((weak, visibility("default"))) void art_race_point(race point);
#define RACE_POINT(point) (art_race_point ? art_race_point(point) : (void)0)
#else
#define RACE_POINT(point) ((void)sizeof(point))
#endif
