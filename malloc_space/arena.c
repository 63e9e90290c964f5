// jemalloc decides where blocks go, and never touches them. The budget is kept here, by counting
// the blocks on each of the system's pages. Charging for jemalloc's slabs instead would not do: on
// ARM64 its page is 64 KiB, and the first block of a size would cost up to 448 KiB.
#include "malloc_space/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/asan.h"
#include "base/check.h"
#include "malloc_space/jemalloc.h"

enum {
  BLOCK_ALIGNMENT = 16,
  MAX_SET_ASIDE = 1 << 16,
  QUARANTINE_BLOCKS = 1 << 12,
  MAX_IDLE_PAGES = BUSY_ARENA_IDLE_BYTES / (4 * KIB),
};

// A page is in use while a block overlaps it; then idle, and still resident; then released. The
// pool is charged for those in use and those idle.
struct arena {
  extent_hooks_t hooks;  // first, because a hook is given only this
  span addresses;
  pool *pool;
  unsigned page_shift;

  pthread_mutex_t lock;  // guards the rest, and is held for every call into jemalloc's arena
  unsigned index;        // jemalloc's name for the arena; 0 until the first block
  size_t extent_bytes;   // how much of `addresses` jemalloc has been given
  size_t zygote_bytes;   // and how much of that it has forgotten
  size_t charged_pages;
  uint16_t *blocks_on_page;
  size_t idle[MAX_IDLE_PAGES];
  size_t idle_count, idle_capacity;
  size_t block_bytes;          // of those in use, and the gaps that the zygote has
  _Atomic size_t spare_bytes;  // what is charged besides; for any thread to read
  void **set_aside;  // blocks that jemalloc offered on pages that the pool could not afford
  size_t set_aside_count;
  bool is_exhausted;  // of addresses, as jemalloc last found it
  _Atomic uint64_t refusals;
};

typedef struct {
  size_t first, end;
} page_range;

// ---- Extents. With no hook for returning one, jemalloc keeps them all for reuse.

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void *next_extent(extent_hooks_t *hooks, void *wanted, size_t bytes, size_t alignment,
                         bool *zeroed, bool *committed, unsigned index) {
  arena *a = (arena *)hooks;
  size_t offset = round_up(a->extent_bytes, alignment);
  if (wanted) return NULL;
  a->is_exhausted = offset + bytes > a->addresses.bytes;
  if (a->is_exhausted) return NULL;
  a->extent_bytes = offset + bytes;
  *zeroed = *committed = true;
  return a->addresses.start + offset;
}

// False is jemalloc's word for success.
static bool allow_split(extent_hooks_t *hooks, void *start, size_t bytes, size_t low_bytes,
                        size_t high_bytes, bool committed, unsigned index) {
  return false;
}

static bool allow_merge(extent_hooks_t *hooks, void *low, size_t low_bytes, void *high,
                        size_t high_bytes, bool committed, unsigned index) {
  return false;
}

#pragma GCC diagnostic pop
// NOLINTEND(misc-unused-parameters)

// ---- Pages, with the lock held

static page_range pages_under(const arena *a, const char *block, size_t bytes) {
  size_t offset = (size_t)(block - a->addresses.start);
  return (page_range){offset >> a->page_shift, ((offset + bytes - 1) >> a->page_shift) + 1};
}

static void refund(arena *a, size_t pages, stall *s) {
  if (!pages) return;
  a->charged_pages -= pages;
  pool_refund(a->pool, pages << a->page_shift, s);
}

// Blocks tend to die in the order of their addresses, so neighbours share a system call.
static void release_idle(arena *a, stall *s) {
  for (size_t i = 0; i < a->idle_count;) {
    page_range run = {a->idle[i], a->idle[i] + 1};
    for (i++; i < a->idle_count; i++) {
      if (a->idle[i] == run.end) {
        run.end++;
      } else if (a->idle[i] + 1 == run.first) {
        run.first--;
      } else {
        break;
      }
    }
    unsigned outer = stall_enter(s, ART_STALL_MEMORY);
    pages_release((span){a->addresses.start + (run.first << a->page_shift), (run.end - run.first)
                                                                                << a->page_shift});
    stall_leave(s, outer);
  }
  refund(a, a->idle_count, s);
  a->idle_count = 0;
}

static void make_idle(arena *a, size_t page, stall *s) {
  if (a->idle_count == a->idle_capacity) release_idle(a, s);
  a->idle[a->idle_count++] = page;
}

// Returns false if the page was not idle.
static bool end_idleness(arena *a, size_t page) {
  for (size_t i = 0; i < a->idle_count; i++) {
    if (a->idle[i] != page) continue;
    a->idle[i] = a->idle[--a->idle_count];
    return true;
  }
  return false;
}

