#!/bin/sh
# Usage: tests/perf/artgc_test.sh BUILD_FOLDER [PROMISE...]
# Runs artgc and the twins as a user does. Nothing here depends on how long a run takes.
# Needs 2048 MiB of memory.
#
# The promises are called by name, from the lists at the end.
# shellcheck disable=SC2317
set -u
unset ARTHEAP_OPTIONS

build=${1:?usage: tests/perf/artgc_test.sh BUILD_FOLDER [PROMISE...]}
shift
artgc=$build/artgc
. tests/support/commands.sh
. tests/perf/promises.sh

MIB=1048576
BUFFER_CHECKSUM=484493856
FRAGMENT_CHECKSUM=3298549825536

# value [OBJECT] KEY: from the JSON on stdout, without quotes.
value() {
  if [ $# -eq 2 ]; then pattern="\"$1\": {[^}]*\"$2\""; else pattern="\"$1\""; fi
  sed -n "s/.*$pattern: \"\{0,1\}\([^\",}]*\).*/\1/p" "$work/stdout"
}

has_numbers() {
  object=$1
  shift
  for key; do
    value ${object:+"$object"} "$key" | grep -q -E '^[0-9]+(\.[0-9]+)?(e-?[0-9]+)?$' ||
      fail "no number for $object $key"
  done
}

has_common_keys() {
  holds "$(grep -c '' "$work/stdout")" -eq 1
  shows stdout '^\{"workload": "buffer", "collector": "[^"]+", .*"checksum": "[0-9]+", .*\}$'
  has_numbers '' threads wall_s cpu_s limit_bytes peak_rss_bytes
  has_numbers latency_us count p50 p99 p999 max over_1ms late
}

# completes WORKLOAD CHECKSUM [OPTION...]
completes() {
  workload=$1 checksum=$2
  shift 2
  expect 0 "$artgc" run "$workload" --json "$@"
  holds "$(value checksum)" = "$checksum"
  [ -n "$sanitized" ] ||
    holds "$(value peak_rss_bytes)" -le $(($(value limit_bytes) * 106 / 100 + 8 * MIB))
}

buffer_completes() { completes buffer $BUFFER_CHECKSUM "$@"; }

cycles() { echo $(($(value collections young) + $(value collections full))); }

# ---- Usage and failure

help_has_an_example_the_workloads_and_the_options() {
  expect 0 "$artgc" run --help
  for word in Example trees buffer cache frames fragment --threads --json --grow --idle -Xmx -verbose:gc; do
    shows stdout "$word"
  done
  is_empty stderr
}

every_command_has_help_with_an_example() {
  expect 0 "$artgc" --help
  commands=$(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' "$work/stdout")
  holds -n "$commands"
  for command in $commands; do
    expect 0 "$artgc" "$command" --help
    shows stdout "^Usage: artgc $command"
    shows stdout '^Examples?:'
  done
}

# is_refused MESSAGE ARGUMENT...
is_refused() {
  message=$1
  shift
  expect 2 "$artgc" "$@"
  shows stderr "$message"
  is_empty stdout
}

wrong_usage_is_named_with_status_2() {
  is_refused 'name a command'
  is_refused "unknown command 'walk'" walk
  is_refused 'name a workload' run --json
  is_refused "unknown workload 'tree'" run tree
  is_refused 'cannot read app.lox' run app.lox
  is_refused 'cannot run ./absent' run -- ./absent
  is_refused "'--threads' does not go with a script" run --threads 2 app.lox
  is_refused "did you mean 'CMS'" run -Xgc:CNS -- true
  is_refused 'one workload at a time' run trees cache
  is_refused "unknown option '--jsn'" run buffer --jsn
  is_refused '--idle is for frames' run buffer --idle
  is_refused '--threads needs a value' run buffer --threads
  for count in 0 257 -1 2x '' ' 2' 18446744073709551617; do
    is_refused "from 1 to 256, not '$count'" run buffer --threads "$count"
  done
}

bad_heap_option_is_named_with_status_2() {
  is_refused 'GcPolcy' run buffer -XX:GcPolcy=art
  is_refused 'Xmx' run buffer -Xmxlots
  export ARTHEAP_OPTIONS=-Xgc:Bogus
  is_refused 'Bogus' run buffer
}

runs_out_of_memory() {
  expect 3 "$artgc" run "$@" --json
  shows stderr "^artgc: $1: .*allocat"
  is_empty stdout
}

every_workload_reports_a_full_heap_with_status_3() {
  for workload in trees buffer cache frames fragment; do runs_out_of_memory $workload -Xmx16m; done
  runs_out_of_memory buffer -Xmx16m --threads 2
}

nogc_runs_out_of_memory() { runs_out_of_memory buffer -Xgc:NoGC; }

to_full_disk() { "$@" >/dev/full; }

failed_write_is_status_1() {
  expect 1 to_full_disk "$artgc" run buffer --json
  shows stderr 'cannot write to standard output'
}

# ---- Results

json_is_one_object_with_every_key() {
  buffer_completes
  is_empty stderr
  has_common_keys
  has_numbers '' gc_cpu_s mean_heap_bytes allocated_bytes copied_bytes
  has_numbers collections young full
  has_numbers pause_us count p50 p99 max total
  has_numbers stall_us count p50 p99 max total
  holds "$(value collector) $(value policy)" = 'CC paced'
  holds "$(value limit_bytes)" -eq $((512 * MIB))
  holds "$(value latency_us count)" -eq 4000000
  holds "$(value allocated_bytes)" -ge $((4000000 * 1024))
  holds "$(value pause_us count)" -gt 0
}

summary_has_the_checksum_and_the_waits() {
  expect 0 "$artgc" run buffer
  for line in "checksum +$BUFFER_CHECKSUM" pauses stalls 'iterations +4,000,000'; do
    shows stdout "^  $line"
  done
}

trees_has_its_checksum_and_no_latency() {
  completes trees 306883246
  holds "$(value latency_us count)" -eq 0
}

cache_has_its_checksum() {
  completes cache 5270218414
  holds "$(value latency_us count)" -eq 200000
}

frames_has_its_checksum() {
  completes frames 6492546408560
  holds "$(value latency_us count)" -eq 1200
}

frames_has_its_checksum_with_idle_time() { completes frames 6492546408560 --idle -XX:GcThreads=0; }

# fragment_shrinks COPIES [OPTION...]
fragment_shrinks() {
  copies=$1
  shift
  completes fragment $((copies * FRAGMENT_CHECKSUM)) --threads "$copies" -XX:BackgroundDelayMs=10 "$@"
  holds "$(value live_bytes)" -eq $((copies * 16 * MIB))
  holds "$(value rss_before_bytes)" -gt $((copies * 256 * MIB))
  holds "$(value rss_after_bytes)" -le $(($(value live_bytes) * 5 / 4 + 8 * MIB))
}

fragment_gives_its_memory_back() {
  fragment_shrinks 1
  fragment_shrinks 1 -Xgc:CMS
  fragment_shrinks 1 -XX:GcSeed=1
  fragment_shrinks 2 -XX:GcThreads=0
  expect 0 "$artgc" run fragment -XX:BackgroundDelayMs=10
  shows stdout '^  background +16.0 MiB live; .* resident before the transition, .* after$'
}

threads_are_summed_in_a_larger_heap() {
  completes buffer $((2 * BUFFER_CHECKSUM)) --threads 2
  holds "$(value latency_us count)" -eq 8000000
  holds "$(value limit_bytes)" -eq $((1024 * MIB))
}

# ---- Heap options

grow_starts_with_a_small_heap() {
  buffer_completes -XX:GcSeed=1 -XX:HeapMaxFree=16m
  fixed_bytes=$(value mean_heap_bytes)
  buffer_completes -XX:GcSeed=1 -XX:HeapMaxFree=16m --grow
  holds "$(value mean_heap_bytes)" -lt $((fixed_bytes - 16 * MIB))
}

environment_overrides_the_default_and_arguments_override_it() {
  export ARTHEAP_OPTIONS='-Xmx16m'
  runs_out_of_memory buffer
  buffer_completes -Xmx320m
  holds "$(value limit_bytes)" -eq $((320 * MIB))
}

verbose_gc_logs_every_cycle_as_android_14_does() {
  buffer_completes -verbose:gc
  size='[0-9]+[KMG]?B'
  time='(0|[0-9]+(\.[0-9]{3})?(ns|us|ms|s))'
  line="(Background|Alloc) (young )?concurrent copying GC freed $size AllocSpace bytes,"
  line="$line [0-9]+\\($size\\) LOS objects, [0-9]+% free, $size/$size,"
  line="$line paused $time(,$time)* total $time"
  logged=$(grep -c -E "^$line\$" "$work/stderr")
  holds "$logged" -eq "$(grep -c ' GC freed ' "$work/stderr")"
  holds "$logged" -ge "$(cycles)"
  holds "$logged" -gt 0
}

collector_work() {
  echo "$(value collections young) $(value collections full) $(value copied_bytes)"
}

seeded_run_repeats_exactly() {
  buffer_completes -XX:GcSeed=7
  first=$(collector_work)
  buffer_completes -XX:GcSeed=7
  holds "$(collector_work)" = "$first"
}

runs_without_collector_threads() {
  buffer_completes -XX:GcThreads=0
  holds "$(cycles)" -gt 0
}

# With its default of a few MiB of room, this would take hundreds of full cycles.
runs_under_arts_policy() {
  buffer_completes -XX:GcPolicy=art -XX:HeapMaxFree=32m
  holds "$(value policy)" = art
}

# The quickest workload. A semi-space needs room for a second copy.
every_collector_gives_the_checksum() {
  for collector in CMS MS SS Dalvik Dart ARC KN; do
    buffer_completes "-Xgc:$collector" -Xmx1g
    holds "$(value collector)" = $collector
    holds "$(cycles)" -gt 0
  done
}

nogenerational_cc_has_full_cycles_only() {
  buffer_completes -Xgc:CC,nogenerational_cc
  holds "$(value collections young)" -eq 0
  holds "$(value collections full)" -gt 0
}

script_or_command_is_a_workload() {
  echo 'gc(); print "dropped";' >"$work/app.lox"
  expect 0 "$artgc" run "$work/app.lox" -Xgc:CMS --result "$work/app.json" --trace "$work/100%p"
  shows stdout 'app.lox on CMS$'
  shows stdout 'cycles +0 young and 1 full'
  grep -q '"cat":"cycle"' "$work/100%p" || fail 'the trace has no cycle'
  expect 0 "$artgc" run -Xmx8m --json --result "$work/app.json" -- "$build/artlox" "$work/app.lox"
  holds "$(value limit_bytes)" -eq $((8 * MIB))
  holds "$(grep -c '"status":"ok"' "$work/app.json")" -eq 2
  echo 'var s = "x"; while (true) s = s + s;' >"$work/app.lox"
  expect 3 "$artgc" run "$work/app.lox" -Xmx4m
  is_empty stdout
  expect 1 "$artgc" run -- true
  shows stderr 'it must link artheap'
}

# ---- The twins

twins_have_the_same_checksum_and_keys() {
  for twin in twin-boehm twin-malloc; do
    expect 0 "$build/$twin" buffer --json
    has_common_keys
    holds "$(value checksum)" = $BUFFER_CHECKSUM
    expect 0 "$build/$twin" buffer --json --threads 2
    holds "$(value checksum)" = $((2 * BUFFER_CHECKSUM))
    expect 2 "$build/$twin" buffer -Xmx1g
    expect 2 "$build/$twin" fragment
  done
}

EVERY_BUILD='
  script_or_command_is_a_workload
  help_has_an_example_the_workloads_and_the_options
  every_command_has_help_with_an_example
  wrong_usage_is_named_with_status_2
  bad_heap_option_is_named_with_status_2
  every_workload_reports_a_full_heap_with_status_3
  nogc_runs_out_of_memory
  json_is_one_object_with_every_key
  threads_are_summed_in_a_larger_heap'

# Under a sanitizer these would take many minutes, and the twins' allocators do not work with one.
UNSANITIZED_BUILDS='
  failed_write_is_status_1
  summary_has_the_checksum_and_the_waits
  trees_has_its_checksum_and_no_latency
  cache_has_its_checksum
  frames_has_its_checksum
  frames_has_its_checksum_with_idle_time
  fragment_gives_its_memory_back
  grow_starts_with_a_small_heap
  environment_overrides_the_default_and_arguments_override_it
  verbose_gc_logs_every_cycle_as_android_14_does
  seeded_run_repeats_exactly
  runs_without_collector_threads
  runs_under_arts_policy
  every_collector_gives_the_checksum
  nogenerational_cc_has_full_cycles_only
  twins_have_the_same_checksum_and_keys'

sanitized=
promises="$EVERY_BUILD $UNSANITIZED_BUILDS"
if grep -q -e __asan_init -e __tsan_init "$artgc"; then
  echo 'A sanitized build: leaving out the long runs, the twins and the bound on memory.'
  sanitized=yes
  promises=$EVERY_BUILD
fi
[ $# -eq 0 ] || promises=$*

# shellcheck disable=SC2086
keep_promises eval $promises
