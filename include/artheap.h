// artheap: a managed heap. Its default collector is concurrent, generational and copying.
//
// Three rules keep an object safe:
//  1. Objects move. A plain pointer is good until this thread's next call that "may collect";
//     across such a call, hold the object in a root or a handle.
//  2. A reference inside an object is an art_slot, read by art_load and written by art_store.
//  3. An attached thread allocates or polls often, and brackets any wait with art_block and
//     art_unblock, because a collection starts only once every running thread has stopped for it.
// -Xgc:gcstress,check reports a broken rule at once. A call that may collect looks after its own
// arguments, but the caller's copies of them are stale afterwards.
//
// A function that takes an art_heap may be called by any thread. One that takes an art_mutator is
// for the thread that attached it. Wherever an art_error is asked for, NULL will do.
#ifndef ARTHEAP_H
#define ARTHEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "artheap/observe.h"
#include "artheap/policy.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#ifndef ART_INLINE
#define ART_INLINE static inline __attribute__((always_inline, unused))
#endif

typedef struct art_heap art_heap;
typedef struct art_mutator art_mutator;
typedef struct art_type art_type;

// ---- Errors

typedef enum {
  ART_OK,
  ART_OUT_OF_MEMORY,   // the heap's limit leaves no room
  ART_BAD_OPTION,      // an option is unknown or malformed
  ART_BAD_ARGUMENT,    // such as a slot outside its object
  ART_BAD_STATE,       // such as collecting while blocked
  ART_LIMIT_REACHED,   // too many roots, handles or types
  ART_SYSTEM_REFUSED,  // no address space, memory or thread for the heap's own needs
  ART_HEAP_CORRUPT,    // found by art_verify
  ART_FROZEN,          // a change to a frozen object
  ART_NOT_SHARED,      // under KN: another thread's object, which is not frozen
} art_status;

typedef struct {
  art_status status;
  char message[512];
} art_error;

// Why this thread's most recent failed call failed.
const art_error *art_last_error(const art_mutator *m);

// ---- Values

// Whatever 64 bits a VM keeps in a slot or a root. They are a reference exactly when their tag
// matches and their address is inside the heap, so C pointers, and numbers whose tag differs, need
// no special care.
typedef uint64_t art_value;

// A reference has `(value & mask) == tag`. The mask may take from the top 16 bits and the low 3.
// Within a group that it takes from, the other bits are the VM's own and survive a move; a group
// that it leaves alone must be zero. Plain pointers are {0, 0}, a low tag might be {1, 7}, and a
// NaN box {0xFFFC000000000000, 0xFFFC000000000000}.
typedef struct {
  art_value tag, mask;
} art_encoding;

// Calls that take or return an object add and remove the tag themselves, and take only this heap's
// objects or NULL. Calls that end in _value leave the bits alone.
ART_INLINE art_value art_box(const art_mutator *m, const void *object);
ART_INLINE void *art_unbox(art_value reference);

// ---- Heaps

// Any field may be left zero. Options are applied in this order, and the last one wins: `options`,
// the ARTHEAP_OPTIONS environment variable, `arguments`.
typedef struct {
  const char *options;           // the program's own settings, such as "-Xmx64m -Xgc:CC"
  const char *const *arguments;  // its user's settings, one option each
  size_t argument_count;
  bool start_at_limit;  // -Xms defaults to the limit in force, for a heap of fixed size
  art_encoding encoding;
  art_listener *listener;
  void *listener_context;
  const art_policy *policy;  // the program's own, unless -XX:GcPolicy= names another; it is copied
  const art_conditions *conditions;  // for a heap that records, if the program has measured them
} art_config;

// Whether a command-line argument is meant for the heap: it starts with -X or -verbose:.
bool art_is_option(const char *argument);

// Makes a heap, or returns NULL and says why. A NULL config means all defaults.
art_heap *art_heap_create(const art_config *config, art_error *error);

// Frees the heap with all its objects, types and roots, detaching the calling thread first. Runs
// the destructors that are left, but no finalizer. Returns ART_BAD_STATE, and does nothing, while
// another thread is attached.
art_status art_heap_destroy(art_heap *heap);

void art_heap_stats(art_heap *heap, art_stats *stats);

// ---- Threads

// Lets the calling thread use the heap. Returns NULL if it already does, or if the system refuses.
// To a heap, work in another heap is a wait like any other, so block in all but the one in use.
// Two threads that ran in the same two heaps at once could deadlock, so for the second the calls
// that may collect fail with ART_BAD_STATE.
art_mutator *art_attach(art_heap *heap, art_error *error);

// Drops the thread's roots and frees `m`. A thread that exits or is cancelled is detached for you.
// No call of the library's is a cancellation point, though a finalizer may have one.
void art_detach(art_mutator *m);

// Between these two the thread touches no object, root or handle, and the collector never waits
// for it. Pairs nest. May collect.
void art_block(art_mutator *m);
void art_unblock(art_mutator *m);

// Lets the collector have its turn; call it in long loops that do not allocate. May collect.
ART_INLINE void art_poll(art_mutator *m);

// ---- Types

// The first member of every fixed-size object. It belongs to the heap.
typedef struct {
  uint64_t bits;
} art_header;

// The first member of every object that ends in elements. `length` is read-only.
typedef struct {
  art_header header;
  size_t length;
} art_array;

// A field that may hold a reference.
typedef struct {
  art_value bits;
} art_slot;

typedef struct {
  const char *name;
  size_t offset;
} art_field;

