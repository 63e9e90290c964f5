#!/bin/sh
# Usage: tests/perf/peers_test.sh BUILD_FOLDER [PROMISE...]
# Runs artgc compare against peers, and the benchmarks of single costs. .ci/peers has the Java and
# Go twins. Nothing here depends on how long a run takes.
#
# The promises are called by name, and some lines are for the stand-ins' shells.
# shellcheck disable=SC2016,SC2317
set -u
unset ARTHEAP_OPTIONS

build=$(cd "${1:?usage: tests/perf/peers_test.sh BUILD_FOLDER [PROMISE...]}" && pwd)
shift
root=$PWD
. tests/support/commands.sh
. tests/perf/promises.sh
. scripts/machine.sh

SCALE=0.005

# compares STATUS ARGUMENT...: with a copy of artgc, which has only the twins that are put beside it.
compares() {
  wanted=$1
  shift
  [ -f artgc ] || cp "$build/artgc" .
  expect "$wanted" ./artgc compare --scale $SCALE -o results.json "$@"
}

# has_run LABEL EXTENDED_REGEX
has_run() {
  grep -F "\"label\":\"$1\"" results.json | grep -q -E -e "$2" || fail "no run of $1 has /$2/"
}

# stand_in NAME LINE: a twin of buffer, whose line may call `result WALL_S`.
stand_in() {
  checksum=$("$build/artgc" run buffer --scale $SCALE --json | grep -o '"checksum": "[0-9]*"')
  cat >"$1" <<END
#!/bin/sh
echo "\$*" >>$1.calls
result() { echo '{"collector": "Mine 1.0", $checksum, "wall_s":' "\$1}"; }
$2
END
  chmod +x "$1"
}

mistakes_are_refused() {
  compares 2 buffer --peers Zing
  shows stderr "unknown peer 'Zing'"
  compares 2 buffer --peer ./twin
  shows stderr 'NAME=COMMAND'
  compares 2 buffer --peer mine=./absent
  shows stderr 'cannot run ./absent'
  compares 2 buffer --peer a=true --peer a=false
  shows stderr 'given twice'
  compares 2 fragment --peer a=true
  shows stderr 'can run none'
  compares 2 buffer --peer a=true --min-heap
  shows stderr 'not for peers'
}

c_twins_run_at_the_limit_and_the_others_are_named_as_missing() {
  cp "$build/twin-boehm" "$build/twin-malloc" .
  compares 0 buffer --peers all --threads 2 -Xmx12m --rounds 1
  has_run malloc '"status":"ok"'
  has_run malloc-huge '"command":"env MALLOC_CONF=thp:always.*"status":"ok"'
  has_run Boehm '"command":"[^"]*twin-boehm --limit 12582912 buffer --json --threads 2 .*"status":"ok"'
  shows stdout '^Boehm is Boehm [0-9]'
  shows stdout '^Missing peer ZGC: no twin-java.jar'
  shows stdout '^Missing peer Go: no twin-go'
  expect 0 ./artgc report results.json -o report.html
  grep -q malloc-huge report.html || fail 'the report lacks a peer'
  expect 3 ./twin-boehm buffer --scale 0.1 --limit 4000000
}

peer_that_cannot_start_is_missing_with_its_own_words() {
  stand_in twin-go 'echo no such collector >&2; exit 1'
  compares 0 buffer --peers go --rounds 1
  shows stdout '^Missing peer Go: no such collector$'
}

peer_runs_at_each_of_artheaps_limits() {
  stand_in mine 'echo a warning; result 1'
  compares 0 buffer --peer 'mine=./mine -x{limit}' --collectors CC,CMS --vary -Xmx=8m,10m --rounds 1
  holds "$(cut -d ' ' -f 1,2 mine.calls | paste -s -d ' ' -)" = '-x8388608 buffer -x10485760 buffer'
  shows stdout '^  over CC -Xmx10m '
  shows stdout '^mine is Mine 1.0\.$'
  rm mine.calls
  compares 0 buffer --peer 'mine=./mine {limit}' --heaps 2 --rounds 1 --fresh
  minimum=$(sed -n 's/.*"minimum_heap_bytes":\([0-9]*\).*/\1/p' results.json | head -n 1)
  holds "$(cut -d ' ' -f 1 mine.calls)" -eq $((2 * minimum))
}

