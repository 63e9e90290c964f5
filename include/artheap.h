// artheap: a managed heap with a concurrent, generational, copying collector.
//
// Three rules keep an object safe:
//  1. Objects move. A plain pointer is good until this thread's next call that "may collect";
//     across such a call, hold the object in a root or a handle.
//  2. A reference inside an object is an art_slot, read by art_load and written by art_store.
//  3. An attached thread allocates or polls often, and brackets any wait with art_block and
//     art_unblock, because a collection starts only once every running thread has stopped for it.
//
// A function that takes an art_heap may be called by any thread. One that takes an art_mutator is
// for the thread that attached it. Wherever an art_error is asked for, NULL will do.
#ifndef ARTHEAP_H
#define ARTHEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "artheap/observe.h"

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
typedef struct art_handle art_handle;

// ---- Errors

typedef enum {
  ART_OK,
  ART_OUT_OF_MEMORY,   // the heap's limit leaves no room
  ART_BAD_OPTION,      // an option is unknown or malformed
  ART_BAD_ARGUMENT,    // such as a slot outside its object
  ART_BAD_STATE,       // such as allocating while blocked
  ART_LIMIT_REACHED,   // too many roots, handles or types
  ART_SYSTEM_REFUSED,  // no address space, memory or thread for the heap's own needs
  ART_HEAP_CORRUPT,    // found by art_verify
} art_status;

typedef struct {
  art_status status;
  char message[512];
} art_error;

// Why this thread's most recent failed call failed.
const art_error *art_last_error(const art_mutator *m);

// ---- Heaps

// Any field may be left zero. Options are applied in this order, and the last one wins: `options`,
// the ARTHEAP_OPTIONS environment variable, `arguments`.
typedef struct {
  const char *options;           // the program's own settings, such as "-Xmx64m -Xgc:CC"
  const char *const *arguments;  // its user's settings, one option each
  size_t argument_count;
  bool start_at_limit;  // -Xms defaults to the limit in force, for a heap of fixed size
  art_listener *listener;
  void *listener_context;
} art_config;

// Whether a command-line argument is meant for the heap: it starts with -X or -verbose:.
bool art_is_option(const char *argument);

// Makes a heap, or returns NULL and says why. A NULL config means all defaults.
art_heap *art_heap_create(const art_config *config, art_error *error);

// Frees the heap with all its objects, types and handles, detaching the calling thread first.
// Returns ART_BAD_STATE, and does nothing, while another thread is attached.
art_status art_heap_destroy(art_heap *heap);

void art_heap_stats(art_heap *heap, art_stats *stats);

// ---- Threads

// Lets the calling thread use the heap. Returns NULL if it already does, or if the system refuses.
art_mutator *art_attach(art_heap *heap, art_error *error);

// Drops the thread's roots and frees `m`. A thread that exits is detached for you.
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

// A field that holds a reference, NULL, or a pointer to anything outside the heap.
typedef struct {
  uint64_t bits;
} art_slot;

typedef struct {
  const char *name;
  size_t offset;
} art_field;

#define ART_FIELD(type, field) \
  { #field, offsetof(type, field) }

typedef struct {
  const char *name;
  size_t size;  // with the header; if there are elements, the offset of the first
  const art_field *slots;
  size_t slot_count;
  size_t element_size;             // 0 for a fixed-size object
  const art_field *element_slots;  // offsets within one element
  size_t element_slot_count;
} art_type_spec;

// Describes a kind of object to the heap, which copies what it needs from `spec`. Objects are
// aligned to 8 bytes. Returns NULL for an impossible layout, or past 65,535 types.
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

const art_type *art_type_of(const art_mutator *m, const void *object);
const char *art_type_name(const art_type *type);

// ---- Allocation

// A new object, zeroed. May collect. Returns NULL when there is no room even after collecting;
// art_last_error says why, and the heap stays usable.
ART_INLINE void *art_new(art_mutator *m, const art_type *type);
ART_INLINE void *art_new_array(art_mutator *m, const art_type *type, size_t length);

// ---- Slots. Neither call collects or fails. Threads may race on a slot: a load sees a whole
// reference, and everything that was written to its object before the store.

ART_INLINE void *art_load(art_mutator *m, const art_slot *slot);
ART_INLINE void art_store(art_mutator *m, void *holder, art_slot *slot, void *value);

// ---- Roots: a thread's own references, kept up to date as objects move. None of these collects.

typedef struct {
  art_slot *cell;
} art_root;

typedef struct {
  art_slot *top;
} art_scope;

// Closing a scope drops every root kept since it was opened, those of inner scopes too.
ART_INLINE art_scope art_scope_open(art_mutator *m);
ART_INLINE void art_scope_close(art_mutator *m, art_scope scope);

// A thread has room for ART_MAX_ROOTS. Past that a new root keeps nothing, and every allocation
// fails with ART_LIMIT_REACHED until a scope closes.
#define ART_MAX_ROOTS (1 << 22)
ART_INLINE art_root art_keep(art_mutator *m, void *object);
ART_INLINE void *art_get(art_root root);
ART_INLINE void art_set(art_root root, void *object);

// ---- Handles: roots that any attached thread may use, in any order. None of these collects.

// Returns NULL when ART_MAX_HANDLES are in use.
#define ART_MAX_HANDLES (1 << 24)
art_handle *art_handle_new(art_mutator *m, void *object);
void *art_handle_get(art_mutator *m, const art_handle *handle);
void art_handle_set(art_mutator *m, art_handle *handle, void *object);
void art_handle_free(art_mutator *m, art_handle *handle);

// ---- Collection

// Runs a collection from start to finish, while other threads go on. A full one compacts all it
// can and gives free pages back to the system. Fails only if the thread is blocked.
art_status art_collect(art_mutator *m, art_cycle_kind kind);

// Stops all threads and checks every reachable object, and the collector's own records, against
// each other. May collect. On ART_HEAP_CORRUPT, art_last_error names the first fault.
art_status art_verify(art_mutator *m);

#include "artheap/fast_paths.h"

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
