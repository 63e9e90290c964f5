#!/bin/sh
# Usage: tests/perf/report_test.sh BUILD_FOLDER
# What artgc report puts in a page, and how it refuses. .ci/browser tests what the page draws.
#
# The promises are called by name, from the list at the end.
# shellcheck disable=SC2317
set -u

artgc=$(cd "${1:?usage: tests/perf/report_test.sh BUILD_FOLDER}" && pwd)/artgc || exit
. tests/support/commands.sh
cd "$work" || exit

# results FILE RUN...: each run is an object's fields.
results() {
  file=$1
  shift
  printf '{"format":"artheap-results","version":1,"runs":[%s]}\n' \
    "$(printf '{%s},' "$@" | sed 's/,$//')" >"$file"
}

# Leaves the page's data in the file `data`.
report() {
  expect 0 "$artgc" report "$@"
  sed -n '/^<script id="data"/{n;p;}' report.html >data
}

# occurs COUNT TEXT
occurs() {
  found=$(grep -o -F -e "$2" data | grep -c '')
  [ "$found" -eq "$1" ] || fail "the data has '$2' $found times, not $1: $(head -c 2000 data)"
}

# refused STATUS WORDS ARGUMENT...
refused() {
  wanted=$1 words=$2
  shift 2
  expect "$wanted" "$artgc" report "$@"
  grep -q -F -e "$words" stderr || fail "the message lacks '$words'"
  [ ! -e report.html ] || fail 'a page was written'
}

repeats_are_one_row_with_an_interval() {
  results a.json '"wall_s":3,"options":"-XX:GcResultFile=a -Xmx8m"' '"wall_s":1,"options":"-Xmx8m"'
  results b.json '"wall_s":8,"options":"-Xmx8m"' '"wall_s":9,"options":"-Xmx9m"'
  report a.json b.json a.json
  occurs 2 '"figures"'
  occurs 1 '"wall_s":{"median":3.0,"low":1.0,"high":8.0,"confidence":0.75}'
}

scales_and_commits_are_never_pooled() {
  results a.json '"scale":1,"machine":{"commit":"a","jitter_us":{"max":7}}' \
    '"scale":1,"machine":{"commit":"a","jitter_us":{"max":5}}' \
    '"scale":0.5,"machine":{"commit":"a"}' '"scale":1,"machine":{"commit":"b"}'
  report a.json
  occurs 3 '"figures"'
  occurs 2 '"record":'
  occurs 1 '"jitter_us":{"max":7}'
}

failed_run_joins_its_row_but_not_its_figures() {
  results a.json '"label":"x","status":"hung","wall_s":60' \
    '"label":"x","collector":"CC","wall_s":1,"machine":{"cpu":"y"}'
  report a.json
  occurs 1 '"figures"'
  occurs 1 '"failures":[{"status":"hung"}]'
  occurs 1 '"high":1.0'
}

series_are_those_of_the_median_run() {
  results a.json '"stall_us":{"max":9},"mmu":[[9,9]]' '"stall_us":{"max":5},"mmu":[[5,5]]' \
    '"stall_us":{"max":1},"mmu":[[1,1]]'
  report a.json
  occurs 1 '"mmu":[[5,5]]'
}

no_name_can_end_the_data() {
  results '<b>.json' '"workload":"</script><!--"'
  report '<b>.json' --title "$(printf '</title>\377')"
  occurs 0 '<'
  occurs 1 '\u003c/script>\u003c!--'
}

page_goes_where_it_is_told() {
  results a.json '"wall_s":1'
  report a.json
  expect 0 "$artgc" report -o - a.json
  cmp stdout report.html || fail 'standard output differs from the file'
  ! grep -q -E '<(script|link|img)[^>]* (src|href)="[^d]' report.html || fail 'it loads a file'
  rm report.html
  refused 1 'cannot write absent/r.html' a.json -o absent/r.html
  refused 1 'No space left' a.json -o /dev/full
}

