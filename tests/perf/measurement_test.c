// What compare_test.sh cannot bring about or see from outside.
#include "perf/artgc/measurement.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

#include "perf/results/run_fields.h"

Test(measurement, wrong_checksum_is_a_status_of_its_own) {
  measurement_setup setup = {
      .request = {.workload = &catalogue[WORKLOAD_TREES],
                  .threads = 1,
                  .load = {.scale = MIN_SCALE},
                  .checksum = 1},
      .records = true,
  };
  static measurement m;
  measurement_take(&setup, &m);
  json_t *run = measurement_run_json(&m);
  cr_assert_str_eq(run_text(run, "status"), "wrong_checksum");
  cr_assert_not(run_is_ok(run));
  json_decref(run);
  art_heap_destroy(m.heap);
}

static void *read_cores(void *cores) {
  sched_getaffinity(0, sizeof(cpu_set_t), cores);
  return NULL;
}

static void read_own_cores(tally *t, void *cores) {
  (void)t;
  read_cores(cores);
}

Test(pinning, workload_and_other_threads_get_their_own_cores) {
  cpu_set_t all, of_workload, of_other;
  read_cores(&all);
  int first = 0, last = CPU_SETSIZE - 1;
  while (!CPU_ISSET(first, &all)) first++;
  while (!CPU_ISSET(last, &all)) last--;
  char first_text[16], last_text[16];
  snprintf(first_text, sizeof first_text, "%d", first);
  snprintf(last_text, sizeof last_text, "%d", last);
  cr_assert_eq(pinning_apply((pinning){.workload_cores = last_text, .collector_cores = first_text}),
               0);

  static tally t;
  copies_run(1, read_own_cores, &of_workload, &t);
  pthread_t other;
  cr_assert_eq(pthread_create(&other, NULL, read_cores, &of_other), 0);
  pthread_join(other, NULL);
  cr_assert(CPU_COUNT(&of_workload) == 1 && CPU_ISSET(last, &of_workload));
#ifndef ART_UNDER_TSAN  // which starts threads with attributes of its own, and not the default ones
  cr_assert(CPU_COUNT(&of_other) == 1 && CPU_ISSET(first, &of_other));
#endif
}
