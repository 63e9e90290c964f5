#include "malloc_space/arena.h"

#include <stdio.h>
#include <stdlib.h>

#include "malloc_space/jemalloc.h"
#include "perf/harness/rand.h"
#include "tests/base/memory.h"
#include "tests/support/scale.h"

#define BIG_BLOCK_BYTES (16 * KIB)

typedef struct {
  address_space addresses;
  pool memory;
  arena *blocks;
} rig;

static rig the;

static void open_rig(rig *r, size_t limit_bytes) {
  cr_assert(address_space_init(&r->addresses, limit_bytes));
  cr_assert(pool_init(&r->memory, &r->addresses, limit_bytes, false));
  r->blocks = arena_create(r->addresses.pages, &r->memory);
  cr_assert(r->blocks);
}

static void close_rig(rig *r) {
  arena_destroy(r->blocks);
  if (pool_used_bytes(&r->memory)) cr_assert_fail("a destroyed arena is still charged for");
  pool_destroy(&r->memory);
  address_space_destroy(&r->addresses);
}

static void close_the_rig(void) {
  if (the.blocks) close_rig(&the);
}

TestSuite(arena, .fini = close_the_rig);

static void *take(size_t bytes) {
  return arena_take(the.blocks, bytes, NULL);
}

static size_t charged_bytes(void) {
  return pool_used_bytes(&the.memory);
}

static size_t idle_allowance_bytes(void) {
  return MAX(MAX_ARENA_IDLE_BYTES, 2 * page_bytes());
}

// Blocks, each of which starts with the address of the one before.
typedef struct {
  void **last;
  size_t count;
} chain;

static chain take_chain(size_t bytes, size_t most) {
  chain c = {0};
  for (void **block; c.count < most && (block = take(bytes)); c.count++) {
    *block = c.last;
    c.last = block;
  }
  return c;
}

static void give_chain(chain c) {
  for (void **block = c.last, **before; block; block = before) {
    before = *block;
    arena_give(the.blocks, block, NULL);
  }
}

Test(arena, first_block_costs_one_page) {
  open_rig(&the, MIB);
  cr_assert_eq(charged_bytes(), 0);
  cr_assert(take(32));
  cr_assert_eq(charged_bytes(), page_bytes());
  cr_assert_eq(resident_bytes(the.addresses.pages), page_bytes());
}

Test(arena, blocks_of_every_size_are_aligned_zeroed_and_inside_the_span) {
  open_rig(&the, MIB);
  for (size_t bytes = 1; bytes <= BIG_BLOCK_BYTES; bytes++) {
    char *block = take(bytes);
    if (!span_holds(the.addresses.pages, (uintptr_t)block) || (uintptr_t)block % 16 ||
        !is_filled_with((span){block, bytes}, 0)) {
      cr_assert_fail("a block of %zu bytes is at %p", bytes, (void *)block);
    }
    memset(block, 0xFF, bytes);
    arena_give(the.blocks, block, NULL);
  }
}

Test(arena, records_fill_the_whole_limit_and_no_more) {
  open_rig(&the, MIB);
  chain records = take_chain(32, SIZE_MAX);
  cr_assert_eq(records.count, MIB / 32);
  cr_assert_eq(charged_bytes(), MIB);
  cr_assert_eq(resident_bytes(the.addresses.pages), MIB);
}

Test(arena, what_one_size_gave_back_serves_every_other) {
  open_rig(&the, 16 * MIB);
  for (size_t bytes = 48; bytes <= BIG_BLOCK_BYTES; bytes += bytes / 2) {
    chain blocks = take_chain(bytes, SIZE_MAX);
    cr_assert_leq(pool_available_bytes(&the.memory), BIG_BLOCK_BYTES + page_bytes());
    cr_assert_leq(resident_bytes(the.addresses.pages), charged_bytes());
    give_chain(blocks);
  }
}

