#!/bin/sh
# Usage: tests/perf/compare_test.sh BUILD_FOLDER [PROMISE...]
# Runs artgc compare as a user does. Nothing here depends on how long a run takes.
#
# The promises are called by name, and some lines are for the shells that compare starts.
# shellcheck disable=SC2016,SC2317
set -u
unset ARTHEAP_OPTIONS

build=$(cd "${1:?usage: tests/perf/compare_test.sh BUILD_FOLDER [PROMISE...]}" && pwd)
shift
root=$PWD
PATH=$build:$PATH
. tests/support/commands.sh
. tests/perf/promises.sh

SMALL='--scale 0.005'

# compares STATUS ARGUMENT...: at a small scale, into results.json.
compares() {
  wanted=$1
  shift
  # shellcheck disable=SC2086
  expect "$wanted" artgc compare $SMALL -o results.json "$@"
}

# column FIELD: of every run in results.json, on one line.
column() { sed -n "s/.*\"$1\":\"\{0,1\}\([^\"}]*\)[\",].*/\1/p" results.json | sed 's/,$//' | paste -s -d '|' -; }

runs() { grep -c '"workload"' results.json; }

write_script() {
  echo 'class Node {} var list; for (var i = 0; i < 20000; i = i + 1) {
    var node = Node(); node.next = list; list = node; }' >"${1:-app.lox}"
}

