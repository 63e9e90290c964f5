#include "base/pool.h"

#include "perf/harness/rand.h"
#include "tests/base/memory.h"

static address_space addresses;
static pool memory;
static bool dirty;

static void open_pool(size_t limit_bytes, bool delays_reuse) {
  cr_assert(address_space_init(&addresses, limit_bytes));
  cr_assert(pool_init(&memory, &addresses, limit_bytes, delays_reuse));
}

static char *take(size_t count) {
  return pool_take(&memory, count, FOR_PROGRAM, NULL, &dirty);
}

static size_t take_all_bytes(pool_use use) {
  size_t bytes = 0;
  while (pool_take(&memory, 1, use, NULL, &dirty)) bytes += CHUNK_BYTES;
  return bytes;
}

Test(pool, last_sixty_fourth_of_the_limit_is_for_copies_alone) {
  open_pool(256 * MIB, false);
  cr_assert_eq(take_all_bytes(FOR_PROGRAM), 252 * MIB);
  cr_assert_not(pool_charge(&memory, 1, NULL));
  cr_assert_eq(take_all_bytes(FOR_COPIES), 4 * MIB);
}

Test(pool, small_heap_has_its_reserve_above_the_limit) {
  open_pool(MIB, false);
  cr_assert_eq(take_all_bytes(FOR_PROGRAM), MIB);
  cr_assert_eq(take_all_bytes(FOR_COPIES), 10 * CHUNK_BYTES);
}

Test(pool, raised_limit_has_the_reserve_of_its_size_and_never_falls) {
  cr_assert(address_space_init(&addresses, 256 * MIB));
  cr_assert(pool_init(&memory, &addresses, MIB, false));
  cr_assert_eq(take_all_bytes(FOR_PROGRAM), MIB);
  cr_assert(pool_raise_limit(&memory, 256 * MIB));
  cr_assert_not(pool_raise_limit(&memory, 64 * MIB));
  cr_assert_eq(take_all_bytes(FOR_PROGRAM), 251 * MIB);
  cr_assert_eq(take_all_bytes(FOR_COPIES), 4 * MIB);
}

Test(pool, suspended_prefaulting_resumes_once_the_heap_grows) {
  open_pool(256 * MIB, false);
  take(64);
  pool_suspend_prefaulting(&memory);
  take(1);
  cr_assert_not(pool_prefault_chunk(&memory, SIZE_MAX));
  take(16);
  cr_assert(pool_prefault_chunk(&memory, SIZE_MAX));
  cr_assert_eq(pool_committed_bytes(&memory), 82 * CHUNK_BYTES);
}

Test(pool, prefaulted_chunks_have_their_marks_resident) {
  open_pool(256 * MIB, false);
  take(64);
  cr_assert(pool_prefault(&memory, SIZE_MAX));
  for (int i = 0; i < 8; i++) {
    uintptr_t word = (uintptr_t)mark_word(addresses.marks, take(1));
    cr_assert(resident_bytes((span){(char *)round_down(word, page_bytes()), page_bytes()}));
  }
}

Test(pool, promise_keeps_room_from_the_program_and_copies_draw_on_it) {
  open_pool(8 * MIB, false);
  pool_promise(&memory, 3 * MIB, NULL);
  cr_assert(pool_take(&memory, 4, FOR_COPIES, NULL, &dirty));
  cr_assert_eq(take_all_bytes(FOR_PROGRAM), 5 * MIB);
  pool_promise(&memory, 0, NULL);
  cr_assert_eq(take_all_bytes(FOR_PROGRAM), 2 * MIB);
}

Test(pool, lowest_cached_chunk_is_reused_and_the_highest_is_trimmed) {
  open_pool(8 * MIB, false);
  char *start = memset(take(4), 1, MIB);
  pool_give(&memory, start + CHUNK_BYTES, 3, NULL);
  cr_assert(take(1) == start + CHUNK_BYTES && dirty);
  cr_assert(pool_trim(&memory));
  cr_assert_eq(resident_bytes((span){start + 3 * CHUNK_BYTES, CHUNK_BYTES}), 0);
  cr_assert(pool_trim(&memory) && !pool_trim(&memory));
  cr_assert_eq(resident_bytes(addresses.chunks), 2 * CHUNK_BYTES);
  cr_assert_eq(pool_committed_bytes(&memory), 2 * CHUNK_BYTES);
  cr_assert(take(1) == start + 2 * CHUNK_BYTES && !dirty);
}

