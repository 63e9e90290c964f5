// Roots: references from outside the heap, which keep their objects alive and follow them when they
// move. Nothing here collects. Part of artheap.h.
//
// A name is only for reports. It may be NULL, is not copied, and must last as long as its root.
#ifndef ARTHEAP_ROOTS_H
#define ARTHEAP_ROOTS_H

// ---- Scopes, for a C function's own references

typedef struct {
  art_slot *cell;
  art_value tag;
} art_root;

typedef struct {
  art_slot *top;
} art_scope;

// Closing a scope drops every root kept since it was opened, those of inner scopes too. So after a
// longjmp, close a scope that was opened before the setjmp.
ART_INLINE art_scope art_scope_open(art_mutator *m);
ART_INLINE void art_scope_close(art_mutator *m, art_scope scope);

// A thread has room for ART_MAX_ROOTS. Past that a new root keeps nothing, and every allocation
// fails with ART_LIMIT_REACHED until a scope closes.
#define ART_MAX_ROOTS (1 << 22)
ART_INLINE art_root art_keep(art_mutator *m, void *object);
ART_INLINE void *art_get(art_root root);
ART_INLINE void art_set(art_root root, void *object);

ART_INLINE art_root art_keep_value(art_mutator *m, art_value value);
ART_INLINE art_value art_get_value(art_root root);
ART_INLINE void art_set_value(art_root root, art_value value);

// Takes the room of three roots.
art_root art_keep_named(art_mutator *m, void *object, const char *name);

// ---- Handles, which any attached thread may use, and free in any order

typedef struct art_handle art_handle;

// Returns NULL when ART_MAX_HANDLES are in use.
#define ART_MAX_HANDLES (1 << 24)
art_handle *art_handle_new(art_mutator *m, void *object, const char *name);
void art_handle_free(art_mutator *m, art_handle *handle);

void *art_handle_get(art_mutator *m, const art_handle *handle);
void art_handle_set(art_mutator *m, art_handle *handle, void *object);
art_value art_handle_get_value(art_mutator *m, const art_handle *handle);
void art_handle_set_value(art_mutator *m, art_handle *handle, art_value value);

// ---- Pins. A pinned object is alive and stays where it is, so its bytes, though not its slots,
// may be used while the thread is blocked. No cycle waits for a pin, but the object's 256 KiB
// region is not compacted meanwhile. A pin takes a handle, and any attached thread may end it.

typedef struct art_pin art_pin;

art_pin *art_pin_object(art_mutator *m, void *object);
void art_unpin(art_mutator *m, art_pin *pin);

// ---- Root sets, in the VM's own memory
//
// A set belongs to the thread that added or resumed it. That thread reads and writes it freely,
// with no barrier, and leaves it in order at every call that may collect. The collector visits it
// during such a call, or from another thread while its own is blocked or the set is parked. So
// a thread whose set lies on its C stack must remove it, or detach, before that frame is unwound.

typedef struct art_roots art_roots;
typedef struct art_visitor art_visitor;

// Passes the place of every root, and of every copy of one, to art_visit or art_visit_values, and
// calls nothing else of the heap's. It must not read through a reference that it has not yet
// passed.
typedef void art_root_callback(art_visitor *visitor, void *context);

// `pointer` is the address of a pointer to an object, or of a NULL one.
void art_visit(art_visitor *visitor, void *pointer);
void art_visit_values(art_visitor *visitor, art_value *values, size_t count);

// Both return NULL if the system refuses. A stack is the values from *base up to *top, so the VM
// may move it as it grows; for a fixed array, `base` is the address of a pointer to it.
art_roots *art_add_roots(art_mutator *m, art_root_callback *callback, void *context,
                         const char *name);
art_roots *art_add_stack(art_mutator *m, art_value *const *base, art_value *const *top,
                         const char *name);

// For the thread's own set, a parked one, or one whose thread has detached.
void art_remove_roots(art_mutator *m, art_roots *roots);

// For coroutines. Nobody may touch a parked set until some thread resumes it. Only the first young
// cycle (two under Dart) and the full ones visit it, and no thread stalls for it at a flip. They
// return ART_BAD_STATE for a set that is not the thread's own, or is not parked.
art_status art_park_roots(art_mutator *m, art_roots *roots);
art_status art_resume_roots(art_mutator *m, art_roots *roots);

// ---- Looking at them all

typedef enum {
  ART_ROOT_SCOPE,
  ART_ROOT_HANDLE,
  ART_ROOT_PIN,
  ART_ROOT_STACK,
  ART_ROOT_CALLBACK,
  ART_ROOT_PARKED,     // a coroutine's stack or callback
  ART_ROOT_FINALIZER,  // an object whose finalizer is due
  ART_ROOT_CYCLE,      // in paths and dumps: a strong cycle that -Xgc:ARC has leaked
} art_root_kind;

typedef struct {
  art_root_kind kind;
  const char *name;
  unsigned thread;  // its owner, as events number them, or 0
  void *object;
} art_root_info;

// Reports each root that holds an object, with all threads stopped. This one may collect. `report`
// may call only art_type_of and art_type_name.
art_status art_each_root(art_mutator *m, void (*report)(const art_root_info *root, void *context),
                         void *context);

#endif
