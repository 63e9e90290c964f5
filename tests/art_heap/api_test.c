#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "objects/header.h"
#include "tests/support/fixture.h"

EachCollector(api, new_objects_are_zeroed_in_memory_that_has_been_used_before) {
  fixture *f = fixture_open("-Xmx16m");
  static const size_t lengths[] = {0, 1, 1000, 12000, 13000, 250000, 1000000};
  for (size_t round = 0; round < 100; round++) {
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
      size_t bytes = round_down(lengths[i], 8);
      art_bytes *array = round % 2 ? art_new_array(f->m, f->bytes, bytes)
                                   : art_new_array(f->m, f->slots, bytes / 8);
      if (bytes && (array->at[0] || memcmp(array->at, array->at + 1, bytes - 1) != 0)) {
        cr_assert_fail("%zu bytes are not zero", bytes);
      }
      memset(array->at, 0x01, bytes);
    }
  }
  cr_assert_gt(cycles_of(f), 5);
  fixture_close(f);
}

EachCollector(api, an_object_knows_its_type_after_it_moves) {
  fixture *f = fixture_open("-Xmx16m");
  art_type_spec spec = {.name = "pair",
                        .size = sizeof(cell),
                        .kind = 255,
                        ART_SLOTS(ART_FIELD(cell, next), ART_FIELD(cell, other))};
  cr_assert_eq(spec.slot_count, 2);
  art_root kept = art_keep(f->m, art_new(f->m, art_define_type(f->heap, &spec, NULL)));
  art_identity_hash(f->m, art_get(kept));
  compact(f->m);
  cr_assert_str_eq(art_type_name(art_type_of(f->m, art_get(kept))), "pair");
  cr_assert_eq(art_kind(art_get(kept)), 255);
  fixture_close(f);
}

EachCollector(api, a_slot_may_hold_a_pointer_to_the_programs_own_memory) {
  fixture *f = fixture_open("-Xmx16m");
  art_root kept = art_keep(f->m, new_cell(f, f->m, 1));
  cell *c = art_get(kept);
  // The barrier table cannot tell this one from the cell's own address.
  void *alias = (void *)((uintptr_t)c ^ (uint64_t)1 << 45);
  art_store_value(f->m, c, &c->next, (uintptr_t)f);
  art_store_value(f->m, c, &c->other, (uintptr_t)alias);
  art_collect(f->m, ART_FULL);
  c = art_get(kept);
  cr_assert_eq(art_load(f->m, &c->next), f);
  cr_assert_eq(art_load(f->m, &c->other), alias);
  fixture_close(f);
}

EachCollector(api, closing_a_scope_drops_its_inner_scopes_too) {
  fixture *f = fixture_open("-Xmx16m");
  art_scope outer = art_scope_open(f->m);
  new_list(f, f->m, 10);
  art_scope_open(f->m);
  new_list(f, f->m, 10);
  art_scope_close(f->m, outer);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(stats_of(f).used_bytes, 0);
  fixture_close(f);
}

EachCollector(api, too_many_roots_fail_allocation_until_a_scope_closes) {
  fixture *f = fixture_open("-Xmx16m");
  art_root first = art_keep(f->m, new_cell(f, f->m, 3));
  art_scope scope = art_scope_open(f->m);
  for (size_t i = 1; i < ART_MAX_ROOTS; i++) art_keep(f->m, art_get(first));
  cr_assert(art_new(f->m, f->cell), "the limit itself is allowed");
  cr_assert_null(art_get(art_keep(f->m, art_get(first))));
  cr_assert_null(art_new(f->m, f->cell));
  cr_assert_eq(art_last_error(f->m)->status, ART_LIMIT_REACHED);
  art_scope_close(f->m, scope);
  cr_assert(art_new(f->m, f->cell));
  fixture_close(f);
}

EachCollector(api, handle_keeps_its_object_until_it_is_freed) {
  fixture *f = fixture_open("-Xmx16m");
  art_handle *handle = art_handle_new(f->m, new_cell(f, f->m, 8), NULL);
  art_collect(f->m, ART_YOUNG);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(((cell *)art_handle_get(f->m, handle))->value, 8);
  art_handle_free(f->m, handle);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(stats_of(f).used_bytes, 0);
  fixture_close(f);
}

