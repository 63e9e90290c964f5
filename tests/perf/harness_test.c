// What every implementation of the workloads shares: numbers, timing, threads and results.
#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "perf/harness/frame_schedule.h"
#include "perf/harness/pixels.h"
#include "perf/harness/rand.h"
#include "perf/harness/result_json.h"

Test(catalogue, finds_each_workload_by_its_whole_name) {
  for (workload_id id = 0; id < WORKLOAD_COUNT; id++) {
    cr_assert_eq(catalogue[id].id, id);
    cr_assert_eq(catalogue_find(catalogue[id].name), &catalogue[id]);
  }
  cr_assert_null(catalogue_find("tree"));
  cr_assert_null(catalogue_find(""));
}

static uint64_t nodes_in_tree(int depth) {
  return (UINT64_C(2) << depth) - 1;
}

Test(catalogue, checksum_of_trees_follows_from_its_sizes) {
  uint64_t sum = nodes_in_tree(TREES_STRETCH_DEPTH) + nodes_in_tree(TREES_LONG_LIVED_DEPTH);
  for (int depth = TREES_MIN_DEPTH; depth <= TREES_MAX_DEPTH; depth += TREES_DEPTH_STEP) {
    sum += (TREES_LEAVES_PER_DEPTH >> depth) * nodes_in_tree(depth);
  }
  cr_assert_eq(sum, catalogue[WORKLOAD_TREES].checksum);
}

Test(catalogue, checksum_of_buffer_follows_from_its_sizes) {
  uint64_t sum = 0;
  for (unsigned i = 0; i < BUFFER_MESSAGES - BUFFER_WINDOW; i++) sum += i % 256;
  cr_assert_eq(sum, catalogue[WORKLOAD_BUFFER].checksum);
}

Test(catalogue, checksum_of_fragment_follows_from_its_sizes) {
  uint64_t sum = 0;
  for (uint64_t i = FRAGMENT_KEPT_ONE_IN - 1; i < FRAGMENT_ITEMS; i += FRAGMENT_KEPT_ONE_IN) {
    for (unsigned k = 0; k < FRAGMENT_WORDS; k++) sum += i + k;
  }
  cr_assert_eq(sum, catalogue[WORKLOAD_FRAGMENT].checksum);
}

Test(rand, gives_the_documented_sequence) {
  rand_state state = rand_start();
  cr_assert_eq(rand_below(&state, 1000000), 834774);
  cr_assert_eq(rand_below(&state, 1000000), 944153);
  cr_assert_eq(rand_below(&state, 1000000), 341196);
  cr_assert_eq(rand_below(&state, 1), 0);
}

Test(quantity, has_three_digits_even_where_rounding_carries) {
  cr_assert_str_eq(quantity_duration(0).text, "0 ns");
  cr_assert_str_eq(quantity_duration(999).text, "999 ns");
  cr_assert_str_eq(quantity_duration(9996).text, "10.0 us");
  cr_assert_str_eq(quantity_duration(99960).text, "100 us");
  cr_assert_str_eq(quantity_duration(999600).text, "1.00 ms");
  cr_assert_str_eq(quantity_duration(FRAME_BUDGET_NS).text, "8.33 ms");
  cr_assert_str_eq(quantity_duration(3600e9).text, "3600 s");
  cr_assert_str_eq(quantity_bytes(1536 * BYTES_PER_MIB).text, "1.50 GiB");
}

