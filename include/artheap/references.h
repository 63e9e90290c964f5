// References that do not keep their objects alive, and ways to learn of a death. Part of artheap.h.
//
// When an object is no longer strongly reachable, a cycle does these in order:
//  1. clears the weak references to it, and the soft ones if memory has run out;
//  2. makes its finalizers due, which keeps it and all that it reaches alive until they have run;
//  3. once nothing keeps it, clears its phantom references, ephemerons and intern entry, and runs
//     its destructor.
// Between 1 and 3, reading an ephemeron's key or finding an interned object revives it, as a
// finalizer could. Its weak references may be cleared all the same, even one that has just been
// read. A young cycle does this for young objects only. No read here ever waits for a cycle.
// Under -Xgc:ARC an object gets to 1 only once all that refer to it have got past 3. So it does
// under -Xgc:KN, except in a cycle.
#ifndef ARTHEAP_REFERENCES_H
#define ARTHEAP_REFERENCES_H

// These are objects like any other: they move, and need a root or a slot.
typedef struct art_reference art_reference;
typedef struct art_queue art_queue;
typedef struct art_ephemeron art_ephemeron;

typedef enum { ART_SOFT, ART_WEAK, ART_PHANTOM } art_strength;

// ---- References and queues. Those that end in _new may collect, and fail as art_new does.

// When the collector clears it, it goes on `queue`, unless that is NULL or it has died itself.
// `note` is any value, held strongly, that says what to do then.
art_reference *art_reference_new(art_mutator *m, art_strength strength, void *referent,
                                 art_queue *queue, art_value note);

// NULL once it is cleared, and always for a phantom one.
void *art_reference_get(art_mutator *m, art_reference *reference);

// Unlike comparing with art_reference_get, this keeps nothing alive. NULL asks "is it cleared?".
bool art_reference_refers_to(art_mutator *m, art_reference *reference, const void *object);

// For good, and without putting it on its queue.
void art_reference_clear(art_mutator *m, art_reference *reference);
art_value art_reference_note(art_mutator *m, art_reference *reference);

art_queue *art_queue_new(art_mutator *m);

// Takes a cleared reference off the queue, in no particular order, or returns NULL.
art_reference *art_queue_poll(art_mutator *m, art_queue *queue);

// ---- Ephemerons: the value is kept only as long as something else keeps the key. A weak map's
// entry.

art_ephemeron *art_ephemeron_new(art_mutator *m, void *key, art_value value);

// NULL and 0 once the key has died. Setting then does nothing.
void *art_ephemeron_key(art_mutator *m, art_ephemeron *ephemeron);
art_value art_ephemeron_value(art_mutator *m, art_ephemeron *ephemeron);
void art_ephemeron_set(art_mutator *m, art_ephemeron *ephemeron, art_value value);

// ---- Finalizers

// Runs once, like any code of the program's: it may allocate, block, or revive its object. The
// object is a plain pointer, and needs a root across a call that may collect.
typedef void art_finalizer(art_mutator *m, void *object, void *context);

// An object may have several. May collect, and fails as art_new does.
art_status art_add_finalizer(art_mutator *m, void *object, art_finalizer *finalizer, void *context);

// Runs up to `most` of those that are due, on this thread, and returns how many. The heap never
// runs one itself. May collect.
size_t art_run_finalizers(art_mutator *m, size_t most);

// Sleeps, blocked, until one is due or the time is up. Returns whether one is due. May collect.
bool art_wait_for_finalizers(art_mutator *m, uint64_t timeout_ns);

// ---- Interning: a weak set that makes equal objects of one type into one. What equality depends
// on must not change afterwards.

// Runs under the table's lock. It may read the candidate and load its slots, and no more.
typedef bool art_equals(art_mutator *m, const void *candidate, const void *key);

// The interned object of that type and hash for which `equals` holds, or NULL. Does not collect.
void *art_intern_find(art_mutator *m, const art_type *type, uint64_t hash, art_equals *equals,
                      const void *key);

// Returns the interned object that equals this one, or interns this one and returns it. `equals`
// gets the object as its key; NULL compares contents as art_intern does. May collect, and fails as
// art_new does.
void *art_intern_add(art_mutator *m, void *object, uint64_t hash, art_equals *equals);

// The same, for objects that are equal when their bytes are, and their slots hold the same values.
void *art_intern(art_mutator *m, void *object);

#endif