# A program that reports the wall times in the file named after its collector, one for each run.
write_stand_in() {
  cat >stand-in <<'END'
#!/bin/sh
file=${ARTHEAP_OPTIONS%% *}
times=${ARTHEAP_OPTIONS##*-Xgc:}
read -r wall pause <"$times"
sed -i 1d "$times"
echo "{\"format\":\"artheap-results\",\"version\":1,\"runs\":[{\"wall_s\":$wall,
  \"pause_us\":{\"count\":1,\"total\":$pause}}]}" >"${file#*=}"
END
  chmod +x stand-in
}

# eventually COMMAND...
eventually() {
  for _ in $(seq 600); do
    "$@" && return
    sleep 0.1
  done
  fail "never came true: $*"
}

is_gone() { ! grep -q -v ') Z ' "/proc/$1/stat" 2>/dev/null; }

# ---- Usage

# refuses MESSAGE ARGUMENT...
refuses() {
  message=$1
  shift
  expect 2 artgc compare "$@"
  shows stderr "$message"
  is_empty stdout
  holds -z "$(ls)"
}

mistakes_are_refused_before_anything_runs() {
  refuses "unknown workload 'tree'" tree
  refuses "unknown option '--colectors'" --colectors CC
  refuses 'CSM' buffer --collectors CC,CSM
  refuses 'pacd' buffer --policies art,pacd
  refuses 'facter' buffer --policies paced,proportional --param facter=2
  refuses 'factor=1000' buffer --policies proportional --param factor=2,1000
  refuses 'GcThreads' buffer --vary -XX:GcThread=0,1
  refuses 'lots' buffer --vary -Xmx=64m,lots
  refuses 'OPTION=LIST' buffer --vary GcThreads=1
  refuses 'given twice' buffer --collectors CC,CC
  refuses 'multiples from 1' buffer --heaps 0.5
  refuses 'no heap option may' buffer --heaps 2 -Xmx64m
  refuses "unknown figure 'speed'" buffer --figures speed
  refuses 'core 1023' buffer --pin 1023
  refuses 'cannot read absent.lox' absent.lox
  refuses 'cannot run no-such-program' -- no-such-program --help
  refuses 'runs no shell' --command 'artlox; true'
  refuses 'more than 4096' --vary "-XX:GcSeed=$(seq -s , 100)" --vary "-XX:GcThreads=$(seq -s , 50)"
}

# ---- Sweeps

rounds_are_interleaved_in_rotating_order() {
  compares 0 buffer --collectors CMS,CC,nogenerational_cc,SS -Xmx32m --rounds 2
  holds "$(column label)" = 'CMS|CC,nogenerational_cc|SS|CC,nogenerational_cc|SS|CMS'
  holds "$(column status)" = 'ok|ok|ok|ok|ok|ok'
  shows stderr '^\[6/6\] buffer, CMS, round 2: ok'
  shows stdout '^  vs CMS '
  expect 0 artgc report results.json -o report.html
}

policies_grow_and_keep_only_their_own_parameters() {
  compares 0 buffer --policies art,proportional --param factor=1.5,3 --rounds 1
  holds "$(column label)" = 'art|proportional factor=1.5|proportional factor=3'
  holds "$(grep -c '"options":"[^"]* --grow"' results.json)" -eq 3
}

combination_that_the_heap_refuses_is_left_out() {
  compares 0 buffer --collectors CMS,SS --vary -XX:ConcGCThreads=default,1 -Xmx32m --rounds 1
  shows stderr 'left out SS -XX:ConcGCThreads=1'
  holds "$(runs)" -eq 3
}

story_has_four_collectors_under_androids_policy() {
  compares 0 --rate max --rounds 1
  holds "$(column label)" = 'Dalvik|CMS|CC|generational CC'
  holds "$(column policy)" = 'art|art|art|art'
  shows stdout "Android's own policy"
  holds "$(grep -c '"times_us":\[[0-9]' results.json)" -eq 4
}

minimum_heap_fits_and_one_mib_less_does_not() {
  set -- buffer --scale 0.02 -XX:GcSeed=1
  compares 0 "$@" --min-heap
  mib=$(sed -n 's/^as given  *\([0-9]*\) MiB$/\1/p' "$work/stdout")
  expect 0 artgc run "$@" "-Xmx${mib}m"
  expect 3 artgc run "$@" "-Xmx$((mib - 1))m"
  compares 0 "$@" --heaps 2,3 --rounds 1
  grep -q "\"heap_multiple\":\"3\".*\"limit_bytes\":$((3 * mib * 1048576))," results.json ||
    fail 'no run had three times the minimum'
}

# ---- The table

only_differences_beyond_noise_are_called() {
  write_stand_in
  printf '%s 1000000\n' 10 11 9 12 10 8 >CC
  printf '%s 0\n' 11 12 10 9 13 11 >CMS
  printf '%s 22000000\n' 30 31 29 33 30 28 >SS
  expect 0 artgc compare --collectors CC,CMS,SS --figures wall -- ./stand-in
  holds "$(sed -n 's/^  vs CC  *//p' "$work/stdout" | paste -s -d ' ' -)" = '~ 3.00x'
  shows stdout '^  97% of 6 +8.00-12.0$'
  # SS has the least time outside its pauses, 30 - 22 s, and CC's 10 s is a quarter more.
  shows stdout '^Over 8.00 s, .* that of SS'
  shows stdout '^  CC +25.0% +\(0.0 to 50.0\)$'
}

failures_are_rows() {
  write_script
  expect 0 artgc compare -o results.json --rounds 1 -Xmx8m app.lox \
    --shell 'kill -KILL $$' --shell 'echo no luck >&2; exit 7' --command true \
    --shell "echo 'var s = \"x\"; while (true) s = s + s;' >full.lox; artlox full.lox"
  holds "$(column status)" = 'ok|crashed|failed|failed|out_of_memory'
  shows stdout 'exited with status 7: no luck'
  shows stdout 'wrote no result'
  compares 0 buffer --collectors NoGC,CC --rounds 1 --fresh
  holds "$(column status)" = 'out_of_memory|ok'
}

hung_run_is_killed_with_what_it_started() {
  expect 1 artgc compare --rounds 1 --timeout 1 --shell 'sleep 600 & echo $! >pid; wait'
  shows stdout 'hung: still running after 1 s'
  [ ! -s pid ] || eventually is_gone "$(cat pid)"
}

commands_own_option_may_not_undo_an_axis() {
  write_script
  expect 1 artgc compare --collectors CC,SS --rounds 1 -- artlox -Xgc:CMS app.lox
  shows stdout 'its own -Xgc:CMS overrides'
}

names_stay_text() {
  name='=a "b", $(touch ran).lox'
  write_script "$name"
  expect 0 artgc compare "$name" --command "artlox '$name'" --rounds 1 --csv -
  shows stdout '^"'\''=a ""b"", \$\(touch ran\).lox",defaults,'
  holds "$(grep -c ',ok,' "$work/stdout")" -eq 2
  holds ! -e ran
}

pinned_command_has_one_core() {
  core=$(sed -n 's/^Cpus_allowed_list:[^0-9]*\([0-9]*\).*/\1/p' /proc/self/status)
  expect 1 artgc compare --pin "$core" --rounds 1 --shell 'grep _list: /proc/self/status >cores'
  grep -q "^Cpus_allowed_list:.$core\$" cores || fail "it ran on $(cat cores)"
}

# ---- Resuming

# resumes_after SIGNAL: the second run waits, the first time, in a grandchild.
resumes_after() {
  write_script
  mkdir scratch
  export TMPDIR="$PWD/scratch"
  line='echo >>started; [ $(wc -l <started) != 2 ] || { sleep 600 & echo $! >pid; wait; }
    artlox app.lox'
  # A shell starts a job in the background with SIGINT ignored.
  env --default-signal=INT artgc compare --collectors CC,CMS --rounds 2 -o results.json \
    --shell "$line" >"$work/stdout" 2>"$work/stderr" &
  sweep=$!
  eventually test -s pid
  kill "-$1" $sweep
  wait $sweep && fail 'an interrupted sweep reported success'
  eventually is_gone "$(cat pid)"
  holds "$(runs)" -eq 1
  holds -z "$(ls scratch)"
  expect 0 artgc compare --collectors CC,CMS --rounds 2 -o results.json --shell "$line"
  holds "$(column label)" = 'CC|CMS|CMS|CC'
  holds "$(wc -l <started)" -eq 5
}

resumes_after_ctrl_c() { resumes_after INT; }

resumes_after_being_killed() { resumes_after KILL; }

resumes_from_a_file_cut_short_or_saved_on_windows() {
  compares 0 buffer --rounds 2
  truncate -s -100 results.json
  compares 0 buffer --rounds 2
  shows stderr 'middle of a run'
  sed -i '1s/^/\xEF\xBB\xBF/; s/$/\r/' results.json
  compares 0 buffer --rounds 3
  shows stderr 'has 2 of these runs already'
  holds "$(runs)" -eq 3
}

resume_shows_only_the_first_of_many_warnings() {
  write_script
  expect 0 artgc compare app.lox --rounds 1 -o results.json
  sed -i "s/\"warnings\":\[[^]]*\]/\"warnings\":[$(seq -s , -f '"%g"' 1000)]/" results.json
  expect 0 artgc compare app.lox --rounds 1 -o results.json
  holds "$(grep -c '^Warning: [0-9]' "$work/stdout")" -eq 32
  shows stdout 'has more warnings'
}

runs_of_a_changed_script_are_not_mixed_in() {
  write_script
  expect 0 artgc compare app.lox --rounds 1 -o results.json
  echo 'print 1;' >>app.lox
  expect 1 artgc compare app.lox --rounds 2 -o results.json
  shows stderr 'another build, script'
  expect 0 artgc compare app.lox --rounds 1 -o results.json --fresh
  holds "$(runs)" -eq 1
}

foreign_file_is_left_alone() {
  echo 'my notes' >results.json
  compares 1 buffer --fresh
  shows stderr 'results.json: not an artheap result file'
  expect 1 artgc run buffer --result results.json
  is_empty stdout
  holds "$(cat results.json)" = 'my notes'
}

# ---- artgc run's files

run_adds_to_a_result_file_and_writes_a_trace() {
  # shellcheck disable=SC2086
  expect 0 artgc run frames $SMALL --rate max --result results.json --trace '100%p.json' --json
  holds "$(grep -c '' "$work/stdout")" -eq 1
  grep -q traceEvents '100%p.json' || fail 'no trace'
  grep -q '"latency":\[\[0' results.json || fail 'no percentiles of latency'
  holds "$(sed -n 's/.*"times_us":\[\([^]]*\)\].*/\1/p' results.json | tr , '\n' | wc -l)" -eq 1200
  expect 3 artgc run buffer -Xmx4m --result results.json
  holds "$(column status)" = 'ok|out_of_memory'
  expect 1 artgc run buffer --trace absent/trace.json
}

# ---- The manual

# Each example as it stands, but brief.
manuals_examples_run() {
  write_script
  sed -n '/^```sh$/,/^```$/{ /^artgc/p; }' "$root/docs/compare.md" |
    sed "/app.lox\|^artgc report/!s/\$/ $SMALL/; s/^artgc compare --scale/artgc compare --rate max --scale/
      /--min-heap/!s/^artgc compare/& --rounds 1/; s/--pin 0/--pin \$core/" >examples
  core=$(sed -n 's/^Cpus_allowed_list:[^0-9]*\([0-9]*\).*/\1/p' /proc/self/status)
  holds "$(grep -c '' examples)" -gt 5
  while read -r example; do expect 0 env "core=$core" sh -c "$example"; done <examples
}

[ $# -gt 0 ] || set -- \
  mistakes_are_refused_before_anything_runs \
  rounds_are_interleaved_in_rotating_order \
  policies_grow_and_keep_only_their_own_parameters \
  combination_that_the_heap_refuses_is_left_out \
  story_has_four_collectors_under_androids_policy \
  minimum_heap_fits_and_one_mib_less_does_not \
  only_differences_beyond_noise_are_called \
  failures_are_rows \
  hung_run_is_killed_with_what_it_started \
  commands_own_option_may_not_undo_an_axis \
  names_stay_text \
  pinned_command_has_one_core \
  resumes_after_ctrl_c \
  resumes_after_being_killed \
  resumes_from_a_file_cut_short_or_saved_on_windows \
  runs_of_a_changed_script_are_not_mixed_in \
  resume_shows_only_the_first_of_many_warnings \
  foreign_file_is_left_alone \
  run_adds_to_a_result_file_and_writes_a_trace \
  manuals_examples_run
keep_promises in_own_folder "$@"