Test(quantity, groups_the_digits_of_a_count) {
  cr_assert_str_eq(quantity_count(0).text, "0");
  cr_assert_str_eq(quantity_count(200000).text, "200,000");
  cr_assert_str_eq(quantity_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

Test(latency, counts_exactly_the_units_over_one_millisecond) {
  latency l = {0};
  latency_add(&l, NS_PER_MS);
  latency_add(&l, NS_PER_MS + 1);
  cr_assert_eq(l.over_1ms, 1);
  cr_assert_eq(l.histogram.count, 2);
}

Test(latency, laps_leave_no_time_uncounted) {
  latency l = {0};
  uint64_t start_ns = clock_now_ns(), lap_ns = start_ns;
  for (int i = 0; i < 100; i++) lap_ns = latency_lap(&l, lap_ns);
  cr_assert_eq(l.histogram.total_ns, lap_ns - start_ns);
}

Test(frame_schedule, does_not_drift) {
  cr_assert_eq(frame_due_ns(7, 0), 7);
  cr_assert_eq(frame_due_ns(7, 1), 7 + 8333333);
  cr_assert_eq(frame_due_ns(7, 1200), 7 + 10 * NS_PER_S);
}

Test(frame_schedule, frame_is_late_only_past_its_budget) {
  latency l = {0};
  frame_record(&l, 100, 100 + 8333333);
  cr_assert_eq(l.late, 0);
  frame_record(&l, 100, 100 + 8333334);
  cr_assert_eq(l.late, 1);
  cr_assert_eq(l.histogram.max_ns, 8333334);
}

static void ignore_signal(int number) {
  (void)number;
}

Test(frame_schedule, signal_does_not_cut_a_sleep_short) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
  uint64_t deadline_ns = clock_now_ns() + 30 * NS_PER_MS;
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 5000}, NULL);
  clock_sleep_until(deadline_ns);
  cr_assert_geq(clock_now_ns(), deadline_ns);
}

Test(pixels, lost_page_or_wrong_bitmap_fails_the_run) {
  static uint8_t bitmap[FRAMES_BITMAP_BYTES];
  for (size_t i = 0; i < sizeof bitmap; i += FRAMES_BITMAP_STRIDE) bitmap[i] = pixel_at(104, i);
  tally intact = {0}, mixed_up = {0}, damaged = {0};
  pixels_check(bitmap, FRAMES_BITMAP_BYTES, 104, &intact);
  cr_assert_eq(intact.status, STATUS_OK);
  pixels_check(bitmap, FRAMES_BITMAP_BYTES, 104 - FRAMES_KEPT_BITMAPS, &mixed_up);
  cr_assert_eq(mixed_up.status, STATUS_FAILED);
  bitmap[8192] = 0;
  pixels_check(bitmap, FRAMES_BITMAP_BYTES, 104, &damaged);
  cr_assert_str_eq(damaged.failure, "bitmap 104 lost its byte at offset 8192");
}

static void note_thread(tally *t, void *context) {
  (void)t;
  *(pthread_t *)context = pthread_self();
}

Test(copies, single_copy_runs_on_the_calling_thread) {
  tally total = {0};
  pthread_t thread;
  copies_run(1, note_thread, &thread, &total);
  cr_assert(pthread_equal(thread, pthread_self()));
}

static void meet_and_count(tally *t, void *context) {
  pthread_barrier_wait(context);
  t->checksum += UINT64_MAX;
  frame_record(&t->latency, 0, 9 * NS_PER_MS);
}

Test(copies, run_side_by_side_and_are_summed) {
  pthread_barrier_t all_running;
  pthread_barrier_init(&all_running, NULL, 3);
  tally total = {0};
  copies_run(3, meet_and_count, &all_running, &total);
  pthread_barrier_destroy(&all_running);
  cr_assert_eq(total.status, STATUS_OK);
  cr_assert_eq(total.checksum, UINT64_MAX - 2);
  cr_assert_eq(total.latency.histogram.count, 3);
  cr_assert_eq(total.latency.over_1ms, 3);
  cr_assert_eq(total.latency.late, 3);
}

static void fail_if_second(tally *t, void *context) {
  if (atomic_fetch_add((atomic_int *)context, 1) != 1) return;
  tally_fail(t, STATUS_OUT_OF_MEMORY, "the cause");
  tally_fail(t, STATUS_FAILED, "a consequence");
}