spelling_of_a_number_makes_no_other_row() {
  results a.json '"scale":1.0,"wall_s":2.0,"machine":{"cores":2}'
  results b.json '"scale":1,"wall_s":2,"machine":{"cores":2.0}' '"scale":1,"wall_s":3'
  report a.json b.json
  occurs 1 '"record":'
  occurs 1 '"figures":'
  occurs 1 '"median":2.5'
}

no_command_overwrites_results() {
  results a.json '"wall_s":1'
  head -c 55 a.json >cut.json
  sed 's/"version":1/"version":2/' a.json >newer.json
  for file in a.json cut.json newer.json; do
    refused 2 "$file holds results" -o "$file" a.json
    expect 2 "$artgc" run trees --trace "$file"
    grep -q "$file holds results" stderr || fail "$(cat stderr)"
    expect 2 "$artgc" compare trees --csv "$file"
    grep -q "$file holds results" stderr || fail "$(cat stderr)"
  done
}

# peak_after_holding BYTES: that of a program whose process held so much before its exec.
peak_after_holding() (
  # shellcheck disable=SC2034
  ballast=$(head -c "$1" /dev/zero | tr '\0' x)
  (ARTHEAP_OPTIONS=-XX:GcResultFile=peak.json "${artgc%/*}/artlox" /dev/null) &&
    sed -n 's/.*"peak_rss_bytes":\([0-9]*\).*/\1/p' peak.json
)

peak_memory_is_not_that_of_the_launcher() {
  small=$(peak_after_holding 0) large=$(peak_after_holding 40000000)
  [ "$large" -lt $((small + 16000000)) ] || fail "the peak went from $small to $large"
}

bad_file_is_named_and_nothing_is_written() {
  results good.json '"wall_s":1'
  head -c 55 good.json >cut.json
  sed 's/"version":1/"version":2/' good.json >newer.json
  echo '{"format":"artheap-results","version":1,"runs":[]}' >runless.json
  echo '{"traceEvents":[]}' >foreign.json
  : >empty.json
  for bad in cut newer foreign empty absent; do refused 1 "$bad.json" good.json "$bad.json"; done
  refused 1 'has no runs' runless.json
}

# many COUNT FIELDS: so many runs, with any %d counting up.
many() { awk -v n="$1" -v run="$2" 'BEGIN { for (i = 1; i <= n; i++) printf i < n ? run "},{" : run, i }'; }

every_one_of_many_runs_counts_once() {
  results a.json "$(many 2001 '"wall_s":%d')"
  report a.json a.json
  occurs 1 '"runs":2001,"fail'
  occurs 1 '"median":1001.0,"low":957.0,"high":1045.0'
  results a.json "$(many 2001 '"machine":{"cores":%d}')"
  report a.json a.json
  occurs 2001 '"record":'
}

long_field_is_not_copied_for_each_failed_run() {
  long=$(printf '%0600d' 0)
  results a.json "\"policy\":\"$long\"" "$(many 100 '"status":"hung","machine":{"cores":%d}')"
  report a.json
  occurs 1 "$long"
}

wrong_usage_is_explained() {
  refused 2 'name a result file'
  refused 2 "unknown option '--pdf'" --pdf a.json
  refused 2 '-o needs a value' a.json -o
  expect 0 "$artgc" report --help
  grep -q '^  artgc report .* -o ' stdout || fail 'the help has no example'
}

touch stdout stderr
failed=0
for promise in \
  repeats_are_one_row_with_an_interval \
  scales_and_commits_are_never_pooled \
  failed_run_joins_its_row_but_not_its_figures \
  series_are_those_of_the_median_run \
  no_name_can_end_the_data \
  page_goes_where_it_is_told \
  spelling_of_a_number_makes_no_other_row \
  no_command_overwrites_results \
  peak_memory_is_not_that_of_the_launcher \
  bad_file_is_named_and_nothing_is_written \
  every_one_of_many_runs_counts_once \
  long_field_is_not_copied_for_each_failed_run \
  wrong_usage_is_explained; do
  rm -f report.html
  ($promise) || {
    echo "[FAIL] $promise"
    failed=1
  }
done
exit $failed