static void unlock_and_count(arena *a) {
  relaxed_store(&a->spare_bytes, excess(a->charged_pages << a->page_shift, a->block_bytes));
  unlock(&a->lock);
}

static bool charge_page(arena *a, stall *s) {
  size_t bytes = (size_t)1 << a->page_shift;
  if (!pool_charge(a->pool, bytes, s)) {
    release_idle(a, s);
    if (!pool_charge(a->pool, bytes, s)) return false;
  }
  a->charged_pages++;
  return true;
}

static void vacate(arena *a, page_range pages, stall *s) {
  for (size_t page = pages.first; page < pages.end; page++) {
    CHECK(a->blocks_on_page[page] > 0);
    if (--a->blocks_on_page[page] == 0) make_idle(a, page, s);
  }
}

static bool occupy(arena *a, page_range pages, stall *s) {
  for (size_t page = pages.first; page < pages.end; page++) {
    if (!a->blocks_on_page[page] && !end_idleness(a, page) && !charge_page(a, s)) {
      vacate(a, (page_range){pages.first, page}, s);
      release_idle(a, s);
      return false;
    }
    a->blocks_on_page[page]++;
  }
  return true;
}

// ---- The life cycle

static size_t page_table_bytes(const arena *a) {
  return (a->addresses.bytes >> a->page_shift) * sizeof *a->blocks_on_page;
}

arena *arena_create(span addresses, pool *p) {
  arena *a = allocate_aligned(sizeof *a);
  if (!a) return NULL;
  *a = (arena){
      .hooks = {.alloc = next_extent, .split = allow_split, .merge = allow_merge},
      .addresses = addresses,
      .pool = p,
      .page_shift = (unsigned)__builtin_ctzl(page_bytes()),
      .lock = LOCK_INITIALIZER,
      .idle_capacity = clamp(MAX_ARENA_IDLE_BYTES / page_bytes(), 2, MAX_IDLE_PAGES),
  };
  return a;
}

void arena_expect_churn(arena *a) {
  a->idle_capacity = clamp(BUSY_ARENA_IDLE_BYTES / page_bytes(), 2, MAX_IDLE_PAGES);
}

static bool open_arena(arena *a, stall *s) {
  stall_note(s, ART_STALL_MEMORY);
  if (!a->blocks_on_page) a->blocks_on_page = pages_map(page_table_bytes(a));
  if (!a->set_aside) a->set_aside = pages_map(MAX_SET_ASIDE * sizeof *a->set_aside);
  if (!a->blocks_on_page || !a->set_aside || !jemalloc_start()) return false;
  // jemalloc's arena_config_t, which its header leaves out. Metadata that came through the hooks
  // would lie among the objects.
  struct {
    extent_hooks_t *hooks;
    bool metadata_use_hooks;
  } config = {&a->hooks, false};
  size_t index_bytes = sizeof a->index;
  return private_mallctl("experimental.arenas_create_ext", &a->index, &index_bytes, &config,
                         sizeof config) == 0;
}

// With no hook to free or purge an extent, jemalloc leaves the blocks' memory as it is.
static void close_arena(arena *a) {
  if (!a->index) return;
  char command[32];
  snprintf(command, sizeof command, "arena.%u.destroy", a->index);
  private_mallctl(command, NULL, NULL, NULL, 0);
  a->index = 0;
  a->set_aside_count = 0;
}

void arena_make_zygote(arena *a, stall *s) {
  lock(&a->lock, s);
  release_idle(a, s);
  close_arena(a);
  a->zygote_bytes = a->extent_bytes = round_up(a->extent_bytes, CHUNK_BYTES);
  a->block_bytes = a->charged_pages << a->page_shift;
  unlock_and_count(a);
}

pthread_mutex_t *arena_lock(arena *a) {
  return &a->lock;
}

void arena_destroy(arena *a) {
  if (!a) return;
  close_arena(a);
  jemalloc_leave();
  asan_allow((span){a->addresses.start, a->extent_bytes});
  refund(a, a->charged_pages, NULL);
  pages_unmap(a->blocks_on_page, page_table_bytes(a));
  pages_unmap(a->set_aside, MAX_SET_ASIDE * sizeof *a->set_aside);
  free(a);
}

// ---- Blocks

// A bigger block has whole pages to itself, and pays only for those that it uses: its size class
// may be a quarter more.
static bool has_own_pages(const arena *a, size_t bytes) {
  return bytes > (size_t)4 << a->page_shift;
}

static void give_back(void *block) {
  private_sdallocx(block, private_sallocx(block, 0), MALLOCX_TCACHE_NONE);
}

static void give_back_set_aside(arena *a, size_t kept) {
  while (a->set_aside_count > kept) give_back(a->set_aside[--a->set_aside_count]);
}