Test(arena, take_fails_while_others_hold_the_budget_and_works_again_after) {
  open_rig(&the, MIB);
  size_t held = MIB - page_bytes() / 2;
  cr_assert(pool_charge(&the.memory, held, NULL));
  for (size_t i = 0; i < 100000 / brevity(); i++) {
    if (take(BIG_BLOCK_BYTES)) cr_assert_fail("there was no room");
  }
  cr_assert_eq(charged_bytes(), held);
  pool_refund(&the.memory, held, NULL);
  cr_assert(take(BIG_BLOCK_BYTES));
}

Test(arena, block_that_half_fits_costs_nothing) {
  open_rig(&the, MIB);
  size_t held = MIB - BIG_BLOCK_BYTES / 2;
  cr_assert(pool_charge(&the.memory, held, NULL));
  cr_assert_null(take(BIG_BLOCK_BYTES));
  cr_assert_eq(charged_bytes(), held);
  pool_refund(&the.memory, held, NULL);
}

Test(arena, take_fails_when_the_addresses_run_out) {
  open_rig(&the, 8 * MIB);
  arena_destroy(the.blocks);
  the.blocks = arena_create((span){the.addresses.pages.start, HUGE_PAGE_BYTES}, &the.memory);
  cr_assert_eq(take_chain(1024, SIZE_MAX).count, HUGE_PAGE_BYTES / 1024);
}

Test(arena, empty_pages_go_back_to_the_system_and_the_budget) {
  open_rig(&the, 256 * MIB);
  chain small = take_chain(32, 1000000), bigger = take_chain(48, 1000000);
  cr_assert_leq(charged_bytes(), 80 * 1000000 + 2 * page_bytes());
  give_chain(small);
  give_chain(bigger);
  cr_assert_leq(charged_bytes(), idle_allowance_bytes());
  cr_assert_eq(resident_bytes(the.addresses.pages), charged_bytes());
  arena_trim(the.blocks, NULL);
  cr_assert_eq(charged_bytes(), 0);
  cr_assert_eq(resident_bytes(the.addresses.pages), 0);
}

Test(arena, survivors_keep_their_contents_while_pages_around_them_go) {
  enum { COUNT = 2000 };
  static span blocks[COUNT];
  rand_state random = rand_start();
  open_rig(&the, 64 * MIB);
  for (size_t step = 0; step < 50 * COUNT; step++) {
    size_t i = rand_below(&random, COUNT);
    char mark = (char)(i | 1);
    if (blocks[i].start) {
      if (!is_filled_with(blocks[i], mark)) cr_assert_fail("changed by step %zu", step);
      arena_give(the.blocks, blocks[i].start, NULL);
      blocks[i].start = NULL;
    } else {
      size_t bytes = 1 + rand_below(&random, BIG_BLOCK_BYTES >> step % 8);
      blocks[i] = (span){memset(take(bytes), mark, bytes), bytes};
    }
  }
  cr_assert_leq(resident_bytes(the.addresses.pages), charged_bytes());
}

// Every release of pages is noted as a stall.
Test(arena, taking_and_giving_one_block_makes_no_system_call) {
  open_rig(&the, MIB);
  for (size_t bytes = 32; bytes <= BIG_BLOCK_BYTES; bytes *= 2) {
    for (int i = 0; i < 100; i++) arena_give(the.blocks, take(bytes), NULL);
    stall s = {0};
    for (int i = 0; i < 1000; i++) arena_give(the.blocks, arena_take(the.blocks, bytes, &s), &s);
    cr_assert_eq(s.causes, 0, "with %zu bytes", bytes);
  }
}

// ---- Threads

enum { THREADS = 4 };

static void run_threads(void *(*body)(void *)) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) cr_assert_eq(pthread_create(&threads[i], NULL, body, NULL), 0);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void *trade_blocks(void *unused) {
  static char *_Atomic counter[64];
  for (size_t i = 0; i < 50000 + COUNT_OF(counter); i++) {
    size_t bytes = 32 + i % 7 * 300;
    char *mine = i < 50000 ? memset(take(bytes), 1, bytes) : NULL;
    char *theirs = atomic_exchange(&counter[i % COUNT_OF(counter)], mine);
    if (!theirs) continue;
    if (!is_filled_with((span){theirs, 32}, 1)) abort();
    arena_give(the.blocks, theirs, NULL);
  }
  return unused;
}