#define ART_FIELD(type, field) \
  { #field, offsetof(type, field) }

// For an art_type_spec's initializer, in C: a list of ART_FIELDs, and its count.
#define ART_SLOTS(...) .slots = ART_FIELDS(__VA_ARGS__), .slot_count = ART_COUNT_FIELDS(__VA_ARGS__)
#define ART_ELEMENT_SLOTS(...) \
  .element_slots = ART_FIELDS(__VA_ARGS__), .element_slot_count = ART_COUNT_FIELDS(__VA_ARGS__)

// Frees what a dead object owns outside the heap. It runs inside the collector, on any thread, so
// it must be quick, must not follow the object's slots, and may call only art_external_sub.
typedef void art_destructor(void *object, void *context);

typedef struct {
  const char *name;
  size_t size;  // with the header; if there are elements, the offset of the first
  const art_field *slots;
  size_t slot_count;
  size_t element_size;             // 0 for a fixed-size object
  const art_field *element_slots;  // offsets within one element
  size_t element_slot_count;
  art_destructor *destructor;  // optional; such objects are never allocated inline
  void *destructor_context;
  uint8_t kind;  // the VM's own number for it, kept in each object's header
  // For a type with no slots, whose objects the program fills itself: past its header and length,
  // a new one may hold anything, old objects' bytes included. That spares the heap from zeroing it.
  bool unzeroed;
} art_type_spec;

// Describes a kind of object to the heap, at any time. The heap copies what it needs from `spec`.
// Objects are aligned to 8 bytes. Returns NULL for an impossible layout, or past 65,535 types,
// built-in ones included.
const art_type *art_define_type(art_heap *heap, const art_type_spec *spec, art_error *error);

// The two commonest arrays, and their types.
__extension__ typedef struct {
  art_array array;
  uint8_t at[];
} art_bytes;

__extension__ typedef struct {
  art_array array;
  art_slot at[];
} art_slots;

const art_type *art_bytes_type(const art_heap *heap);
const art_type *art_slots_type(const art_heap *heap);

ART_INLINE unsigned art_kind(const void *object);
const art_type *art_type_of(const art_mutator *m, const void *object);
const char *art_type_name(const art_type *type);

// The bytes that an object takes, header and rounding included. `length` is 0 for a fixed size.
size_t art_instance_size(const art_type *type, size_t length);

// ---- Allocation

// A new object, zeroed unless its type says otherwise, so under a NaN box its slots hold the number
// 0. May collect. Returns NULL when there is no room even after collecting; art_last_error says
// why, and the heap stays usable.
ART_INLINE void *art_new(art_mutator *m, const art_type *type);
ART_INLINE void *art_new_array(art_mutator *m, const art_type *type, size_t length);

// The same, at an address that never changes. Slower, and 32 bytes bigger. `length` is 0 for a type
// of fixed size. It still needs a root to stay alive.
void *art_new_non_moving(art_mutator *m, const art_type *type, size_t length);

// Tells the heap about memory that its objects own elsewhere, so that it collects in time. Adding
// may collect. Subtracting is for any thread, a destructor too, and stops at zero.
void art_external_add(art_mutator *m, size_t bytes);
void art_external_sub(art_heap *heap, size_t bytes);

// A number that stays the same when the object moves, and is 0 only for NULL. Does not collect.
uint32_t art_identity_hash(art_mutator *m, void *object);

// ---- Slots. `holder` is the object that has the slot. Threads may race on a slot: a load sees a
// whole value, and everything that was written to its object before the store.

// These and the swaps never collect, and fail only under -Xgc:KN, as artheap/sharing.h says.
ART_INLINE void *art_load(art_mutator *m, const art_slot *slot);
ART_INLINE void art_store(art_mutator *m, void *holder, art_slot *slot, void *object);
ART_INLINE art_value art_load_value(art_mutator *m, const art_slot *slot);
ART_INLINE void art_store_value(art_mutator *m, void *holder, art_slot *slot, art_value value);

// Sequentially consistent. Returns whether the slot held `expected`, and so was changed.
bool art_compare_and_swap(art_mutator *m, void *holder, art_slot *slot, void *expected,
                          void *desired);
bool art_compare_and_swap_value(art_mutator *m, void *holder, art_slot *slot, art_value expected,
                                art_value desired);

// Copies `count` elements between arrays of one type, which may overlap. Sets every slot of `count`
// elements. Both may collect, and return ART_BAD_ARGUMENT for a range that is out of bounds.
art_status art_array_copy(art_mutator *m, void *to, size_t to_index, const void *from,
                          size_t from_index, size_t count);
art_status art_array_fill(art_mutator *m, void *array, size_t index, size_t count, art_value value);

// ---- Collection

// Runs a collection from start to finish; other threads stop only for the collector's usual pauses.
// Soft references survive it. A full one gives free pages back to the system, and under a copying
// collector compacts all it can. Fails only if the thread is blocked.
art_status art_collect(art_mutator *m, art_cycle_kind kind);

// In check mode, reports an object that is stale or is no object; otherwise does nothing. For a
// VM's own casts, since the heap does not see a plain field being read.
void art_check(art_mutator *m, const void *object);

// Stops all threads and checks every reachable object, and the collector's own records, against
// each other. May collect. On ART_HEAP_CORRUPT, art_last_error names the first fault.
art_status art_verify(art_mutator *m);

#include "artheap/layout.h"
#include "artheap/life_cycle.h"
#include "artheap/references.h"
#include "artheap/roots.h"
#include "artheap/sharing.h"
#include "artheap/zygote.h"

#include "artheap/leaks.h"  // after the roots, whose kinds it uses

#include "artheap/fast_paths.h"

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