// When the pool is spent there may still be a gap on a page that is paid for. So blocks on other
// pages are set aside, until a whole slab of them shows that jemalloc has no gap left.
static char *place_block(arena *a, size_t bytes, stall *s) {
  size_t earlier = a->set_aside_count;
  bool alone = has_own_pages(a, bytes);
  size_t alignment = alone ? (size_t)1 << a->page_shift : BLOCK_ALIGNMENT;
  bytes = round_up(MAX(bytes, 1), alignment);
  for (span refused = {0}; a->set_aside_count < MAX_SET_ASIDE;) {
    // A small size class that is a multiple of the alignment is aligned to it.
    char *block = private_mallocx(bytes, MALLOCX_ARENA(a->index) | MALLOCX_TCACHE_NONE |
                                             (alone ? MALLOCX_ALIGN(alignment) : 0));
    if (!block) {
      if (!a->is_exhausted) relaxed_add(&a->refusals, 1);
      break;
    }
    // Once jemalloc has seen a thread exit, it serves that thread from an arena of its own choice.
    if (!span_holds(a->addresses, (uintptr_t)block)) {
      give_back(block);
      relaxed_add(&a->refusals, 1);
      break;
    }
    size_t paid_bytes = alone ? bytes : private_sallocx(block, 0);
    if (occupy(a, pages_under(a, block, paid_bytes), s)) {
      a->block_bytes += paid_bytes;
      return block;
    }
    a->set_aside[a->set_aside_count++] = block;
    if ((uintptr_t)block != (uintptr_t)refused.start + refused.bytes) refused = (span){block, 0};
    refused.bytes += paid_bytes;
    if (alone || refused.bytes >= jemalloc_slab_bytes(paid_bytes)) break;
  }
  give_back_set_aside(a, earlier);
  return NULL;
}

void *arena_take(arena *a, size_t bytes, stall *s) {
  lock(&a->lock, s);
  bool is_open = a->index || open_arena(a, s);
  if (!is_open) relaxed_add(&a->refusals, 1);
  a->is_exhausted = false;
  char *block = is_open ? place_block(a, bytes, s) : NULL;
  unlock_and_count(a);
  if (!block) return NULL;
  asan_allow((span){block, bytes});
  return memset(block, 0, bytes);
}

static bool is_in_zygote(const arena *a, const void *block) {
  return (const char *)block < a->addresses.start + a->zygote_bytes;
}

static size_t paid_bytes_of(const arena *a, const char *block) {
  size_t class_bytes = private_sallocx(block, 0);
  if (!has_own_pages(a, class_bytes)) return class_bytes;
  page_range pages = pages_under(a, block, class_bytes);
  while (!a->blocks_on_page[pages.end - 1]) pages.end--;
  return (pages.end - pages.first) << a->page_shift;
}

// Under stress its address is set aside for a while, so that a stale pointer finds no new object.
static size_t free_block(arena *a, char *block, stall *s) {
  CHECK(span_holds(a->addresses, (uintptr_t)block));
  if (is_in_zygote(a, block)) return 0;
  size_t bytes = paid_bytes_of(a, block);
  asan_forbid((span){block, bytes});
  if (a->pool->delays_reuse && !has_own_pages(a, bytes)) {
    if (a->set_aside_count >= QUARANTINE_BLOCKS) give_back_set_aside(a, 0);
    a->set_aside[a->set_aside_count++] = block;
  } else {
    give_back(block);
  }
  vacate(a, pages_under(a, block, bytes), s);
  a->block_bytes -= bytes;
  return bytes;
}

bool arena_holds(arena *a, const void *block, size_t bytes) {
  lock(&a->lock, NULL);
  size_t offset = (size_t)((const char *)block - a->addresses.start);
  size_t most = is_in_zygote(a, block) ? a->zygote_bytes - offset : paid_bytes_of(a, block);
  unlock(&a->lock);
  return bytes <= most;
}

size_t arena_give_all(arena *a, void *const *blocks, size_t count, stall *s) {
  size_t freed = 0;
  lock(&a->lock, s);
  for (size_t i = 0; i < count; i++) freed += free_block(a, blocks[i], s);
  unlock_and_count(a);
  return freed;
}

void arena_give(arena *a, void *block, stall *s) {
  arena_give_all(a, &block, 1, s);
}

void arena_trim(arena *a, stall *s) {
  lock(&a->lock, s);
  give_back_set_aside(a, 0);
  release_idle(a, s);
  unlock_and_count(a);
}

uint64_t arena_refusals(const arena *a) {
  return relaxed_load(&a->refusals);
}

size_t arena_spare_bytes(const arena *a) {
  return relaxed_load(&a->spare_bytes);
}