EachCollector(api, misplaced_arguments_are_errors_and_do_no_harm) {
  fixture *f = fixture_open("-Xmx16m");
  art_handle *handle = art_handle_new(f->m, NULL, NULL);
  art_handle_free(f->m, handle);
  art_handle_free(f->m, handle);
  cr_assert_eq(art_last_error(f->m)->status, ART_BAD_STATE);
  cr_assert_neq(art_handle_new(f->m, NULL, NULL), art_handle_new(f->m, NULL, NULL));
  cr_assert_null(art_reference_get(f->m, (art_reference *)new_cell(f, f->m, 1)));
  cr_assert_str_eq(art_last_error(f->m)->message, "art_reference_get: that is not a reference");
  cr_assert_eq(art_identity_hash(f->m, NULL), 0);
  fixture_close(f);
}

EachCollector(api, wrong_requests_fail_with_a_reason_and_without_collecting) {
  fixture *f = fixture_open("-Xmx16m");
  static const size_t lengths[] = {17 * MIB, (size_t)1 << 61, (size_t)1 << 63, SIZE_MAX};
  for (size_t i = 0; i < COUNT_OF(lengths); i++) {
    cr_assert_null(art_new_array(f->m, f->bytes, lengths[i]));
    cr_assert_null(art_new_array(f->m, f->slots, lengths[i]));
    cr_assert_eq(art_last_error(f->m)->status, ART_OUT_OF_MEMORY);
  }
  cr_assert_null(art_new_array(f->m, f->cell, 1));
  cr_assert_str_eq(art_last_error(f->m)->message, "art_new_array: type 'cell' has no elements");
  cr_assert_eq(cycles_of(f), 0);
  fixture_close(f);
}

EachCollector(api, blocking_nests_and_a_blocked_thread_cannot_collect) {
  fixture *f = fixture_open("-Xmx16m");
  art_unblock(f->m);  // unmatched, and harmless
  art_block(f->m);
  art_block(f->m);
  art_unblock(f->m);
  cr_assert_eq(art_collect(f->m, ART_FULL), ART_BAD_STATE);
  cr_assert_null(art_new(f->m, f->cell));
  errno = EPIPE;
  art_unblock(f->m);
  cr_assert_eq(errno, EPIPE);
  cr_assert_eq(art_collect(f->m, ART_FULL), ART_OK);
  fixture_close(f);
}

static void collect_twice(fixture *f, art_mutator *m, unsigned index, void *context) {
  (void)index, (void)context;
  cr_assert_eq(art_heap_destroy(f->heap), ART_BAD_STATE);
  art_collect(m, ART_YOUNG);
  compact(m);
}

EachCollector(api, roots_of_a_blocked_thread_follow_their_objects) {
  fixture *f = fixture_open("-Xmx16m");
  art_root roots[1000];
  for (size_t i = 0; i < COUNT_OF(roots); i++) roots[i] = art_keep(f->m, new_cell(f, f->m, i));
  void *before = art_get(roots[0]);
  run_threads(f, 1, collect_twice, NULL);
  if (can_move()) cr_assert_neq(art_get(roots[0]), before);
  for (size_t i = 0; i < COUNT_OF(roots); i++) cr_assert_eq(((cell *)art_get(roots[i]))->value, i);
  fixture_close(f);
}

Test(api, a_thread_cannot_attach_twice) {
  fixture *f = fixture_open("-Xmx16m");
  art_error error;
  cr_assert_null(art_attach(f->heap, &error));
  cr_assert_eq(error.status, ART_BAD_STATE);
  fixture_close(f);
}

static void *attach_and_exit(void *context) {
  fixture *f = context;
  new_list(f, art_attach(f->heap, NULL), 100);
  return NULL;
}

EachCollector(api, a_thread_that_exits_is_detached) {
  fixture *f = fixture_open("-Xmx16m");
  pthread_t thread;
  pthread_create(&thread, NULL, attach_and_exit, f);
  pthread_join(thread, NULL);
  art_collect(f->m, ART_FULL);
  cr_assert_eq(stats_of(f).used_bytes, 0);
  fixture_close(f);
}

EachCollector(api, destroying_a_heap_ends_its_threads_and_unmaps_its_memory) {
  fixture_close(fixture_open("-Xmx64m -XX:GcThreads=2"));  // the C library keeps their stacks
  size_t threads = process_status("Threads"), mapped_kib = process_status("VmSize");
  for (size_t i = 0; i < (is_brief() ? 40 : 600); i++) {
    fixture *f = fixture_open(i % 2 ? "-Xmx64m -XX:GcThreads=2" : "-Xmx8m -Xgc:nogenerational_cc");
    art_intern(f->m, art_new_non_moving(f->m, f->cell, 0));
    make_garbage(f, f->m, i % 20 ? KIB : 2 * MIB);
    fixture_close(f);
  }
  while (process_status("Threads") > threads) sched_yield();  // a joined thread lingers a moment
  if (shows_own_memory()) cr_assert_leq(process_status("VmSize"), mapped_kib + 64 * KIB);
}

