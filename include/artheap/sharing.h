// Giving a graph to others: a copy for another heap, or the graph itself once it is frozen. Part of
// artheap.h.
//
// A graph is a value and all that it reaches. It must have no reference, queue or ephemeron, or
// the call fails with ART_BAD_ARGUMENT. These calls do not recurse, and poll as they go. While they
// run they take 8 bytes of the heap for each object, so they may collect, and fail as art_new does.
#ifndef ARTHEAP_SHARING_H
#define ARTHEAP_SHARING_H

// ---- Copying between isolates
//
// A copy keeps sharing, cycles, plain fields and values that are no references. Its objects are
// new: they have their own identity hashes and no finalizers, and are not frozen, interned or
// non-moving.

// A graph outside any heap. It never changes, and any thread may unpack it, any number of times.
typedef struct art_parcel art_parcel;

// Returns NULL, with ART_BAD_ARGUMENT, if a type has a destructor, since what such an object owns
// would be freed twice.
art_parcel *art_pack(art_mutator *m, art_value value);

// Makes the graph in this thread's heap, and sets `*value`. ART_BAD_ARGUMENT means that the heap
// has another encoding, or for some object no type with the same name, kind and layout.
art_status art_unpack(art_mutator *m, const art_parcel *parcel, art_value *value);

// Ignores NULL.
void art_parcel_free(art_parcel *parcel);

// Both at once, for a thread that is running in one heap and blocked in the other. It then is
// running in `to` and blocked in `from`, even after a failure, which art_last_error(to) explains.
// If it was not so to begin with, nothing changes and the result is ART_BAD_STATE.
art_status art_copy_graph(art_mutator *to, art_mutator *from, art_value value, art_value *copy);

// ---- Freezing
//
// Under -Xgc:KN an object is its own thread's until it is frozen. A store into a frozen object, or
// one that would share an object that is not, then does nothing but set art_last_error.

// Makes the object and all that it reaches immutable for good; after a failure, none of them. The
// program must not change a frozen object, nor one that is being frozen.
art_status art_freeze(art_mutator *m, void *object);

// For a VM to test before it writes to an object, since the heap does not see plain fields.
ART_INLINE bool art_is_frozen(const void *object);

#endif
