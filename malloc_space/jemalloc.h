// The library's own copy of jemalloc. scripts/hide-jemalloc leaves it only the names below, so it
// neither replaces the program's malloc nor meets a jemalloc of the program's. Any thread.
#pragma once

#include <jemalloc/jemalloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

#pragma GCC visibility push(hidden)

// Comes before any other call; until then jemalloc has mapped nothing. Returns false if the system
// refuses. For want of memory it may be tried again, but not for want of a thread-specific key.
bool jemalloc_start(void);

// A thread that may have called jemalloc calls this before it can exit.
void jemalloc_leave(void);

// What a slab of blocks of that size class takes.
size_t jemalloc_slab_bytes(size_t class_bytes);

extern __typeof__(mallctl) private_mallctl;
extern __typeof__(mallocx) private_mallocx;
extern __typeof__(sallocx) private_sallocx;
extern __typeof__(sdallocx) private_sdallocx;
extern __typeof__(malloc_message) private_malloc_message;

// What jemalloc takes from us.
extern const char *private_malloc_conf;
char *private_secure_getenv(const char *name);
int private_pthread_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));
int private_pthread_key_create(pthread_key_t *key, void (*at_exit)(void *state));
int private_pthread_setspecific(pthread_key_t key, const void *state);
void *private_mmap(void *wanted, size_t bytes, int access, int flags, int file, off_t offset);
ssize_t private_readlink(const char *path, char *target, size_t bytes);

#pragma GCC visibility pop