Test(arena, block_may_be_given_by_another_thread_than_took_it) {
  open_rig(&the, 16 * MIB);
  run_threads(trade_blocks);
  arena_trim(the.blocks, NULL);
  cr_assert_eq(charged_bytes(), 0);
}

static pthread_key_t exit_key;

static void trade_while_exiting(void *block) {
  arena_give(the.blocks, block, NULL);
  void *late = take(32);
  if (late && !span_holds(the.addresses.pages, (uintptr_t)late)) abort();
  if (late) arena_give(the.blocks, late, NULL);
}

static void *exit_holding_a_block(void *unused) {
  pthread_setspecific(exit_key, take(32));
  return unused;
}

Test(arena, exiting_thread_can_give_and_gets_no_block_from_elsewhere) {
  open_rig(&the, MIB);
  jemalloc_start();  // so that its key's destructor runs before ours
  cr_assert_eq(pthread_key_create(&exit_key, trade_while_exiting), 0);
  run_threads(exit_holding_a_block);
  arena_trim(the.blocks, NULL);
  cr_assert_eq(charged_bytes(), 0);
}

static void *expect_refusal(void *unused) {
  if (take(32)) abort();
  return unused;
}

Test(arena, take_fails_on_every_thread_if_jemalloc_cannot_start) {
  open_rig(&the, MIB);
  for (pthread_key_t key; pthread_key_create(&key, NULL) == 0;) continue;
  cr_assert_null(take(32));
  run_threads(expect_refusal);
}

// ---- The process

static void live_and_die(int times) {
  for (int i = 0; i < times; i++) {
    rig r;
    if (!address_space_init(&r.addresses, MIB)) abort();
    if (!pool_init(&r.memory, &r.addresses, MIB, false)) abort();
    r.blocks = arena_create(r.addresses.pages, &r.memory);
    for (size_t bytes = 32; bytes <= BIG_BLOCK_BYTES; bytes *= 8) {
      if (!arena_take(r.blocks, bytes, NULL)) abort();
    }
    close_rig(&r);
  }
}

static void *live_and_die_often(void *unused) {
  live_and_die(is_brief() ? 30 : 200);
  return unused;
}

Test(arena, arenas_come_and_go_on_many_threads_at_once) {
  run_threads(live_and_die_often);
}

static size_t status_field(const char *name) {
  FILE *status = fopen("/proc/self/status", "r");
  cr_assert(status);
  size_t value = 0;
  for (char line[256]; fgets(line, sizeof line, status);) {
    if (strncmp(line, name, strlen(name)) == 0) value = strtoul(line + strlen(name), NULL, 10);
  }
  fclose(status);
  return value;
}

// More than jemalloc can have at once. Each one's metadata maps 2 MiB and touches about 80 KiB.
Test(arena, thousands_of_arenas_leak_no_memory_or_addresses) {
  if (qemu_user()) cr_skip_test("the emulator's memory would count");
  live_and_die(100);
  size_t mapped_kib = status_field("VmSize:"), resident_kib = status_field("VmRSS:");
  live_and_die(brevity() > 1 ? 500 : 5000);
  cr_assert_leq(status_field("VmSize:"), mapped_kib + 32 * KIB);
  cr_assert_leq(status_field("VmRSS:"), resident_kib + 32 * KIB);
}

Test(arena, malloc_conf_is_left_to_the_program) {
  setenv("MALLOC_CONF", "background_thread:true,retain:true,abort_conf:true,nonsense:1", 1);
  size_t threads = status_field("Threads:");
  open_rig(&the, MIB);
  cr_assert(take(32));
  cr_assert_eq(status_field("Threads:"), threads);
  bool retains = true;
  size_t bytes = sizeof retains;
  cr_assert_eq(private_mallctl("opt.retain", &retains, &bytes, NULL, 0), 0);
  cr_assert_not(retains);
}