# The file's times for artheap are replaced, so that the ratios are known.
ratios_pair_the_runs_of_a_round_and_leave_out_failures() {
  printf '%s\n' 8 20 6 fail >wall-times
  stand_in mine 'read -r time <wall-times; sed -i 1d wall-times; [ "$time" != fail ] && result "$time"'
  compares 0 buffer --peer mine=./mine --rounds 4
  for pair in 1:1 2:10 3:2 4:7; do
    sed -i "/\"label\":\"artheap\".*\"round\":${pair%:*},/s/\"wall_s\":[^,]*/\"wall_s\":${pair#*:}/" results.json
  done
  compares 0 buffer --peer mine=./mine --rounds 4 --figures wall
  shows stdout '^  over artheap +3\.00x$'
  shows stdout '^    75% of 3 +2\.00-8\.00$'
  holds "$(grep -c '' mine.calls)" -eq 4
}

failed_peers_are_rows() {
  stand_in full 'echo no room >&2; exit 3'
  stand_in mute 'echo hello'
  stand_in wrong 'result 1 | sed s/\"checksum\":\ \"/\&1/'
  compares 1 buffer --peer full=./full --peer mute=./mute --peer wrong=./wrong --rounds 1
  shows stdout '^full +out of memory: no room$'
  shows stdout '^mute +failed: it printed no JSON result$'
  shows stdout '^wrong +wrong checksum: '
}

runs_of_a_changed_peer_are_not_mixed_in() {
  stand_in mine 'result 1'
  compares 0 buffer --peer mine=./mine --rounds 1
  stand_in mine 'result 2'
  compares 1 buffer --peer mine=./mine --rounds 2
  shows stderr 'another build'
}

pinned_peer_has_one_core() {
  core=$(sed -n 's/^Cpus_allowed_list:[^0-9]*\([0-9]*\).*/\1/p' /proc/self/status)
  stand_in mine 'nproc >cores; result 1'
  compares 0 buffer --peer mine=./mine --pin "$core" --rounds 1
  holds "$(cat cores)" -eq 1
}

artlox_without_barriers_is_a_peer_and_never_collects() {
  echo 'class A {} var a = A(); a.b = "b" + "c"; print a.b;' >app.lox
  expect 0 "$build/artgc" compare app.lox -Xgc:NoGC --peer "bare=$build/artlox-bare" --rounds 1
  shows stdout '^  over artheap +[0-9.]+x'
  expect 64 "$build/artlox-bare" -Xgc:CC app.lox
  shows stderr 'only under -Xgc:NoGC'
  nm "$build/obj-bare/lox/"*.o >symbols || fail 'artlox-bare has no objects'
  ! grep -E 'art_(load|store|keep|poll|scope_[a-z]*)_slow' symbols || fail 'a barrier is left'
}

lox_benchmarks_print_what_they_should() {
  if ! has_memory_mib 1024; then
    leave_out 'the Lox benchmarks: artlox-bare frees nothing, and needs 1024 MiB of memory'
    return
  fi
  for script in "$root"/perf/lox/*.lox; do
    expect 0 "$build/artlox-bare" -Xmx1g "$script"
    holds "$(cat "$work/stdout")" = "$(sed -n 's|.*// expect: ||p' "$script")"
  done
}

microbench_counts_what_it_times() {
  expect 0 "$build/microbench" pauses --live 4
  shows stdout '^ +4 +([3-9][0-9]{2}|[0-9]{4,}) +([2-9]|[0-9]{2,}) '
  expect 3 env ARTHEAP_OPTIONS=-Xgc:NoGC "$build/microbench" pauses --live 4
  expect 0 "$build/microbench" creation --rounds 3
  shows stdout '^all three( +[0-9.]+){3}$'
  expect 0 "$build/microbench" isolates --ticks 20
  expect 1 env ARTHEAP_OPTIONS=-Xnonsense "$build/microbench" creation
  expect 2 "$build/microbench" pauses --live 0
}

[ $# -gt 0 ] || set -- \
  mistakes_are_refused \
  c_twins_run_at_the_limit_and_the_others_are_named_as_missing \
  peer_that_cannot_start_is_missing_with_its_own_words \
  peer_runs_at_each_of_artheaps_limits \
  ratios_pair_the_runs_of_a_round_and_leave_out_failures \
  failed_peers_are_rows \
  runs_of_a_changed_peer_are_not_mixed_in \
  pinned_peer_has_one_core \
  artlox_without_barriers_is_a_peer_and_never_collects \
  lox_benchmarks_print_what_they_should \
  microbench_counts_what_it_times
keep_promises in_own_folder "$@"
