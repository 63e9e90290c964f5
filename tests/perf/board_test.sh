#!/bin/sh
# Usage: tests/perf/board_test.sh BUILD_FOLDER [PROMISE...]
# Runs the scaled workloads, artgc check and artgc board as a user does. It fits in 512 MiB.
#
# The promises are called by name, from the list at the end.
# shellcheck disable=SC2317
set -eu
unset ARTHEAP_OPTIONS CFLAGS LDFLAGS

root=$PWD
build=$(cd "${1:?usage: tests/perf/board_test.sh BUILD_FOLDER [PROMISE...]}" && pwd)
shift
artgc=$build/artgc
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# shellcheck source=tests/build/expect.sh
. tests/build/expect.sh

checksum() { sed -n 's/.*"checksum": *"\([0-9]*\)".*/\1/p' "$work/output"; }

# ---- Scale and server

every_workload_agrees_with_its_twin_at_any_scale() {
  for workload in trees buffer cache frames server fragment; do
    for scale in 0.001 0.03; do
      expect 0 "$artgc" run $workload --scale $scale --rate max -XX:BackgroundDelayMs=1
      said "at scale $scale"
    done
  done
}

peers_have_the_same_scaled_checksums() {
  for workload in frames server; do
    set -- $workload --scale 1/64 --rate max --threads 2 --json
    expect 0 "$artgc" run "$@"
    ours=$(checksum)
    for twin in twin-malloc twin-boehm; do
      expect 0 "$build/$twin" "$@"
      said "\"$ours\""
    done
  done
}

server_has_one_checksum_under_every_collector_and_rate() {
  for collector in CC CMS MS SS Dalvik Dart ARC; do
    expect 0 "$artgc" run server --scale 0.02 --rate 50000 -Xgc:$collector -Xmx16m
    said '50,000 requests due a second'
  done
  # Its threads change one table, which KN does not let them share.
  expect 1 "$artgc" run server --scale 0.02 -Xgc:KN -Xmx16m
  said 'belongs to another thread'
  expect 0 "$artgc" run server --scale 0.002 --rate max -Xgc:gcstress=1000,check
  said 'a second sustained'
}

scale_shrinks_the_default_limit() {
  expect 0 "$artgc" run buffer --scale 1/16
  said 'heap limit of 32.0 MiB'
}

bad_scale_or_rate_is_named() {
  for scale in 0 2 -1 nan 1/0 0.0009 half ''; do
    expect 2 "$artgc" run trees --scale "$scale"
    said "not '$scale'"
  done
  expect 2 "$artgc" run server --rate 0
  said '--rate takes'
  expect 2 "$artgc" run trees --rate 5
  said '--rate is for server'
}

# ---- check

check_passes_with_no_environment() {
  expect 0 env -i "$artgc" check
  said 'All passed'
  did_not_say FAILED
}

check_names_a_failure_and_goes_on() {
  expect 1 "$artgc" check objects references CC -Xmx1m
  said 'FAILED: artgc check objects CC -Xmx1m'
  said '1 of 2 passed'
}

check_ends_a_trial_that_hangs() {
  expect 1 "$artgc" check compaction CC -XX:BackgroundDelayMs=100000 --timeout 1
  said 'FAILED: artgc check compaction CC'
}

check_refuses_wrong_usage() {
  expect 2 "$artgc" check CMC
  said "unknown trial or collector 'CMC'"
  expect 2 "$artgc" check -Xmxlots
  said Xmxlots
  expect 2 "$artgc" check -Xgc:CMS
  said 'as in artgc check CMS'
}

documented_check_runs() {
  line=$(sed -n 's/^artgc \(check .*\) --rounds .*/\1/p' "$root/docs/boards.md")
  # shellcheck disable=SC2086
  expect 0 "$artgc" $line CC --rounds 2
  said '3 of 3 passed'
}

# Each line is a call of the library's, the trial that must notice, and a body that is wrong.
FAULTS='art_pin_object pins return m;
art_add_finalizer finalizers return 0;
art_identity_hash objects static long calls; return (void *)++calls;
art_queue_poll references return 0;
art_set_process_state compaction return 0;
art_compare_and_swap races return (void *)1;'

check_notices_a_faulty_library() {
  echo "$FAULTS" | while read -r call trial body; do
    echo "void *__wrap_$call(void *m) { $body }" >fault.c
    expect 0 cc -Wl,-S fault.c "-Wl,--wrap=$call" "$build/obj/perf/artgc/main.o" \
      "$build/obj/clients.a" "$build/libartheap.a" -pthread -ljansson -lm -o faulty
    expect 1 ./faulty check "$trial" CC
    said "FAILED: artgc check $trial CC"
  done
}

# ---- board

board_measures_reports_and_resumes_at_its_scale_and_rate() {
  set -- trees server --no-check --rounds 1
  expect 0 env -i "$artgc" board "$@" --scale 1/128
  said 'Malloc and free sustain'
  [ "$(grep -c '"scale": *0.0078125' board.json)" -eq 8 ] || fail 'runs or scales are missing'
  expect 0 grep -c 'artgc board, at scale 0.0078125' board.html
  cp board.json first.json
  rm board.html
  expect 0 "$artgc" board "$@"
  said 'Going on with board.json'
  expect 0 cmp board.json first.json
  [ -s board.html ] || fail 'there is no report'
  expect 2 "$artgc" board -o first.json
  did_not_say Checking
}

board_refuses_at_once_what_cannot_work() {
  expect 2 "$artgc" board --rounds none
  expect 2 "$artgc" board -o same --result same
  expect 1 "$artgc" board --result nowhere/board.json
  said nowhere/board.json
  did_not_say Checking
  expect 1 "$artgc" board -o nowhere/board.html
  said nowhere/board.html
  did_not_say Checking
  echo 'not JSON' >foreign.json
  expect 1 "$artgc" board --result foreign.json
  expect 0 grep -x 'not JSON' foreign.json
  expect 3 "$artgc" board --no-check --memory 8
  said 'no scale fits'
}

[ $# -gt 0 ] || set -- \
  every_workload_agrees_with_its_twin_at_any_scale \
  peers_have_the_same_scaled_checksums \
  server_has_one_checksum_under_every_collector_and_rate \
  scale_shrinks_the_default_limit \
  bad_scale_or_rate_is_named \
  check_passes_with_no_environment \
  check_names_a_failure_and_goes_on \
  check_ends_a_trial_that_hangs \
  check_refuses_wrong_usage \
  documented_check_runs \
  check_notices_a_faulty_library \
  board_measures_reports_and_resumes_at_its_scale_and_rate \
  board_refuses_at_once_what_cannot_work
for promise; do
  mkdir "$work/$promise"
  cd "$work/$promise"
  $promise
done