Test(copies, first_failure_of_any_copy_is_the_failure_of_all) {
  atomic_int started = 0;
  tally total = {0};
  copies_run(3, fail_if_second, &started, &total);
  cr_assert_eq(total.status, STATUS_OUT_OF_MEMORY);
  cr_assert_str_eq(total.failure, "the cause");
}

Test(resources, peak_includes_memory_since_given_back) {
  size_t size = 64 * BYTES_PER_MIB;
  resources start = resources_mark();
  void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cr_assert_neq(pages, MAP_FAILED);
  memset(pages, 1, size);  // qemu-user ignores MAP_POPULATE
  munmap(pages, size);
  resources used = resources_since(start);
  cr_assert_geq(used.peak_rss_bytes, size - BYTES_PER_MIB);  // the kernel counts in batches
  cr_assert_gt(used.wall_ns, 0);
}

static result two_buffers(uint64_t checksum) {
  return (result){.request = {.workload = &catalogue[WORKLOAD_BUFFER],
                              .threads = 2,
                              .load = FULL_LOAD,
                              .checksum = catalogue[WORKLOAD_BUFFER].checksum},
                  .collector = "CC",
                  .tally.checksum = checksum};
}

Test(result, checksum_must_be_the_sum_over_threads, .init = cr_redirect_stderr) {
  result right = two_buffers(968987712), wrong = two_buffers(484493856);
  cr_assert_eq(result_check(&right), STATUS_OK);
  cr_assert_eq(result_check(&wrong), STATUS_FAILED);
}

Test(result, out_of_memory_is_not_reported_as_a_wrong_checksum, .init = cr_redirect_stderr) {
  result r = two_buffers(1);
  tally_fail(&r.tally, STATUS_OUT_OF_MEMORY, "no room");
  cr_assert_eq(result_check(&r), STATUS_OUT_OF_MEMORY);
}

Test(result, json_keeps_all_64_bits_of_the_checksum) {
  result r = two_buffers(UINT64_MAX);
  json_t *json = result_json(&r);
  cr_assert_str_eq(json_string_value(json_object_get(json, "checksum")), "18446744073709551615");
  json_decref(json);
}

Test(result, json_has_no_spurious_digits, .init = cr_redirect_stdout) {
  art_durations durations = {
      .count = 2, .p50_ns = 100, .p99_ns = 1100, .p999_ns = 2000, .max_ns = 2001, .total_ns = 2101};
  json_t *more = json_pack("{so}", "wall_s", result_json_seconds(1100000999));
  cr_assert_eq(result_json_print(result_json_join(result_json_durations(durations), more)),
               STATUS_OK);
  fflush(stdout);
  cr_assert_stdout_eq_str(
      "{\"count\": 2, \"p50\": 0.1, \"p99\": 1.1, \"p999\": 2.0, \"max\": 2.001, "
      "\"total\": 2.101, \"wall_s\": 1.1}\n");
}

Test(result, json_that_could_not_be_built_fails_the_run, .init = cr_redirect_stderr) {
  cr_assert_eq(result_json_print(result_json_join(json_object(), NULL)), STATUS_FAILED);
  cr_assert_eq(result_json_print(result_json_join(NULL, json_object())), STATUS_FAILED);
}

Test(request, options_may_come_before_or_after_the_workload) {
  command_line line = {(char *[]){"--threads", "3", "cache", "--json", NULL}};
  request r = request_parse(&line, NULL, NULL);
  cr_assert_eq(r.workload, &catalogue[WORKLOAD_CACHE]);
  cr_assert(r.json);
  cr_assert_eq(request_limit_bytes(&r), 1536 * BYTES_PER_MIB);
}

Test(request, count_may_follow_an_equals_sign) {
  command_line line = {(char *[]){"trees", "--threads=256", NULL}};
  request r = request_parse(&line, NULL, NULL);
  cr_assert_eq(r.threads, 256);
  cr_assert_not(r.json);
}
