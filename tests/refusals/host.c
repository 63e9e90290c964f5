#include "tests/refusals/host.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/units.h"
#include "malloc_space/jemalloc.h"

int __cxa_atexit(void (*handler)(void *argument), void *argument, void *owner);

// scripts/build-file.sh wraps each name that it finds here.
#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
WRAPPED(__cxa_atexit);
WRAPPED(aligned_alloc);
WRAPPED(calloc);
WRAPPED(fopen);
WRAPPED(free);
WRAPPED(fsync);
WRAPPED(madvise);
WRAPPED(malloc);
WRAPPED(mmap);
WRAPPED(mprotect);
WRAPPED(munmap);
WRAPPED(private_mmap);
WRAPPED(pthread_create);
WRAPPED(pthread_join);
WRAPPED(pthread_setspecific);
WRAPPED(realloc);
WRAPPED(reallocarray);
WRAPPED(strdup);

// ---- Refusing

static _Atomic call_kind refused_kind = CALL_KINDS;
static _Atomic size_t calls, first_refused, last_refused;
static _Atomic bool may_have_refused;
static _Atomic bool *note;  // shared with every child
static struct rlimit usual_limit;
static int lowest_descriptor;

static int lowest_free_descriptor(void) {
  int descriptor = dup(STDERR_FILENO);
  close(descriptor);
  return descriptor;
}

void host_init(void) {
  note = __real_mmap(NULL, sizeof *note, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (note == MAP_FAILED || getrlimit(RLIMIT_AS, &usual_limit) != 0) abort();
  lowest_descriptor = lowest_free_descriptor();
}

void host_refuse(call_kind kind, size_t nth, bool stays) {
  calls = 0;
  first_refused = nth;
  last_refused = stays ? SIZE_MAX : nth;
  refused_kind = kind;
}

void host_limit_addresses(size_t spare_bytes) {
  char pages[32] = "";
  int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (read(file, pages, sizeof pages - 1) <= 0) abort();
  close(file);
  size_t bytes = strtoull(pages, NULL, 10) * (size_t)getpagesize() + spare_bytes;
  may_have_refused = true;
  if (setrlimit(RLIMIT_AS, &(struct rlimit){bytes, usual_limit.rlim_max}) != 0) abort();
}

void host_relent(void) {
  refused_kind = CALL_KINDS;
  setrlimit(RLIMIT_AS, &usual_limit);
  may_have_refused = false;
}

bool host_may_have_refused(void) {
  return may_have_refused;
}

void host_note_refusal(void) {
  *note = true;
}

bool host_take_note(void) {
  return atomic_exchange(note, false);
}

static bool refuses(call_kind kind) {
  if (kind != refused_kind) return false;
  size_t nth = ++calls;
  if (nth < first_refused || nth > last_refused) return false;
  may_have_refused = true;
  host_note_refusal();
  errno = ENOMEM;
  return true;
}

// ---- What is held

static _Atomic long blocks, threads;
static _Atomic(void *) mappings[256];

// jemalloc keeps its metadata for the life of the process.
static _Thread_local bool is_jemallocs;

static void *counted(void *block) {
  blocks += block != NULL;
  return block;
}

static bool replace_mapping(void *old, void *new) {
  for (size_t i = 0; i < COUNT_OF(mappings); i++) {
    if (atomic_compare_exchange_strong(&mappings[i], &(void *){old}, new)) return true;
  }
  return false;
}

const char *host_find_leak(void) {
  for (size_t i = 0; i < COUNT_OF(mappings); i++) {
    if (mappings[i]) return "a mapping";
  }
  if (lowest_free_descriptor() != lowest_descriptor) return "a file descriptor";
  return blocks ? "a block of malloc's" : threads ? "a thread" : NULL;
}

// ---- The calls

void *__wrap_mmap(void *wanted, size_t bytes, int access, int flags, int file, off_t offset) {
  if (refuses(MAPPING)) return MAP_FAILED;
  void *start = __real_mmap(wanted, bytes, access, flags, file, offset);
  if (start == MAP_FAILED) host_note_refusal();
  if (start != MAP_FAILED && !is_jemallocs && !replace_mapping(NULL, start)) abort();
  return start;
}

void *__wrap_private_mmap(void *wanted, size_t bytes, int access, int flags, int file,
                          off_t offset) {
  is_jemallocs = true;
  void *start = __real_private_mmap(wanted, bytes, access, flags, file, offset);
  is_jemallocs = false;
  return start;
}

int __wrap_munmap(void *start, size_t bytes) {
  replace_mapping(start, NULL);
  return __real_munmap(start, bytes);
}

int __wrap_mprotect(void *start, size_t bytes, int access) {
  return refuses(MAPPING) ? -1 : __real_mprotect(start, bytes, access);
}

int __wrap_madvise(void *start, size_t bytes, int advice) {
  return refuses(ADVICE) ? -1 : __real_madvise(start, bytes, advice);
}

void *__wrap_malloc(size_t bytes) {
  return refuses(ALLOCATION) ? NULL : counted(__real_malloc(bytes));
}

void *__wrap_calloc(size_t count, size_t bytes) {
  return refuses(ALLOCATION) ? NULL : counted(__real_calloc(count, bytes));
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
  return refuses(ALLOCATION) ? NULL : counted(__real_aligned_alloc(alignment, bytes));
}

void *__wrap_realloc(void *block, size_t bytes) {
  if (refuses(ALLOCATION)) return NULL;
  return block ? __real_realloc(block, bytes) : counted(__real_realloc(NULL, bytes));
}

void *__wrap_reallocarray(void *block, size_t count, size_t bytes) {
  if (refuses(ALLOCATION)) return NULL;
  void *grown = __real_reallocarray(block, count, bytes);
  return block ? grown : counted(grown);
}

char *__wrap_strdup(const char *text) {
  return refuses(ALLOCATION) ? NULL : counted(__real_strdup(text));
}

void __wrap_free(void *block) {
  blocks -= block != NULL;
  __real_free(block);
}

FILE *__wrap_fopen(const char *path, const char *mode) {
  return refuses(ALLOCATION) ? NULL : __real_fopen(path, mode);
}

int __wrap___cxa_atexit(void (*handler)(void *argument), void *argument, void *owner) {
  return refuses(ALLOCATION) ? -1 : __real___cxa_atexit(handler, argument, owner);
}

// Only a thread's first value for a key may need memory.
int __wrap_pthread_setspecific(pthread_key_t key, const void *value) {
  if (value && !pthread_getspecific(key) && refuses(ALLOCATION)) return ENOMEM;
  return __real_pthread_setspecific(key, value);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*body)(void *), void *context) {
  int problem = refuses(THREAD) ? EAGAIN : __real_pthread_create(thread, attributes, body, context);
  if (problem) host_note_refusal();
  threads += !problem;
  return problem;
}

int __wrap_pthread_join(pthread_t thread, void **result) {
  threads--;
  return __real_pthread_join(thread, result);
}

// Thousands of trials need not each wait for the disk.
int __wrap_fsync(int descriptor) {
  (void)descriptor;
  return 0;
}
