#include "malloc_space/jemalloc.h"

#include <pthread.h>
#include <sys/mman.h>

#include "base/atomics.h"
#include "base/pages.h"
#include "base/units.h"

const char *private_malloc_conf =
    // Nothing allocates from the automatic arenas or through a thread's cache.
    "narenas:1,tcache:false,"
    // Otherwise a destroyed arena's metadata stays mapped.
    "retain:false,"
    // An empty slab joins its neighbours at once, so that its addresses can serve any size.
    "dirty_decay_ms:0,muzzy_decay_ms:0,"
    // The budget does not see a slab's metadata, which is 3% of a slab of one page. The pages of a
    // bigger one are charged only as they are used.
    "slab_sizes:1-16384:32,"
    // A huge page would make 2 MiB of each arena's metadata resident.
    "thp:never";

// MALLOC_CONF and /etc/malloc.conf are meant for the program's jemalloc. Ours finds neither.
char *private_secure_getenv(const char *name) {
  (void)name;
  return NULL;
}

ssize_t private_readlink(const char *path, char *target, size_t bytes) {
  (void)path, (void)target, (void)bytes;
  return -1;
}

static void say_nothing(void *context, const char *message) {
  (void)context, (void)message;
}

// jemalloc asks for these before it is ready for them, so they wait until it has started.
static struct { void (*before)(void), (*in_parent)(void), (*in_child)(void); } fork_handlers;

int private_pthread_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
  fork_handlers.before = before;
  fork_handlers.in_parent = in_parent;
  fork_handlers.in_child = in_child;
  return 0;
}

// ---- Threads. jemalloc links each thread's state into a list, and unlinks it in a key's
// destructor. It goes on if there was no memory to set the key, and would leave a dead thread
// linked.

static pthread_key_t state_key;
static void (*unlink_state)(void *state);
static _Thread_local void *state_without_key;

int private_pthread_key_create(pthread_key_t *key, void (*at_exit)(void *state)) {
  int problem = pthread_key_create(key, at_exit);
  state_key = *key;
  unlink_state = at_exit;
  return problem;
}

int private_pthread_setspecific(pthread_key_t key, const void *state) {
  if (pthread_setspecific(key, state) != 0) state_without_key = (void *)state;
  return 0;
}

// Unlinking is the last resort, since jemalloc then serves this thread from no arena of ours.
void jemalloc_leave(void) {
  void *state = state_without_key;
  if (!state) return;
  if (pthread_setspecific(state_key, state) != 0) unlink_state(state);
  state_without_key = NULL;
}

// ---- Starting. jemalloc does not survive a mapping that is refused as it starts: it writes to the
// failed result, or leaves every later attempt waiting for this one. So it starts only once it is
// sure of them all, and takes them from the top of a stock.

// Its first two blocks of metadata, of 2 and 4 MiB, and a second try at aligning each.
#define STOCK_BYTES (20 * MIB)

static _Atomic(char *) offered_stock;
static span stock;  // empty but while it starts
static _Atomic bool has_tried;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static bool started;
static size_t slab_page_bytes;

void *private_mmap(void *wanted, size_t bytes, int access, int flags, int file, off_t offset) {
  if (wanted || bytes > stock.bytes) return mmap(wanted, bytes, access, flags, file, offset);
  stock.bytes -= round_up(bytes, page_bytes());
  return stock.start + stock.bytes;
}

static void start(void);

static void before_fork(void) {
  pthread_once(&once, start);  // waits for the thread that is starting it
  fork_handlers.before();
}

static void start(void) {
  char *pages = atomic_exchange(&offered_stock, NULL);
  stock = (span){pages, pages ? STOCK_BYTES : 0};
  private_malloc_message = say_nothing;
  started =
      private_mallctl("arenas.page", &slab_page_bytes, &(size_t){sizeof(size_t)}, NULL, 0) == 0;
  pages_unmap(stock.start, stock.bytes);
  stock.bytes = 0;
  started =
      started && pthread_atfork(before_fork, fork_handlers.in_parent, fork_handlers.in_child) == 0;
  atomic_store(&has_tried, true);
}

// jemalloc counts on starting before there are threads, and publishes its state with no fence.
bool jemalloc_start(void) {
  if (!atomic_load(&has_tried)) {
    char *pages = pages_map(STOCK_BYTES);
    if (!pages) return false;
    pages_unmap(atomic_exchange(&offered_stock, pages), STOCK_BYTES);
    pthread_once(&once, start);
    pages_unmap(atomic_exchange(&offered_stock, NULL), STOCK_BYTES);
  }
  return started;
}

// As many pages as are asked for above, unless it would then have more blocks than one page of the
// smallest.
size_t jemalloc_slab_bytes(size_t class_bytes) {
  size_t pages = class_bytes / 8;
  return slab_page_bytes * (pages < 32 ? pages : 32);
}