Test(pool, quarantined_chunk_is_reused_only_after_a_full_queue_of_others) {
  open_pool(256 * MIB, true);
  for (size_t i = 0; i <= QUARANTINE_CHUNKS; i++) {
    char *chunk = take(1);
    cr_assert_eq(chunk, addresses.chunks.start + i * CHUNK_BYTES);
    pool_give(&memory, chunk, 1, NULL);
  }
  cr_assert(take(1) == addresses.chunks.start && dirty);
}

Test(pool, prefaulting_leads_a_large_heap_by_half_its_size_within_the_ceiling) {
  open_pool(64 * MIB, false);
  cr_assert(take(31));
  cr_assert_not(pool_wants_prefault(&memory, 64 * MIB) || pool_prefault(&memory, 64 * MIB));
  cr_assert(take(1));
  cr_assert_not(pool_wants_prefault(&memory, 9 * MIB) || pool_prefault(&memory, 9 * MIB));
  cr_assert(pool_wants_prefault(&memory, 64 * MIB));
  while (pool_prefault(&memory, 64 * MIB)) continue;
  cr_assert_eq(resident_bytes(addresses.chunks), 4 * MIB);
  cr_assert(pool_used_bytes(&memory) == 8 * MIB && pool_committed_bytes(&memory) == 12 * MIB);
  cr_assert_eq(resident_bytes((span){take(1), CHUNK_BYTES}), CHUNK_BYTES);
}

// Checks that each page starts with `old`, unless that is negative, and makes it start with `new`.
static void restamp(span chunks, int old, int new) {
  for (size_t at = 0; at < chunks.bytes; at += page_bytes()) {
    cr_assert(old < 0 || chunks.start[at] == old);
    chunks.start[at] = (char)new;
  }
}

static void churn(bool delays_reuse) {
  enum { HOLDERS = 16 };
  const size_t limit = 4 * MIB, reserve = 10 * CHUNK_BYTES;
  open_pool(limit, delays_reuse);
  span held[HOLDERS] = {0};  // a charge has no start
  size_t used = 0, charged = 0;
  rand_state r = rand_start();
  for (int round = 0; round < 1000; round++) {
    int holder = (int)rand_below(&r, HOLDERS);
    span *own = &held[holder];
    if (own->bytes) {
      if (own->start) {
        restamp(*own, holder + 1, HOLDERS + 1);
        pool_give(&memory, own->start, own->bytes / CHUNK_BYTES, NULL);
      } else {
        pool_refund(&memory, own->bytes, NULL);
        charged -= own->bytes;
      }
      used -= own->bytes;
      *own = (span){0};
    } else if (holder < 3) {
      size_t bytes = 1 + rand_below(&r, 2 * MIB);
      bool granted = pool_charge(&memory, bytes, NULL);
      cr_assert_eq(granted, used + bytes <= limit);
      own->bytes = granted ? bytes : 0;
      charged += own->bytes;
      used += own->bytes;
    } else {
      size_t count = holder < 7 ? 1 + rand_below(&r, 6) : 1;
      pool_use use = rand_below(&r, 2) ? FOR_COPIES : FOR_PROGRAM;
      char *start = pool_take(&memory, count, use, NULL, &dirty);
      size_t bytes = count * CHUNK_BYTES;
      cr_assert_eq(start != NULL, used + bytes <= limit + (use == FOR_COPIES ? reserve : 0));
      *own = (span){start, start ? bytes : 0};
      restamp(*own, dirty ? -1 : 0, holder + 1);
      used += own->bytes;
    }
    size_t resident = resident_bytes(addresses.chunks) + charged;
    cr_assert_eq(pool_used_bytes(&memory), used);
    cr_assert(resident <= pool_committed_bytes(&memory) && resident <= limit + reserve);
  }
}

Test(pool, grants_exactly_what_fits_and_keeps_resident_pages_under_the_limit) {
  churn(false);
}

Test(pool, quarantine_costs_neither_room_nor_resident_pages_over_the_limit) {
  churn(true);
}

Test(pool, wants_room_for_two_more_charges_like_the_last) {
  open_pool(256 * MIB, false);
  pool_give(&memory, take(1008), 1008, NULL);
  cr_assert(pool_charge(&memory, 2 * MIB, NULL));
  size_t trims = 0;
  for (; pool_wants_trim(&memory); trims++) pool_trim(&memory);
  cr_assert(trims == 8 && pool_committed_bytes(&memory) == 252 * MIB);
}