Test(api, a_cycle_sends_its_events_in_order) {
  fixture *f = fixture_open("-Xmx16m -XX:GcThreads=0");
  new_list(f, f->m, 100);
  art_collect(f->m, ART_YOUNG);
  static const art_event_kind kinds[] = {ART_EVENT_DECISION, ART_EVENT_PHASE,   ART_EVENT_PAUSE,
                                         ART_EVENT_PHASE,    ART_EVENT_PHASE,   ART_EVENT_PHASE,
                                         ART_EVENT_CYCLE,    ART_EVENT_DECISION};
  cr_assert_eq(f->event_count, COUNT_OF(kinds));
  for (size_t i = 0; i < COUNT_OF(kinds); i++) cr_assert_eq(f->events[i].kind, kinds[i]);
  const art_event *pause = &f->events[2], *cycle = &f->events[6];
  cr_assert_str_eq(f->events[3].phase, "trace");
  cr_assert_eq(f->events[3].start_ns, pause->start_ns + pause->duration_ns);
  cr_assert(cycle->start_ns <= pause->start_ns && cycle->cycle.pause_ns == pause->duration_ns);
  cr_assert(cycle->cycle.kind == ART_YOUNG && cycle->cycle.cause == ART_CAUSE_EXPLICIT);
  fixture_close(f);
}

EachCollector(api, statistics_agree_with_the_events) {
  fixture *f = fixture_open("-Xmx32m -XX:GcThreads=0");
  new_list(f, f->m, 200000);
  make_garbage(f, f->m, 100 * MIB);
  art_collect(f->m, ART_FULL);
  uint64_t counts[ART_EVENT_DECISION + 1] = {0}, copied = 0, paused_ns = 0, root_pauses = 0;
  for (const art_event *e = f->events; e < f->events + f->event_count; e++) {
    counts[e->kind]++;
    if (e->kind == ART_EVENT_CYCLE) copied += e->cycle.copied_bytes;
    if (e->kind == ART_EVENT_CYCLE) root_pauses += e->cycle.root_pause_ns > 0;
    if (e->kind == ART_EVENT_PAUSE) paused_ns += e->duration_ns;
  }
  art_stats stats = stats_of(f);
  cr_assert_eq(stats.allocated_bytes, 200000 * sizeof(cell) + 100 * MIB);
  cr_assert_eq(stats.young_cycles + stats.full_cycles, counts[ART_EVENT_CYCLE]);
  cr_assert_eq(stats.pauses.count, tested()->counting ? 0 : counts[ART_EVENT_CYCLE] + root_pauses);
  cr_assert_eq(root_pauses > 0, tested()->traits.logs_like_dalvik || tested()->traits.slides,
               "only Dalvik and a cycle that slides pause twice");
  cr_assert(stats.stalls.count == counts[ART_EVENT_STALL] && stats.stalls.count > 0);
  cr_assert(stats.copied_bytes == copied && stats.pauses.total_ns == paused_ns);
  cr_assert(stats.mean_used_bytes > 0 && stats.mean_used_bytes < stats.limit_bytes);
  fixture_close(f);
}

EachCollector(stress, every_allocation_and_poll_moves_old_objects_and_poisons_their_place) {
  fixture *f = fixture_open("-Xmx64m -Xgc:gcstress");
  art_root kept = art_keep(f->m, new_cell(f, f->m, 6));
  cell *seen[40];
  for (size_t i = 0; i < COUNT_OF(seen); i++) {
    seen[i] = art_get(kept);
    if (i % 2) {
      art_poll(f->m);
    } else {
      new_cell(f, f->m, 0);
    }
    cr_assert_eq(((cell *)art_get(kept))->value, 6);
    for (size_t j = 0; j <= i; j++) {
      asan_allow((span){(char *)seen[j], sizeof(cell)});
      cr_assert_eq(seen[j]->value, can_move() ? POISON_WORD : 6);
    }
  }
  fixture_close(f);
}

EachCollector(stress, an_interval_collects_at_every_nth_call) {
  fixture *f = fixture_open("-Xmx64m -Xgc:gcstress=10");
  new_list(f, f->m, 95);
  cr_assert_eq(stats_of(f).full_cycles, 9);
  fixture_close(f);
}
